"""Matrices that stay on disk, in pages that are mapped into memory only while they are read.

A page is a file of rows, each with a key and a checksum. It is never changed, and nothing keeps it
open: Windows would neither replace nor delete a file that is mapped.
"""

import math
import mmap
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
_SCANNED_ROWS = 2048
_MOST_READ_AHEAD = 10**9  # bytes; the system's reading ahead soon has all of a smaller matrix


def checksums(keys: Array, rows: Array) -> Array:
    """Sum each row's words with its key, to notice a page that is damaged."""
    data = np.ascontiguousarray(rows).reshape(len(rows), -1).view(np.uint8)
    words = data.view(f"<u{math.gcd(data.shape[1], 8)}")
    return np.asarray(keys + words.sum(axis=1, dtype=np.promote_types(words.dtype, np.uint32)))


def write_page(path: Path, keys: Array, rows: Array) -> None:
    with path.open("wb") as file:
        for array in (np.array([keys, checksums(keys, rows)]), np.ascontiguousarray(rows)):
            npy.write_array(file, array, (1, 0), allow_pickle=False)


@dataclass(frozen=True, eq=False)
class Page:
    """Some rows of a matrix, with a key and a checksum for each."""

    keys: Array
    sums: Array
    rows: Callable[[Sequence[int]], Array]
    """Maps them, for as long as the result is held. If only a few are wanted, it is told which."""
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    path: Path | None = None

    @classmethod
    def in_memory(cls, keys: Array, rows: Array) -> Self:
        return cls(keys, checksums(keys, rows), lambda _: rows, rows.shape, rows.dtype)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises OSError or ValueError if the file is not a whole page."""
        with path.open("rb") as file:
            keys, sums = npy.read_array(file, allow_pickle=False)
            npy.read_magic(file)
            (shape, _, dtype), offset = npy.read_array_header_1_0(file), file.tell()
        row_bytes = math.prod(shape[1:]) * dtype.itemsize
        if path.stat().st_size != offset + len(keys) * row_bytes:
            raise ValueError(f"{path} is incomplete")

        def mapped(few: Sequence[int]) -> Array:
            with path.open("rb", buffering=0) as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            if few and sys.platform != "win32":
                data.madvise(mmap.MADV_RANDOM)  # or each row would bring many others from the disk
                for place in few:  # the disk then fetches them all at once
                    before = (start := offset + place * row_bytes) % mmap.PAGESIZE
                    data.madvise(mmap.MADV_WILLNEED, start - before, before + row_bytes)
            return np.frombuffer(data, dtype, offset=offset).reshape(shape)

        return cls(keys, sums, mapped, shape, dtype, path)

    def delete(self) -> None:
        if self.path is not None:
            with suppress(OSError):  # on Windows, another program is reading it
                self.path.unlink()


class PagedMatrix:
    """A matrix whose rows are fetched by an array of their numbers.

    Args:
        pages: Together they hold all of its rows, and perhaps others.
        places: (2, n_rows): each row's page, and its place there.
        remake: Computes some rows afresh, if their page is damaged or has gone.
    """

    def __init__(
        self, pages: Sequence[Page], places: Array, remake: Callable[[Array], Array]
    ) -> None:
        self._pages, self._places, self._remake = pages, places, remake
        self._held: dict[int, Array] | None = None
        self.shape, self.dtype = (places.shape[1], *pages[0].shape[1:]), pages[0].dtype

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def held(self) -> Self:
        """Return a twin that keeps its pages mapped, for work that reads most rows many times."""
        twin = copy(self)
        twin._held = {}
        return twin

    def whole(self) -> Array:
        return self[np.arange(len(self))]

    def __getitem__(self, rows: Array) -> Array:
        found = np.empty((len(rows), *self.shape[1:]), self.dtype)
        numbers, places = self._places[:, rows]
        order = np.argsort(numbers, kind="stable")
        for own in (
            np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1) if len(rows) else ()
        ):
            part = self._read(int(numbers[own[0]]), places[own])
            found[own] = self._remake(rows[own]) if part is None else part
        return found

    def _read(self, number: int, places: Array) -> Array | None:
        """Read some rows of one page. None says that it is damaged, or has gone."""
        page, held = self._pages[number], self._held
        if held and number in held:
            return np.asarray(held[number][places])
        is_sparse = held is None and 16 * len(places) < len(page.keys)
        few = places.tolist() if is_sparse and self.nbytes > _MOST_READ_AHEAD else []
        try:
            checked = places if held is None else slice(None)
            part = page.rows(few)[checked]
        except (OSError, ValueError):
            return None
        if (checksums(page.keys[checked], part) != page.sums[checked]).any():
            del part
            page.delete()
            return None
        if held is not None:
            part = held.setdefault(number, part)[places]
        return part


Matrix: TypeAlias = Array | PagedMatrix


def scan(measure: Callable[[Array], Array], matrix: Matrix) -> Array:
    """Compute a value for each row, reading a part at a time."""
    if not isinstance(matrix, PagedMatrix):
        return measure(matrix)
    parts = np.split(np.arange(len(matrix)), range(_SCANNED_ROWS, len(matrix), _SCANNED_ROWS))
    return np.concatenate([measure(matrix[rows]) for rows in parts])
