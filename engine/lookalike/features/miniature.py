"""A picture's broad layout. Re-encoding changes fine texture a lot, and this little."""

import numpy as np
from PIL import Image

from lookalike.features.extractor import Extractor
from lookalike.images.colour import MID_GREY, RGB_TO_YBR, with_channels
from lookalike.images.pixels import Array, Pixels
from lookalike.images.shrinking import shrink

MINIATURE_SIDE, _COLOUR_SIDE = 12, 3


class Miniatures(Extractor):
    """One row: luminance on a 12x12 grid, and then chroma on a 3x3 one."""

    key = "layout/1"

    def extract(self, pixels: Pixels) -> Array:
        side, step = MINIATURE_SIDE, MINIATURE_SIDE // _COLOUR_SIDE
        # In two steps, so that rounding to 8 bits averages out.
        fine = shrink(pixels, 4 * side, 4 * side, Image.Resampling.BILINEAR)
        cells = fine.reshape(side, 4, side, 4, *fine.shape[2:]).mean(axis=(1, 3))
        ybr = with_channels(cells - MID_GREY, 3) @ RGB_TO_YBR.T
        chroma = ybr[..., 1:].reshape(_COLOUR_SIDE, step, _COLOUR_SIDE, step, 2).mean(axis=(1, 3))
        return np.concatenate([ybr[..., 0].ravel(), chroma.ravel()], dtype=np.float32)[None]
