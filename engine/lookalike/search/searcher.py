"""A method's matrices and neighbour graph, kept for as long as the pictures stay the same."""

import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lookalike.images.pixels import Array
from lookalike.items.inventory import Rows
from lookalike.items.listing import Listing
from lookalike.jobs import Progress, holding, serial_blas
from lookalike.neighbours import gallery
from lookalike.neighbours.closeness import usual_limit
from lookalike.neighbours.diffusion import Diffusion
from lookalike.neighbours.distance import Distance
from lookalike.neighbours.gallery import Gallery
from lookalike.neighbours.graph import Graph, link_neighbours
from lookalike.neighbours.links import fitted_reach
from lookalike.representations.representation import Representation
from lookalike.search.copies import LAYOUT
from lookalike.search.methods import Method
from lookalike.search.rerankers import Neighbourhood
from lookalike.store.features import FeatureStore, MatrixSpec
from lookalike.store.graphs import StoredGraph


class Searcher:
    """Holds what one method needs to search one set of rows.

    It knows no label and no path, so neither outdates it.
    """

    def __init__(
        self, store: FeatureStore, method: Method, distance: Distance, rows: Rows, reach: int | None
    ) -> None:
        """`reach` is how many neighbours diffusion follows, or None to rank nearest first."""
        self.store, self.method, self.rows = store, method, rows
        self.reranks, self._reach = reach is not None, reach or 0
        for_copies = [LAYOUT] if self.reranks else []
        self._coded: list[Representation] = []
        if len(rows) > gallery.MOST_SCORED and distance.shortlister is not None:
            self._coded = [distance.shortlister, *for_copies]
        elif distance.shortlister not in distance.cues:  # a small collection needs no stand-in
            distance = replace(distance, shortlister=distance.cues[0] if self.reranks else None)
        self.distance = distance
        self.cues = list(dict.fromkeys([*distance.cues, *for_copies, *self._coded]))
        self._galleries: dict[tuple[int, float], Gallery] = {}
        self._loading, self._linking = threading.Lock(), threading.Lock()
        self.lasting = False
        """Whether its rows are a whole, indexed collection's, so that its work is worth storing."""
        self.neighbourhood = None if self.reranks else Neighbourhood()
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
        """Make the gallery for each factor."""
        wanted = {
            (factor, cue): MatrixSpec(self.distance.stored(cue, factor), cue, channels)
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
            full_size = self._galleries.get((channels, 1))
            distance = full_size.distance if full_size else self.distance.calibrated(own)
            self._galleries[channels, factor] = Gallery(distance, own, channels, codes)

    def prepare(self, listing: Listing, progress: Progress, *, link: bool = True) -> None:
        """Load the matrices and the graph. Without `link`, only a graph that is current is used."""
        channels, keys = self.distance.channels(True, self.rows.has_colour), self.rows.keys
        [own] = self.galleries(listing, channels, progress)
        if self.neighbourhood is not None or (not link and self._linking.locked()):
            return
        with holding(self._linking, progress, "Linking neighbours"), serial_blas():
            if self.neighbourhood is not None:
                return
            name = f"{listing.layout.key}/{channels}/{own.distance.key}"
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
            if reach and self.distance.multiplied:
                reach = fitted_reach(graph, reach)
            diffusion = weigh(graph, reach) if reach else None
            self.graph = graph
            self.neighbourhood = Neighbourhood(diffusion, usual_limit(graph))
