"""A collection's map: its graph laid out by the forces of UMAP (McInnes et al., 2018).

Each point is drawn towards some of its neighbours, and pushed from some points chosen at random.
The map is stored, so that it stays as its user has come to know it.
"""

import math
from collections.abc import Iterator

import numpy as np
import scipy  # its submodules load on first use
from scipy import sparse

from lookalike.collection.collection import Collection
from lookalike.compiling import compiled
from lookalike.images.pixels import Array
from lookalike.items.inventory import rows_among
from lookalike.jobs import Progress, final
from lookalike.organising.item_graph import ItemGraph
from lookalike.search.methods import DEFAULT_METHOD
from lookalike.store.array_files import file_name, load_arrays, save_arrays

_MOST_NEW = 0.5  # with a larger share of new pictures, the old places are no guide
_N_FRAMES, _ROUNDS_IN_A_FRAME = 30, 12
_N_SAMPLED, _N_PULLS, _N_PUSHES = 32, 3, 5
_N_SMOOTHINGS = 60
_FALL = 0.1  # likeness is 1 / (1 + _FALL * distance**4), whose short tail leaves narrow gaps
_WIDEST_PUSH = 4.0  # which at the end spreads each kind out, so that its pictures have room
_GRID_FILL, _GRID_ASPECT = 0.7, 1.25


def mapping(
    collection: Collection, linked: ItemGraph, progress: Progress, *, anew: bool = False
) -> Iterator[Array]:
    """Yield the (n_rows, 2) places as the map settles, and store it. Only new pictures move."""
    name = "map" if linked.method == DEFAULT_METHOD else f"map-{file_name(linked.method)}"
    path, known = collection.user.folder / f"{name}.npz", None
    keys, distance = linked.listing.rows.keys, linked.searcher.distance.key
    if not anew and (stored := load_arrays(path)):
        rows = rows_among(stored["keys"], keys)
        if stored["distance"] == distance and (rows < 0).mean() <= _MOST_NEW:
            known = np.where(rows[:, None] < 0, np.nan, stored["places"][rows])
    if known is not None and not np.isnan(known).any():
        yield known
        return
    for places in umap_layout(
        linked.graph.weights, linked.graph.nearest.neighbours, known, progress
    ):
        yield places
    save_arrays(path, {"keys": keys, "places": places, "distance": np.array(distance)})


def map_places(collection: Collection, method: str) -> dict[str, tuple[float, float]]:
    """Return each item's place on the map, by its id."""
    linked = ItemGraph.of(collection, progress := Progress(), method)
    rows = zip(linked.by_row, final(mapping(collection, linked, progress)).tolist(), strict=True)
    return {item.id: (x, y) for items, (x, y) in rows for item in items}


@compiled(fastmath=True)
def _descend(
    points: Array, moving: Array, sampled: Array, step: float, push: float, seed: int
) -> None:
    """Move some of the (n_rows, 2) points, in place, by a frame's stochastic gradient descent."""
    state, n = np.uint64(2 * seed + 1), np.uint64(len(points))
    for _ in range(_ROUNDS_IN_A_FRAME):
        for row in moving:
            x, y = points[row, 0], points[row, 1]
            for move in range(_N_PULLS * (1 + _N_PUSHES)):
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                drawn, is_pull = state >> np.uint64(32), move % (1 + _N_PUSHES) == 0
                neighbour = np.uint64(sampled[row, drawn % np.uint64(_N_SAMPLED)])
                other = neighbour if is_pull else drawn * n >> np.uint64(32)
                across, down = x - points[other, 0], y - points[other, 1]
                square = across * across + down * down
                force = -4 * _FALL * square if is_pull else 4 * push / (0.01 + square)
                force /= 1 + _FALL * square * square
                x += step * min(max(force * across, -4), 4)
                y += step * min(max(force * down, -4), 4)
            points[row, 0], points[row, 1] = x, y


def _sampled_neighbours(weights: sparse.csr_array) -> Array:
    """(n_rows, _N_SAMPLED): each row's neighbours, as often as their weights say."""
    totals = np.append(0, weights.data.cumsum())
    first, last = weights.indptr[:-1, None], weights.indptr[1:, None]
    shares = (np.arange(_N_SAMPLED) + 0.5) / _N_SAMPLED
    places = np.searchsorted(totals, totals[first] + shares * (totals[last] - totals[first])) - 1
    return np.asarray(weights.indices[places.clip(first, last - 1)], np.int32)


def _initial_places(weights: sparse.csr_array, rng: np.random.Generator) -> Array:
    """Smooth random places along the links, so that each kind begins in one spot."""
    points, degrees = rng.normal(size=(weights.shape[0], 2)), weights.sum(axis=1)[:, None]
    for _ in range(_N_SMOOTHINGS):
        points = (points + weights @ points / degrees) / 2
    ranks = points.argsort(axis=0).argsort(axis=0)
    return np.asarray(20 * ranks / len(points), np.float32)


def umap_layout(
    weights: sparse.csr_array, neighbours: Array, known: Array | None, progress: Progress
) -> Iterator[Array]:
    """Yield (n_rows, 2) places as they settle. Rows that are `known`, and not NaN, never move."""
    rng, sampled = np.random.default_rng(0), _sampled_neighbours(weights)
    if known is None:
        points, moving, first_step = _initial_places(weights, rng), np.arange(len(sampled)), 1.0
    else:
        points, moving, first_step = known.copy(), np.flatnonzero(np.isnan(known[:, 0])), 0.25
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
        _descend(points, moving, sampled, first_step * (1 - share) ** 2, push, frame)
        yield points.copy()


def grid_cells(places: Array) -> Array:
    """Give each of some hundreds of places its own (column, row) of a grid, as near as can be.

    The grid is a little wider than it is high, and has spare cells, which keep clumps apart.
    """
    n_rows = math.ceil(math.sqrt(len(places) / _GRID_FILL / _GRID_ASPECT))
    shape = math.ceil(len(places) / _GRID_FILL / n_rows), n_rows
    cells = np.indices(shape, np.float32).reshape(2, -1).T
    wanted = (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9) * cells[-1]
    costs = np.square(wanted[:, None] - cells).sum(axis=2)
    return np.asarray(cells[scipy.optimize.linear_sum_assignment(costs)[1]])
