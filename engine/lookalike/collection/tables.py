"""Stored features, computed where they are missing and packed in memory for scoring."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from lookalike.collection.items import Item
from lookalike.collection.reading import Source, map_items
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, holding
from lookalike.methods.graph import rows_among
from lookalike.methods.method import Describer
from lookalike.store.index import Batch, IndexStore

_CHUNK = 256  # features in memory at a time
_QUIET_ROWS = 4096  # fewer load too quickly to be worth a progress bar


class Rows:
    """One snapshot of the items. Each content has one row, in an order that no name affects."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items
        keys = np.array([item.picture.key.encode() for item in items])
        self.keys, self.first_items, self.of_items = np.unique(
            keys, return_index=True, return_inverse=True
        )
        self.has_colour = any(item.picture.colour for item in items)

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {item.id: index for index, item in enumerate(self.items)}

    def position(self, source: Source) -> int | None:
        """Where an image stands among the items, if it is one of them."""
        if not isinstance(source, Item) or (found := self._positions.get(source.id)) is None:
            return None
        return found if self.items[found].root == source.root else None

    def item(self, row: int) -> Item:
        return self.items[int(self.first_items[row])]


def complete_features(
    store: IndexStore, describers: Sequence[Describer], items: Sequence[Item], progress: Progress
) -> None:
    """Compute and store the features that these items lack."""
    known = {one.key: store.described(one.key) for one in describers}
    whole = set.intersection(*known.values())
    missing = {item.picture.key: item for item in items if item.picture.key not in whole}

    def describe(item: Item, pixels: Array) -> dict[tuple[str, str], Array]:
        key = item.picture.key
        return {(d.key, key): d.describe(pixels) for d in describers if key not in known[d.key]}

    batch = Batch()
    try:
        for done, features in enumerate(map_items(describe, missing.values(), progress), 1):
            batch.features |= features
            if len(batch.features) >= _CHUNK:
                full, batch = batch, Batch()
                store.write(full)
            progress.report("Computing features", done, len(missing))
    finally:
        if batch.features:
            store.write(batch)


class Table:
    """One kind of features for every row, packed for grey or for colour as each is first needed."""

    def __init__(
        self,
        store: IndexStore,
        kind: str,
        rows: Rows,
        pack: Callable[[Sequence[Array], int], Array],
        earlier: "Table | None" = None,
    ) -> None:
        """What `earlier` had loaded is not read again."""
        self._store, self._kind, self._keys, self._pack = store, kind, rows.keys, pack
        self._lock = threading.Lock()
        self._packed: dict[int, Array] = {}
        self._inherited: dict[int, tuple[Array, Array]] = {}
        if earlier is not None:
            loaded = {n: (earlier._keys, table) for n, table in list(earlier._packed.items())}
            self._inherited = earlier._inherited | loaded

    def stored(self, item: Item) -> Array | None:
        return self._store.features(self._kind, [item.picture.key]).get(item.picture.key)

    def get(self, channels: int, progress: Progress) -> Array:
        if channels not in self._packed:
            with holding(self._lock, progress, "Loading models"):
                if channels not in self._packed:
                    self._packed[channels] = self._load(channels, progress)
                    self._inherited.pop(channels, None)
        return self._packed[channels]

    def _load(self, channels: int, progress: Progress) -> Array:
        table: Array
        if channels in self._inherited:
            keys, before = self._inherited[channels]
            if np.array_equal(keys, self._keys):
                return before
            places = rows_among(keys, self._keys)
            table, wanted = before[places], np.flatnonzero(places < 0)
        else:
            first = self._read(np.array([0]), channels)
            table = np.empty((len(self._keys), *first.shape[1:]), first.dtype)
            wanted = np.arange(len(table))
        for start in range(0, len(wanted), _CHUNK):
            if len(wanted) > _QUIET_ROWS:
                progress.report("Loading models", start, len(wanted))
            chunk = wanted[start : start + _CHUNK]
            table[chunk] = self._read(chunk, channels)
        return table

    def _read(self, rows: Array, channels: int) -> Array:
        keys = [key.decode() for key in self._keys[rows].tolist()]
        features = self._store.features(self._kind, keys)
        if len(features) < len(keys):
            raise LookalikeError("The collection changed during the search. Look for changes.")
        return self._pack([features[key] for key in keys], channels)
