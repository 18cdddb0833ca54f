"""A method's matrices and neighbour graph, kept for as long as the pictures stay the same."""

import threading
from collections.abc import Sequence

import numpy as np

from lookalike.images.inventory import Rows
from lookalike.images.listing import Listing
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, holding, serial_blas
from lookalike.ranking import gallery
from lookalike.ranking.closeness import usual_limit
from lookalike.ranking.cue import Cue
from lookalike.ranking.diffusion import Diffusion
from lookalike.ranking.distance import Distance
from lookalike.ranking.gallery import Gallery
from lookalike.ranking.graph import Graph, link_neighbours
from lookalike.ranking.links import fitted_reach
from lookalike.ranking.methods import Method, find_method
from lookalike.ranking.rerankers import Neighbourhood
from lookalike.ranking.settings import SearchSettings
from lookalike.ranking.switches import Switches
from lookalike.store.features import FeatureStore, Packing
from lookalike.store.graphs import StoredGraph

# A large searcher holds about 600 bytes a picture. The last two are kept however large they are.
_MOST_KEPT_ROWS, _MOST_KEPT = 300_000, 6


class Searcher:
    """One method, over one set of rows. It knows no label and no path, so neither outdates it."""

    def __init__(
        self, store: FeatureStore, method: Method, distance: Distance, rows: Rows, reach: int
    ) -> None:
        self.store, self.method, self.distance, self.rows = store, method, distance, rows
        self.cues, self._reach = method.cues(distance), reach
        self._coded: list[Cue] = []
        if len(rows) > gallery.MOST_SCORED and distance.shortlister is not None:
            self._coded = [distance.shortlister, *(c for r in method.rerankers for c in r.cues)]
            self.cues = list(dict.fromkeys([*self.cues, *self._coded]))
        self._galleries: dict[tuple[int, float], Gallery] = {}
        self._loading, self._linking = threading.Lock(), threading.Lock()
        self.lasting = False
        """Whether its rows are a whole, indexed collection's, so that its work is worth storing."""
        self.neighbourhood = (
            None if any(r.needs_graph for r in method.rerankers) else Neighbourhood()
        )
        """None until it has the graph that it needs. Until then, its rankings are provisional."""
        self.graph: Graph | None = None

    @property
    def neighbours(self) -> Array | None:
        return None if self.graph is None else self.graph.neighbours

    def galleries(
        self, listing: Listing, channels: int, progress: Progress, factors: Sequence[float] = (1,)
    ) -> list[Gallery]:
        """Return the matrices of the pictures reduced by each factor, computing what is missing."""
        if any((channels, factor) not in self._galleries for factor in factors):
            with holding(self._loading, progress, "Loading models"):
                missing = [one for one in factors if (channels, one) not in self._galleries]
                self._load(listing, channels, progress, missing)
        return [self._galleries[channels, factor] for factor in factors]

    def _load(
        self, listing: Listing, channels: int, progress: Progress, factors: Sequence[float]
    ) -> None:
        wanted = {
            (factor, cue): Packing(self.distance.extractor(cue, factor), cue, channels)
            for factor in factors
            for cue in (self.cues if factor == 1 else self.distance.cues)
        }
        options = {"is_whole": self.lasting}
        matrices = self.store.matrices(list(wanted.values()), listing, progress, **options)
        found = dict(zip(wanted, matrices, strict=True))
        for factor in factors:
            own = {cue: matrix for (f, cue), matrix in found.items() if f == factor}
            codes = {
                c: self.store.codes(wanted[factor, c], own[c], self.rows, progress, **options)
                for c in self._coded
                if c in own and not c.is_short
            }
            self._galleries[channels, factor] = Gallery(self.distance, own, channels, codes)

    def prepare(self, listing: Listing, progress: Progress, *, link: bool = True) -> None:
        """Load the matrices and the graph. Without `link`, only a graph that is current is used."""
        channels, keys = self.distance.channels(True, self.rows.has_colour), self.rows.keys
        [own] = self.galleries(listing, channels, progress)
        if self.neighbourhood is not None or (not link and self._linking.locked()):
            return
        with holding(self._linking, progress, "Linking neighbours"), serial_blas():
            if self.neighbourhood is not None:
                return
            name = f"{listing.layout.key}/{channels}/{self.distance.key}"
            stored = StoredGraph(self.store.index.cache, name)
            is_stored = self.lasting or not link
            graph = stored.load() if is_stored else None
            has_changed = graph is not None and not np.array_equal(graph.keys, keys)
            if graph is None or has_changed:
                if not link:
                    return
                graph = link_neighbours(own, keys, graph, progress)
                if self.lasting:
                    stored.save(graph)
            # To spare the disk, a changed graph's links are stored only at the next opening.
            weigh = stored.diffusion if is_stored and not has_changed else Diffusion.of
            reach = self._reach if len(keys) > 1 else 0
            if reach and self.distance.network:
                reach = fitted_reach(graph, reach)
            diffusion = weigh(graph, reach) if reach else None
            self.graph = graph
            self.neighbourhood = Neighbourhood(diffusion, usual_limit(graph))


class Searchers:
    """The searchers that were used last."""

    def __init__(self, store: FeatureStore) -> None:
        self._store, self._lock = store, threading.Lock()
        self._kept: dict[tuple[Method, str, int], Searcher] = {}

    def get(self, name: str, settings: SearchSettings, switches: Switches, rows: Rows) -> Searcher:
        method, reach = find_method(name), settings.blend.neighbours
        distance = method.distance(settings, switches)
        with self._lock:
            searcher = self._kept.pop(key := (method, distance.key, reach), None)
            if searcher is None or searcher.rows.digest != rows.digest:
                searcher = Searcher(self._store, method, distance, rows, reach)
            room = max(min(_MOST_KEPT_ROWS // len(rows), _MOST_KEPT), 2)
            self._kept = dict([*self._kept.items(), (key, searcher)][-room:])
        return searcher

    def clear(self) -> None:
        with self._lock:
            self._kept = {}
