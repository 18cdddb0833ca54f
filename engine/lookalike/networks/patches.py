"""Cutting a picture into the patches that become tokens, and telling each where it is."""

import math

import numpy as np
from PIL import Image

from lookalike.images.pixels import Array, Pixels

Grid = tuple[int, int]
"""Rows and columns of patches."""

_LEAST_SHARE = 0.25  # of a square grid's side, so that a strip is stretched to some rows
_CUBIC = -0.75


def grid_for(shape: tuple[int, ...], across: int) -> Grid:
    """About `across` squared patches, in the proportions of a picture of this shape."""
    short, long = sorted(shape[:2])
    few = max(1, round(across * max(math.sqrt(short / long), _LEAST_SHARE)))
    many = round(across * min(math.sqrt(long / short), 1 / _LEAST_SHARE))
    return (few, many) if shape[0] <= shape[1] else (many, few)


def fitted(pixels: Pixels, height: int, width: int) -> Array:
    """The whole picture as (height, width, 3) float32, resized as the makers do it."""
    if pixels.ndim == 3 and pixels.dtype != np.uint8:  # Pillow has no float colour mode
        return np.dstack([fitted(pixels[..., band], height, width)[..., 0] for band in range(3)])
    image = Image.fromarray(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32))
    resized = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC), np.float32)
    return np.broadcast_to(np.atleast_3d(resized.clip(0, 255)), (height, width, 3))


def cut(picture: Array, side: int) -> Array:
    """Cut (height, width, 3) into (n_patches, side * side * 3), row by row."""
    rows, columns = len(picture) // side, picture.shape[1] // side
    return picture.reshape(rows, side, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)


def joined(patches: Array, grid: Grid) -> Array:
    """The inverse of `cut`."""
    side = math.isqrt(patches.shape[1] // 3)
    return patches.reshape(*grid, side, -1).swapaxes(1, 2).reshape(grid[0] * side, -1, 3)


def resized_positions(positions: Array, grid: Grid) -> Array:
    """Resize (side, side, width) to (n_patches, width), by Keys's cubic with no smoothing."""
    for length in grid:
        places = (np.arange(length) + 0.5) * len(positions) / length - 0.5
        taps = np.floor(places).astype(int)[:, None] + np.arange(-1, 3)
        gaps = np.abs(taps - places[:, None])
        near = ((_CUBIC + 2) * gaps - _CUBIC - 3) * gaps**2 + 1
        weights = np.where(gaps <= 1, near, _CUBIC * (gaps - 1) * (gaps - 2) ** 2)
        tapped = positions[taps.clip(0, len(positions) - 1)]
        positions = np.einsum("it,itjd->jid", weights, tapped)
    return positions.reshape(grid[0] * grid[1], -1).astype(np.float32)
