"""The database of what can be recomputed: file stamps, pictures, thumbnails and features."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.store.database import DamagedStoreError, Database

_MIGRATIONS = [
    [
        # Paths are the file system's bytes, relative to the root, so any name survives.
        "CREATE TABLE files (path BLOB PRIMARY KEY, size INTEGER, modified INTEGER, digest TEXT)",
        "CREATE TABLE problems (path BLOB PRIMARY KEY, reason TEXT)",
        """CREATE TABLE pictures (key TEXT PRIMARY KEY, digest TEXT, layout TEXT, tile INTEGER,
            height INTEGER, width INTEGER, frames INTEGER, colour INTEGER)""",
        "CREATE TABLE thumbnails (key TEXT PRIMARY KEY, jpeg BLOB)",
        """CREATE TABLE features (kind TEXT, key TEXT, n_rows INTEGER, data BLOB,
            PRIMARY KEY (kind, key))""",
    ]
]
_IN_LIST = "IN (SELECT value FROM json_each(?))"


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

    kind: str
    files: list[FileRecord] = field(default_factory=list)
    pictures: list[PictureRecord] = field(default_factory=list)
    thumbnails: dict[str, bytes] = field(default_factory=dict)
    features: dict[str, Array] = field(default_factory=dict)


class IndexStore:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "index.sqlite"
        try:
            self._database = Database(self._path, _MIGRATIONS, durable=False)
        except DamagedStoreError:
            self._database = self._start_afresh()

    def _start_afresh(self) -> Database:
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):  # if it stays, opening it again says what is wrong
                self._path.with_name(self._path.name + suffix).unlink()
        return Database(self._path, _MIGRATIONS, durable=False)

    def discard(self) -> None:
        """Replace a damaged index with an empty one."""
        self._database.close()
        self._database = self._start_afresh()

    def close(self) -> None:
        self._database.close()

    def files(self) -> dict[str, FileRecord]:
        rows = self._database.rows("SELECT * FROM files")
        records = (FileRecord(os.fsdecode(path), *rest) for path, *rest in rows)
        return {record.path: record for record in records}

    def problems(self) -> dict[str, str]:
        rows = self._database.rows("SELECT * FROM problems")
        return {os.fsdecode(path): reason for path, reason in rows}

    def pictures(self, layout: str) -> dict[str, list[PictureRecord]]:
        """Each content's tiles in order, by digest."""
        by_digest = defaultdict(list)
        query = "SELECT * FROM pictures WHERE layout = ? ORDER BY tile"
        for record in map(PictureRecord._make, self._database.rows(query, [layout])):
            by_digest[record.digest].append(record)
        return dict(by_digest)

    def described(self, kind: str) -> set[str]:
        """The keys of the pictures that have features of this kind."""
        rows = self._database.rows("SELECT key FROM features WHERE kind = ?", [kind])
        return {key for (key,) in rows}

    def features(self, kind: str, keys: Sequence[str]) -> dict[str, Array]:
        query = f"SELECT key, n_rows, data FROM features WHERE kind = ? AND key {_IN_LIST}"
        rows = self._database.rows(query, [kind, json.dumps(keys)])
        return {key: np.frombuffer(data, "<f4").reshape(n_rows, -1) for key, n_rows, data in rows}

    def thumbnails(self, keys: Sequence[str]) -> dict[str, bytes]:
        query = f"SELECT * FROM thumbnails WHERE key {_IN_LIST}"
        return dict(self._database.rows(query, [json.dumps(keys)]))

    def write(self, batch: Batch) -> None:
        files = [(os.fsencode(file.path), *file[1:]) for file in batch.files]
        features = [
            (batch.kind, key, len(array), array.astype("<f4").tobytes())
            for key, array in batch.features.items()
        ]
        with self._database.transaction() as connection:
            put = connection.executemany
            put("REPLACE INTO files VALUES (?, ?, ?, ?)", files)
            put("REPLACE INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?, ?)", batch.pictures)
            put("REPLACE INTO thumbnails VALUES (?, ?)", batch.thumbnails.items())
            put("REPLACE INTO features VALUES (?, ?, ?, ?)", features)

    def drop_features(self, family: str, keep: Iterable[str]) -> None:
        """Free the features whose kind starts with `family`, but for the kinds to keep."""
        query = f"DELETE FROM features WHERE kind GLOB ? AND kind NOT {_IN_LIST}"
        with self._database.transaction() as connection:
            connection.execute(query, [f"{family}*", json.dumps(list(keep))])

    def settle(self, gone: Iterable[str], problems: Mapping[str, str], *, prune: bool) -> None:
        """End an update. With `prune`, drop what was computed from contents that no file has."""
        with self._database.transaction() as connection:
            paths = [(os.fsencode(path),) for path in gone]
            connection.executemany("DELETE FROM files WHERE path = ?", paths)
            connection.execute("DELETE FROM problems")
            rows = [(os.fsencode(path), reason) for path, reason in problems.items()]
            connection.executemany("INSERT INTO problems VALUES (?, ?)", rows)
            orphans = "DELETE FROM pictures WHERE digest NOT IN (SELECT digest FROM files)"
            if prune and connection.execute(orphans).rowcount:
                for table in ("thumbnails", "features"):
                    connection.execute(
                        f"DELETE FROM {table} WHERE key NOT IN (SELECT key FROM pictures)"
                    )
