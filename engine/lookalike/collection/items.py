"""What a collection holds and returns."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from natsort import natsort_keygen, ns

from lookalike.images.layout import Layout
from lookalike.store.index import PictureRecord
from lookalike.store.labels import Said, SaidOfFiles

_natural = lru_cache(maxsize=1024)(natsort_keygen(alg=ns.IGNORECASE))  # folders' names recur


def natural_key(path: str) -> tuple[Any, str]:
    """Sorts img2 before img10, folder by folder."""
    return tuple(map(_natural, path.split("/"))), path


@dataclass(frozen=True, slots=True)
class Item:
    """An image in a collection, or one tile of it. `id`, `label`, `group` and `path` are public."""

    id: str
    label: str | None
    root: Path = field(repr=False)
    layout: Layout = field(repr=False)
    picture: PictureRecord = field(repr=False)
    group: str | None = field(default=None, repr=False)
    """The specimen that it shows. A split never separates a group."""

    @property
    def path(self) -> Path:
        return self.root / self.file

    @property
    def file(self) -> str:
        """Its file's path within the collection."""
        return self.id if self.layout.n_tiles == 1 else self.id.rpartition("#")[0]

    @property
    def part(self) -> str:
        return _part(self.layout, self.picture)


def _part(layout: Layout, picture: PictureRecord) -> str:
    """What the user's labels and marks know a tile by."""
    return "" if layout.n_tiles == 1 else "{}x{}/{}".format(*layout.tiles, picture.tile)


class Lookup:
    """Finds what an item is now, though it was fetched before its file was renamed or edited."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._by_id = {item.id: item for item in items}

    @cached_property
    def _by_content(self) -> dict[str, Item]:
        return {item.picture.key: item for item in self._by_id.values()}

    def find(self, given: object) -> Item | None:
        if not isinstance(given, Item):
            return None
        same = self._by_id.get(given.id)
        return same if same and same.root == given.root else self._by_content.get(given.picture.key)


def within(items: Sequence[Item], label: str | None, folder: str | None) -> list[bool]:
    """Which items have this label and lie under this sub-folder. None asks for neither."""
    prefix = f"{PurePath(folder or '').as_posix()}/".removeprefix("./")
    return [label in (None, item.label) and item.id.startswith(prefix) for item in items]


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
        self._said: SaidOfFiles = {}

    def snapshot(self) -> tuple[Item, ...]:
        """In natural order. It is the same object for as long as nothing changes."""
        with self._lock:
            if self._snapshot is None:
                files = sorted(self._files.values(), key=lambda entry: entry[0])
                self._snapshot = tuple(item for _, items in files for item in items)
            return self._snapshot

    def put(self, files: Mapping[str, Sequence[PictureRecord]]) -> None:
        with self._lock:
            for path, pictures in files.items():
                self._files[path] = (natural_key(path), self._items(path, pictures))
                self._snapshot = None

    def relabel(self, said: SaidOfFiles) -> None:
        with self._lock:
            before, self._said = self._said, said
            for path in (before.keys() | said.keys()) & self._files.keys():
                if before.get(path) != said.get(path):
                    order, items = self._files[path]
                    self._files[path] = (order, self._items(path, [i.picture for i in items]))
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
        layout, root = self._layout, self._root
        label = path.rpartition("/")[0] or None
        if layout.n_tiles > 1:
            label = label or PurePosixPath(path).stem
        parts = self._said.get(path, {})
        of_file, items = _overlaid(Said(label), parts.get("")), []
        for picture in pictures:
            name = path
            if layout.n_tiles > 1:
                name += "#{},{}".format(*divmod(picture.tile, layout.tiles[1]))
            own = _overlaid(of_file, parts.get(_part(layout, picture))) if parts else of_file
            items.append(Item(name, own.label or None, root, layout, picture, own.group or None))
        return items


def _overlaid(under: Said, over: Said | None) -> Said:
    if over is None:
        return under
    return Said(*(old if new is None else new for old, new in zip(under, over, strict=True)))
