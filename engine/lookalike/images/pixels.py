"""Pixel arrays: bringing any sample type to the 0..255 scale, and resizing.

*Pixels* are (height, width) grey or (height, width, 3) sRGB on a 0..255 scale. They are uint8
where the source was, and float32 otherwise.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lookalike.errors import ImageError

Array: TypeAlias = NDArray[Any]
Pixels: TypeAlias = NDArray[Any]
Levels: TypeAlias = tuple[float, float] | None
"""The samples of a deep image that become black and white, if the user has set them."""

# Mid grey keeps both black and white drawings on a transparent ground visible.
BACKDROP = 128
_OVERSHOOT = 1.5  # sharpening or resizing takes an array on 0..1 a little past 1
_SENSOR_DEPTHS = (8, 10, 12, 14, 16)


def _integer_range(samples: Array) -> tuple[float, float]:
    low, high = int(samples.min()), int(samples.max())
    for depth in _SENSOR_DEPTHS:
        start = 0 if low >= 0 else -(2 ** (depth - 1))
        if start <= low and high < start + 2**depth:
            # A dark image widened from 8 bits is not one from a shallower sensor.
            if depth < 16 and low >= 0 and not (samples % np.int32(257)).any():
                return 0, 65535
            return start, min(start + 2**depth - 1, np.iinfo(samples.dtype).max)
    return min(low, 0), high


def _float_range(samples: Array) -> tuple[float, float]:
    low, high = float(samples.min()), float(samples.max())
    for white in (1, 255):
        if low >= 0 and white / 16 < high <= white:
            return 0, white
    return min(low, 0), high


def scale_samples(samples: Array, white: float | None = None, levels: Levels = None) -> Pixels:
    """Map samples to 0..255; docs/files.md gives the rule. Only the user's `levels` can clip.

    `white` is the largest possible sample, where the file states it.
    """
    if samples.dtype == np.uint8 and white in (None, 255):
        return samples
    if samples.dtype == np.bool_:
        return samples.astype(np.uint8) * np.uint8(255)
    if samples.dtype.kind not in "iuf":
        raise ImageError(f"its samples are {samples.dtype}, not real numbers")
    if samples.dtype.kind == "f":
        samples = _without_gaps(samples)
    find_range = _float_range if samples.dtype.kind == "f" else _integer_range
    if levels and samples.dtype.itemsize > 1:
        low, high = levels
    else:
        low, high = (0, white) if white else find_range(samples)
    scaled = samples.astype(np.result_type(samples.dtype, np.float32))
    scaled -= low
    scaled /= (high - low) / 255 or 1
    return scaled.clip(0, 255, out=scaled).astype(np.float32, copy=False)


def rescaled_by_depth(pixels: Pixels) -> Pixels:
    """A part of a 16-bit image, scaled as if it had been the whole."""
    if pixels.dtype == np.uint8:
        return pixels
    samples = np.rint(widened := pixels * np.float32(257))
    is_16_bit = np.abs(widened - samples).max() < 0.05
    return scale_samples(samples.astype(np.uint16)) if is_16_bit else pixels


def stretched(pixels: Pixels) -> Pixels:
    """Stretch a picture so that its darkest sample is black and its brightest white."""
    low, high = float(pixels.min()), float(pixels.max())
    return _between(pixels, low, high)


def more_contrast(pixels: Pixels, amount: float) -> Pixels:
    """Stretch a picture for display. At an amount of 1, its middle 98% fills the range."""
    if not amount:
        return pixels
    step = max(1, max(pixels.shape[:2]) // 128)
    low, high = np.percentile(pixels[::step, ::step], [1, 99]).tolist()
    low, high = amount * low, 255 - amount * (255 - high)
    return _between(pixels, low, high)


def _between(pixels: Pixels, low: float, high: float) -> Pixels:
    if high <= low:
        return pixels
    return np.asarray((pixels - np.float32(low)) * np.float32(255 / (high - low))).clip(0, 255)


def _without_gaps(samples: Array) -> Array:
    known = np.isfinite(samples)
    if known.all():
        return samples
    if not known.any():
        raise ImageError("none of its pixels has a value")
    return np.where(known, samples, np.median(samples[known]))


def over_backdrop(pixels: Pixels, alpha: Array, *, premultiplied: bool = False) -> Pixels:
    """Flatten transparency, so that colour hidden under it affects nothing."""
    opaque = 1 if alpha.dtype.kind in "fb" else np.iinfo(alpha.dtype).max
    if (alpha == opaque).all():
        return pixels
    cover = (alpha / np.float32(opaque)).astype(np.float32).clip(0, 1)
    if pixels.ndim == 3:
        cover = cover[..., None]
    flat = (pixels if premultiplied else pixels * cover) + BACKDROP * (1 - cover)
    return to_bytes(flat) if pixels.dtype == np.uint8 else flat.clip(0, 255)


def from_array(array: Array) -> Pixels:
    """Accept a caller's (height, width) or (height, width, 1 to 4) array."""
    if array.ndim not in (2, 3) or not array.size or (array.ndim == 3 and array.shape[2] > 4):
        raise ImageError(f"its shape is {array.shape}, not (height, width) or (height, width, 3)")
    bands = np.atleast_3d(array)
    colour = bands[..., :3] if bands.shape[2] >= 3 else bands[..., 0]
    # What `read_image` returned must come back unchanged, however dark it is.
    on_scale = array.dtype.kind == "f" and colour.min() >= 0 and _OVERSHOOT < colour.max() <= 255
    pixels = scale_samples(colour, 255 if on_scale else None)
    if on_scale and (pixels == (rounded := to_bytes(pixels))).all():
        pixels = rounded  # as its file's would be, so that the two are resized alike
    if bands.shape[2] in (1, 3):
        return pixels
    return over_backdrop(pixels, scale_samples(bands[..., -1]) / np.float32(255))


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


def rescale(pixels: Pixels, factor: float, *, shortest: int = 1) -> Pixels:
    """Reduce by `factor`, but never enlarge, and take no side below `shortest`."""
    height, width = pixels.shape[:2]
    factor = min(1, max(factor, shortest / min(height, width)))
    return resize(pixels, max(1, round(height * factor)), max(1, round(width * factor)))


def area_factor(shape: tuple[int, ...], max_pixels: int) -> float:
    """The scale at which an image of this shape has `max_pixels`."""
    return math.sqrt(max_pixels / (shape[0] * shape[1]))


def fit_within(pixels: Pixels, side: int) -> Pixels:
    return rescale(pixels, side / max(pixels.shape[:2]))
