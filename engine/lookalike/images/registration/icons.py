"""Icons: pictures as small grey squares, with and without their borders."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, resize

SIDE, LAYOUT_SIDE = 48, 10
_PLAIN_LINE = 4  # grey levels, within which a border's lines keep to its colour


class Icon(NamedTuple):
    """A picture or a part of it, stretched to a square."""

    grey: Array
    """(SIDE, SIDE) bytes."""
    layout: Array
    """(LAYOUT_SIDE, LAYOUT_SIDE) cells, with a mean of 0 and a length of 1."""
    aspect: float
    """The height over the width of what it was stretched from."""
    box: Array
    """The matrix from it to its picture."""


def icons(pixels: Pixels) -> list[Icon]:
    """Make a picture's icon and, if it has a plain border or ground, the icon of what is inside."""
    grey = with_channels(np.asarray(pixels, np.float32), 1)
    height, width = grey.shape
    sides = grey, grey[::-1], grey.T, grey.T[::-1]
    counts = [_n_plain_lines(side) for side in sides]
    # A border ends all along its side at once, where a plain ground ends only at some points.
    borders = [n if _ends_after(side, n) else 0 for n, side in zip(counts, sides, strict=True)]
    top, bottom, left, right = borders if any(borders) else counts
    corners = grey[0, 0], grey[0, -1], grey[-1, 0], grey[-1, -1]
    if max(corners) - min(corners) < _PLAIN_LINE and sum(counts) < 12:  # as a tilt leaves them
        top, left = bottom, right = height // 10, width // 10
    found = [_icon(grey, np.eye(3))]
    inner = grey[top : height - bottom, left : width - right]
    if min(inner.shape) >= 8 and inner.size < 0.9 * grey.size:
        box = window(left / width, top / height, inner.shape[1] / width, len(inner) / height)
        found.append(_icon(inner, box))
    return found


def window(left: float, top: float, width: float, height: float) -> Array:
    """Make the matrix from a crop to its picture."""
    return np.array([[width, 0, left], [0, height, top], [0, 0, 1.0]])


def _icon(grey: Array, box: Array) -> Icon:
    small = _squared(grey, SIDE)
    layout = _squared(small, LAYOUT_SIDE)
    layout -= layout.sum() / layout.size
    layout /= math.sqrt(np.vdot(layout, layout) + 1e-3)
    return Icon((small + 0.5).clip(0, 255).astype(np.uint8), layout, len(grey) / len(grey.T), box)


def _squared(grey: Array, side: int) -> Array:
    """Resize a float32 plane to a square."""
    return np.asarray(_resizing(len(grey), side) @ grey @ _resizing(grey.shape[1], side).T)


@lru_cache(maxsize=512)
def _resizing(before: int, after: int) -> Array:
    """(after, before): the weights by which `resize` mixes rows."""
    return resize(np.eye(before, dtype=np.float32), after, before)


def _n_plain_lines(grey: Array) -> int:
    """Count the rows at the top that have the colour of the first pixel."""
    most = _PLAIN_LINE**2 * grey.shape[1]
    if (first := grey[0] - grey[0, 0]) @ first > most:
        return 0
    is_plain = np.vecdot(gaps := grey - grey[0, 0], gaps) <= most
    return len(grey) if is_plain.all() else int(is_plain.argmin())


def _ends_after(grey: Array, n_rows: int) -> bool:
    """Say whether, just past some rows, much of a row has left the colour of the first pixel."""
    if not 0 < n_rows < len(grey) - 2:
        return False
    has_left = np.abs(grey[n_rows + 2] - grey[0, 0]) > 2 * _PLAIN_LINE
    return bool(np.count_nonzero(has_left) > 0.45 * len(has_left))
