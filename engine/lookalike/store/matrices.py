"""Packed matrices, as files that are mapped into memory.

A file is named by what it holds and by its checksum, and is never changed: Windows would not
replace one that is mapped. Any of them can be packed again from the stored features.
"""

import hashlib
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.items import Rows
from lookalike.images.pixels import Array
from lookalike.writing import writing

_MOST_KEPT = 12


def _prefix(name: str, rows: Rows) -> str:
    return f"{hashlib.sha256(ascii(name).encode()).hexdigest()[:16]}-{rows.digest}"


class Matrices:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._latest: dict[str, tuple[Array, Array]] = {}

    def latest(self, name: str) -> tuple[Array, Array] | None:
        """Return the last matrix of this name that was used, after its rows' keys."""
        return self._latest.get(name)

    def find(self, name: str, rows: Rows) -> Array | None:
        if (latest := self.latest(name)) and np.array_equal(latest[0], rows.keys):
            return latest[1]
        for path in self._folder.glob(f"{_prefix(name, rows)}-*.npy"):
            with suppress(OSError, ValueError, EOFError):
                # Copy-on-write, since the kernels are compiled for arrays that can be written.
                matrix = np.load(path, mmap_mode="c")
                if path.stem.endswith(f"-{zlib.crc32(matrix.data)}"):
                    return self.keep(name, rows, matrix, save=False)
        return None

    def keep(self, name: str, rows: Rows, matrix: Array, *, save: bool) -> Array:
        """Remember a matrix, and return it; mapped from its file, if it could be saved."""
        if save:
            path = self._folder / f"{_prefix(name, rows)}-{zlib.crc32(matrix.data)}.npy"
            with suppress(OSError, LookalikeError):  # with no room on the disk, it stays in memory
                self._folder.mkdir(exist_ok=True)
                newest = sorted(self._folder.iterdir(), key=lambda other: -other.stat().st_mtime)
                outdated = self._folder.glob(f"{path.name.partition('-')[0]}-*")
                _delete([*outdated, *newest[_MOST_KEPT - 1 :]])
                with writing(path) as scratch:
                    np.save(scratch, matrix)
                matrix = np.load(path, mmap_mode="c")
        others = [entry for entry in list(self._latest.items()) if entry[0] != name]
        self._latest = dict([*others, (name, (rows.keys, matrix))][-_MOST_KEPT:])
        return matrix

    def release(self) -> None:
        self._latest = {}

    def delete(self) -> None:
        self.release()
        _delete(self._folder.glob("*"))


def _delete(paths: Iterable[Path]) -> None:
    for path in list(paths):
        with suppress(OSError):  # on Windows, another program has it mapped
            path.unlink()
