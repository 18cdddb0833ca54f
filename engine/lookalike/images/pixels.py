"""Pixel arrays: their contrast and their size.

*Pixels* are (height, width) grey or (height, width, 3) sRGB on a 0..255 scale. They are uint8
where the source was, and float32 otherwise.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array: TypeAlias = NDArray[Any]
Pixels: TypeAlias = NDArray[Any]
Reducer: TypeAlias = Callable[[Pixels, int, int], Pixels]


def between(samples: Array, black: float, white: float) -> Pixels:
    """Map samples to 0..255, and clip those beyond `black` and `white`."""
    scaled = samples.astype(np.result_type(samples.dtype, np.float32))
    with np.errstate(over="ignore"):  # no-data is often the largest float
        scaled -= black
        scaled /= (white - black) / 255 or 1
    return scaled.clip(0, 255, out=scaled).astype(np.float32, copy=False)


def stretched(pixels: Pixels) -> Pixels:
    """Stretch a picture so that its darkest sample is black and its brightest white."""
    low, high = float(pixels.min()), float(pixels.max())
    return _spread(pixels, low, high)


def more_contrast(pixels: Pixels, amount: float) -> Pixels:
    """Stretch a picture for display. At an amount of 1, its middle 98% fills the range."""
    if not amount:
        return pixels
    step = max(1, max(pixels.shape[:2]) // 128)
    low, high = np.percentile(pixels[::step, ::step], [1, 99]).tolist()
    low, high = amount * low, 255 - amount * (255 - high)
    return _spread(pixels, low, high)


def _spread(pixels: Pixels, low: float, high: float) -> Pixels:
    if high <= low:
        return pixels
    return np.asarray((pixels - np.float32(low)) * np.float32(255 / (high - low))).clip(0, 255)


def to_bytes(pixels: Pixels) -> Pixels:
    return pixels if pixels.dtype == np.uint8 else np.rint(pixels).clip(0, 255).astype(np.uint8)


def resize(
    pixels: Pixels, height: int, width: int, kind: Image.Resampling = Image.Resampling.HAMMING
) -> Pixels:
    if pixels.shape[:2] == (height, width):
        return pixels
    if pixels.ndim == 3 and pixels.dtype != np.uint8:  # Pillow has no float colour mode
        return np.dstack([resize(pixels[..., band], height, width, kind) for band in range(3)])
    image = Image.fromarray(pixels)
    return np.asarray(image.resize((width, height), kind, reducing_gap=3))


def rescale(
    pixels: Pixels, factor: float, *, shortest: int = 1, reduce: Reducer = resize
) -> Pixels:
    """Reduce by `factor`, but never enlarge, and take no side below `shortest`."""
    height, width = pixels.shape[:2]
    factor = min(1, max(factor, shortest / min(height, width)))
    return reduce(pixels, max(1, round(height * factor)), max(1, round(width * factor)))


def area_factor(shape: tuple[int, ...], max_pixels: int) -> float:
    """Return the scale at which an image of this shape has `max_pixels`."""
    return math.sqrt(max_pixels / (shape[0] * shape[1]))


def fit_within(pixels: Pixels, side: int) -> Pixels:
    """Reduce a picture so that its longer side is at most `side`."""
    return rescale(pixels, side / max(pixels.shape[:2]))
