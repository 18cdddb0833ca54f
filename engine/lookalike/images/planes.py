"""Small operations on planes: (height, width) arrays of float32, alone or stacked in front."""

import numpy as np
import scipy  # its submodules load on first use
from PIL import Image

from lookalike.images.pixels import Array

Shape = tuple[int, int]


def blurred(planes: Array, sigma: float) -> Array:
    return np.asarray(scipy.ndimage.gaussian_filter(planes, sigma, truncate=3, axes=(-2, -1)))


def block_mean(plane: Array, factor: int) -> Array:
    """Average blocks of pixels. Those at the right and the bottom may be smaller."""
    return np.asarray(Image.fromarray(plane).reduce(factor))


def interpolated(planes: Array, shape: Shape, factor: float | None = None) -> Array:
    """Resize bilinearly to a shape. `factor` is that of `block_mean`, if they came from it."""
    if planes.shape[-2:] == shape:
        return planes
    if planes.ndim == 3:
        return np.array([interpolated(plane, shape, factor) for plane in planes])
    box = None if factor is None else (0, 0, shape[1] / factor, shape[0] / factor)
    return np.asarray(Image.fromarray(planes).resize(shape[::-1], Image.Resampling.BILINEAR, box))


def sampled_at(planes: Array, places: Array) -> Array:
    """Interpolate at (2, n_places) shares of the height and width: (n_planes, n_places)."""
    last = np.array(planes.shape[1:])[:, None] - 1
    exact = (places * (last + 1) - 0.5).clip(0, last)
    (top, left), (bottom, right) = exact.astype(int), np.ceil(exact).astype(int)
    down, across = (exact % 1).astype(np.float32)
    upper = planes[:, top, left] * (1 - across) + planes[:, top, right] * across
    lower = planes[:, bottom, left] * (1 - across) + planes[:, bottom, right] * across
    return np.asarray(upper * (1 - down) + lower * down)


def softmax(scores: Array) -> Array:
    """Turn log-odds into probabilities, along the first axis."""
    odds = np.exp((scores - scores.max(axis=0)).clip(-30))
    return np.asarray(odds / odds.sum(axis=0))
