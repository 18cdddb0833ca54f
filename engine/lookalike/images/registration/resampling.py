"""Smoothing float32 planes, and resampling them under a matrix."""

import math
from collections.abc import Sequence

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array


def zoom(matrix: Array, shape: Sequence[int], other_shape: Sequence[int]) -> float:
    """Say how many of the first picture's pixels lie across one of the other's."""
    return math.sqrt(abs(determinant(matrix)) * math.prod(shape[:2]) / math.prod(other_shape[:2]))


def determinant(matrix: Array) -> float:
    """Return the share of the first picture's area that the other has, negative if mirrored."""
    return float(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0])


def inverse(matrix: Array) -> Array:
    """Return the matrix from the first picture to the other, in a fifth of numpy's time."""
    (a, b, x), (c, d, y), _ = matrix.tolist()
    area = a * d - b * c
    return np.asarray(
        np.divide([[d, -b, b * y - d * x], [-c, a, c * x - a * y], [0, 0, area]], area)
    )


def smoothed(plane: Array) -> Array:
    """Blur by the binomial filter whose standard deviation is one pixel."""
    found, line = np.empty(plane.shape, np.float32), np.empty(plane.shape[1] + 4, np.float32)
    _smooth(np.ascontiguousarray(plane, np.float32), line, found)
    return found


def warped(planes: Array, matrix: Array, shape: Sequence[int]) -> Array:
    """Resample the first picture's (n_planes, height, width) on the other's grid of this shape."""
    found = np.empty((len(planes), *shape), np.float32)
    to_pixels = _in_pixels(matrix, planes.shape[1:], shape)
    _warp(planes, to_pixels, found)
    return found


def covered(matrix: Array, shape: Sequence[int], other_shape: Sequence[int]) -> Array:
    """Mask the other picture's pixels that fall inside the first."""
    rows, columns = (np.arange(side, dtype=np.float32) for side in other_shape)
    across, down = (
        np.abs((b * rows + (c - (side - 1) / 2))[:, None] + a * columns) < (side + 1) / 2
        for (a, b, c), side in zip(_in_pixels(matrix, shape, other_shape), shape[::-1], strict=True)
    )
    return np.asarray(across & down)


def _in_pixels(matrix: Array, shape: Sequence[int], other_shape: Sequence[int]) -> Array:
    """Make the (2, 3) map from the other picture's (column, row, 1) to the first's."""
    (height, width), rows = other_shape, []
    for (a, b, c), side in zip(matrix.tolist(), shape[::-1], strict=False):
        a, b = a * side / width, b * side / height
        rows.append((a, b, c * side + (a + b - 1) / 2))
    return np.array(rows, np.float32)


@compiled(fastmath=True)
def _smooth(plane: Array, line: Array, found: Array) -> None:
    height, width = plane.shape
    near, middle, scale = np.float32(4), np.float32(6), np.float32(1 / 256)
    for y in range(height):
        a, b = y - 2 if y > 2 else 0, y - 1 if y > 1 else 0
        c, d = y + 1 if y + 1 < height else y, y + 2 if y + 2 < height else height - 1
        for x in range(width):
            sides = plane[a, x] + plane[d, x] + near * (plane[b, x] + plane[c, x])
            line[x + 2] = sides + middle * plane[y, x]
        line[0] = line[1] = line[2]
        line[-1] = line[-2] = line[-3]
        for x in range(width):
            sides = line[x] + line[x + 4] + near * (line[x + 1] + line[x + 3])
            found[y, x] = scale * (sides + middle * line[x + 2])


@compiled(fastmath=True)
def _warp(planes: Array, to_pixels: Array, found: Array) -> None:
    zero, last_y = np.float32(0), np.float32(planes.shape[1] - 1)
    last_x = np.float32(planes.shape[2] - 1)
    for i in range(found.shape[1]):
        for j in range(found.shape[2]):
            x = to_pixels[0, 0] * np.float32(j) + to_pixels[0, 1] * np.float32(i) + to_pixels[0, 2]
            y = to_pixels[1, 0] * np.float32(j) + to_pixels[1, 1] * np.float32(i) + to_pixels[1, 2]
            x = zero if x < zero else last_x if x > last_x else x
            y = zero if y < zero else last_y if y > last_y else y
            left, top = np.uint32(x), np.uint32(y)
            right, bottom = left + (x < last_x), top + (y < last_y)
            across, down = x - np.float32(left), y - np.float32(top)
            for k in range(found.shape[0]):
                upper, lower = planes[k, top, left], planes[k, bottom, left]
                upper += across * (planes[k, top, right] - upper)
                lower += across * (planes[k, bottom, right] - lower)
                found[k, i, j] = upper + down * (lower - upper)
