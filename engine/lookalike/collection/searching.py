"""Rank a collection's items for a query."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lookalike.collection.items import Item, within
from lookalike.collection.query import Query
from lookalike.collection.ranking import Ranking, fused
from lookalike.collection.tables import Rows, Table
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, final, serial_blas
from lookalike.methods.method import Method, shared_channels
from lookalike.store.index import IndexStore


class Scored(NamedTuple):
    scores: Array  # by row
    close: bool = True


class Searcher(ABC):
    """One way to rank, over one snapshot of the items. Several threads may rank at once."""

    rows: Rows
    provisional = False

    @abstractmethod
    def _score(self, query: Query, wanted: Array, progress: Progress) -> Iterator[Scored]:
        """Ever better scores. Only the `wanted` items will be shown."""

    def rankings(self, query: Query, progress: Progress) -> Iterator[Ranking]:
        """A job whose last ranking is the answer. The query's own items are left out."""
        items = self.rows.items
        positions = map(self.rows.position, (query.image, *query.more, *query.less))
        left_out = [position for position in positions if position is not None]
        wanted, narrowed = np.ones(len(items), bool), query.label is not None or query.folder
        if narrowed:
            wanted = np.array(within(items, query.label, query.folder))
            if not wanted.any():
                example = next((item for item in items if item.label), items[0])
                raise LookalikeError(
                    "No image has that label or lies in that sub-folder. For example, "
                    f"{example.id} has the label {example.label}."
                )
        wanted[left_out] = False
        provisional = self.provisional  # a graph that arrives during the scoring may come too late
        with serial_blas():
            for scores, close in self._score(query, wanted, progress):
                ranking = Ranking.of(items, scores[self.rows.of_items], left_out)
                ranking = replace(ranking, close=close, provisional=provisional)
                yield ranking.only(wanted) if narrowed else ranking

    def rank(self, query: Query, progress: Progress) -> Ranking:
        return final(self.rankings(query, progress))


class MethodSearcher(Searcher):
    def __init__(
        self, store: IndexStore, method: Method, rows: Rows, earlier: "MethodSearcher | None"
    ) -> None:
        """Every item must have features."""
        self.rows, self._method = rows, method
        inherited = earlier._table if earlier else None
        self._table: Table = Table(store, method.key, rows, method.pack, inherited)

    def _score(self, query: Query, wanted: Array, progress: Progress) -> Iterator[Scored]:
        def scores(one: Query) -> Array:
            progress.check()
            probe, channels = self._probe(one)
            return self._method.score(probe, self._table.get(channels, progress))

        more, less = ([scores(Query(s)) for s in each] for each in (query.more, query.less))
        yield Scored(fused(scores(query), more, less))

    def _probe(self, query: Query) -> tuple[Array, int]:
        try:
            pixels, area = query.read(self.rows.items)
        except ImageError:
            item = query.image  # its drive may be offline, but its model is here
            if query.region is not None or not isinstance(item, Item):
                raise
            if (features := self._table.stored(item)) is None:
                raise
            channels = shared_channels(item.picture.colour, self.rows.has_colour)
            return self._method.probe_features(features, channels), channels
        if area is not None and area.mask is not None:
            raise LookalikeError("A painted region works with the method best. Use it, or a box.")
        channels = shared_channels(pixels.ndim == 3, self.rows.has_colour)
        return self._method.probe(pixels, channels, area.box if area else None), channels
