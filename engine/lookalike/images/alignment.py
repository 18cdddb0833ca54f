"""Laying one small grey picture over another, to see whether it is the same one or a crop of it.

A *window* is (left, top, width, height), in shares of the larger picture's sides.
"""

import math

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array

SIDE = 48
_CELLS, _N_SCALES, _SCALE_STEP = 10, 9, 0.93  # so a crop keeps at least 56% of a side
_FINE, _WORTH_REFINING, _WORTH_CHECKING = 24, 0.6, 0.85
_BLOCKS, _FLAT = 4, 0.5  # grey levels of detail, below which a block says nothing

_kernel = compiled(fastmath=True, error_model="numpy")


@_kernel
def _summed(picture: Array) -> Array:
    sums = np.zeros((SIDE + 2, SIDE + 2), np.float32)
    for y in range(SIDE):
        run = np.float32(0)
        for x in range(SIDE):
            run += np.float32(picture[y, x]) - np.float32(128)
            sums[y + 1, x + 1] = sums[y, x + 1] + run
    return sums


@_kernel
def _cells(
    sums: Array, left: float, top: float, width: float, height: float, rows: int, columns: int
) -> Array:
    """Average a window over a grid of cells, from the picture's summed-area table."""
    corners = np.empty((rows + 1, columns + 1), np.float32)
    for i in range(rows + 1):
        y = min(max(top + height * i / rows, 0), 1) * SIDE
        row, down = int(y), y - int(y)
        for j in range(columns + 1):
            x = min(max(left + width * j / columns, 0), 1) * SIDE
            column, across = int(x), x - int(x)
            upper = sums[row, column] * (1 - across) + sums[row, column + 1] * across
            lower = sums[row + 1, column] * (1 - across) + sums[row + 1, column + 1] * across
            corners[i, j] = upper * (1 - down) + lower * down
    means, area = np.empty((rows, columns), np.float32), width * height * SIDE**2 / rows / columns
    for i in range(rows):
        for j in range(columns):
            total = corners[i + 1, j + 1] - corners[i, j + 1] - corners[i + 1, j] + corners[i, j]
            means[i, j] = total / area
    return means


@_kernel
def _standard(cells: Array) -> Array:
    centred = cells - cells.mean()
    return np.asarray(centred / np.float32(math.sqrt((centred * centred).sum()) + 1e-6))


@_kernel
def _search(sums: Array, part: Array, shape: float) -> tuple[float, bool, Array]:
    """Try a coarse `part`, and its mirror image, in windows of this height over width."""
    best, is_mirrored, window = -1.0, False, np.zeros(4)
    for step in range(-1, _N_SCALES):
        scale = _SCALE_STEP ** max(step, 0)
        width, height = (1.0, 1.0) if step < 0 else (scale / max(shape, 1), scale * min(shape, 1))
        if width * height < 0.3:
            break
        # Half-size cells, so that windows begin half a cell apart.
        rows, columns = round(2 * _CELLS / height), round(2 * _CELLS / width)
        halves = _cells(sums, 0.0, 0.0, 1.0, 1.0, rows, columns)
        grid = halves[:-1, :-1] + halves[1:, :-1] + halves[:-1, 1:] + halves[1:, 1:]
        for top in range(rows - 2 * _CELLS + 1):
            for left in range(columns - 2 * _CELLS + 1):
                plain = mirrored = total = squares = np.float32(0)
                for i in range(_CELLS):
                    for j in range(_CELLS):
                        value = grid[top + 2 * i, left + 2 * j]
                        plain += value * part[i, j]
                        mirrored += value * part[i, _CELLS - 1 - j]
                        total += value
                        squares += value * value
                fit = max(plain, mirrored) / math.sqrt(abs(squares - total**2 / _CELLS**2) + 1)
                if fit > best:
                    best, is_mirrored = float(fit), bool(mirrored > plain)
                    window[:] = left / columns, top / rows, 2 * _CELLS / columns, 2 * _CELLS / rows
    return best, is_mirrored, window


@_kernel
def _fit(sums: Array, part: Array, edges: Array) -> float:
    left, top, right, bottom = edges
    found = _cells(sums, left, top, right - left, bottom - top, _FINE, _FINE).ravel()
    product = total = squares = np.float32(0)
    for k in range(len(found)):
        product += found[k] * part[k]
        total += found[k]
        squares += found[k] * found[k]
    return float(product / math.sqrt(abs(squares - total**2 / len(found)) + 1e-3))


@_kernel
def _refine(sums: Array, part: Array, window: Array) -> float:
    """Move each edge of the window by ever smaller steps, for as long as the fit improves."""
    edges = np.array([window[0], window[1], window[0] + window[2], window[1] + window[3]])
    best, step = _fit(sums, part, edges), 1 / 64
    for _ in range(12):
        before = best
        for edge in range(4):
            was = edges[edge]
            for sign in (1, -1):
                edges[edge] = min(max(was + sign * step, 0), 1)
                fit = _fit(sums, part, edges) if edges[edge] != was else -1
                if fit > best:
                    best = fit
                    break
                edges[edge] = was
        step *= 1 if best > before + 1e-3 else 0.5
        if step < 1 / 600 or (step < 1 / 100 and best < _WORTH_CHECKING):
            break
    window[:] = edges[0], edges[1], edges[2] - edges[0], edges[3] - edges[1]
    return best


@_kernel
def _detail_agreement(one: Array, other: Array) -> float:
    """Correlate the fine detail, which pictures of one kind do not share, block by block.

    It is the lower quartile, so that a shared frame or background is not enough.
    """
    side, found, n = len(one) - 2, np.zeros((_BLOCKS**2, 3)), 0
    for y in range(1, side + 1):
        for x in range(1, side + 1):
            a = one[y, x] - (one[y - 1, x] + one[y + 1, x] + one[y, x - 1] + one[y, x + 1]) / 4
            b = (
                other[y, x]
                - (other[y - 1, x] + other[y + 1, x] + other[y, x - 1] + other[y, x + 1]) / 4
            )
            block = (y - 1) * _BLOCKS // side * _BLOCKS + (x - 1) * _BLOCKS // side
            found[block, 0] += a * b
            found[block, 1] += a * a
            found[block, 2] += b * b
    correlations = np.empty(_BLOCKS**2)
    for block in range(_BLOCKS**2):
        if max(found[block, 1], found[block, 2]) > (_FLAT * side / _BLOCKS) ** 2:
            correlations[n] = found[block, 0] / math.sqrt(found[block, 1] * found[block, 2] + 1e-9)
            n += 1
    return float(np.sort(correlations[:n])[n // 4]) if n else 0.0


@_kernel
def align(pictures: Array, shapes: Array, pairs: Array) -> Array:
    """Lay each pair of (SIDE, SIDE) pictures over each other as well as they go.

    `shapes` are the heights over the widths of what they were stretched from. For each pair, it
    returns the agreement of their detail from -1 to 1, the share of the larger's area that they
    have in common, whether one is mirrored, and which of the two is the larger.
    """
    found = np.zeros((len(pairs), 4))
    for place in range(len(pairs)):
        both = _summed(pictures[pairs[place, 0]]), _summed(pictures[pairs[place, 1]])
        best, is_mirrored, window, larger = -1.0, False, np.zeros(4), 0
        for whole in range(2):
            part = _standard(_cells(both[1 - whole], 0.0, 0.0, 1.0, 1.0, _CELLS, _CELLS))
            shape = shapes[pairs[place, 1 - whole]] / shapes[pairs[place, whole]]
            fit, flip, where = _search(both[whole], part, shape)
            if fit > best:
                best, is_mirrored, window, larger = fit, flip, where, whole
        if best < _WORTH_REFINING:
            continue
        small = _cells(both[1 - larger], 0.0, 0.0, 1.0, 1.0, _FINE, _FINE)
        small = small[:, ::-1].copy() if is_mirrored else small
        if _refine(both[larger], _standard(small).ravel(), window) > _WORTH_CHECKING:
            left, top, width, height = window
            seen = _cells(both[larger], left, top, width, height, _FINE, _FINE)
            found[place] = (
                _detail_agreement(seen, small),
                width * height,
                1.0 * is_mirrored,
                1.0 * larger,
            )
    return found
