"""Fields of view: whole images at full size, whatever tiles their collection cuts them into."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.io.raster import MAX_PIXELS
from lookalike.items.item import Item
from lookalike.items.layout import Margin
from lookalike.items.sources import opened_unchanged


class FieldImage(NamedTuple):
    """A field's pixels, without its margin."""

    pixels: Pixels
    margin: Margin
    real: Array | None = None
    """Which pixels are not NaN, no-data or transparent; or None if all are real."""

    @property
    def shape(self) -> tuple[int, int]:
        """With the margin, as strokes and masks are kept."""
        top, right, bottom, left = self.margin
        return top + len(self.pixels) + bottom, left + self.pixels.shape[1] + right

    def inner(self, whole: Array) -> Array:
        top, _, _, left = self.margin
        return whole[top : top + len(self.pixels), left : left + self.pixels.shape[1]]

    def padded(self, inner: Array) -> Array:
        top, right, bottom, left = self.margin
        return np.pad(inner, ((top, bottom), (left, right))) if any(self.margin) else inner


@dataclass(frozen=True)
class Field:
    """A file, or one page of it. It is the same field through renames and changes of label."""

    number: int
    page: int
    item: Item = field(compare=False)
    """One of its tiles, or else itself."""

    @classmethod
    def of(cls, item: Item) -> "Field":
        return cls(item.number, item.page, item)

    @property
    def has_pages(self) -> bool:
        return self.item.layout.n_pages(self.item.picture.frames) > 1

    @property
    def id(self) -> str:
        return f"{self.item.file}#page{self.page + 1}" if self.has_pages else self.item.file

    @property
    def key(self) -> str:
        """It changes whenever the pixels do."""
        return self.item.picture.key

    @property
    def content(self) -> str:
        """Names its file's bytes and its page, however they are read."""
        return f"{self.item.picture.digest}/{self.page}"

    @property
    def inner_shape(self) -> tuple[int, int]:
        """Without the margin, nor the few pixels that tiles leave over."""
        (rows, columns), picture = self.item.layout.tiles, self.item.picture
        return rows * picture.height, columns * picture.width

    @property
    def shape(self) -> tuple[int, int]:
        """The same with the margin."""
        (top, right, bottom, left), (height, width) = self.item.margin, self.inner_shape
        return top + height + bottom, left + width + right

    @property
    def aspect(self) -> float:
        """A pixel's height over its width, or 1 if lengths are counted in pixels."""
        return self.item.pixel_aspect if self.item.pixel_size else 1

    def reduction(self, shape: tuple[int, ...]) -> tuple[float, float]:
        """Say how many full-size pixels each of a mask's spans, down and across.

        They are 1, unless the picture is so large that a smaller level of it is read.
        """
        if shape[0] >= self.shape[0]:
            return 1, 1
        return self.shape[0] / shape[0], self.shape[1] / shape[1]

    def pixel_sides(self, shape: tuple[int, ...]) -> tuple[float, float]:
        """Return the height and width of a mask's pixel, in metres or else in full-size pixels."""
        (down, across), size = self.reduction(shape), self.item.pixel_size or 1
        return down * size * self.aspect, across * size

    def fits(self, shape: tuple[int, int]) -> bool:
        """Say whether its file can be of this size."""
        sides = zip(shape, self.shape, self.item.layout.tiles, strict=True)
        return all(0 <= given - own < n_tiles for given, own, n_tiles in sides)

    def read_orientation(self) -> int:
        """Return its file's Orientation tag, which an index of an earlier release may not hold."""
        return self.item.layout.whole(self.item.path, 1, self.page).reading.orientation

    def read(self) -> FieldImage:
        """Read it as its collection does, and refuse if its path holds another picture by now."""
        item = self.item
        with opened_unchanged(item) as file:
            image = item.layout.decode(file, self.page, pixels_per_tile=MAX_PIXELS)
        top, right, bottom, left = (round(side / image.reduction[0]) for side in item.margin)
        return FieldImage(image.pixels, (top, right, bottom, left), image.real)


def fields_of(items: Iterable[Item]) -> list[Field]:
    """List the fields that some items lie in, each once."""
    return list(dict.fromkeys(map(Field.of, items)))
