"""Seeking one icon in another by normalised cross-correlation, over scales, turns and mirroring."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array
from lookalike.images.registration.icons import LAYOUT_SIDE, SIDE, Icon, window
from lookalike.images.registration.resampling import inverse

_CELLS, _SCALE_STEP = LAYOUT_SIDE, 0.93
_N_SCALES, _N_SCALES_THOROUGH = 9, 12  # so a crop keeps at least 56% or 45% of a side
_RUNNING_SUMS = np.tri(SIDE + 2, SIDE, -1, np.float32)

_MIRROR = np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]])
_QUARTER_TURN = np.array([[0.0, 1, 0], [-1, 0, 1], [0, 0, 1]])  # as np.rot90 moves a point
_TURNS = [np.linalg.matrix_power(_QUARTER_TURN, turns) for turns in range(4)]
_PLACES = np.arange(LAYOUT_SIDE**2).reshape(LAYOUT_SIDE, LAYOUT_SIDE)
_TURNED_PLACES = np.array(
    [np.rot90(_PLACES, turns)[:, ::step].ravel() for turns in range(4) for step in (1, -1)]
)
_HANDICAPS = 1e-3 * (np.arange(8) > 0)  # so that a symmetric picture is not called mirrored


class Match(NamedTuple):
    correlation: float
    matrix: Array
    n_turns: int


def match_frames(one: Icon, other: Icon) -> Match:
    """Lay two whole icons on each other, at the best quarter turn and mirroring."""
    correlations = other.layout.take(_TURNED_PLACES) @ one.layout.ravel()
    n_turns, is_mirrored = divmod(best := int((correlations - _HANDICAPS).argmax()), 2)
    matrix = _MIRROR @ _TURNS[n_turns] if is_mirrored else _TURNS[n_turns]
    return Match(float(correlations[best]), matrix, n_turns)


def match_crops(one: Icon, other: Icon, n_turns: int, *, thorough: bool) -> Match:
    """Seek each icon, and its mirror image, in the other, which is first given some turns."""
    if n_turns:
        grey, layout = (np.rot90(each, n_turns).copy() for each in (other.grey, other.layout))
        other = Icon(grey, layout, other.aspect ** (-1) ** n_turns, other.box)
    n_scales = _N_SCALES_THOROUGH if thorough else _N_SCALES
    correlation, matrix = _best_window(one, other, n_scales)
    if (reverse := _best_window(other, one, n_scales))[0] > correlation:
        correlation, matrix = reverse[0], inverse(reverse[1])
    return Match(correlation, matrix @ _TURNS[n_turns], n_turns)


@lru_cache(maxsize=256)
def _grids(aspect: float, n_scales: int) -> Array:
    """(n_windows, 2): how many half cells go down and across an icon, for each size of window.

    The first window is the whole icon, and the others have this height over width.
    """
    scales = _SCALE_STEP ** np.arange(n_scales)[:, None]
    sides = np.vstack([(1, 1), scales * (min(aspect, 1), 1 / max(aspect, 1))])
    sides = sides[sides.prod(axis=1) >= _SCALE_STEP ** (2 * n_scales)]
    return np.array(list(dict.fromkeys(map(tuple, np.rint(2 * _CELLS / sides).astype(np.int64)))))


def _best_window(whole: Icon, part: Icon, n_scales: int) -> tuple[float, Array]:
    """Return the correlation and the matrix of the window that is most like a part."""
    grids = _grids(round(part.aspect / whole.aspect, 2), n_scales)
    sums = _RUNNING_SUMS @ (whole.grey - np.float32(128)) @ _RUNNING_SUMS.T
    scratch = np.empty((6, math.prod(side + 1 for side in grids[-1].tolist())), np.float32)
    correlation, size, place, is_mirrored = _slide(part.layout, sums, grids, *scratch)
    rows, columns = grids[size].tolist()
    top, left = divmod(place, columns + 1)
    matrix = window(left / columns, top / rows, 2 * _CELLS / columns, 2 * _CELLS / rows)
    return correlation, matrix @ _MIRROR if is_mirrored else matrix


@compiled(fastmath=True)
def _slide(
    part: Array,
    sums: Array,
    grids: Array,
    corners: Array,
    cells: Array,
    plain: Array,
    mirrored: Array,
    total: Array,
    squares: Array,
) -> tuple[float, int, int, bool]:
    """Correlate a part's cells with every window of a summed-area table, half a cell apart.

    It returns the best correlation, its grid, its flat place there, and whether it is mirrored.
    The arrays from `corners` on are scratch.
    """
    best, found = 1e-9, (0.0, 0, 0, False)
    for size in range(len(grids)):
        rows, width = grids[size, 0], grids[size, 1] + 1
        down, across = np.float32(SIDE / rows), np.float32(SIDE / (width - 1))
        for i in range(rows + 1):
            y = down * np.float32(i)
            top = np.uint32(y)
            for k in range(SIDE + 2):
                cells[k] = sums[top, k] + (y - np.float32(top)) * (sums[top + 1, k] - sums[top, k])
            for j in range(width):
                x = across * np.float32(j)
                left = np.uint32(x)
                value = cells[left] + (x - np.float32(left)) * (cells[left + 1] - cells[left])
                corners[np.uint32(i * width + j)] = value
        for k in range((rows - 1) * width - 2):
            below = np.uint32(2 * width) + k
            cells[k] = corners[below + 2] - corners[below] - corners[k + 2] + corners[k]
            plain[k] = mirrored[k] = total[k] = squares[k] = 0
        # All windows at once, by the flat index of their corner, which the compiler vectorises.
        for i in range(_CELLS):
            for j in range(_CELLS):
                first = np.uint32(2 * (i * width + j))
                weight, opposite = part[i, j], part[i, _CELLS - 1 - j]
                for k in range((rows - 2 * _CELLS + 1) * width - 2 * _CELLS):
                    value = cells[first + k]
                    plain[k] += value * weight
                    mirrored[k] += value * opposite
                    total[k] += value
                    squares[k] += value * value
        floor = (4 * down * across) ** 2  # a grey level, so that a flat window matches nothing
        for i in range(rows - 2 * _CELLS + 1):
            for k in range(i * width, (i + 1) * width - 2 * _CELLS):
                spread = squares[k] - total[k] * total[k] / (_CELLS * _CELLS) + floor
                product = mirrored[k] if mirrored[k] > plain[k] else plain[k]
                if product > 0 and product * product > best * spread > 0:
                    best = product * product / spread
                    found = math.sqrt(best), size, k, mirrored[k] > plain[k]
    return found
