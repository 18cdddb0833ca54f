"""The YBR colour space (luminance, blue difference, red difference) of ITU-R BT.601."""

import numpy as np

from lookalike.images.pixels import Pixels

_LUMA = np.array([0.299, 0.587, 0.114])
RGB_TO_YBR = np.array(
    [_LUMA, ([0, 0, 1] - _LUMA) / 1.772, ([1, 0, 0] - _LUMA) / 1.402], dtype=np.float32
)
MID_GREY = 128


def n_channels(pixels: Pixels) -> int:
    return 1 if pixels.ndim == 2 else 3


def drop_absent_colour(pixels: Pixels) -> Pixels:
    """A grey image saved as RGB becomes grey, so that how it was saved changes nothing."""
    if pixels.ndim == 2:
        return pixels
    for part in (pixels[::16, ::16], pixels):  # a glance settles nearly every colour image
        green = part[..., 1].astype(np.float32)
        # One level of tolerance, for the rounding of colour profiles and lossy codecs.
        if max(np.abs(part[..., band] - green).max() for band in (0, 2)) > 1:
            return pixels
    return np.ascontiguousarray(pixels[..., 1])


def with_channels(pixels: Pixels, channels: int) -> Pixels:
    """The same picture as grey (1) or RGB (3)."""
    if n_channels(pixels) == channels:
        return pixels
    return np.dstack([pixels] * 3) if channels == 3 else pixels @ RGB_TO_YBR[0]
