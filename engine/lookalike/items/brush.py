"""The round brush: which pixels a stroke covers. Points are (x, y), in pixels from the corner."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from lookalike.images.pixels import Array, resize
from lookalike.images.regions import Area
from lookalike.items.fields import Field
from lookalike.items.item import Item

Points: TypeAlias = Sequence[Sequence[float]] | Array

_LEAST_RADIUS = 0.71  # half a pixel's diagonal, so that a stroke has no gaps


class Dab(NamedTuple):
    """The pixels of a field that one stroke covers."""

    field: Field
    shape: tuple[int, int]
    """The field's, with its margin."""
    corner: tuple[int, int]
    covered: Array
    """(n_rows, n_columns) booleans, from that row and column on."""

    def paint(self, numbers: Array, number: int) -> None:
        """Put a class's number wherever it covers an array of its `shape`."""
        (top, left), (height, width) = self.corner, self.covered.shape
        numbers[top : top + height, left : left + width][self.covered] = number


def stroke(shape: Sequence[int], path: Points, radius: float | Array) -> Array:
    """Return a (height, width) mask of the pixels whose centres are within a radius of a path.

    The path has (n_points, 2) points, which may lie outside. The radius may be one across and one
    down, for a mask that is stretched over its picture.
    """
    mask, points = np.zeros(shape[:2], bool), np.asarray(path, float)
    radii = np.maximum(np.broadcast_to(radius, 2), _LEAST_RADIUS)
    for start, end in pairwise([points[0], *points]):
        (left, top), (right, bottom) = _bounds(shape, np.array([start, end]), radii)
        x = ((np.arange(left, right) + 0.5 - start[0]) / radii[0]).astype(np.float32)
        y = ((np.arange(top, bottom) + 0.5 - start[1]) / radii[1]).astype(np.float32)[:, None]
        dx, dy = ((end - start) / radii).tolist()
        along = ((x * dx + y * dy) / max(dx**2 + dy**2, 1e-12)).clip(0, 1)
        mask[top:bottom, left:right] |= (x - along * dx) ** 2 + (y - along * dy) ** 2 <= 1
    return mask


def _bounds(shape: Sequence[int], points: Array, radius: float | Array) -> Array:
    """Return the (x, y) corners of a box that holds all the pixels that a stroke may cover."""
    corners = np.floor([points.min(axis=0) - radius, points.max(axis=0) + radius + 1])
    return np.asarray(corners.clip(0, [shape[1], shape[0]]), int)


def brushed(field: Field, shape: tuple[int, int], path: Points, width: float) -> Dab:
    """Draw a `stroke` on a field, at a cost that does not grow with the field."""
    points = np.asarray(path, float)
    first, last = _bounds(shape, points, max(width / 2, _LEAST_RADIUS))
    covered = stroke((last - first)[::-1], points - first, width / 2)
    return Dab(field, shape, (int(first[1]), int(first[0])), covered)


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


def outline(mask: Array) -> Array:
    """Return the (n_edges, 2, 2) ends of the pixels' edges that part a mask from the rest."""
    upright = np.argwhere(np.diff(np.pad(mask, ((0, 0), (1, 1))), axis=1))[:, None, ::-1]
    level = np.argwhere(np.diff(np.pad(mask, ((1, 1), (0, 0))), axis=0))[:, None, ::-1]
    down, across = np.array([(0, 0), (0, 1)]), np.array([(0, 0), (1, 0)])
    return np.concatenate([upright + down, level + across])
