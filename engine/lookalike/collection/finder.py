"""Makes and keeps a collection's searchers, with the features and graphs that they need."""

import threading
from collections.abc import Sequence

import numpy as np

from lookalike.collection.items import Item
from lookalike.collection.matching import BestSearcher
from lookalike.collection.searching import MethodSearcher, Searcher
from lookalike.collection.tables import Rows, complete_features
from lookalike.errors import look_up
from lookalike.jobs import Progress, holding, serial_blas
from lookalike.methods import METHODS
from lookalike.methods.best import Best
from lookalike.methods.graph import Graph, link
from lookalike.methods.settings import SearchSettings
from lookalike.methods.switches import Switches
from lookalike.store.index import IndexStore

# A searcher holds about 4 KB a picture. The last one used is kept however large it is.
_MOST_KEPT_ROWS, _MOST_KEPT = 120_000, 6


class Finder:
    def __init__(self, store: IndexStore, layout: str | None) -> None:
        """Graphs are stored under the `layout`. With None, as for a subset, they are not."""
        self._store, self._layout = store, layout
        self._lock, self._linking = threading.Lock(), threading.Lock()
        self._searchers: dict[str, Searcher] = {}
        self._rows: Rows | None = None
        self.indexing = False
        """While it is set, no query waits for a graph that would soon be out of date."""

    def forget(self) -> None:
        self._searchers = {}

    def searcher(
        self,
        name: str,
        items: Sequence[Item],
        settings: SearchSettings,
        switches: Switches,
        progress: Progress,
    ) -> Searcher:
        """Call it from a job, never from a task: on first use it computes features on the pool."""
        if (build := look_up(METHODS, name, "search method").build) is None:
            return self.best(items, Best.under(settings, switches), progress)
        method, rows = build(settings), self._rows_of(items)
        searcher = self._searchers.get(method.key)
        if searcher is None or searcher.rows is not rows:
            complete_features(self._store, [method], items, progress)
            earlier = searcher if isinstance(searcher, MethodSearcher) else None
            searcher = MethodSearcher(self._store, method, rows, earlier)
        self._keep(method.key, searcher)
        return searcher

    def best(self, items: Sequence[Item], best: Best, progress: Progress) -> BestSearcher:
        key, rows = f"{best.key}/{best.settings.blend.neighbours}", self._rows_of(items)
        searcher = self._searchers.get(key)
        if not isinstance(searcher, BestSearcher) or searcher.rows is not rows:
            complete_features(self._store, best.describers, items, progress)
            earlier = searcher if isinstance(searcher, BestSearcher) else None
            searcher = BestSearcher(self._store, best, rows, earlier)
        self._keep(key, searcher)
        if searcher.provisional and self.indexing:
            graph = self._stored_graph(best)
            if graph is not None and np.array_equal(graph.keys, rows.keys):
                searcher.use(graph)
        elif searcher.provisional:
            self.link(searcher, progress)
        return searcher

    def link(self, searcher: BestSearcher, progress: Progress) -> None:
        """Give a searcher its graph, brought up to date."""
        with holding(self._linking, progress, "Linking neighbours"), serial_blas():
            if not searcher.provisional:
                return
            graph, keys = self._stored_graph(searcher.best), searcher.rows.keys
            if graph is None or not np.array_equal(graph.keys, keys):
                graph = link(searcher.gallery(searcher.channels(), progress), keys, graph, progress)
                if self._layout is not None:
                    self._store.put_graph(f"{self._layout}/{searcher.best.key}", vars(graph))
            searcher.use(graph)

    def _stored_graph(self, best: Best) -> Graph | None:
        arrays = self._layout and self._store.graph(f"{self._layout}/{best.key}")
        return Graph(**arrays) if arrays else None

    def _rows_of(self, items: Sequence[Item]) -> Rows:
        with self._lock:
            if self._rows is None or self._rows.items is not items:
                self._rows = Rows(items)
            return self._rows

    def _keep(self, key: str, searcher: Searcher) -> None:
        with self._lock:
            others = [entry for entry in self._searchers.items() if entry[0] != key]
            room = min(_MOST_KEPT_ROWS // len(searcher.rows), _MOST_KEPT) - 1
            self._searchers = dict([*(others[-room:] if room > 0 else []), (key, searcher)])
