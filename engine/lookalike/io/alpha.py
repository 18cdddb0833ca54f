"""Transparency, and the fourth bands that only look like it."""

import numpy as np

from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.io.raster import Raster

# Mid grey keeps both black and white drawings on a transparent ground visible.
BACKDROP = 128
_STRIP_PIXELS = 2**16


def opaque_value(alpha: Array, white: int | None = None) -> float:
    if alpha.dtype.kind in "iu":
        return white or int(np.iinfo(alpha.dtype).max)
    return 1


def is_data(raster: Raster, alpha: Array) -> bool:
    """Whether alpha is empty, or is a measurement: nowhere opaque, and hardly anywhere clear."""
    opaque, most = opaque_value(alpha, raster.white), alpha.max()
    if most == 0:
        return True
    if raster.premultiplied or most >= 0.98 * opaque:
        return False
    if (raster.bands == raster.bands[0, 0]).all():  # the picture is drawn in alpha alone
        return False
    if alpha.min() == most:  # an even veil, unless it hides nearly everything
        return bool(most < opaque / 8)
    return bool(np.count_nonzero(alpha) > 0.95 * alpha.size)


def over_backdrop(
    pixels: Pixels, alpha: Array, opaque: float, *, premultiplied: bool = False
) -> Pixels:
    """Flatten transparency, so that colour hidden under it affects nothing."""
    flat = np.empty(pixels.shape, pixels.dtype)
    step = _STRIP_PIXELS // pixels.shape[1] + 1
    for top in range(0, len(pixels), step):  # in strips, since floats take four times the room
        rows = slice(top, top + step)
        cover = np.nan_to_num(alpha[rows] / np.float32(opaque)).astype(np.float32).clip(0, 1)
        if pixels.ndim == 3:
            cover = cover[..., None]
        strip = (pixels[rows] if premultiplied else pixels[rows] * cover) + BACKDROP * (1 - cover)
        flat[rows] = to_bytes(strip) if pixels.dtype == np.uint8 else strip.clip(0, 255)
    return flat
