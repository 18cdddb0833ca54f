"""A collection's pictures as columns, so that a million can be loaded without a million objects."""

import hashlib
import json
import os
from bisect import bisect
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from lookalike.images.pixels import Array
from lookalike.io.reading import Reading
from lookalike.items.item import PictureRecord, natural_key
from lookalike.items.layout import PLAIN

_SMALL = ("tile", "height", "width", "frames", "top_bar", "bottom_bar")
_FACTS = np.dtype(
    [
        ("number", "<i8"),
        *((name, "<i4") for name in _SMALL),
        ("colour", "?"),
        ("pixel_size", "<f8"),  # as its file states it, or NaN
        ("key", "<u8"),
    ]
)


class FileEntry(NamedTuple):
    """One file, with a picture for each of its tiles and pages."""

    number: int
    path: str
    pictures: Sequence[PictureRecord]


def short_key(key: str) -> int:
    """Reduce a picture's key to 64 bits. Of a million, two are alike once in 40 million times."""
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest())


def rows_among(keys: Array, sought: Array) -> Array:
    """Find where each sought key stands among these sorted keys, or -1."""
    rows = np.searchsorted(keys, sought).clip(max=len(keys) - 1)
    return np.where(keys[rows] == sought, rows, -1)


class Rows:
    """The rows of feature matrices: one for each content, in an order that no name affects."""

    def __init__(self, facts: Array) -> None:
        self.keys, self.first_items, self.of_items, self.counts = np.unique(
            facts["key"], return_index=True, return_inverse=True, return_counts=True
        )
        self.digest = hashlib.sha256(self.keys.tobytes()).hexdigest()[:16]
        self.has_colour = bool(facts["colour"].any())

    def __len__(self) -> int:
        return len(self.keys)


@lru_cache(maxsize=64)  # a file's tiles share theirs
def _detailed(choices: str | None, reading: Reading) -> str:
    return "" if (choices, reading) == ("", PLAIN) else json.dumps([choices, reading.to_json()])


@lru_cache(maxsize=64)
def _details(text: str) -> tuple[str | None, Reading]:
    choices, reading = json.loads(text or '["", null]')
    return choices, PLAIN if not text or (own := Reading.from_json(reading)) == PLAIN else own


def picture_of(facts: Sequence[Any], key: str, details: str, layout: str) -> PictureRecord:
    """Make a record again from one picture's entries in the columns."""
    _, tile, height, width, frames, top, bottom, colour, _, _ = facts
    (choices, reading), bars = _details(details), None if top < 0 else (top, bottom)
    digest = key.partition("/")[0]
    return PictureRecord(
        key, digest, layout, tile, height, width, frames, colour, choices, reading, bars
    )


@dataclass(frozen=True, eq=False)
class Inventory:
    """The facts of every picture, in the natural order of the paths and then by tile."""

    facts: Array
    texts: Array
    """(3, n_pictures): paths, keys, and how each was read, which is empty if it was plainly."""

    @classmethod
    def of(cls, entries: Iterable[FileEntry]) -> Self:
        """Keep the entries in the order given."""
        facts, texts = [], []
        for number, path, pictures in entries:
            for one in pictures:
                small = one.tile, one.height, one.width, one.frames, *(one.bars or (-1, -1))
                size = one.reading.pixel_size or np.nan
                facts.append((number, *small, one.colour, size, short_key(one.key)))
                texts += [path, one.key, _detailed(one.choices, one.reading)]
        return cls(np.array(facts, _FACTS), np.array(texts, object).reshape(-1, 3).T)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        texts = os.fsdecode(arrays["texts"].tobytes()).split("\0")[: 3 * len(arrays["facts"])]
        return cls(arrays["facts"], np.array(texts, object).reshape(3, -1))

    def to_arrays(self) -> dict[str, Array]:
        texts = os.fsencode("\0".join(self.texts.ravel().tolist()))
        return {"facts": self.facts, "texts": np.frombuffer(texts, np.uint8)}

    def __len__(self) -> int:
        return len(self.facts)

    @property
    def paths(self) -> Array:
        return np.asarray(self.texts[0])

    def take(self, places: Array) -> "Inventory":
        return Inventory(self.facts[places], self.texts[:, places])

    def changed(self, dropped: Collection[int], entries: Iterable[FileEntry]) -> "Inventory":
        """Drop the files with some numbers, and put others in their places in the order."""
        new = Inventory.of(ordered := sorted(entries, key=lambda entry: natural_key(entry.path)))
        numbers = np.sort([-1, *dropped, *(entry.number for entry in ordered)])
        kept = self.take(rows_among(numbers, self.facts["number"]) < 0)
        if not len(kept) or not len(new):
            return kept if len(kept) else new
        places = [bisect(kept.paths, natural_key(e.path), key=natural_key) for e in ordered]
        each = np.repeat(np.array(places, int), [len(entry.pictures) for entry in ordered])
        return Inventory(
            np.insert(kept.facts, each, new.facts), np.insert(kept.texts, each, new.texts, axis=1)
        )

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.facts)

    @cached_property
    def starts(self) -> Array:
        """The place of each file's first picture, and then the number of pictures."""
        return np.flatnonzero(np.diff(self.facts["number"], prepend=-1, append=-2))

    @cached_property
    def _by_number(self) -> tuple[Array, Array]:
        numbers = self.facts["number"][self.starts[:-1]]
        return numbers[order := np.argsort(numbers)], order

    def places_of(self, number: int) -> range:
        """Find a file's tiles and pages."""
        numbers, order = self._by_number
        if (at := numbers.searchsorted(number)) == len(numbers) or numbers[at] != number:
            return range(0)
        return range(*self.starts[order[at] : order[at] + 2])

    @cached_property
    def folders(self) -> tuple[list[str], Array]:
        """The sub-folders that hold pictures, and which of them each picture is in."""
        names: dict[str, int] = {}
        paths = self.paths[self.starts[:-1]].tolist()
        codes = [names.setdefault(path.rpartition("/")[0], len(names)) for path in paths]
        return list(names), np.repeat(np.array(codes, int), np.diff(self.starts))
