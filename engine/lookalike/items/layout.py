"""How a file becomes the pictures that are modelled: cropped, cut into tiles, then reduced."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from lookalike.errors import ImageError, LookalikeError, require_count
from lookalike.images.colour import drop_absent_colour
from lookalike.images.patches import PATCH_SIDE, require_patch
from lookalike.images.pixels import area_factor, rescale, stretched
from lookalike.io.decode import DecodedImage, decode
from lookalike.io.reading import PLANE_RULES, Ranges, Reading, ReadOptions
from lookalike.lengths import optional_length

MAX_TILES = 10_000
MAX_MARGIN = 100_000
REDUCED_PIXELS, NATIVE_PIXELS = 100_000, 25_000_000
INTENSITY_RULES = ("auto", "stretch")
PLANES = (*PLANE_RULES, "each")
PLAIN = Reading()

Margin: TypeAlias = tuple[int, int, int, int]
"""Pixels to crop off the top, right, bottom and left."""
NO_MARGIN: Margin = (0, 0, 0, 0)


def _is_sequence(value: object, length: int) -> bool:
    return isinstance(value, tuple | list) and len(value) == length


@dataclass(frozen=True)
class Layout:
    """A collection's settings for reading its files; docs/settings.md explains each."""

    tiles: tuple[int, int] = (1, 1)
    native: bool = False
    margin: Margin = NO_MARGIN
    intensity: str | tuple[float, float] = "auto"
    plane: str = "auto"
    channel: int | str = "all"
    """A channel's number counts from 1."""
    alpha: str = "auto"
    pixel_size: float | None = None
    """In metres, for the files that state none."""
    folder_labels: bool = True
    common: Ranges = field(default=(), compare=False)
    """The ranges that indexing chose for the collection's deep images."""

    def __post_init__(self) -> None:
        if not _is_sequence(self.tiles, 2):
            raise LookalikeError(f"Give tiles as (rows, columns), not {self.tiles!r}.")
        if not _is_sequence(self.margin, 4):
            raise LookalikeError(
                f"Give the margin as (top, right, bottom, left), not {self.margin!r}."
            )
        for count in self.tiles:
            require_count("number of tiles along a side", count, 1, MAX_TILES)
        require_count("number of tiles in an image", self.n_tiles, 1, MAX_TILES)
        for side in self.margin:
            require_count("margin", side, 0, MAX_MARGIN)
        self._keep("tiles", tuple(map(int, self.tiles)))
        self._keep("native", bool(self.native))
        self._keep("folder_labels", bool(self.folder_labels))
        self._keep("margin", tuple(map(int, self.margin)))
        if not (isinstance(self.intensity, str) and self.intensity in INTENSITY_RULES):
            self._keep("intensity", _checked_range(self.intensity))
        if self.plane not in PLANES:
            raise LookalikeError(f"The plane is one of {', '.join(PLANES)}, not {self.plane!r}.")
        if isinstance(self.channel, str) and self.channel != "all":
            raise LookalikeError(f"The channel is all or a number from 1, not {self.channel!r}.")
        if not isinstance(self.channel, str):
            require_count("channel", self.channel, 1, 2**16)
            self._keep("channel", int(self.channel))
        ReadOptions(alpha=self.alpha)
        self._keep("pixel_size", optional_length(self.pixel_size))

    def _keep(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @property
    def settings(self) -> dict[str, Any]:
        """What the user chose, as `Collection.open` takes it."""
        chosen = {one.name: getattr(self, one.name) for one in fields(self) if one.compare}
        return chosen | {"pixel_size": self.pixel_size or "none"}

    @property
    def n_tiles(self) -> int:
        return self.tiles[0] * self.tiles[1]

    @property
    def max_pixels(self) -> int:
        return NATIVE_PIXELS if self.native else REDUCED_PIXELS

    @property
    def key(self) -> str:
        """Names the settings that bear on every file."""
        margin = f" less {self.margin}" if any(self.margin) else ""
        intensity = f" at {self.intensity}" if self.intensity != "auto" else ""
        return "{}x{}@{}".format(*self.tiles, self.max_pixels) + margin + intensity

    def choices(self, reading: Reading, frames: int, *, colour: bool) -> str:
        """Name the other settings that bear on one file. While they stay, so do its pictures."""
        is_plain = frames == 1 and (reading is PLAIN or replace(reading, orientation=1) == PLAIN)
        slots = {bulk.slot for bulk in reading.bulks if self.intensity == "auto"}
        named = (
            ("read", not is_plain),
            (f"plane {self.plane}", frames > 1),
            (f"channel {self.channel}", self.channel != "all" and (colour or not is_plain)),
            (f"alpha {self.alpha}", reading.has_alpha),
            *((f"range {one}", one and slot in slots) for slot, one in enumerate(self.common)),
        )
        return ", ".join(name for name, bears in named if bears)

    def n_pages(self, frames: int) -> int:
        """How many of a file's planes become pictures of their own."""
        return frames if self.plane == "each" else 1

    def whole(
        self, file: Path | BinaryIO, enough_pixels: int, page: int | None = None
    ) -> DecodedImage:
        """A file with its margin still on, at no more than the size that is needed."""
        options = ReadOptions(
            self.plane if self.plane != "each" else "auto" if page is None else page,
            None if isinstance(self.channel, str) else self.channel - 1,
            self.alpha,
            None if isinstance(self.intensity, str) else self.intensity,
            self.common if self.intensity == "auto" else (),
            self.margin,
        )
        enough = max(enough_pixels, NATIVE_PIXELS * any(self.margin))  # little may be left
        return decode(file, enough_pixels=enough, options=options)

    def decode(
        self, file: Path | BinaryIO, page: int = 0, *, pixels_per_tile: int | None = None
    ) -> DecodedImage:
        """Read one page of a file, cropped and levelled, but not yet cut into tiles."""
        image = self.whole(file, self.n_tiles * (pixels_per_tile or self.max_pixels), page)
        return self.levelled(self.cropped(image))

    def margin_of(self, reading: Reading) -> Margin:
        """What is cropped off a file: the user's margin, or else the data bar that it states."""
        return self.margin if any(self.margin) else (0, 0, reading.bar, 0)

    def inner_shape(self, image: DecodedImage) -> tuple[int, int]:
        top, right, bottom, left = self.margin_of(image.reading)
        return image.height - top - bottom, image.width - left - right

    def cropped(self, image: DecodedImage) -> DecodedImage:
        """Crop off the margin, or else the data bar that the file states."""
        if not any(margin := self.margin_of(image.reading)):
            return image
        (height, width), (top, _, _, left) = self.inner_shape(image), margin
        if min(height, width) < PATCH_SIDE:
            raise ImageError(
                f"it is too small ({image.width}x{image.height} pixels) for the margin to crop"
            )
        scale = len(image.pixels) / image.height
        rows = slice(round(top * scale), round((top + height) * scale))
        columns = slice(round(left * scale), round((left + width) * scale))
        reading = image.reading
        if not any(self.margin):
            reading = reading.noting(f"Its data bar, {reading.bar:,} rows, is cropped")
        return replace(_part(image, rows, columns), height=height, width=width, reading=reading)

    def levelled(self, image: DecodedImage) -> DecodedImage:
        """Stretch the intensities if asked to. Crop first, or an information bar sets the range."""
        return (
            replace(image, pixels=stretched(image.pixels)) if self.intensity == "stretch" else image
        )

    def tile(self, image: DecodedImage, index: int) -> DecodedImage:
        """One tile, counted along rows. Pixels left over at the right and bottom are unused."""
        rows, columns = self.tiles
        height, width = image.height // rows, image.width // columns
        require_patch(height, width, "it" if self.n_tiles == 1 else "each of its tiles")
        row, column = divmod(index % self.n_tiles, columns)
        down, across = image.pixels.shape[0] // rows, image.pixels.shape[1] // columns
        cut = slice(row * down, (row + 1) * down), slice(column * across, (column + 1) * across)
        return replace(_part(image, *cut), height=height, width=width)

    def picture(self, image: DecodedImage, index: int) -> DecodedImage:
        """One tile as it is modelled."""
        return working_copy(self.tile(image, index), self.max_pixels)


def _part(image: DecodedImage, rows: slice, columns: slice) -> DecodedImage:
    real = None if image.real is None else image.real[rows, columns]
    return replace(image, pixels=image.pixels[rows, columns], real=real)


@lru_cache
def parse_key(key: str) -> Layout:
    """Make a layout with the tiles and the margin that a `Layout.key` names."""
    rows, columns = map(int, key.partition("@")[0].split("x"))
    margin = re.search(r"less \((\d+), (\d+), (\d+), (\d+)\)", key)
    top, right, bottom, left = map(int, margin.groups()) if margin else NO_MARGIN
    return Layout((rows, columns), margin=(top, right, bottom, left))


def _checked_range(levels: Sequence[Any]) -> tuple[float, float]:
    numeric = _is_sequence(levels, 2) and all(isinstance(level, Real) for level in levels)
    if not (numeric and -math.inf < levels[0] < levels[1] < math.inf):
        raise LookalikeError(
            f"The intensity range is auto, stretch, or a low and a higher value, not {levels!r}."
        )
    return float(levels[0]), float(levels[1])


def working_copy(image: DecodedImage, max_pixels: int) -> DecodedImage:
    """Reduce a picture to about `max_pixels`, and to grey unless it has colour."""
    require_patch(*image.pixels.shape[:2])
    factor = area_factor(image.pixels.shape, max_pixels)
    pixels = rescale(image.pixels, factor, shortest=PATCH_SIDE)
    return replace(image, pixels=drop_absent_colour(pixels), real=None)
