"""How coarsely a picture has been compressed.

A *step* is that to which its lowest frequencies were rounded, in grey levels, or 0 if it is
lossless. JPEG's is 5 at quality 82, 13 at 50, and 22 at 30.
"""

from pathlib import Path

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile
from scipy.fft import dctn

from lookalike.images.colour import with_channels
from lookalike.images.pixels import Pixels

THUMBNAIL_STEP, FINE_STEP, LOSSY_STEP = 5, 8, 13
_LOSSY_SUFFIXES = {".webp", ".heic", ".heif", ".avif", ".gif", ".jxl", ".jp2"}


def stated_step(path: Path) -> float:
    """Read the step from a JPEG's tables, or guess another format's."""
    try:
        with JpegImageFile(path) as image:
            table = image.quantization.get(0, [0] * 64)
            return sum(sum(table[row : row + 3]) for row in (0, 8, 16)) / 9
    except (OSError, SyntaxError):  # the second is how Pillow says that it is no JPEG
        return LOSSY_STEP if path.suffix.lower() in _LOSSY_SUFFIXES else 0


def past_step(pixels: Pixels) -> float:
    """Find the step of a JPEG compression that full-size pixels once went through, or else 0.

    It is the largest of whose multiples their blocks' lowest cosines keep near.
    """
    rows, columns = (side // 8 for side in pixels.shape[:2])
    grey = with_channels(pixels[: 8 * rows, : 8 * columns], 1)
    blocks = grey.reshape(rows, 8, columns, 8).swapaxes(1, 2).reshape(-1, 8, 8)
    cosines = dctn(
        blocks[:: rows * columns // 2048 + 1].astype(np.float32), axes=(1, 2), norm="ortho"
    )
    steps, found = np.arange(4, 81, dtype=np.float32), []
    for values in (cosines[:, 0, 1], cosines[:, 1, 0], cosines[:, 1, 1]):
        multiples = np.unique(np.abs(values).round(2))[:, None] / steps  # a drawing repeats itself
        counts = (multiples > 0.5).sum(axis=0)
        fits = (np.cos(2 * np.pi * multiples) * (multiples > 0.5)).sum(axis=0)
        found.append(steps[(counts >= 20) & (fits > 0.6 * counts)].max(initial=0))
    return float(np.median(found))
