"""Image registration: laying one picture over another that may be a crop, a turn or a tilt of it.

A *matrix* is affine and (3, 3). It takes a point (x, y, 1) of the other picture to the same point
of the first, both in shares of their sides.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from lookalike.compiling import compiled
from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, rescale, resize, to_bytes

SIDE = 48
_CELLS, _SCALE_STEP = 10, 0.93
_N_SCALES, _N_SCALES_THOROUGH = 9, 12  # so a crop keeps at least 56% or 45% of a side
_WORTH_REFINING, _SURELY_WHOLE = 0.6, 0.98  # correlations
_N_POINTS, _MOST_STEPS = 64 * 64, 12
_BLOCKS, _FLAT = 4, 0.3  # grey levels of detail, below which a block says nothing
_PLAIN_LINE = 4  # grey levels, within which a border's lines keep to its colour

_MIRROR = np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]])
_QUARTER_TURN = np.array([[0.0, 1, 0], [-1, 0, 1], [0, 0, 1]])  # as np.rot90 moves a point

_kernel = compiled(fastmath=True, error_model="numpy")


class Icon(NamedTuple):
    """A picture or a part of it, as a small grey square."""

    grey: Array
    """(SIDE, SIDE) bytes."""
    shape: float
    """The height over the width of what it was stretched from."""
    box: Array
    """The matrix from it to its picture."""


class Alignment(NamedTuple):
    matrix: Array
    agreement: float
    """The correlation of the two icons' fine detail, which pictures of one kind do not share."""


def register(one: Pixels, other: Pixels) -> Alignment | None:
    """Align two pictures of about a thumbnail's size as well as they go, or return None.

    A copy's `agreement` is over 0.8, and that of two photographs of one kind seldom is.
    """
    tried = (align(a, b, thorough=True) for a in icons(one) for b in icons(other))
    if (best := max(filter(None, tried), key=lambda found: found.agreement, default=None)) is None:
        return None
    ours, theirs = (np.asarray(with_channels(each, 1), np.float32) for each in (one, other))
    scale = zoom(best.matrix, ours.shape, theirs.shape)
    ours, theirs = rescale(ours, 1 / scale), rescale(theirs, scale)
    return best._replace(matrix=refined(blurred(ours), blurred(theirs), best.matrix))


def zoom(matrix: Array, shape: Sequence[int], other_shape: Sequence[int]) -> float:
    """Say how many of the first picture's pixels lie across one of the other's."""
    return math.sqrt(abs(np.linalg.det(matrix)) * math.prod(shape[:2]) / math.prod(other_shape[:2]))


def icons(pixels: Pixels) -> list[Icon]:
    """Make a picture's icon and, if it has a plain border or ground, the icon of what is inside."""
    grey = np.array(Image.fromarray(to_bytes(pixels)).convert("L"))
    height, width = grey.shape
    counts = _plain_lines(grey).tolist()
    # A border ends all along its side at once, where a plain ground ends only at some points.
    sides = zip(counts, (grey, grey[::-1], grey.T, grey.T[::-1]), strict=True)
    borders = [n if 0 < n < len(side) - 2 and _ends_at(side, n + 2) else 0 for n, side in sides]
    top, bottom, left, right = borders if any(borders) else counts
    corners = grey[[0, 0, -1, -1], [0, -1, 0, -1]]
    if np.ptp(corners) < _PLAIN_LINE and sum(counts) < 12:  # as a tilt leaves them
        top, left = bottom, right = height // 10, width // 10
    parts = [(grey, _window(0, 0, 1, 1))]
    inner = grey[top : height - bottom, left : width - right]
    if min(inner.shape) >= 8 and inner.size < 0.9 * grey.size:
        shares = np.divide(inner.shape, grey.shape)[::-1]
        parts.append((inner, _window(left / width, top / height, *shares)))
    return [Icon(resize(one, SIDE, SIDE).copy(), len(one) / len(one.T), box) for one, box in parts]


def align(one: Icon, other: Icon, *, thorough: bool = False) -> Alignment | None:
    """Align two icons' pictures over position, scale, quarter turns, mirroring and a slight tilt.

    It returns None if their broad layouts differ however they are laid. Being `thorough`, it
    also finds smaller crops, and crops that are turned.
    """
    if (matrix := _coarse_matrix(one, other, thorough=thorough)) is None:
        return None
    ours, theirs = (blurred(icon.grey.astype(np.float32)) for icon in (one, other))
    _lucas_kanade(ours, theirs, matrix, 2)
    if not 0.1 < (area := abs(np.linalg.det(matrix))) < 10:
        return None
    pair = (ours, theirs, matrix) if area < 1 else (theirs, ours, np.linalg.inv(matrix))
    return Alignment(one.box @ matrix @ np.linalg.inv(other.box), _detail_agreement(*pair))


def refined(one: Array, other: Array, matrix: Array) -> Array:
    """Improve a matrix to a fraction of a pixel, on two `blurred` grey pictures of like scale."""
    # Sparse detail, such as one letter, could fall between points that were far apart.
    step = min(max(round(math.sqrt(other.size / _N_POINTS)), 1), 4)
    _lucas_kanade(one, other, better := matrix.copy(), step)
    has_strayed = not 0.5 < np.linalg.det(better) / np.linalg.det(matrix) < 2
    return matrix if has_strayed else better


def _coarse_matrix(one: Icon, other: Icon, *, thorough: bool) -> Array | None:
    """Seek each icon in the other, on a grid of cells."""
    correlations = _turned_correlations(one.grey, other.grey)
    likeliest, is_mirrored = divmod(int(correlations.argmax()), 2)
    if correlations.max() > _SURELY_WHOLE and not thorough:
        turn = np.linalg.matrix_power(_QUARTER_TURN, likeliest)
        return _MIRROR @ turn if is_mirrored else turn.copy()
    tried = {0, likeliest} if correlations.max() > _WORTH_REFINING else {0}
    n_scales = _N_SCALES_THOROUGH if thorough else _N_SCALES
    sums, best, matrix = _summed(one.grey), _WORTH_REFINING, None
    for turns in range(4) if thorough else tried:
        turned = _summed(np.ascontiguousarray(np.rot90(other.grey, turns)))
        shape = other.shape ** (-1) ** turns / one.shape
        for is_other_whole, search in enumerate([(sums, turned, shape), (turned, sums, 1 / shape)]):
            fit, is_mirrored, window = _search(*search, n_scales)
            if fit > best:
                found = _window(*window) @ _MIRROR if is_mirrored else _window(*window)
                found = np.linalg.inv(found) if is_other_whole else found
                best, matrix = fit, found @ np.linalg.matrix_power(_QUARTER_TURN, turns)
    return matrix


def _ends_at(grey: Array, row: int) -> bool:
    """Say whether much of a row has left the colour of the first pixel."""
    return bool((np.abs(grey[row] - float(grey[0, 0])) > 2 * _PLAIN_LINE).mean() > 0.45)


def _window(left: float, top: float, width: float, height: float) -> Array:
    return np.array([[width, 0, left], [0, height, top], [0, 0, 1.0]])


@_kernel
def _plain_lines(grey: Array) -> Array:
    """Count the lines at the top, bottom, left and right that have the colour of their corner."""
    counts = np.zeros(4, np.int64)
    for side in range(4):
        n_lines, length = grey.shape if side < 2 else grey.shape[::-1]
        colour = float(grey[-1 if side == 1 else 0, -1 if side == 3 else 0])
        while counts[side] < n_lines:
            line, squares = n_lines - 1 - counts[side] if side % 2 else counts[side], 0.0
            for k in range(length):
                squares += ((grey[line, k] if side < 2 else grey[k, line]) - colour) ** 2
            if squares > _PLAIN_LINE**2 * length:
                break
            counts[side] += 1
    return counts


@_kernel
def blurred(grey: Array) -> Array:
    """Blur a float32 plane by the binomial filter whose standard deviation is one pixel."""
    height, width = grey.shape
    found, line = np.empty((height, width), np.float32), np.empty(width + 4, np.float32)
    near, middle, scale = np.float32(4), np.float32(6), np.float32(1 / 256)
    for y in range(height):
        a, b, c = grey[max(y - 2, 0)], grey[max(y - 1, 0)], grey[y]
        d, e = grey[min(y + 1, height - 1)], grey[min(y + 2, height - 1)]
        for x in range(width):
            line[x + 2] = a[x] + e[x] + near * (b[x] + d[x]) + middle * c[x]
        line[0] = line[1] = line[2]
        line[-1] = line[-2] = line[-3]
        for x in range(width):
            sides = line[x] + line[x + 4] + near * (line[x + 1] + line[x + 3])
            found[y, x] = scale * (sides + middle * line[x + 2])
    return found


@_kernel
def warped(pixels: Array, matrix: Array, height: int, width: int) -> tuple[Array, Array]:
    """Resample (rows, columns, channels) pixels on the other picture's grid, and say where it can.

    It returns (height, width, channels) values, and the mask of the points that fall inside.
    """
    rows, columns, channels = pixels.shape
    found = np.empty((height, width, channels), np.float32)
    inside = np.empty((height, width), np.bool_)
    for i in range(height):
        for j in range(width):
            u, v = (j + 0.5) / width, (i + 0.5) / height
            x = (matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2]) * columns - 0.5
            y = (matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2]) * rows - 0.5
            inside[i, j] = -1 < x < columns and -1 < y < rows
            x, y = min(max(x, 0), columns - 1), min(max(y, 0), rows - 1)
            left, top = int(x), int(y)
            right, bottom = min(left + 1, columns - 1), min(top + 1, rows - 1)
            across, down = x - left, y - top
            for k in range(channels):
                upper = pixels[top, left, k] * (1 - across) + pixels[top, right, k] * across
                lower = pixels[bottom, left, k] * (1 - across) + pixels[bottom, right, k] * across
                found[i, j, k] = upper * (1 - down) + lower * down
    return found, inside


@_kernel
def _summed(picture: Array) -> Array:
    """Make an icon's summed-area table."""
    sums = np.zeros((SIDE + 2, SIDE + 2), np.float32)
    for y in range(SIDE):
        run = np.float32(0)
        for x in range(SIDE):
            run += np.float32(picture[y, x]) - np.float32(128)
            sums[y + 1, x + 1] = sums[y, x + 1] + run
    return sums


@_kernel
def _cells(sums: Array, rows: int, columns: int) -> Array:
    """Average an icon over a grid of cells, from its summed-area table."""
    corners = np.empty((rows + 1, columns + 1), np.float32)
    for i in range(rows + 1):
        y = SIDE * i / rows
        row, down = int(y), y - int(y)
        for j in range(columns + 1):
            x = SIDE * j / columns
            column, across = int(x), x - int(x)
            upper = sums[row, column] * (1 - across) + sums[row, column + 1] * across
            lower = sums[row + 1, column] * (1 - across) + sums[row + 1, column + 1] * across
            corners[i, j] = upper * (1 - down) + lower * down
    means, area = np.empty((rows, columns), np.float32), SIDE**2 / rows / columns
    for i in range(rows):
        for j in range(columns):
            total = corners[i + 1, j + 1] - corners[i, j + 1] - corners[i + 1, j] + corners[i, j]
            means[i, j] = total / area
    return means


@_kernel
def _turned_correlations(one: Array, other: Array) -> Array:
    """(4, 2): two icons' correlations at each quarter turn of `other`, plain and then mirrored."""
    products, sums, last = np.zeros((4, 2)), np.zeros(4), SIDE - 1
    for y in range(SIDE):
        for x in range(SIDE):
            own, value, i, j = float(one[y, x]), float(other[y, x]), y, x
            sums[0], sums[1] = sums[0] + own, sums[1] + value
            sums[2], sums[3] = sums[2] + own * own, sums[3] + value * value
            for turns in range(4):
                products[turns, 0] += value * one[i, j]
                products[turns, 1] += value * one[i, last - j]
                i, j = last - j, i
    spreads = (sums[2] - sums[0] ** 2 / SIDE**2) * (sums[3] - sums[1] ** 2 / SIDE**2)
    return np.asarray((products - sums[0] * sums[1] / SIDE**2) / math.sqrt(abs(spreads) + 1))


@_kernel
def _search(
    sums: Array, part_sums: Array, shape: float, n_scales: int
) -> tuple[float, bool, tuple[float, ...]]:
    """Try a part, and its mirror image, in windows of this height over width.

    It returns the best correlation, whether that was mirrored, and (left, top, width, height).
    """
    part = _cells(part_sums, _CELLS, _CELLS)
    part -= part.mean()
    part /= np.float32(math.sqrt((part * part).sum()) + 1e-6)
    best, is_mirrored, window = -1.0, False, (0.0, 0.0, 1.0, 1.0)
    for step in range(-1, n_scales):
        scale = _SCALE_STEP ** max(step, 0)
        width, height = (1.0, 1.0) if step < 0 else (scale / max(shape, 1), scale * min(shape, 1))
        if width * height < _SCALE_STEP ** (2 * n_scales):
            break
        # Half-size cells, so that windows begin half a cell apart.
        rows, columns = round(2 * _CELLS / height), round(2 * _CELLS / width)
        halves = _cells(sums, rows, columns).ravel()
        grid = np.empty(len(halves) - columns - 1, np.float32)
        for k in range(len(grid)):
            grid[k] = halves[k] + halves[k + 1] + halves[k + columns] + halves[k + columns + 1]
        # All windows at once, by the flat index of their corner, which the compiler vectorises.
        count = (rows - 2 * _CELLS) * columns + columns - 2 * _CELLS + 1
        plain, mirrored = np.zeros(count, np.float32), np.zeros(count, np.float32)
        total, squares = np.zeros(count, np.float32), np.zeros(count, np.float32)
        for i in range(_CELLS):
            for j in range(_CELLS):
                values = grid[2 * (i * columns + j) :]
                weight, opposite = part[i, j], part[i, _CELLS - 1 - j]
                for k in range(count):
                    value = values[k]
                    plain[k] += value * weight
                    mirrored[k] += value * opposite
                    total[k] += value
                    squares[k] += value * value
        for top in range(rows - 2 * _CELLS + 1):
            for left in range(columns - 2 * _CELLS + 1):
                k = top * columns + left
                spread = math.sqrt(abs(squares[k] - total[k] ** 2 / _CELLS**2) + 1)
                fit = max(plain[k], mirrored[k]) / spread
                if fit > best:
                    best, is_mirrored = float(fit), bool(mirrored[k] > plain[k])
                    window = left / columns, top / rows, 2 * _CELLS / columns, 2 * _CELLS / rows
    return best, is_mirrored, window


@_kernel
def _lucas_kanade(one: Array, other: Array, matrix: Array, step: int) -> None:
    """Fit the matrix in place, with a gain and an offset, to every `step`th pixel of `other`.

    These are Gauss-Newton steps under Cauchy's loss, so that a watermark or a border pulls little.
    """
    (rows, columns), (height, width) = one.shape, other.shape
    gain, offset, spread = 1.0, 0.0, 1e3
    n_points = (height // step + 1) * (width // step + 1)
    slopes = np.empty((9, n_points), np.float32)  # of the eight unknowns, and then the residual
    for done in range(_MOST_STEPS):
        n, total, weights = 0, 0.0, 1e-9
        for i in range(2, height - 2, step):
            for j in range(2, width - 2, step):
                u, v = (j + 0.5) / width, (i + 0.5) / height
                x = (matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2]) * columns - 0.5
                y = (matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2]) * rows - 0.5
                if not (1 <= x < columns - 2 and 1 <= y < rows - 2):
                    continue
                left, top = int(x), int(y)
                across, down = x - left, y - top
                a, b = one[top, left], one[top, left + 1]
                c, d = one[top + 1, left], one[top + 1, left + 1]
                upper, lower = a + (b - a) * across, c + (d - c) * across
                value, dy = upper + (lower - upper) * down, lower - upper
                dx = b - a + (d - c - b + a) * down
                error = other[i, j] - gain * value - offset
                steepness = abs(dx) + abs(dy)  # a plain ground must not set the scale of errors
                total, weights = total + steepness * min(abs(error), spread), weights + steepness
                root = 1 / math.sqrt(1 + (error / spread) ** 2)
                dx, dy = root * gain * dx, root * gain * dy
                slopes[0, n], slopes[1, n], slopes[2, n] = dx * u, dx * v, dx
                slopes[3, n], slopes[4, n], slopes[5, n] = dy * u, dy * v, dy
                slopes[6, n], slopes[7, n], slopes[8, n] = root * value, root, root * error
                n += 1
        normal = np.empty((9, 9))
        for p in range(9):
            for q in range(p + 1):
                product = np.float32(0)
                for k in range(n):
                    product += slopes[p, k] * slopes[q, k]
                normal[p, q] = normal[q, p] = product
            normal[p, p] += 1e-4 * normal[p, p] + 1e-3  # stripes leave some unknowns free
        for p in range(8):  # Gauss-Jordan elimination, which leaves the step in the last column
            for q in range(8):
                factor = 0 if q == p else normal[q, p] / normal[p, p]
                for k in range(9):
                    normal[q, k] -= factor * normal[p, k]
        moved = 0.0
        for p in range(6):
            change = normal[p, 8] / normal[p, p]
            matrix[p // 3, p % 3] += change / (columns if p < 3 else rows)
            moved = max(moved, abs(change))
        gain, offset = gain + normal[6, 8] / normal[6, 6], offset + normal[7, 8] / normal[7, 7]
        spread = 2 * total / weights + 0.5
        if done > 1 and moved < 0.05:
            break


def _detail_agreement(whole: Array, part: Array, matrix: Array) -> float:
    """Correlate two aligned icons' Laplacians: over all, or in the median block if that is more."""
    seen, inside = warped(whole[..., None], matrix, SIDE // 2, SIDE // 2)
    own = warped(part[..., None], np.eye(3), SIDE // 2, SIDE // 2)[0]
    sums = _laplacian_products(seen[..., 0], own[..., 0], inside)
    telling = sums[1:].max(axis=0) > _FLAT**2 * own.size / _BLOCKS**2
    sums = np.column_stack([sums.sum(axis=1), sums[:, telling]])
    overall, *blocks = (sums[0] / np.sqrt(sums[1] * sums[2] + 1e-9)).tolist()
    return float(max(overall, sorted(blocks)[(len(blocks) - 1) // 2] if blocks else 0))


@_kernel
def _laplacian_products(one: Array, other: Array, inside: Array) -> Array:
    """(3, n_blocks): each block's sums of the two Laplacians' products, and of their squares."""
    side, found = len(one) - 2, np.zeros((3, _BLOCKS**2))
    for y in range(1, side + 1):
        for x in range(1, side + 1):
            if inside[y - 1, x] and inside[y + 1, x] and inside[y, x - 1] and inside[y, x + 1]:
                a = one[y - 1, x] + one[y + 1, x] + one[y, x - 1] + one[y, x + 1]
                b = other[y - 1, x] + other[y + 1, x] + other[y, x - 1] + other[y, x + 1]
                a, b = one[y, x] - a / 4, other[y, x] - b / 4
                block = (y - 1) * _BLOCKS // side * _BLOCKS + (x - 1) * _BLOCKS // side
                found[0, block] += a * b
                found[1, block] += a * a
                found[2, block] += b * b
    return found
