"""One query's results at any point of a run's curves, quickly enough to follow a drag."""

import threading

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.items.sources import Source
from lookalike.jobs import Progress, serial_blas
from lookalike.representations.mixtures import QUERY_PATCHES
from lookalike.representations.projection import Projection
from lookalike.representations.registry import find_representation
from lookalike.search.ranking import Ranking
from lookalike.tuning.options import WITH_LABELS
from lookalike.tuning.runs import TuningRun
from lookalike.tuning.sweep import MappedMixtures
from lookalike.tuning.vectors import StudyVectors
from lookalike.validation.labelled import LabelledSet


class PointPreview:
    """Searches with a run's mapped models, among as many images as the run did.

    If the run used labels, so does this: an image without one is neither right nor wrong.
    """

    def __init__(self, collection: Collection, run: TuningRun) -> None:
        items = collection.listing
        labelled = np.flatnonzero(items.labels.astype(bool))
        places = np.arange(len(items)) if run.sizes.by_parts or not len(labelled) else labelled
        chosen = np.random.default_rng(0).permutation(places)[: run.options.item_limit]
        self.items = items.only(items[chosen])
        self._collection, self._reference = collection, run.reference
        self._lock = threading.Lock()
        self._codes: list[Array] | None = None
        self._mapped: dict[str, MappedMixtures] = {}
        self._images = LabelledSet(self.items)
        self._vectors: dict[str, Array] = {}

    def scores(self, run: TuningRun, curve: str, query: Source, progress: Progress) -> Array:
        """Return (n_dimensions, n_items). `run` may be a later state of the one first given."""
        with self._lock, serial_blas():
            if curve not in run.bases:
                return self._vector_scores(run, curve, query, progress)
            if self._codes is None:
                mixtures, store = self._reference.mixtures, self._collection.feature_store
                self._codes = store.get(mixtures, self.items, progress, "Fitting models")
            if curve not in self._mapped:  # one at a time: each takes over 100 MB
                basis, reference = run.bases[curve], self._reference.basis
                self._mapped = {curve: MappedMixtures(self._codes, reference, basis)}
            pixels = self._collection.read_query(query)
            patches = self._reference.recipe.query_patches(pixels, None, QUERY_PATCHES)
            (scores,) = self._mapped[curve].scores([patches], progress)
        return scores

    def _vector_scores(
        self, run: TuningRun, curve: str, query: Source, progress: Progress
    ) -> Array:
        source = find_representation(curve.removesuffix(WITH_LABELS))
        if source.name not in self._vectors:
            everything = StudyVectors(self._collection, source, self._images, progress)
            self._vectors[source.name] = everything.at(np.arange(len(self.items)))
        vectors, place = self._vectors[source.name], self.items.place(query)
        classes, groups = self._images.classes, self._images.groups
        projection = run.projections.get(curve, Projection(name=source.name, key=""))
        if projection.is_supervised:  # a query whose own label was learned would prove nothing
            others = (classes >= 0) & (groups != (-1 if place is None else groups[place]))
            if not others.any():
                raise LookalikeError("This curve was learned from labels that have gone.")
            projection = projection.fitted(vectors[others], classes[others])
        elif projection.key != source.key:
            projection = projection.fitted(vectors, classes)
        if isinstance(query, Item) and (item := self._collection.find(query)):
            [own] = source.pack(self._collection.feature_store.get(source, [item], progress), 3)
        else:
            own = source.describe(self._collection.read_query(query), 3)
        return projection.nested_scores(*map(projection.coordinates, (own, vectors)))

    def ranking(self, scores: Array, dimension: int, query: Source) -> Ranking:
        own = self.items.place(query)
        return Ranking(self.items, scores[dimension - 1], [] if own is None else [own])
