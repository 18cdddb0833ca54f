"""The pixels that a piece of work was made on, and how stored values name them."""

import json
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.items.item import Item, PictureRecord
from lookalike.items.layout import NO_MARGIN, Margin, parse_key


class Anchor(NamedTuple):
    """One plane of one content, as a collection showed it. Its fingerprint is stored apart."""

    digest: str
    page: int = 0
    plane: str = ""
    """Of a stack, the rule that chose it and how many there were."""
    shape: tuple[int, int] = (0, 0)
    """With the margin, but without the few pixels that tiles leave over; zeros if it is unknown."""
    margin: Margin = NO_MARGIN
    tiles: tuple[int, int] = (1, 1)
    pixel_aspect: float = 1

    @classmethod
    def of(cls, item: Item) -> "Anchor":
        return cls.of_picture(item.picture)

    @classmethod
    def of_picture(cls, picture: PictureRecord) -> "Anchor":
        cut = parse_key(picture.layout)
        rows, columns = tiles = cut.tiles
        top, right, bottom, left = margin = cut.margin_of(picture.reading)
        shape = top + rows * picture.height + bottom, left + columns * picture.width + right
        rule = re.search(r"plane (\w+)", picture.choices or "")
        plane = f"{rule[1] if rule else 'first'} of {picture.frames}" if picture.frames > 1 else ""
        page, aspect = picture.tile // (rows * columns), float(picture.reading.pixel_aspect)
        return cls(picture.digest, page, plane, shape, margin, tiles, aspect)

    @property
    def text(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    @staticmethod
    @lru_cache(maxsize=256)  # a file's tiles share theirs
    def parse(text: str) -> "Anchor":
        return Anchor._make(tuple(v) if isinstance(v, list) else v for v in json.loads(text))

    def completed(self, present: "Anchor") -> "Anchor":
        """Fill in an anchor of which only the content is known, if that content is present."""
        is_bare = not any(self.shape) and self.digest == present.digest
        return present._replace(page=self.page) if is_bare else self

    def has_size_of(self, other: "Anchor") -> bool:
        sides = zip(self.shape, other.shape, self.tiles, other.tiles, strict=True)
        return all(abs(ours - theirs) < max(n_tiles) for ours, theirs, *n_tiles in sides)

    def box(self, tiles: tuple[int, int] = (1, 1), index: int = 0) -> Array:
        """Return the (y, x) of the least and the greatest corner of a tile, or of all of them."""
        top, right, bottom, left = self.margin
        size = np.subtract(self.shape, (top + bottom, left + right)) // tiles
        corner = (top, left) + size * divmod(index, tiles[1])
        return np.array([corner, corner + size], float)


def with_anchor(text: str, anchor: Anchor) -> str:
    """Join an anchor to a pixel size or to a tile's part, to store them as one text."""
    return f"{text}@{anchor.text}"


def split_anchor(stored: str) -> tuple[str, Anchor]:
    """Undo `with_anchor`."""
    text, _, anchor = stored.partition("@")
    return text, Anchor.parse(anchor)
