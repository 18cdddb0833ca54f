"""Single strokes of a brush."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from lookalike.images.pixels import Array, resize
from lookalike.images.regions import Area
from lookalike.items.fields import Field
from lookalike.items.item import Item


class Dab(NamedTuple):
    field: Field
    shape: tuple[int, int]
    """The field's, with its margin."""
    corner: tuple[int, int]
    covered: Array
    """Booleans, from that row and column on."""

    def paint(self, numbers: Array, number: int) -> None:
        """Put a class's number wherever it covers an array of its `shape`."""
        (top, left), (height, width) = self.corner, self.covered.shape
        numbers[top : top + height, left : left + width][self.covered] = number


def brushed(
    field: Field, shape: tuple[int, int], path: Sequence[Sequence[float]], width: int
) -> Dab:
    """Draw a round brush through some (x, y) places, which may lie outside the field."""
    points, size = np.floor(path).astype(int), np.array(shape[::-1])
    first = (points.min(axis=0) - width).clip(0, size - 1)
    last = (points.max(axis=0) + width).clip(0, size - 1)
    sheet = Image.new("1", tuple((last - first + 1).tolist()))
    pen, places = ImageDraw.Draw(sheet), (points - first).tolist()
    for start, end in pairwise([places[0], *places]):
        pen.line([*start, *end], 1, width)
        pen.circle(end, (width - 1) / 2, 1)
    return Dab(field, shape, (int(first[1]), int(first[0])), np.asarray(sheet))


def dab_of_area(item: Item, area: Area) -> Dab:
    """Turn a region of an item, which may be a tile, into paint on its field."""
    field, (top, _, _, left) = Field.of(item), item.margin
    height, width = item.picture.height, item.picture.width
    row, column = divmod(item.picture.tile % item.layout.n_tiles, item.layout.tiles[1])
    if area.mask is None:
        x0, y0, x1, y1 = np.round(np.multiply(area.box, [width, height] * 2)).astype(int)
        covered = np.zeros((height, width), bool)
        covered[y0:y1, x0:x1] = True
    else:
        covered = resize(area.mask.astype(np.uint8), height, width, Image.Resampling.NEAREST) > 0
    return Dab(field, field.shape, (top + row * height, left + column * width), covered)
