"""Each picture's nearest neighbours, kept current as a collection changes."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array
from lookalike.items.inventory import rows_among
from lookalike.jobs import WORKERS, Progress, run_tasks
from lookalike.neighbours.gallery import Gallery, least

N_NEIGHBOURS = 24
# Up to this size a graph is always made afresh, so that it does not depend on its history.
EXACT_SIZE = 4000
MOST_SCANS = 6000  # for more new pictures than this, an index is quicker
_N_CANDIDATES, _N_APPROXIMATE, _N_EXPANDED = 128, 128, 4
_BATCH = 32

Candidates = Callable[[Array], list[Array]]
"""For each of some rows, others that may be its neighbours."""


@dataclass(frozen=True)
class Graph:
    """A k-nearest-neighbour graph, with a row for each picture."""

    keys: Array
    """The pictures' short keys, sorted, like a gallery's rows."""
    neighbours: Array  # (n_pictures, up to N_NEIGHBOURS), nearest first
    distances: Array

    @classmethod
    def unlinked(cls, keys: Array) -> "Graph":
        """Make a graph in which every neighbour is still to be found."""
        shape = (len(keys), min(N_NEIGHBOURS, len(keys) - 1))
        return cls(keys, np.full(shape, -1, np.int32), np.full(shape, np.inf, np.float32))

    def moved(self, keys: Array) -> "Graph":
        """Renumber it for other rows. A neighbour that has gone is -1, as a new row's all are."""
        now, before = rows_among(keys, self.keys).astype(np.int32), rows_among(self.keys, keys)
        shape = len(keys), self.neighbours.shape[1]
        graph = Graph(keys, np.empty(shape, np.int32), self.distances.take(before, axis=0))
        _renumber(self.neighbours, before, now, graph.neighbours)
        graph.distances[before < 0] = np.inf
        return graph


@compiled()
def _renumber(neighbours: Array, before: Array, now: Array, out: Array) -> None:
    for row in range(len(out)):
        for k in range(out.shape[1]):
            out[row, k] = -1 if before[row] < 0 else now[neighbours[before[row], k]]


def link_neighbours(
    gallery: Gallery, keys: Array, earlier: Graph | None, progress: Progress
) -> Graph:
    """Make the graph. In a large one, only new pictures and those that lost a neighbour search."""
    graph, gallery = Graph.unlinked(keys), gallery.held()
    if earlier and len(keys) > EXACT_SIZE and earlier.neighbours.shape[1] == N_NEIGHBOURS:
        graph = earlier.moved(keys)
    n_lost = (graph.neighbours < 0).sum(axis=1)
    is_new = 2 * n_lost > graph.neighbours.shape[1]
    new, incomplete = np.flatnonzero(is_new), np.flatnonzero((n_lost > 0) & ~is_new)
    search = (
        _candidates_by_index(gallery, progress)
        if len(new) > MOST_SCANS
        else partial(_candidates_by_scan, gallery)
    )
    done = 0
    for rows, candidates in (
        (incomplete, partial(_neighbours_of_neighbours, gallery, graph.neighbours.copy())),
        (new, search),
    ):
        insertions = []
        for row, near, distances in _measured_candidates(gallery, rows, candidates, progress):
            if is_new[row] and len(new) < len(keys):
                is_nearer = ~is_new[near] & (distances < graph.distances[near, -1])
                insertions.append((row, near[is_nearer], distances[is_nearer]))
            graph.neighbours[row] = near[:N_NEIGHBOURS]
            graph.distances[row] = distances[:N_NEIGHBOURS]
            if (done := done + 1) % _BATCH == 0:
                progress.report("Linking neighbours", done, len(new) + len(incomplete))
        for insertion in insertions:
            _insert(graph, *insertion)
    return graph


def _measured_candidates(
    gallery: Gallery, rows: Array, candidates: Candidates, progress: Progress
) -> Iterator[tuple[int, Array, Array]]:
    """Yield each row with its candidates, nearest first, and their distances."""

    def measure(batch: Array) -> list[tuple[int, Array, Array]]:
        lists = [
            np.sort(near[near != row]) for row, near in zip(batch, candidates(batch), strict=True)
        ]
        own, found = gallery.take(batch), []
        for place, (near, others) in enumerate(zip(lists, gallery.take_each(lists), strict=True)):
            distances = others.distances(own[place])
            order = np.argsort(distances, kind="stable")
            found.append((int(batch[place]), near[order], distances[order]))
        return found

    batches = (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
    for found in run_tasks(measure, batches, progress):
        yield from found


def _insert(graph: Graph, row: int, others: Array, distances: Array) -> None:
    """Insert a new picture in the sorted lists of neighbours of some old ones."""
    for other, distance in zip(others, distances, strict=True):
        if row not in graph.neighbours[other]:
            place = np.searchsorted(graph.distances[other], distance)
            for lists, value in ((graph.neighbours, row), (graph.distances, distance)):
                lists[other] = np.insert(lists[other], place, value)[:-1]


def _candidates_by_scan(gallery: Gallery, rows: Array) -> list[Array]:
    """List as candidates the rows that are nearest by the shortlisting cue."""
    cue = gallery.distance.shortlister
    assert cue is not None
    rough = (gallery.rough_distances(cue, own) for own in gallery.matrices[cue][rows])
    return [least(distances, _N_CANDIDATES + 1) for distances in rough]


def _neighbours_of_neighbours(gallery: Gallery, neighbours: Array, rows: Array) -> list[Array]:
    """List as candidates each row's remaining neighbours, and those of the nearest few of them."""
    lists = (own[own >= 0] for own in neighbours[rows])
    found = [np.setdiff1d(np.append(own, neighbours[own[:_N_EXPANDED]]), [-1]) for own in lists]
    return _scanning_where_too_few(gallery, rows, found)


def _scanning_where_too_few(gallery: Gallery, rows: Array, found: list[Array]) -> list[Array]:
    """Replace each short list of candidates by a scan. Among equal pictures, others find few."""
    return [
        near if len(near) > N_NEIGHBOURS else _candidates_by_scan(gallery, rows[n : n + 1])[0]
        for n, near in enumerate(found)
    ]


def _candidates_by_index(gallery: Gallery, progress: Progress) -> Candidates:
    """Build an approximate index (HNSW) of the short codes, and return its search."""
    from usearch.index import Index

    assert gallery.distance.shortlister is not None
    codes = gallery.codes[gallery.distance.shortlister].table
    index = Index(ndim=codes.shape[1], metric="l2sq", dtype="i8", expansion_add=64)
    for start in range(0, len(codes), 16 * _BATCH):
        part = codes[start : start + 16 * _BATCH]
        index.add(np.arange(start, start + len(part)), part, threads=WORKERS)
        progress.report("Preparing to link neighbours", start, len(codes))
    lock = threading.Lock()

    def search(rows: Array) -> list[Array]:
        with lock:  # the index shares its scratch space among its callers
            found: Any = index.search(codes[rows], _N_APPROXIMATE, threads=WORKERS)
        lists = [found] if len(rows) == 1 else list(found)
        return _scanning_where_too_few(
            gallery, rows, [near.keys.astype(np.int64) for near in lists]
        )

    return search
