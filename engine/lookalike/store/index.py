"""The database of what can be recomputed: file stamps, pictures, features and graphs."""

import json
import os
import sqlite3
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.store.database import DamagedStoreError, Database, from_npz, to_npz

_MIGRATIONS = [
    [
        # Paths are the file system's bytes, relative to the root, so any name survives.
        "CREATE TABLE files (path BLOB PRIMARY KEY, size INTEGER, modified INTEGER, digest TEXT)",
        "CREATE TABLE problems (path BLOB PRIMARY KEY, reason TEXT)",
        """CREATE TABLE pictures (key TEXT PRIMARY KEY, digest TEXT, layout TEXT, tile INTEGER,
            height INTEGER, width INTEGER, frames INTEGER, colour INTEGER)""",
        "CREATE TABLE thumbnails (key TEXT PRIMARY KEY, crc INTEGER, jpeg BLOB)",
        """CREATE TABLE features (kind TEXT, key TEXT, type TEXT, n_rows INTEGER, crc INTEGER,
            data BLOB, PRIMARY KEY (kind, key))""",
        "CREATE TABLE graphs (name TEXT PRIMARY KEY, crc INTEGER, arrays BLOB)",
    ]
]
_IN_LIST = "IN (SELECT value FROM json_each(?))"
_MOST_GRAPHS = 6


class FileRecord(NamedTuple):
    path: str
    size: int
    modified: int
    digest: str


class PictureRecord(NamedTuple):
    """One tile of one content. `height` and `width` are the tile's at full size."""

    key: str
    digest: str
    layout: str
    tile: int
    height: int
    width: int
    frames: int
    colour: bool


@dataclass
class Batch:
    """What is written together or not at all."""

    files: list[FileRecord] = field(default_factory=list)
    pictures: list[PictureRecord] = field(default_factory=list)
    thumbnails: dict[str, bytes] = field(default_factory=dict)
    features: dict[tuple[str, str], Array] = field(default_factory=dict)
    """By kind and key."""


class IndexStore:
    def __init__(self, folder: Path) -> None:
        self._path, self._lock = folder / "index.sqlite", threading.Lock()
        try:
            self._database = Database(self._path, _MIGRATIONS, durable=False)
        except DamagedStoreError:
            self._database = self._start_afresh()

    def _start_afresh(self) -> Database:
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):  # if it stays, opening it again says what is wrong
                self._path.with_name(self._path.name + suffix).unlink()
        return Database(self._path, _MIGRATIONS, durable=False)

    @contextmanager
    def _mending(self) -> Iterator[Database]:
        """Whoever meets damage empties the index, so that the next update builds it again."""
        database = self._database
        try:
            yield database
        except DamagedStoreError as error:
            with self._lock:
                if database is self._database:
                    database.close()
                    self._database = self._start_afresh()
            raise DamagedStoreError(
                "The collection's index was damaged, and has been cleared; nothing that you made "
                "was lost. Look for changes, or run the command again, to rebuild it."
            ) from error

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with self._mending() as database:
            return database.rows(query, parameters)

    def _checked_rows(self, query: str, *parameters: object) -> list[Any]:
        """Rows that end in a checksum and its data. SQLite does not check what a value holds."""
        with self._mending() as database:
            rows = database.rows(query, parameters)
            if any(
                not isinstance(row[-1], bytes) or zlib.crc32(row[-1]) != row[-2] for row in rows
            ):
                raise DamagedStoreError("A checksum is wrong.")
            return rows

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._mending() as database, database.transaction() as connection:
            yield connection

    def close(self) -> None:
        self._database.close()

    def files(self) -> dict[str, FileRecord]:
        rows = self._rows("SELECT * FROM files")
        records = (FileRecord(os.fsdecode(path), *rest) for path, *rest in rows)
        return {record.path: record for record in records}

    def problems(self) -> dict[str, str]:
        rows = self._rows("SELECT * FROM problems")
        return {os.fsdecode(path): reason for path, reason in rows}

    def pictures(self, layout: str) -> dict[str, list[PictureRecord]]:
        """Each content's tiles in order, by digest."""
        by_digest = defaultdict(list)
        query = "SELECT * FROM pictures WHERE layout = ? ORDER BY tile"
        for record in map(PictureRecord._make, self._rows(query, layout)):
            by_digest[record.digest].append(record)
        return dict(by_digest)

    def described(self, kind: str) -> set[str]:
        """The keys of the pictures that have features of this kind."""
        rows = self._rows("SELECT key FROM features WHERE kind = ?", kind)
        return {key for (key,) in rows}

    def features(self, kind: str, keys: Sequence[str]) -> dict[str, Array]:
        query = f"SELECT * FROM features WHERE kind = ? AND key {_IN_LIST}"
        return {
            key: np.frombuffer(data, dtype).reshape(n_rows, -1)
            for _, key, dtype, n_rows, _, data in self._checked_rows(query, kind, json.dumps(keys))
        }

    def thumbnails(self, keys: Sequence[str]) -> dict[str, bytes]:
        query = f"SELECT * FROM thumbnails WHERE key {_IN_LIST}"
        return {key: jpeg for key, _, jpeg in self._checked_rows(query, json.dumps(keys))}

    def graph(self, name: str) -> dict[str, Array] | None:
        rows = self._checked_rows("SELECT * FROM graphs WHERE name = ?", name)
        return from_npz(rows[0][-1]) if rows else None

    def put_graph(self, name: str, arrays: Mapping[str, Array]) -> None:
        """Only the newest few are kept: each set of switches has its own."""
        data = to_npz(arrays, compress=False)
        with self._transaction() as connection:
            connection.execute(
                "REPLACE INTO graphs VALUES (?, ?, ?)", (name, zlib.crc32(data), data)
            )
            newest = "SELECT rowid FROM graphs ORDER BY rowid DESC LIMIT ?"
            connection.execute(f"DELETE FROM graphs WHERE rowid NOT IN ({newest})", [_MOST_GRAPHS])

    def write(self, batch: Batch) -> None:
        files = [(os.fsencode(file.path), *file[1:]) for file in batch.files]
        features = [
            (kind, key, array.dtype.str, len(array), zlib.crc32(data := array.tobytes()), data)
            for (kind, key), array in batch.features.items()
        ]
        thumbnails = [(key, zlib.crc32(jpeg), jpeg) for key, jpeg in batch.thumbnails.items()]
        with self._transaction() as connection:
            put = connection.executemany
            put("REPLACE INTO files VALUES (?, ?, ?, ?)", files)
            put("REPLACE INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?, ?)", batch.pictures)
            put("REPLACE INTO thumbnails VALUES (?, ?, ?)", thumbnails)
            put("REPLACE INTO features VALUES (?, ?, ?, ?, ?, ?)", features)

    def drop_features(self, family: str, keep: Iterable[str]) -> None:
        """Free the features whose kind starts with `family`, but for the kinds to keep."""
        query = f"DELETE FROM features WHERE kind GLOB ? AND kind NOT {_IN_LIST}"
        with self._transaction() as connection:
            connection.execute(query, [f"{family}*", json.dumps(list(keep))])

    def settle(
        self,
        gone: Iterable[str],
        problems: Mapping[str, str],
        layouts: Sequence[str],
        *,
        prune: bool,
    ) -> None:
        """End an update. `prune` drops other layouts' pictures, and those that no file has."""
        with self._transaction() as connection:
            paths = [(os.fsencode(path),) for path in gone]
            connection.executemany("DELETE FROM files WHERE path = ?", paths)
            connection.execute("DELETE FROM problems")
            rows = [(os.fsencode(path), reason) for path, reason in problems.items()]
            connection.executemany("INSERT INTO problems VALUES (?, ?)", rows)
            orphans = f"digest NOT IN (SELECT digest FROM files) OR layout NOT {_IN_LIST}"
            query = f"DELETE FROM pictures WHERE {orphans}"
            if prune and connection.execute(query, [json.dumps(layouts)]).rowcount:
                for table in ("thumbnails", "features"):
                    connection.execute(
                        f"DELETE FROM {table} WHERE key NOT IN (SELECT key FROM pictures)"
                    )
