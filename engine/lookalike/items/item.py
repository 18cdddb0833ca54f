"""The items of a collection, and their names."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from natsort import natsort_keygen, ns

from lookalike.images.pixels import area_factor
from lookalike.io.reading import Reading
from lookalike.items.layout import MAX_TILES, PLAIN, Layout, Margin
from lookalike.lengths import format_length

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


class PixelSize(NamedTuple):
    """The physical size of a pixel."""

    width: float
    """In metres."""
    aspect: float = 1
    """Its height over its width."""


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
    typed_pixel: PixelSize | None = field(default=None, repr=False)
    """The pixel size that the user gave its file, scaled if that has been resized since."""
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
        layout, picture = self.layout, self.picture
        return part_name(layout.tiles, layout.n_pages(picture.frames), picture.tile)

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
    def typed_size(self) -> float | None:
        return self.typed_pixel.width if self.typed_pixel else None

    @property
    def pixel_aspect(self) -> float:
        """A pixel's height over its width."""
        return self.typed_pixel.aspect if self.typed_pixel else self.picture.reading.pixel_aspect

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
            source = "typed" if self.typed_pixel else own
            size = format_length(self.pixel_size)
            if self.pixel_aspect != 1:
                size += f" wide and {format_length(self.pixel_size * self.pixel_aspect)} high"
            steps.append(f"A pixel is {size}, as {source}")
        return tuple(steps)

    @property
    def identity(self) -> tuple[int, str]:
        """What labels and marks are kept under."""
        return self.number, self.part


def describe_margin(margin: Margin) -> str:
    sides = zip(("top", "right", "bottom", "left"), margin, strict=True)
    return ", ".join(f"{count:,} pixels at the {side}" for side, count in sides if count)


@lru_cache(maxsize=MAX_TILES)
def part_name(tiles: tuple[int, int], n_pages: int, index: int) -> str:
    """Name a tile with its grid, as 3x3/4; a page, as page2; or both, as page2,3x3/4.

    A whole file's name is empty.
    """
    page, tile = divmod(index, tiles[0] * tiles[1])
    names = [f"page{page + 1}"] if n_pages > 1 else []
    if tiles != (1, 1):
        names.append("{}x{}/{}".format(*tiles, tile))
    return ",".join(names)


@lru_cache(maxsize=MAX_TILES)
def id_suffix(part: str) -> str:
    """Say what a part adds to its file's path, to make an item's id."""
    if not (grid := re.search(r"\d+x(\d+)/(\d+)", part)):
        return part and f"#{part}"
    row, column = divmod(int(grid[2]), int(grid[1]))
    return f"#{part[: grid.start()]}{row},{column}"


class Part(NamedTuple):
    """Which page and tile of its file an item is."""

    page: int | None
    """From 0, or None if its file was not cut into pages."""
    tiles: tuple[int, int]
    tile: int


@lru_cache(maxsize=MAX_TILES)
def parse_part(part: str) -> Part:
    """Undo `part_name`."""
    page, grid = re.match(r"page(\d+)", part), re.search(r"(\d+)x(\d+)/(\d+)", part)
    rows, columns, tile = map(int, grid.groups()) if grid else (1, 1, 0)
    return Part(int(page[1]) - 1 if page else None, (rows, columns), tile)


class Annotation(NamedTuple):
    """What the user gave a file or a tile. None means nothing was given, and "" is no label."""

    label: str | None = None
    group: str | None = None
    pixel_size: str | None = None
    """As it is stored: with its unit, and bound to the picture that it was typed for."""
    excluded: str | None = None
    """Any text but "" leaves it out of the collection."""
    dismissed: str | None = None
    """A JSON list of the findings about it that the user does not want to see again."""

    def under(self, other: "Annotation | None") -> "Annotation":
        """Let another overrule it wherever that says anything."""
        if other is None:
            return self
        return Annotation(*(a if b is None else b for a, b in zip(self, other, strict=True)))


Annotations: TypeAlias = dict[int, dict[str, Annotation]]
"""By the file's number, and then by part."""
