"""What a collection holds and returns."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from natsort import natsort_keygen, ns

from lookalike.images.layout import Layout
from lookalike.store.index import PictureRecord

_natural = natsort_keygen(alg=ns.IGNORECASE)


def natural_key(path: str) -> tuple[Any, str]:
    """Sorts img2 before img10, folder by folder."""
    return _natural(path.split("/")), path


@dataclass(frozen=True, slots=True)
class Item:
    """An image in a collection, or one tile of it. `id`, `label` and `path` are public."""

    id: str
    label: str | None
    path: Path = field(repr=False)
    layout: Layout = field(repr=False)
    picture: PictureRecord = field(repr=False)


@dataclass(frozen=True)
class Problem:
    """A file or folder that was left out. `path` is relative to the collection, like an id."""

    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class Hit:
    """A higher score is better. Scores compare only within one query."""

    item: Item
    score: float


class Catalogue:
    """The searchable items, which the indexer changes while other threads read them."""

    def __init__(self, root: Path, layout: Layout) -> None:
        self._root, self._layout = root, layout
        self._lock = threading.Lock()
        self._files: dict[str, tuple[tuple[Any, str], list[Item]]] = {}
        self._snapshot: tuple[Item, ...] | None = ()

    def snapshot(self) -> tuple[Item, ...]:
        """In natural order. It is the same object for as long as nothing changes."""
        with self._lock:
            if self._snapshot is None:
                files = sorted(self._files.values(), key=lambda entry: entry[0])
                self._snapshot = tuple(item for _, items in files for item in items)
            return self._snapshot

    def put(self, files: Mapping[str, Sequence[PictureRecord]]) -> None:
        entries = {
            path: (natural_key(path), self._items(path, pictures))
            for path, pictures in files.items()
        }
        with self._lock:
            if entries:
                self._files.update(entries)
                self._snapshot = None

    def become(self, files: Mapping[str, Sequence[PictureRecord]]) -> None:
        """Hold exactly these, changing nothing that already agrees."""
        with self._lock:
            held = {path: items[0].picture.key for path, (_, items) in self._files.items()}
            for path in held.keys() - files.keys():
                del self._files[path]
                self._snapshot = None
        self.put({path: tiles for path, tiles in files.items() if held.get(path) != tiles[0].key})

    def _items(self, path: str, pictures: Sequence[PictureRecord]) -> list[Item]:
        layout, file = self._layout, self._root / path
        label = path.rpartition("/")[0] or None
        if layout.n_tiles == 1:
            return [Item(path, label, file, layout, pictures[0])]
        label = label or PurePosixPath(path).stem
        return [
            Item("{}#{},{}".format(path, *divmod(p.tile, layout.columns)), label, file, layout, p)
            for p in pictures
        ]
