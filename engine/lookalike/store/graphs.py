"""Neighbour graphs on disk. A small change is stored beside its graph, which is left as it is."""

from pathlib import Path

import numpy as np

from lookalike.items.inventory import rows_among
from lookalike.neighbours.diffusion import Diffusion
from lookalike.neighbours.graph import EXACT_SIZE, Graph
from lookalike.store.array_files import delete, file_name, keep_newest, load_arrays, save_arrays

_MOST_GRAPHS = 24  # each method and each set of invariances has its own
_MOST_CHANGED = 0.1


class StoredGraph:
    """One method's graph in three files: the whole, the changes since, and its links' weights."""

    def __init__(self, folder: Path, name: str) -> None:
        self._whole, self._changes, self._links = (
            folder / f"{file_name(name)}-{part}.graph.npz" for part in ("whole", "changes", "links")
        )

    def _base(self) -> Graph | None:
        return Graph(**arrays) if (arrays := load_arrays(self._whole)) else None

    def load(self) -> Graph | None:
        graph, changes = self._base(), load_arrays(self._changes)
        if graph is None or not changes or changes["base"] != graph.keys.sum():
            return graph
        keys = np.delete(graph.keys, changes["removed"])
        graph = graph.moved(np.insert(keys, keys.searchsorted(changes["added"]), changes["added"]))
        graph.neighbours[changes["rows"]] = changes["neighbours"]
        graph.distances[changes["rows"]] = changes["distances"]
        return graph

    def save(self, graph: Graph) -> None:
        """Store only the rows that have changed if they are few, and else the whole graph."""
        base = self._base() if len(graph.keys) > EXACT_SIZE else None
        if base is not None and base.neighbours.shape[1] == graph.neighbours.shape[1]:
            rows = np.flatnonzero((base.moved(graph.keys).neighbours != graph.neighbours).any(1))
            if len(rows) < _MOST_CHANGED * len(graph.keys):
                changes = {
                    "base": base.keys.sum(),
                    "removed": np.flatnonzero(rows_among(graph.keys, base.keys) < 0),
                    "added": graph.keys[rows_among(base.keys, graph.keys) < 0],
                    "rows": rows,
                    "neighbours": graph.neighbours[rows],
                    "distances": graph.distances[rows],
                }
                save_arrays(self._changes, changes)
                return
        delete([self._changes])
        save_arrays(self._whole, vars(graph))
        keep_newest(self._whole.parent.glob("*.graph.npz"), _MOST_GRAPHS)

    def diffusion(self, graph: Graph, reach: int) -> Diffusion:
        """Return a large graph's links as they were stored, or else weigh and store them."""
        if len(graph.keys) <= EXACT_SIZE:
            return Diffusion.of(graph, reach)
        origin = np.array([graph.keys.sum(), graph.neighbours.sum(), reach], np.uint64)
        arrays = load_arrays(self._links)
        is_current = arrays.keys() == {*Diffusion._fields, "origin"}  # not another release's
        if is_current and np.array_equal(arrays.pop("origin"), origin):
            return Diffusion(**arrays)
        diffusion = Diffusion.of(graph, reach)
        save_arrays(self._links, diffusion._asdict() | {"origin": origin})
        return diffusion
