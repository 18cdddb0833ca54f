"""Each picture's nearest neighbours, kept current as a collection changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lookalike.images.items import rows_among
from lookalike.images.pixels import Array
from lookalike.jobs import WORKERS, Progress, run_tasks
from lookalike.ranking.distance import Gallery

N_NEIGHBOURS = 24
# Up to this size a graph is always made afresh, so that it does not depend on its history.
EXACT_SIZE = 4000
_N_CANDIDATES, _N_APPROXIMATE = 192, 80
_MOST_COMPARISONS = 2 * EXACT_SIZE**2  # of sketches; past it, an index finds the candidates
_BATCH = 64


@dataclass(frozen=True)
class Graph:
    keys: Array
    """The pictures' keys as bytes, sorted, like a gallery's rows."""
    neighbours: Array  # (n_pictures, up to N_NEIGHBOURS), nearest first
    distances: Array


def link_neighbours(
    gallery: Gallery, keys: Array, earlier: Graph | None, progress: Progress
) -> Graph:
    """Make the graph. In a large one, only new pictures and those that lost a neighbour search."""
    shape = (len(keys), min(N_NEIGHBOURS, len(keys) - 1))
    graph = Graph(keys, np.full(shape, -1, np.int32), np.full(shape, np.inf, np.float32))
    is_new = np.ones(len(keys), bool)
    if earlier and len(keys) > EXACT_SIZE and earlier.neighbours.shape[1] == N_NEIGHBOURS:
        now = rows_among(keys, earlier.keys)
        kept = now >= 0
        graph.neighbours[now[kept]] = now[earlier.neighbours[kept]]
        graph.distances[now[kept]] = earlier.distances[kept]
        is_new[now[kept]] = False
    is_stale = np.asarray((graph.neighbours < 0).any(axis=1))
    stale, done = np.flatnonzero(is_stale), 0

    def measure(batch: list[tuple[int, Array | None]]) -> list[tuple[int, Array, Array]]:
        found = []
        for row, near in batch:
            if near is None:
                gaps = gallery.rough_distances(gallery[row])
                near = np.argpartition(gaps, min(_N_CANDIDATES, len(gaps) - 1))[: _N_CANDIDATES + 1]
            near = np.sort(near[near != row])
            distances = gallery.distances(gallery[row], near)
            order = np.argsort(distances, kind="stable")
            found.append((row, near[order], distances[order]))
        return found

    for batch in run_tasks(measure, _candidates(gallery, stale, progress), progress):
        for row, near, distances in batch:
            graph.neighbours[row], graph.distances[row] = near[: shape[1]], distances[: shape[1]]
            if is_new[row] and len(stale) < len(keys):
                _introduce(graph, row, near[~is_stale[near]], distances[~is_stale[near]])
        done += len(batch)
        progress.report("Linking neighbours", done, len(stale))
    return graph


def _introduce(graph: Graph, row: int, others: Array, distances: Array) -> None:
    """Enter a new picture in the lists of the old ones that it is near enough to."""
    nearer = distances < graph.distances[others, -1]
    for other, distance in zip(others[nearer], distances[nearer], strict=True):
        place = np.searchsorted(graph.distances[other], distance)
        for lists, value in ((graph.neighbours, row), (graph.distances, distance)):
            lists[other] = np.insert(lists[other], place, value)[:-1]


def _candidates(
    gallery: Gallery, rows: Array, progress: Progress
) -> Iterator[list[tuple[int, Array | None]]]:
    """Batches of rows, each with those near it by sketch, or with None to look through all."""
    if len(rows) * len(gallery) <= _MOST_COMPARISONS:
        step = max(1, min(_BATCH, 500_000 // len(gallery)))
        for start in range(0, len(rows), step):
            yield [(row, None) for row in rows[start : start + step].tolist()]
        return
    from usearch.index import Index

    assert gallery.distance.shortlister is not None
    sketches = gallery.matrices[gallery.distance.shortlister]
    index = Index(ndim=sketches.shape[1], metric="l2sq", dtype="i8", expansion_add=64)
    for start in range(0, len(sketches), _BATCH):
        part = sketches[start : start + _BATCH]
        index.add(np.arange(start, start + len(part)), part, threads=WORKERS)
        progress.report("Preparing to link neighbours", start, len(sketches))
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        found: Any = index.search(sketches[batch], _N_APPROXIMATE, threads=WORKERS)
        lists = [found] if len(batch) == 1 else list(found)
        # Among many equal sketches the index can return too few.
        yield [
            (row, near.keys.astype(np.int64) if len(near.keys) > N_NEIGHBOURS else None)
            for row, near in zip(batch.tolist(), lists, strict=True)
        ]
