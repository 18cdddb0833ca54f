"""Fields of view: whole images at full size, whatever tiles their collection cuts them into."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lookalike.errors import ImageError
from lookalike.images.pixels import Array, Pixels
from lookalike.io.raster import MAX_PIXELS
from lookalike.items.item import Item
from lookalike.items.layout import Margin
from lookalike.items.sources import digested


class FieldImage(NamedTuple):
    """A field's pixels, without its margin."""

    pixels: Pixels
    margin: Margin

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
    def inner_shape(self) -> tuple[int, int]:
        """Without the margin, nor the few pixels that tiles leave over."""
        (rows, columns), picture = self.item.layout.tiles, self.item.picture
        return rows * picture.height, columns * picture.width

    @property
    def shape(self) -> tuple[int, int]:
        """The same with the margin."""
        (top, right, bottom, left), (height, width) = self.item.margin, self.inner_shape
        return top + height + bottom, left + width + right

    def fits(self, shape: tuple[int, int]) -> bool:
        """Say whether its file can be of this size."""
        sides = zip(shape, self.shape, self.item.layout.tiles, strict=True)
        return all(0 <= given - own < n_tiles for given, own, n_tiles in sides)

    def resembles(self, shape: tuple[int, int]) -> bool:
        """Say whether it has these proportions, as a resized picture does and a cropped one not."""
        (height, width), own = shape, self.shape
        return self.fits(shape) or abs(height * own[1] / (width * own[0]) - 1) < 0.01

    def read(self) -> FieldImage:
        """Read it as its collection does, and refuse if its path holds another picture by now."""
        item = self.item
        with digested(item.path) as (file, digest):
            if digest != item.picture.digest:
                raise ImageError("it has changed since it was indexed", str(item.path))
            image = item.layout.decode(file, self.page, pixels_per_tile=MAX_PIXELS)
        return FieldImage(image.pixels, item.margin)


def fields_of(items: Iterable[Item]) -> list[Field]:
    return list(dict.fromkeys(map(Field.of, items)))


Frame = FieldImage  # BRIDGE
