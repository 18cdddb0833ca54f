"""One query's results at any point of a run's curves, quickly enough to follow a drag."""

import threading

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.items import Item
from lookalike.collection.ranking import Ranking
from lookalike.collection.reading import Source, read_query
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, serial_blas
from lookalike.methods.mpe import QUERY_PATCHES, Mpe
from lookalike.studies.runs import Run
from lookalike.studies.specimens import describe
from lookalike.studies.splits import Specimen
from lookalike.studies.sweep import Sweeper


class Explorer:
    """Searches the collection, or as large a sample as the run's, with the run's mapped models."""

    def __init__(self, collection: Collection, run: Run) -> None:
        items = collection.items
        chosen = np.random.default_rng(0).permutation(len(items))[: run.options.item_limit]
        self.items = [items[index] for index in sorted(chosen)]
        self._collection, self._reference = collection, run.reference
        self._lock = threading.Lock()
        self._features: list[Array] | None = None
        self._sweepers: dict[str, Sweeper] = {}

    def scores(self, run: Run, transform: str, query: Source, progress: Progress) -> Array:
        """(n_dimensions, n_items). `run` may be a later state of the one that this was made for."""
        with self._lock, serial_blas():
            if self._features is None:
                specimens = [Specimen(item, "") for item in self.items]
                self._features = describe(
                    self._collection, Mpe(self._reference), specimens, progress
                )
            if transform not in self._sweepers:  # one at a time: each takes over 100 MB
                basis, reference = run.bases[transform], self._reference.basis
                self._sweepers = {transform: Sweeper(self._features, reference, basis)}
            pixels = read_query(query, self.items).pixels
            patches = self._reference.recipe.query_patches(pixels, None, QUERY_PATCHES)
            (scores,) = self._sweepers[transform].scores([patches], progress)
        return scores

    def ranking(self, scores: Array, dimension: int, query: Source) -> Ranking:
        ids = [item.id for item in self.items]
        own = ids.index(query.id) if isinstance(query, Item) and query.id in ids else None
        return Ranking.of(self.items, scores[dimension - 1], [] if own is None else [own])
