"""The weighted links of a neighbour graph."""

import math
from typing import NamedTuple

import numpy as np

from lookalike.compiling import deferred
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, final, run_tasks
from lookalike.neighbours.graph import N_NEIGHBOURS, Graph

_RADIUS_NEIGHBOURS, _LEAST_RADIUS = 7, 0.1
_N_NEAREST, _TRUSTED_RADII = 3, 1.5
_CHUNK = 32_768
_MOST_INTERPRETED = 200 * N_NEIGHBOURS  # values in the first argument of a kernel


def local_scaling(graph: Graph) -> Array:
    """Return (n_rows,) factors for the distances to each picture, which hold back hubs."""
    return np.asarray(
        (graph.distances[:, :_RADIUS_NEIGHBOURS].mean(axis=1) + _LEAST_RADIUS) ** -0.5
    )


@deferred(most=_MOST_INTERPRETED)
def _rank(neighbours: Array, distances: Array, local_scaling: Array, ranks: Array) -> None:
    """Rank each list again from 1, with its neighbours' local scaling allowed for."""
    scaled = np.empty(neighbours.shape[1], np.float32)
    for i in range(len(neighbours)):
        for k in range(len(scaled)):
            scaled[k] = distances[i, k] * local_scaling[neighbours[i, k]]
        for k in range(len(scaled)):
            ahead, own = np.int32(1), scaled[k]
            for other in range(len(scaled)):
                ahead += (scaled[other] < own) | ((scaled[other] == own) & (other < k))
            ranks[i, k] = ahead


@deferred(most=_MOST_INTERPRETED)
def _link(
    neighbours: Array,
    distances: Array,
    ranks: Array,
    radii: Array,
    by_ranks: Array,
    reach: int,
    first: int,
    last: int,
) -> tuple[Array, Array]:
    """List these rows' links, each once for both its ends: (2, n_links) rows, and their weights."""
    most, count = (last - first) * 2 * reach, 0
    ends, weights = np.empty((2, most), np.int32), np.empty(most, np.float32)
    for i in range(first, last):
        for k in range(neighbours.shape[1]):
            if ranks[i, k] > 2 * reach:
                continue
            j, length, back = neighbours[i, k], np.float64(distances[i, k]), N_NEIGHBOURS + 1
            for place in range(neighbours.shape[1]):
                if neighbours[j, place] == i:
                    back = ranks[j, place]
            if back > min(2 * reach, N_NEIGHBOURS) or i < j:
                # Ranks alone would link a small, tight group to whatever comes next, however far.
                trust = min(_TRUSTED_RADII * math.sqrt(radii[i] * radii[j]) / (length + 1), 1)
                ends[0, count], ends[1, count] = i, j
                weights[count] = by_ranks[ranks[i, k] + back] * trust * trust * trust
                count += 1
    return ends[:, :count].copy(), weights[:count].copy()


@deferred(most=_MOST_INTERPRETED)
def _enter(ends: Array, weights: Array, free: Array, columns: Array, values: Array) -> None:
    """Write each link into both its ends' rows, at their next `free` places."""
    for link in range(len(weights)):
        for end in range(2):
            row = ends[end, link]
            columns[free[row]], values[free[row]] = ends[1 - end, link], weights[link]
            free[row] += 1


class Links(NamedTuple):
    """A symmetric matrix, in compressed sparse rows."""

    values: Array
    columns: Array
    starts: Array


def affinities(graph: Graph, reach: int) -> Links:
    """Weigh the links, symmetrically. `reach` is how far along each list of neighbours they go."""
    lists, n = (graph.neighbours, graph.distances), len(graph.keys)
    ranks, factors = np.empty(graph.neighbours.shape, np.int8), local_scaling(graph)
    radii = graph.distances[:, :_N_NEAREST].mean(axis=1, dtype=np.float64) + 1
    by_ranks = np.exp(-(np.arange(2 * N_NEIGHBOURS + 2) - 2) / reach)
    spans = [slice(start, min(start + _CHUNK, n)) for start in range(0, n, _CHUNK)]

    def rank(span: slice) -> None:
        _rank(graph.neighbours[span], graph.distances[span], factors, ranks[span])

    def link(span: slice) -> tuple[Array, Array]:
        return _link(*lists, ranks, radii, by_ranks, reach, span.start, span.stop)

    final(run_tasks(rank, spans, Progress()))
    parts, starts = list(run_tasks(link, spans, Progress())), np.zeros(n + 1, np.int64)
    for ends, _ in parts:
        starts[1:] += np.bincount(ends.ravel(), minlength=n)
    np.cumsum(starts, out=starts)
    links = Links(np.empty(starts[-1], np.float32), np.empty(starts[-1], np.int32), starts)
    free = starts.copy()
    while parts:
        _enter(*parts.pop(), free, links.columns, links.values)
    return links


def fitted_reach(graph: Graph, reach: int) -> int:
    """Lengthen the reach where the lists of neighbours are flat, as in large and loose kinds."""
    if graph.neighbours.shape[1] < N_NEIGHBOURS:
        return reach
    nearest = graph.distances[:, :_N_NEAREST].mean(axis=1)
    rise = max(float(np.log(np.median(graph.distances[:, -1] / nearest))), 1e-3)
    return min(max(round(reach / rise), math.ceil(0.75 * reach)), N_NEIGHBOURS // 2)
