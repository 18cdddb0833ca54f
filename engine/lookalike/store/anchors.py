"""Deciding where work with coordinates lies, once the picture under it has been edited.

Stored work is never moved. It is laid on the present picture each time that it is read, so it
returns unharmed with the old picture, and an undo can never put it on other pixels.
"""

import io
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from lookalike.errors import StoreError
from lookalike.images.colour import with_channels
from lookalike.images.placement import (
    Fingerprint,
    Placement,
    place,
    place_on_trust,
    place_untouched,
    place_whole,
)
from lookalike.io.encode import encode_thumbnail
from lookalike.io.formats.pillow import open_image
from lookalike.items.anchor import Anchor, split_anchor
from lookalike.items.item import PictureRecord
from lookalike.items.layout import MAX_TILES, Layout
from lookalike.jobs import serial_blas
from lookalike.representations.thumbnail import Thumbnails
from lookalike.store.database import Database, RunQuery
from lookalike.store.index import IndexStore
from lookalike.store.recording import PaintRecord

_MOSAIC_SIDE = 512
PLACED = "placed "
"""With an anchor, the setting that says where a project found it, for want of its fingerprint."""
_UNKNOWN = "unknown"
Comparison = Callable[[Fingerprint, Fingerprint], Placement | None]


def item_entries(search: Mapping[str, Any]) -> list[dict[str, Any]]:
    """List those of a stored search's images that are items. Each has a file, a part and an id."""
    return [one for one in (search["image"], *search["more"], *search["less"]) if "file" in one]


def anchors_in_use(rows: RunQuery) -> Iterator[tuple[int, Anchor]]:
    """Yield the anchor of every present piece of work, after its file's number."""
    for file, part, size, paint in rows("SELECT file, part, pixel_size, strokes FROM labels"):
        if size is not None:
            yield file, split_anchor(size.decode())[1]
        if paint is not None:
            yield file, PaintRecord.parse(paint.decode()).anchor
        if part and not part.startswith("set "):
            yield file, split_anchor(part)[1]
    for (text,) in rows("SELECT json FROM searches"):
        for entry in item_entries(json.loads(text)):
            yield entry["file"], Anchor.parse(entry["anchor"])


def indexed_pages(
    index: IndexStore, digest: str, layout: Layout, among: range = range(MAX_TILES)
) -> dict[Anchor, list[PictureRecord]]:
    """Return the tiles of every way in which a content was read, this layout's way first."""

    def unlikeness(picture: PictureRecord) -> tuple[bool, bool, bool]:
        choices = layout.choices(picture.reading, picture.frames, colour=picture.colour)
        has_plane = f"plane {layout.plane}" in (picture.choices or "")
        return picture.layout != layout.key, picture.choices != choices, not has_plane

    pages: dict[Anchor, list[PictureRecord]] = {}
    for picture in sorted(index.every_reading(digest, among), key=unlikeness):
        tiles = pages.setdefault(Anchor.of_picture(picture), [])
        if not tiles or (tiles[0].layout, tiles[0].choices) == (picture.layout, picture.choices):
            tiles.append(picture)
    return pages


def joined_thumbnail(index: IndexStore, anchor: Anchor, tiles: Sequence[PictureRecord]) -> bytes:
    """Make a page's fingerprint, a small JPEG, of its tiles' thumbnails, if they are all there."""
    found = index.features(Thumbnails.key, [tile.key for tile in tiles])
    if len(found) < anchor.tiles[0] * anchor.tiles[1]:
        return b""
    if len(tiles) == 1:
        return found[tiles[0].key].tobytes()
    scale = min(1, _MOSAIC_SIDE / max(anchor.shape))
    size = max(round(tiles[0].width * scale), 1), max(round(tiles[0].height * scale), 1)
    parts = np.array([_grey(found[tile.key].tobytes()).resize(size) for tile in tiles])
    grid = parts.reshape(*anchor.tiles, *size[::-1]).swapaxes(1, 2)
    return encode_thumbnail(grid.reshape(anchor.tiles[0] * size[1], -1))


def put_fingerprints(connection: sqlite3.Connection, found: Iterable[tuple[str, bytes]]) -> None:
    """Store JPEGs by their anchors' texts."""
    rows = ((anchor, jpeg) for anchor, jpeg in found if jpeg)
    connection.executemany("INSERT OR IGNORE INTO fingerprints VALUES (?, ?)", rows)


def _grey(jpeg: bytes) -> Image.Image:
    pixels = np.asarray(open_image(io.BytesIO(jpeg), ["JPEG"]))  # it may be from a project file
    return Image.fromarray(with_channels(pixels, 1).astype(np.float32))


class Anchors:
    """Keeps anchors' fingerprints, and compares them to say how one picture lies in another."""

    def __init__(self, database: Database, index: IndexStore, layout: Layout) -> None:
        self._database, self._index, self.layout = database, index, layout

    def keep(self, anchors: Iterable[Anchor]) -> None:
        """Store the fingerprints of pictures that work is about to be bound to."""
        new = [(one.text, self._indexed(one)) for one in set(anchors) if not self._kept(one)]
        if new:
            with self._database.transaction() as connection:
                put_fingerprints(connection, new)

    def jpeg(self, anchor: Anchor) -> bytes:
        """Return an anchor's fingerprint, which is empty if its picture is no longer known."""
        return self._kept(anchor) or self._indexed(anchor)

    def _kept(self, anchor: Anchor) -> bytes:
        rows = self._database.rows("SELECT jpeg FROM fingerprints WHERE anchor = ?", [anchor.text])
        return bytes(rows[0][0]) if rows else b""

    def _indexed(self, anchor: Anchor) -> bytes:
        n_tiles = anchor.tiles[0] * anchor.tiles[1]
        page = range(anchor.page * n_tiles, (anchor.page + 1) * n_tiles)
        tiles = indexed_pages(self._index, anchor.digest, self.layout, page).get(anchor, [])
        return joined_thumbnail(self._index, anchor, tiles)

    def placement(
        self, old: Anchor, new: Anchor, *, any_plane: bool = False, jpeg: bytes = b""
    ) -> Placement | None:
        """Decide what becomes of work that was made on one picture, now that there is another.

        It is kept as it is, or carried through a turn, a mirror, a resize or a crop; or else, if
        this returns None, it must be set aside.

        Args:
            old: What the work is bound to.
            new: The present picture.
            any_plane: Whether the work holds for every plane of a stack.
            jpeg: The old picture's fingerprint, if it is not from this collection.
        """
        old = old.completed(new)
        is_one_plane = any_plane or (old.page, old.plane) == (new.page, new.plane)
        if is_one_plane and old.digest == new.digest and old.has_size_of(new):
            return Placement()
        if not is_one_plane:  # two planes can be alike in all but the very thing that was painted
            return self._compared(place_untouched, old, new, jpeg)
        found = self._compared(place, old, new, jpeg) or self._imported(old, new)
        if found is None and self._is_vouched_for(old, new):
            return self._compared(place_on_trust, old, new, jpeg)
        return found

    def _compared(
        self, compare: Comparison, old: Anchor, new: Anchor, jpeg: bytes
    ) -> Placement | None:
        """Compare two pictures' fingerprints. The index remembers the answer."""
        name = f"{compare.__name__}/{old.text}/{new.text}"
        if (known := self._index.fact(name, _UNKNOWN)) != _UNKNOWN:
            return Placement.from_json(known) if known else None
        if not all(jpegs := (jpeg or self.jpeg(old), self.jpeg(new))):
            return None
        both = map(Fingerprint, map(_grey, jpegs), (old.box(), new.box()), (old.shape, new.shape))
        with serial_blas():
            found = compare(*both)
        with suppress(StoreError):  # on a full disk, it is worked out again
            self._index.put_fact(name, found)
        return found

    def _imported(self, old: Anchor, new: Anchor) -> Placement | None:
        query = "SELECT json FROM settings WHERE name = ?"
        for (text,) in self._database.rows(query, [PLACED + old.text]):
            for anchor, placement in json.loads(text):
                if Anchor.parse(anchor).digest == new.digest:
                    return Placement.from_json(placement)
        return None

    def _is_vouched_for(self, old: Anchor, new: Anchor) -> bool:
        query = "SELECT 1 FROM same_pictures WHERE old = ? AND new = ?"
        return bool(self._database.rows(query, [old.digest, new.digest]))

    def first_picture(self, digest: str) -> PictureRecord | None:
        """Return a content's first tile, in this collection's reading or else in any."""
        pages = indexed_pages(self._index, digest, self.layout, range(1))
        return next((tiles[0] for tiles in pages.values()), None)

    def edit(self, old: str, new: str, *, may_be_cropped: bool = True) -> Placement | None:
        """Compare the contents of two digests. None says that they are different pictures."""
        before, now = map(self.first_picture, (old, new))
        if before is None or now is None:
            return None
        both = Anchor.of_picture(before), Anchor.of_picture(now)
        if may_be_cropped:
            return self.placement(*both, any_plane=True)
        return self._compared(place_whole, *both, b"")
