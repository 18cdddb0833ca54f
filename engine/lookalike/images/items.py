"""The items of a collection, and a listing of them at one moment."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np
from natsort import natsort_keygen, ns

from lookalike.images.layout import PLAIN, Layout, Margin
from lookalike.images.lengths import format_length
from lookalike.images.pixels import Array, area_factor
from lookalike.images.reading import Reading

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
    """Where every page is a picture, it counts on through the pages."""
    height: int
    width: int
    frames: int
    colour: bool
    choices: str | None = ""
    """From `Layout.choices`; or None if an earlier release read it, perhaps by other rules."""
    reading: Reading = PLAIN
    bars: tuple[int, int] | None = None
    """The rows at the top and bottom that look like data bars, if they were looked for."""

    @property
    def place(self) -> tuple[str, str, int]:
        """Which part of which content it is, however that was read."""
        return self.digest, self.layout, self.tile


@dataclass(frozen=True, slots=True)
class Item:
    """An image in a collection, or one page or tile of it. docs/api.md lists what is public."""

    id: str
    label: str | None
    root: Path = field(repr=False)
    layout: Layout = field(repr=False)
    picture: PictureRecord = field(repr=False)
    group: str | None = field(default=None, repr=False)
    """The specimen that it shows. A split never separates a group."""
    number: int = field(default=0, repr=False, compare=False)
    """Its file's lasting number, which follows the picture through renames and edits."""
    typed_size: float | None = field(default=None, repr=False)
    """The pixel size that the user gave its file."""
    is_excluded: bool = field(default=False, repr=False)

    @property
    def path(self) -> Path:
        return self.root / self.file

    @property
    def file(self) -> str:
        """Its file's path within the collection."""
        return self.id.rpartition("#")[0] if self.part else self.id

    @property
    def part(self) -> str:
        return part_name(self.layout, self.picture)

    @property
    def page(self) -> int:
        return self.picture.tile // self.layout.n_tiles

    @property
    def margin(self) -> Margin:
        """What was cropped off its file."""
        return self.layout.margin_of(self.picture.reading)

    @property
    def pixel_size(self) -> float | None:
        """Metres across a full-size pixel: as typed, or its file's, or else the collection's."""
        return self.typed_size or self.picture.reading.pixel_size or self.layout.pixel_size

    @property
    def reduction(self) -> float:
        """How many of its full-size pixels lie across one of those that are modelled."""
        return max(
            1, 1 / area_factor((self.picture.height, self.picture.width), self.layout.max_pixels)
        )

    @property
    def how_read(self) -> tuple[str, ...]:
        """Which plane, channels and range it shows, what was cropped, and its pixel size."""
        steps = list(self.picture.reading.steps)
        if any(self.layout.margin):
            steps.append(f"A margin is cropped: {describe_margin(self.margin)}")
        if self.layout.intensity == "stretch":
            steps.append("Stretched from its darkest to its brightest")
        if self.pixel_size:
            own = "its file states" if self.picture.reading.pixel_size else "set for the collection"
            source = "typed" if self.typed_size else own
            steps.append(f"A pixel is {format_length(self.pixel_size)}, as {source}")
        return tuple(steps)

    @property
    def identity(self) -> tuple[int, str]:
        """What labels and marks are kept under."""
        return self.number, self.part


def describe_margin(margin: Margin) -> str:
    sides = zip(("top", "right", "bottom", "left"), margin, strict=True)
    return ", ".join(f"{count:,} pixels at the {side}" for side, count in sides if count)


def part_name(layout: Layout, picture: PictureRecord) -> str:
    """Name a tile with its grid, as 3x3/4; a page, as page2; or both, as page2,3x3/4.

    A whole file's name is empty.
    """
    has_pages = layout.n_pages(picture.frames) > 1
    page, tile = divmod(picture.tile, layout.n_tiles)
    names = [f"page{page + 1}"] if has_pages else []
    if layout.n_tiles > 1:
        names.append("{}x{}/{}".format(*layout.tiles, tile))
    return ",".join(names)


def item_id(path: str, part: str) -> str:
    if not part:
        return path
    if not (grid := re.search(r"\d+x(\d+)/(\d+)", part)):
        return f"{path}#{part}"
    row, column = divmod(int(grid[2]), int(grid[1]))
    return f"{path}#{part[: grid.start()]}{row},{column}"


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

    @cached_property
    def working_pixel_sizes(self) -> Array:
        """For each row, the metres across a pixel as it is modelled, or NaN."""
        firsts = (self.items[place] for place in self.rows.first_items.tolist())
        return np.array([size * i.reduction if (size := i.pixel_size) else np.nan for i in firsts])

    def with_identity(self, number: int, part: str) -> Item | None:
        places = (self._places.get((one, part)) for one in lineage(number, self.heirs))
        return next((self.items[place] for place in places if place is not None), None)

    def of_file(self, number: int) -> list[Item]:
        """List a file's tiles and pages. An heir does not stand in for it."""
        return [item for item in self.items if item.number == number]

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
