"""Refining a matrix to a fraction of a pixel, by Lucas and Kanade's method."""

import math

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array
from lookalike.images.registration.resampling import determinant

_N_POINTS = 64 * 64


def refined(
    one: Array, other: Array, matrix: Array, *, stride: int = 0, n_steps: int = 12
) -> Array:
    """Improve a matrix on two `smoothed` grey pictures of like scale, unless it then strays.

    Every `stride`th pixel of `other` counts. The default takes some thousands.
    """
    # Sparse detail, such as one letter, could fall between points that were far apart.
    stride = stride or min(max(round(math.sqrt(other.size / _N_POINTS)), 1), 4)
    slopes = np.empty((9, (len(other) // stride + 1) * (other.shape[1] // stride + 1)), np.float32)
    _fit(one, other, better := matrix.copy(), stride, n_steps, slopes, np.empty((9, 9)))
    return better if 0.5 < determinant(better) / determinant(matrix) < 2 else matrix


@compiled(fastmath=True)
def _fit(
    one: Array, other: Array, matrix: Array, stride: int, n_steps: int, slopes: Array, normal: Array
) -> None:
    """Fit the matrix in place, with a gain and an offset.

    These are Gauss-Newton steps under Cauchy's loss, so that a watermark or a border pulls little.
    `slopes` is scratch for those of the eight unknowns and for the residuals, and `normal` for
    their products.
    """
    (rows, columns), (height, width) = one.shape, other.shape
    gain, offset, spread = 1.0, 0.0, 1e3
    for done in range(n_steps):
        n, total, weights = 0, 0.0, 1e-9
        for i in range(2, height - 2, stride):
            for j in range(2, width - 2, stride):
                u, v = (j + 0.5) * (1 / width), (i + 0.5) * (1 / height)
                x = (matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2]) * columns - 0.5
                y = (matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2]) * rows - 0.5
                if not (1 <= x < columns - 2 and 1 <= y < rows - 2):
                    continue
                left, top = np.uint32(x), np.uint32(y)
                across, down = x - left, y - top
                a, b = one[top, left], one[top, left + 1]
                c, d = one[top + 1, left], one[top + 1, left + 1]
                upper, lower = a + (b - a) * across, c + (d - c) * across
                value, dy = upper + (lower - upper) * down, lower - upper
                dx = b - a + (d - c - b + a) * down
                error = other[i, j] - gain * value - offset
                steepness = abs(dx) + abs(dy)  # a plain ground must not set the scale of errors
                total += steepness * (abs(error) if abs(error) < spread else spread)
                weights += steepness
                root = spread / math.sqrt(spread * spread + error * error)
                dx, dy = root * gain * dx, root * gain * dy
                slopes[0, n], slopes[1, n], slopes[2, n] = dx * u, dx * v, dx
                slopes[3, n], slopes[4, n], slopes[5, n] = dy * u, dy * v, dy
                slopes[6, n], slopes[7, n], slopes[8, n] = root * value, root, root * error
                n += 1
        for p in range(9):
            for q in range(p + 1):
                product = np.float32(0)
                for k in range(n):
                    product += slopes[p, k] * slopes[q, k]
                normal[p, q] = normal[q, p] = product
            normal[p, p] += 1e-4 * normal[p, p] + 1e-3  # stripes leave some unknowns free
        for p in range(8):  # Gauss-Jordan elimination, which leaves the step in the last column
            for q in range(8):
                factor = 0.0 if q == p else normal[q, p] / normal[p, p]
                for k in range(9):
                    normal[q, k] -= factor * normal[p, k]
        has_moved = done < 2
        for p in range(6):
            change = normal[p, 8] / normal[p, p]
            matrix[p // 3, p % 3] += change / (columns if p < 3 else rows)
            has_moved |= abs(change) > 0.05
        gain, offset = gain + normal[6, 8] / normal[6, 6], offset + normal[7, 8] / normal[7, 7]
        spread = 2 * total / weights + 0.5
        if not has_moved:
            break
