"""The items of a collection, and a listing of them at one moment."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np
from natsort import natsort_keygen, ns

from lookalike.images.layout import Layout
from lookalike.images.pixels import Array

_natural = lru_cache(maxsize=1024)(natsort_keygen(alg=ns.IGNORECASE))  # folders' names recur


def natural_key(path: str) -> tuple[Any, str]:
    """Sorts img2 before img10, folder by folder."""
    return tuple(map(_natural, path.split("/"))), path


class PictureRecord(NamedTuple):
    """One tile of one file's content. `height` and `width` are the tile's at full size."""

    key: str
    digest: str
    layout: str
    tile: int
    height: int
    width: int
    frames: int
    colour: bool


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
    number: int = field(default=0, repr=False, compare=False)
    """Its file's lasting number, which follows the picture through renames and edits."""

    @property
    def path(self) -> Path:
        return self.root / self.file

    @property
    def file(self) -> str:
        """Its file's path within the collection."""
        return self.id if self.layout.n_tiles == 1 else self.id.rpartition("#")[0]

    @property
    def part(self) -> str:
        return part_name(self.layout, self.picture.tile)

    @property
    def identity(self) -> tuple[int, str]:
        """What labels and marks are kept under."""
        return self.number, self.part


def part_name(layout: Layout, tile: int) -> str:
    """Name a tile together with its grid, such as 3x3/4. A whole file's name is empty."""
    return "" if layout.n_tiles == 1 else "{}x{}/{}".format(*layout.tiles, tile)


def item_id(path: str, part: str) -> str:
    if not part:
        return path
    columns, tile = map(int, part.partition("x")[2].split("/"))
    return f"{path}#{tile // columns},{tile % columns}"


def within(items: Sequence[Item], label: str | None, folder: str | None) -> list[bool]:
    """Say which items have this label and lie under this sub-folder. None asks for neither."""
    prefix = f"{PurePath(folder or '').as_posix()}/".removeprefix("./")
    return [label in (None, item.label) and item.id.startswith(prefix) for item in items]


class Rows:
    """The rows of feature matrices: one for each content, in an order that no name affects."""

    def __init__(self, items: Sequence[Item]) -> None:
        keys = np.array([item.picture.key.encode() for item in items], bytes)
        self.keys, self.first_items, self.of_items = np.unique(
            keys, return_index=True, return_inverse=True
        )
        self.digest = hashlib.sha256(self.keys.tobytes()).hexdigest()[:16]
        self.has_colour = any(item.picture.colour for item in items)

    def __len__(self) -> int:
        return len(self.keys)


class Listing:
    """Some items at one moment. `heirs` gives the numbers of files that stand in for others."""

    def __init__(
        self, items: Sequence[Item], heirs: Mapping[int, int] = {}, rows: Rows | None = None
    ) -> None:
        self.items, self.heirs, self.rows = items, heirs, rows or Rows(items)

    @cached_property
    def _places(self) -> dict[tuple[int, str], int]:
        return {item.identity: place for place, item in enumerate(self.items)}

    def with_identity(self, number: int, part: str) -> Item | None:
        places = (self._places.get((one, part)) for one in lineage(number, self.heirs))
        return next((self.items[place] for place in places if place is not None), None)

    def find(self, given: object) -> Item | None:
        """Find what an item is now, though its file has been renamed or edited since."""
        if not isinstance(given, Item) or not (found := self.with_identity(*given.identity)):
            return None
        # Format 1 numbered every collection's files from 1.
        return found if found.root == given.root or found.picture == given.picture else None

    def place(self, given: object) -> int | None:
        """Find where an image stands among the items, if it is one of them."""
        return self._places[found.identity] if (found := self.find(given)) else None

    def item_at(self, row: int) -> Item:
        return self.items[int(self.rows.first_items[row])]


def lineage(number: int, heirs: Mapping[int, int]) -> list[int]:
    """List a file's number, its heir's, that one's heir's, and so on."""
    numbers = [number]
    while (heir := heirs.get(numbers[-1])) and heir not in numbers:
        numbers.append(heir)
    return numbers


def rows_among(keys: Array, sought: Array) -> Array:
    """Find where each sought key stands among these sorted keys, or -1."""
    rows = np.searchsorted(keys, sought).clip(max=len(keys) - 1)
    return np.where(keys[rows] == sought, rows, -1)
