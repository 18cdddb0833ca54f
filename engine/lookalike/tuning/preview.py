"""One query's results at any point of a run's curves, quickly enough to follow a drag."""

import threading

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.items.sources import Source
from lookalike.jobs import Progress, serial_blas
from lookalike.representations.mixtures import QUERY_PATCHES
from lookalike.representations.registry import find_representation
from lookalike.search.ranking import Ranking
from lookalike.subspaces.subspace import Subspace
from lookalike.tuning.runs import TuningRun
from lookalike.tuning.sweep import MappedMixtures, nested_scores, principal_subspace


class PointPreview:
    """Searches the collection, or as large a sample as the run's, with the run's mapped models."""

    def __init__(self, collection: Collection, run: TuningRun) -> None:
        items = collection.listing
        chosen = np.random.default_rng(0).permutation(len(items))[: run.options.item_limit]
        self.items = items.only(items[chosen])
        self._collection, self._reference = collection, run.reference
        self._lock = threading.Lock()
        self._codes: list[Array] | None = None
        self._mapped: dict[str, MappedMixtures] = {}
        self._spaces: dict[str, tuple[Subspace, Array]] = {}

    def scores(self, run: TuningRun, transform: str, query: Source, progress: Progress) -> Array:
        """Return (n_dimensions, n_items). `run` may be a later state of the one first given."""
        with self._lock, serial_blas():
            if transform not in run.bases:
                return self._vector_scores(transform, query, progress)
            if self._codes is None:
                mixtures, store = self._reference.mixtures, self._collection.feature_store
                self._codes = store.get(mixtures, self.items, progress, "Fitting models")
            if transform not in self._mapped:  # one at a time: each takes over 100 MB
                basis, reference = run.bases[transform], self._reference.basis
                self._mapped = {transform: MappedMixtures(self._codes, reference, basis)}
            pixels = self._collection.read_query(query)
            patches = self._reference.recipe.query_patches(pixels, None, QUERY_PATCHES)
            (scores,) = self._mapped[transform].scores([patches], progress)
        return scores

    def _vector_scores(self, name: str, query: Source, progress: Progress) -> Array:
        representation, store = find_representation(name), self._collection.feature_store
        if name not in self._spaces:
            codes = store.get(representation, self.items, progress, keep=True)
            vectors = representation.pack(codes, 3).astype(np.float32)
            space = principal_subspace(vectors)
            self._spaces[name] = space, space.project(vectors)
        space, coordinates = self._spaces[name]
        if (place := self.items.place(query)) is not None:
            return nested_scores(coordinates[place], coordinates)
        vector = representation.describe(self._collection.read_query(query), 3)
        return nested_scores(space.project(vector), coordinates)

    def ranking(self, scores: Array, dimension: int, query: Source) -> Ranking:
        own = self.items.place(query)
        return Ranking(self.items, scores[dimension - 1], [] if own is None else [own])
