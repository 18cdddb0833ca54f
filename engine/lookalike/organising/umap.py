"""A graph laid out in two dimensions, by the forces of UMAP (McInnes et al., 2018).

Each point is drawn towards some of its neighbours, and pushed from some points chosen at random.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from lookalike.compiling import compiled
from lookalike.images.pixels import Array
from lookalike.jobs import Progress

_N_FRAMES, _ROUNDS_IN_A_FRAME = 30, 12
_N_FRIENDS, _N_PULLS, _N_PUSHES = 32, 3, 5
_N_SMOOTHINGS = 60
_FALL = 0.1  # likeness is 1 / (1 + _FALL * distance**4), whose short tail leaves narrow gaps
_WIDEST_PUSH = 4.0  # which at the end spreads each kind out, so that its pictures have room


@compiled(fastmath=True, error_model="numpy")
def _settle(
    points: Array, moving: Array, friends: Array, stride: float, push: float, seed: int
) -> None:
    state, n = np.uint64(2 * seed + 1), np.uint64(len(points))
    for _ in range(_ROUNDS_IN_A_FRAME):
        for row in moving:
            x, y = points[row, 0], points[row, 1]
            for move in range(_N_PULLS * (1 + _N_PUSHES)):
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                drawn, is_pull = state >> np.uint64(32), move % (1 + _N_PUSHES) == 0
                friend = np.uint64(friends[row, drawn % np.uint64(_N_FRIENDS)])
                other = friend if is_pull else drawn * n >> np.uint64(32)
                across, down = x - points[other, 0], y - points[other, 1]
                square = across * across + down * down
                force = -4 * _FALL * square if is_pull else 4 * push / (0.01 + square)
                force /= 1 + _FALL * square * square
                x += stride * min(max(force * across, -4), 4)
                y += stride * min(max(force * down, -4), 4)
            points[row, 0], points[row, 1] = x, y


def _friends(weights: sparse.csr_array) -> Array:
    """(n_rows, _N_FRIENDS): each row's neighbours, as often as their weights say."""
    totals = np.append(0, weights.data.cumsum())
    first, last = weights.indptr[:-1, None], weights.indptr[1:, None]
    shares = (np.arange(_N_FRIENDS) + 0.5) / _N_FRIENDS
    places = np.searchsorted(totals, totals[first] + shares * (totals[last] - totals[first])) - 1
    return np.asarray(weights.indices[places.clip(first, last - 1)], np.int32)


def _rough_places(weights: sparse.csr_array, rng: np.random.Generator) -> Array:
    """Smooth random places along the links, so that each kind begins in one spot."""
    points, degrees = rng.normal(size=(weights.shape[0], 2)), weights.sum(axis=1)[:, None]
    for _ in range(_N_SMOOTHINGS):
        points = (points + weights @ points / degrees) / 2
    ranks = points.argsort(axis=0).argsort(axis=0)
    return np.asarray(20 * ranks / len(points), np.float32)


def laying_out(
    weights: sparse.csr_array, neighbours: Array, known: Array | None, progress: Progress
) -> Iterator[Array]:
    """Yield (n_rows, 2) places as they settle. Rows that are `known`, and not NaN, never move."""
    rng, friends = np.random.default_rng(0), _friends(weights)
    if known is None:
        points, moving, first_stride = _rough_places(weights, rng), np.arange(len(friends)), 1.0
    else:
        points, moving, first_stride = known.copy(), np.flatnonzero(np.isnan(known[:, 0])), 0.25
        near = neighbours[moving]
        anchors = near[np.arange(len(near)), np.isnan(known[near, 0]).argmin(axis=1)]
        # A new kind whose neighbours are all new too begins beside the map.
        beside = np.nanmax(known, axis=0)
        places = np.where(np.isnan(known[anchors]), beside, known[anchors])
        points[moving] = places + rng.normal(0, 0.1, places.shape)
    for frame in range(_N_FRAMES):
        progress.report("Laying out the map", frame, _N_FRAMES)
        share = frame / _N_FRAMES
        push = _WIDEST_PUSH ** (min(2 * share, 1) if known is None else 1)
        _settle(points, moving, friends, first_stride * (1 - share) ** 2, push, frame)
        yield points.copy()
