"""One query's results at any point of a run's curves, quickly enough to follow a drag."""

import threading

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.items.sources import Source
from lookalike.jobs import Progress, serial_blas
from lookalike.representations.mixtures import QUERY_PATCHES
from lookalike.search.ranking import Ranking
from lookalike.tuning.runs import Run
from lookalike.tuning.sweep import Sweeper
from lookalike.tuning.vectors import (
    PrincipalCoordinates,
    as_vectors,
    nested_scores,
    vector_of,
)


class PointPreview:
    """Searches the collection, or as large a sample as the run's, with the run's mapped models."""

    def __init__(self, collection: Collection, run: Run) -> None:
        items = collection.listing
        chosen = np.random.default_rng(0).permutation(len(items))[: run.options.item_limit]
        self.items = items.only(items[chosen])
        self._collection, self._reference = collection, run.reference
        self._lock = threading.Lock()
        self._features: list[Array] | None = None
        self._sweepers: dict[str, Sweeper] = {}
        self._spaces: dict[str, tuple[PrincipalCoordinates, Array]] = {}

    def scores(self, run: Run, transform: str, query: Source, progress: Progress) -> Array:
        """(n_dimensions, n_items). `run` may be a later state of the one that this was made for."""
        with self._lock, serial_blas():
            if transform not in run.bases:
                return self._vector_scores(transform, query, progress)
            if self._features is None:
                mixtures, store = self._reference.mixtures, self._collection.feature_store
                self._features = store.get(mixtures, self.items, progress, "Fitting models")
            if transform not in self._sweepers:  # one at a time: each takes over 100 MB
                basis, reference = run.bases[transform], self._reference.basis
                self._sweepers = {transform: Sweeper(self._features, reference, basis)}
            pixels = self._collection.read_query(query)
            patches = self._reference.recipe.query_patches(pixels, None, QUERY_PATCHES)
            (scores,) = self._sweepers[transform].scores([patches], progress)
        return scores

    def _vector_scores(self, name: str, query: Source, progress: Progress) -> Array:
        representation, store = vector_of(name), self._collection.feature_store
        if name not in self._spaces:
            vectors = as_vectors(store.get(representation, self.items, progress, keep=True), name)
            space = PrincipalCoordinates(vectors)
            self._spaces[name] = space, space.project(vectors)
        space, coordinates = self._spaces[name]
        if (place := self.items.place(query)) is not None:
            return nested_scores(coordinates[place], coordinates)
        vector = as_vectors([representation.encode(self._collection.read_query(query))], name)
        return nested_scores(space.project(vector)[0], coordinates)

    def ranking(self, scores: Array, dimension: int, query: Source) -> Ranking:
        own = self.items.place(query)
        return Ranking(self.items, scores[dimension - 1], [] if own is None else [own])
