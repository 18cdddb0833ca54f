"""A picture's broad layout. Re-encoding changes fine texture a lot, and this little."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from lookalike.images.colour import MID_GREY, RGB_TO_YBR, with_channels
from lookalike.images.pixels import Array, Pixels
from lookalike.images.shrinking import shrink
from lookalike.representations.representation import Representation

MINIATURE_SIDE, _COLOUR_SIDE = 12, 3


class Miniatures(Representation):
    """One row: luminance on a 12x12 grid, and then chroma on a 3x3 one."""

    key, distance_key = "layout/1", "miniature"

    def encode(self, pixels: Pixels) -> Array:
        side, step = MINIATURE_SIDE, MINIATURE_SIDE // _COLOUR_SIDE
        # In two steps, so that rounding to 8 bits averages out.
        fine = shrink(pixels, 4 * side, 4 * side, Image.Resampling.BILINEAR)
        cells = fine.reshape(side, 4, side, 4, *fine.shape[2:]).mean(axis=(1, 3))
        ybr = with_channels(cells - MID_GREY, 3) @ RGB_TO_YBR.T
        chroma = ybr[..., 1:].reshape(_COLOUR_SIDE, step, _COLOUR_SIDE, step, 2).mean(axis=(1, 3))
        return np.concatenate([ybr[..., 0].ravel(), chroma.ravel()], dtype=np.float32)[None]

    def pack(self, codes: Sequence[Array], channels: int) -> Array:
        return np.concatenate(codes)[:, : None if channels == 3 else MINIATURE_SIDE**2]

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        gaps = matrix - descriptor
        return np.asarray(np.sqrt(np.vecdot(gaps, gaps)))
