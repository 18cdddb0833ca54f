"""Rank a collection's items for a query."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.collection.items import Hit, Item
from lookalike.collection.reading import Source, map_pixels, read_working
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.decode import Decoded
from lookalike.images.pixels import Array
from lookalike.images.regions import Region, to_box
from lookalike.jobs import Progress, serial_blas
from lookalike.methods.method import Method, shared_channels
from lookalike.store.index import Batch, IndexStore

_CHUNK = 256  # features in memory at a time


@dataclass(frozen=True)
class Ranking:
    """Every item, best first. Hits are made only as they are asked for."""

    items: Sequence[Item]
    order: Array
    scores: Array  # in rank order

    @classmethod
    def of(cls, items: Sequence[Item], scores: Array, left_out: int | None) -> "Ranking":
        """From scores in the items' order, which equal scores keep."""
        order = np.argsort(-scores, kind="stable")
        if left_out is not None:
            order = order[order != left_out]
        return cls(items, order, scores[order])

    def __len__(self) -> int:
        return len(self.order)

    def __iter__(self) -> Iterator[Hit]:
        for index, score in zip(self.order.tolist(), self.scores.tolist(), strict=True):
            yield Hit(self.items[index], score)


def read_query(query: Source, items: Sequence[Item]) -> Decoded:
    """The query, at the scale of the items that it will be compared with."""
    layout = items[0].layout
    image = read_working(query, layout.max_pixels)
    if isinstance(query, Item) or layout.n_tiles == 1:
        return image
    # Tiles keep more of their detail than a whole image would, and so must the query.
    typical = statistics.median(item.picture.height * item.picture.width for item in items)
    tiles_worth = min(image.height * image.width / typical, layout.n_tiles)
    return read_working(query, round(layout.max_pixels * tiles_worth)) if tiles_worth > 1 else image


def complete_features(
    store: IndexStore, method: Method, items: Sequence[Item], progress: Progress
) -> None:
    """Compute and store the features that these items lack."""
    described = store.described(method.key)
    missing = {item.picture.key: item for item in items if item.picture.key not in described}
    batch = Batch(method.key)
    computed = zip(missing, map_pixels(method.describe, missing.values(), progress), strict=True)
    try:
        for done, (key, features) in enumerate(computed, 1):
            batch.features[key] = features
            if len(batch.features) == _CHUNK:
                store.write(batch)
                batch = Batch(method.key)
            progress.report("Computing features", done, len(missing))
    finally:
        if batch.features:
            store.write(batch)


class Searcher:
    """One method over one snapshot of the items. Several threads may rank at once."""

    def __init__(
        self,
        store: IndexStore,
        method: Method,
        items: Sequence[Item],
        earlier: "Searcher | None" = None,
    ) -> None:
        """Every item must have features. Those that `earlier` had loaded are not read again."""
        self.items, self._store, self._method = items, store, method
        self._has_colour = any(item.picture.colour for item in items)
        self._positions = {item.id: index for index, item in enumerate(items)}
        self._tables: dict[int, Array] = {}
        if earlier is not None:
            rows = {item.picture.key: row for row, item in enumerate(earlier.items)}
            known = np.array([rows.get(item.picture.key, -1) for item in items])
            for channels, table in list(earlier._tables.items()):
                self._tables[channels] = self._fill(table[known], known < 0, channels)

    def _packed(self, rows: Sequence[int], channels: int) -> Array:
        keys = [self.items[row].picture.key for row in rows]
        features = self._store.features(self._method.key, keys)
        if len(features) < len(set(keys)):
            raise LookalikeError("The collection changed during the search. Search again.")
        return self._method.pack([features[key] for key in keys], channels)

    def _fill(self, table: Array, wanted: Array, channels: int) -> Array:
        rows = np.flatnonzero(wanted).tolist()
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            table[chunk] = self._packed(chunk, channels)
        return table

    def _table(self, channels: int) -> Array:
        if channels not in self._tables:
            first = self._packed([0], channels)
            table = np.empty((len(self.items), *first.shape[1:]), first.dtype)
            self._tables[channels] = self._fill(table, np.ones(len(table), bool), channels)
        return self._tables[channels]

    def _position(self, query: Source) -> int | None:
        """Where the query stands among the items, if it is one of them."""
        if not isinstance(query, Item):
            return None
        position = self._positions.get(query.id)
        return position if position is not None and self.items[position] == query else None

    def _probe(self, query: Source, region: Region | None) -> tuple[Array, int]:
        try:
            image = read_query(query, self.items)
        except ImageError:
            position = self._position(query)
            if position is None or region is not None:
                raise
            picture = self.items[position].picture  # its drive is offline, but its model is here
            channels = shared_channels(picture.colour, self._has_colour)
            features = self._store.features(self._method.key, [picture.key])[picture.key]
            return self._method.probe_features(features, channels), channels
        box = None if region is None else to_box(region, image.height, image.width)
        channels = shared_channels(image.pixels.ndim == 3, self._has_colour)
        return self._method.probe(image.pixels, channels, box), channels

    def rank(self, query: Source, region: Region | None = None) -> Ranking:
        """An item is left out of its own ranking."""
        with serial_blas():
            probe, channels = self._probe(query, region)
            scores = self._method.score(probe, self._table(channels))
        return Ranking.of(self.items, scores, self._position(query))
