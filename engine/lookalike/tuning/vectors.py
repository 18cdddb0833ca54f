"""Curves of the representations whose code is a vector, on principal or discriminant axes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.images.regions import crop
from lookalike.jobs import Progress, run_tasks
from lookalike.representations.projection import Projection
from lookalike.representations.representation import Representation, stack_alike
from lookalike.tuning.sweep import image_codes
from lookalike.validation.labelled import LabelledSet, evenly
from lookalike.validation.metrics import Ranks
from lookalike.validation.splits import MAX_TRAINING, RetrievalFold, RetrievalSplit

_N_PARTS = 5
# Validation picks one of these: whether at unit length, and the discriminants' shrinkage.
_UNSUPERVISED = ((False, None), (True, None))
_SUPERVISED = ((True, 1.0), (True, 9.0), (True, 0.1), (False, 0.1))


class StudyVectors:
    """One representation's vectors of a study's images. Each is computed when first needed."""

    def __init__(
        self,
        collection: Collection,
        source: Representation,
        images: LabelledSet,
        progress: Progress,
    ) -> None:
        self._collection, self._source, self._images = collection, source, images
        self._progress = progress
        self._rows: dict[int, Array] = {}

    def at(self, places: Array) -> Array:
        """Return (n_places, n_values)."""
        source, images, progress = self._source, self._images, self._progress
        if len(missing := np.setdiff1d(places, np.fromiter(self._rows, int))):
            stage = f"Computing {source.title} features"
            if not images.boxes:
                self._collection.feature_store.ensure([source], images.at(missing), progress, stage)
            encode = {source.key: lambda pixels, box: source.encode(crop(pixels, box))}
            [codes] = image_codes(self._collection, encode, images, missing, stage, progress)
            self._rows.update(zip(missing, source.pack(codes, 3).astype(np.float32), strict=True))
        return stack_alike([self._rows[place] for place in places], source)

    def fitted(self, projection: Projection, places: Array) -> Projection:
        """Learn a projection's axes from some images, or from an even sample of very many."""
        classes = self._images.classes
        places = places[classes[places] >= 0] if projection.is_supervised else places
        places = places[evenly(MAX_TRAINING, len(places))]
        vectors = self.at(places)
        # On the pool, so that stopping need not wait for the factorisation.
        [found] = run_tasks(
            lambda v: projection.fitted(v, classes[places]), [vectors], self._progress
        )
        return found

    def cross_validated(
        self,
        projection: Projection,
        fold: RetrievalFold,
        search: Callable[[Projection, RetrievalFold], list[Array]],
    ) -> Ranks:
        """Run a fold's queries with axes that never saw their labels, nor their groups' labels.

        Queries that are also searched take turns, and the discriminants are learned without each
        turn's. `search` gives each query's (n_points, n_relevant) ranks.
        """
        if not projection.is_supervised:
            return Ranks.stack(search(projection, fold))
        asked, searched = self._images.groups[fold.queries], self._images.groups[fold.retrieval]
        n_parts = _N_PARTS if np.isin(asked, searched).any() else 1
        turns = np.unique(asked, return_inverse=True)[1] % n_parts
        found: dict[int, Array] = {}
        for turn in (np.flatnonzero(turns == number) for number in np.unique(turns)):
            blind = self.fitted(projection, fold.retrieval[~np.isin(searched, asked[turn])])
            ranks = search(blind, replace(fold, queries=fold.queries[turn]))
            found.update(zip(turn, ranks, strict=True))
        return Ranks.stack([found[number] for number in range(len(asked))])

    def ranks(self, projection: Projection, fold: RetrievalFold) -> Ranks:
        """Run a fold's queries, nearest first, in the first 1, 2, ... coordinates."""
        return self.cross_validated(projection, fold, self._nearest_first)

    def _nearest_first(self, projection: Projection, fold: RetrievalFold) -> list[Array]:
        # One coordinate at unit length is only a sign. In order of label, ties would flatter it.
        fold = replace(fold, retrieval=np.random.default_rng(0).permutation(fold.retrieval))
        searched, found = projection.coordinates(self.at(fold.retrieval)), []
        asked = projection.coordinates(self.at(fold.queries))
        for query, own in zip(fold.queries, asked, strict=True):
            self._progress.check()
            found.append(fold.ranks(query, projection.nested_scores(own, searched)))
        return found

    def sweep(self, split: RetrievalSplit, *, supervised: bool) -> tuple[Projection, Ranks]:
        """Run the validation searches, with the kind of projection that serves them best.

        Principal axes are those of the first fold's retrieval set. Discriminants are each fold's.
        """
        blank = Projection(name=self._source.name, key=self._source.key)
        axes = blank if supervised else self.fitted(blank, split.folds[0].retrieval)

        def tried() -> Iterator[tuple[Projection, Ranks]]:
            for unit_length, shrinkage in _SUPERVISED if supervised else _UNSUPERVISED:
                one = replace(axes, unit_length=unit_length, shrinkage=shrinkage)
                yield one, Ranks.join([self.ranks(one, fold) for fold in split.folds])

        return max(tried(), key=lambda pair: pair[1].average_precisions.mean(axis=0).max().round(6))
