"""The database of what can be recomputed: file stamps, pictures and features."""

import json
import os
import sqlite3
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lookalike.errors import StoreError
from lookalike.images.pixels import Array
from lookalike.io.reading import Reading
from lookalike.items.item import PictureRecord
from lookalike.items.layout import PLAIN, Layout
from lookalike.store.array_files import delete
from lookalike.store.database import (
    IN_LIST,
    CorruptStoreError,
    DamagedStoreError,
    Database,
    Migration,
    folder_of,
    journal_of,
    run_steps,
)

CACHE = "cache"
_IS_OUTDATED = "key GLOB '*/old'"


def _mark_outdated(connection: sqlite3.Connection) -> None:
    """Have the next update read again whatever an earlier release may have read differently.

    That is all of format 1's, and every file but a plain JPEG or PNG. Until then their features
    serve under other keys, so that no matrix mixes them with new ones.
    """
    folder = folder_of(connection)
    plain = " OR ".join(f"CAST(path AS TEXT) LIKE '%.{end}'" for end in ("jpg", "jpeg", "png"))
    marked = connection.execute(
        f"""UPDATE pictures SET key = key || '/old'
        WHERE ? OR choices IS NOT '' OR digest NOT IN (SELECT digest FROM files WHERE {plain})""",
        [(folder / "user.format-1.bak").exists()],
    )
    # Whether a plain file's pixels are oblong is in its header, which the next update reads.
    connection.execute("REPLACE INTO facts SELECT 'lacks_aspects', 'true' FROM pictures LIMIT 1")
    if marked.rowcount:
        outdated = f"SELECT substr(key, 1, length(key) - 4) FROM pictures WHERE {_IS_OUTDATED}"
        connection.execute(f"UPDATE features SET key = key || '/old' WHERE key IN ({outdated})")
        delete((folder / CACHE).glob("*"))


_MIGRATIONS: list[Migration] = [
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
    ],
    [
        # A swap of two files can keep their sizes and modification times.
        "ALTER TABLE files ADD COLUMN changed INTEGER DEFAULT 0",
        "ALTER TABLE files ADD COLUMN inode TEXT DEFAULT ''",
        "INSERT INTO features SELECT 'thumbnail/1', key, '|u1', 1, crc, jpeg FROM thumbnails",
        "DROP TABLE thumbnails",
        "DROP TABLE graphs",
        "ALTER TABLE pictures ADD COLUMN choices TEXT",
        "ALTER TABLE pictures ADD COLUMN reading TEXT",
        "ALTER TABLE pictures ADD COLUMN top_bar INTEGER",
        "ALTER TABLE pictures ADD COLUMN bottom_bar INTEGER",
        "CREATE INDEX pictures_by_digest ON pictures (digest, tile)",
        "CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT)",
        *journal_of(
            ("INSERT ON pictures", "new.digest"),
            ("UPDATE ON pictures", "new.digest"),
            ("DELETE ON pictures", "old.digest"),
            ("DELETE ON features", "substr(old.key, 1, instr(old.key, '/') - 1)"),
        ),
    ],
    [_mark_outdated],
]
_MOST_NOTED = 5000


class Stamp(NamedTuple):
    """What a scan sees of a file. While it stays the same, the file is not read again."""

    path: str
    size: int
    modified: int
    changed: int


class FileRecord(NamedTuple):
    """A file as the index last read it."""

    stamp: Stamp
    digest: str
    inode: str
    """It tells identical files apart when both have been moved."""


_reading = lru_cache(maxsize=64)(Reading.from_json)  # a file's tiles share theirs


def _picture(row: Sequence[Any]) -> PictureRecord:
    *facts, reading, top, bottom = row
    bars = None if top is None else (top, bottom)
    return PictureRecord._make((*facts, _reading(reading) if reading else PLAIN, bars))


def _picture_row(picture: PictureRecord) -> tuple[object, ...]:
    reading = None if picture.reading == PLAIN else picture.reading.to_json()
    return (*picture[:-2], reading, *(picture.bars or (None, None)))


class IndexStore:
    """The tables of `index.sqlite`. If it is damaged, it is started afresh."""

    def __init__(self, folder: Path) -> None:
        self._path, self._lock = folder / "index.sqlite", threading.Lock()
        self.cache = folder / CACHE
        """The folder for what is made from it: the inventory, matrices and graphs."""
        try:
            self._database = Database(self._path, _MIGRATIONS, precious=False)
        except DamagedStoreError:
            self._database = self._start_afresh()

    def _start_afresh(self) -> Database:
        for suffix in ("", "-wal", "-shm", "-journal"):
            with suppress(OSError):  # if it stays, opening it again says what is wrong
                self._path.with_name(self._path.name + suffix).unlink()
        return Database(self._path, _MIGRATIONS, precious=False)

    @contextmanager
    def _mending(self) -> Iterator[Database]:
        """Replace a file that SQLite cannot read at all. Any lesser fault deletes nothing."""
        database = self._database
        try:
            yield database
        except CorruptStoreError as error:
            with self._lock:
                if database is self._database:
                    database.close()
                    self._database = self._start_afresh()
            raise CorruptStoreError(
                "The collection's index was damaged, and has been cleared; nothing that you made "
                "was lost. Look for changes, or run the command again, to rebuild it."
            ) from error
        except DamagedStoreError as error:
            raise DamagedStoreError(
                f"{error} Rebuild the index, which leaves your work alone: Collection > Rebuild "
                "the index, or lookalike index --rebuild."
            ) from error

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with self._mending() as database:
            return database.rows(query, parameters)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._mending() as database, database.transaction() as connection:
            yield connection

    def clear(self) -> None:
        """Start again from empty tables, in the same file, which other programs may have open."""
        with self._transaction() as connection:
            query = "SELECT name FROM sqlite_schema WHERE type = 'table'"
            for (table,) in connection.execute(query).fetchall():
                connection.execute(f'DROP TABLE "{table}"')
            run_steps(connection, _MIGRATIONS)

    def close(self) -> None:
        self._database.close()

    def changes_since(self, mark: int) -> tuple[int, set[str] | None]:
        """Return the journal's mark, and the digests whose rows have changed since one."""
        with self._mending() as database:
            return database.changes_since(mark)

    def has_files(self) -> bool:
        return bool(self._rows("SELECT 1 FROM files LIMIT 1"))

    def files(self) -> Iterator[FileRecord]:
        """Read a few at a time, which keeps no writer waiting."""
        query = """SELECT rowid, path, size, modified, changed, digest, inode FROM files
            WHERE rowid > ? ORDER BY rowid LIMIT 4096"""
        rowid = 0
        while rows := self._rows(query, rowid):
            rowid = rows[-1][0]
            for _, path, size, modified, changed, digest, inode in rows:
                yield FileRecord(Stamp(os.fsdecode(path), size, modified, changed), digest, inode)

    def problems(self) -> dict[str, str]:
        rows = self._rows("SELECT * FROM problems")
        return {os.fsdecode(path): reason for path, reason in rows}

    def fact(self, name: str, default: Any) -> Any:
        """Return something that the last finished update found."""
        rows = self._rows("SELECT json FROM facts WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else default

    def pictures(
        self, layout: Layout, digests: Sequence[str] | None = None
    ) -> dict[str, list[PictureRecord]]:
        """Return each content's pictures in order, by digest, as these settings read them.

        Outdated ones are among them until an update has read them again.
        """
        by_digest = defaultdict(list)
        for one in map(_picture, self._of_pictures("*", layout, digests, "ORDER BY tile")):
            if one.choices in (None, layout.choices(one.reading, one.frames, colour=one.colour)):
                by_digest[one.digest].append(one)
        return dict(by_digest)

    def every_reading(self, digest: str, tiles: range) -> list[PictureRecord]:
        """Return some of a content's pictures in order, under whatever settings they were read."""
        query = """SELECT * FROM pictures WHERE digest = ? AND layout != ''
            AND tile >= ? AND tile < ? ORDER BY tile"""
        return list(map(_picture, self._rows(query, digest, tiles.start, tiles.stop)))

    def keep_only(self, pictures: Sequence[PictureRecord]) -> None:
        """Leave to the next pruning every other reading of these pictures of one content."""
        query = f"UPDATE pictures SET layout = '' WHERE digest = ? AND key NOT {IN_LIST}"
        with self._transaction() as connection:
            connection.execute(query, [pictures[0].digest, json.dumps([p.key for p in pictures])])

    def discard(self, layout: Layout, superseded: Iterable[PictureRecord]) -> None:
        """Leave to the next pruning the outdated pictures, and every tile of these readings."""
        query = f"""UPDATE pictures SET layout = '' WHERE layout = ?
            AND ({_IS_OUTDATED} OR digest || ' ' || choices {IN_LIST})"""
        readings = [f"{one.digest} {one.choices}" for one in superseded]
        with self._transaction() as connection:
            connection.execute(query, [layout.key, json.dumps(readings)])

    def _of_pictures(
        self, columns: str, layout: Layout, digests: Iterable[str] | None, rest: str, *more: object
    ) -> list[Any]:
        some = [] if digests is None else [json.dumps(list(digests))]
        where = f"digest {IN_LIST} AND layout = ?" if some else "layout = ?"
        return self._rows(
            f"SELECT {columns} FROM pictures WHERE {where} {rest}", *some, layout.key, *more
        )

    def lacking(self, kind: str, layout: Layout) -> list[str]:
        """Return the keys of the pictures that have no features of this kind, or outdated ones.

        A short answer is noted, so that the next need only look at what has changed since.
        """
        noted = self.fact(name := f"lacking/{layout.key}/{kind}", [-1, []])
        mark, digests = self.changes_since(noted[0])
        if digests is not None:
            digests |= {key.partition("/")[0] for key in noted[1]}
        absent = f"""AND ({_IS_OUTDATED}
            OR NOT EXISTS (SELECT 1 FROM features WHERE kind = ? AND key = pictures.key))"""
        keys = sorted(key for (key,) in self._of_pictures("key", layout, digests, absent, kind))
        is_short = len(keys) <= _MOST_NOTED
        if is_short and (
            mark - noted[0] > _MOST_NOTED or digests is None or len(keys) < len(noted[1])
        ):
            with suppress(StoreError):
                self.put_fact(name, [mark, keys])
        return keys

    def described(self, kind: str, keys: Iterable[str] | None = None) -> set[str]:
        """Return the keys of the pictures that have features of this kind, among some or all."""
        some = [] if keys is None else [json.dumps(list(keys))]
        query = "SELECT key FROM features WHERE kind = ?" + (f" AND key {IN_LIST}" if some else "")
        return {key for (key,) in self._rows(query, kind, *some)}

    def features(self, kind: str, keys: Sequence[str]) -> dict[str, Array]:
        """Read features of one kind, by their keys. One that fails its checksum is deleted."""
        query = f"SELECT rowid, * FROM features WHERE kind = ? AND key {IN_LIST}"
        sound, damaged = {}, []
        for rowid, _, key, dtype, n_rows, crc, data in self._rows(query, kind, json.dumps(keys)):
            if isinstance(data, bytes) and zlib.crc32(data) == crc:
                sound[key] = np.frombuffer(data, dtype).reshape(n_rows, -1)
            else:
                damaged.append([rowid])
        if damaged:
            with self._transaction() as connection:
                connection.executemany("DELETE FROM features WHERE rowid = ?", damaged)
        return sound

    def put_files(self, files: Iterable[FileRecord]) -> None:
        rows = [(os.fsencode(f.stamp.path), *f.stamp[1:], f.digest, f.inode) for f in files]
        columns = "path, size, modified, changed, digest, inode"
        with self._transaction() as connection:
            connection.executemany(
                f"REPLACE INTO files ({columns}) VALUES (?, ?, ?, ?, ?, ?)", rows
            )

    def forget_stamps(self, paths: Iterable[str]) -> None:
        """Have the next update read these files again."""
        with self._transaction() as connection:
            connection.executemany("DELETE FROM files WHERE path = ?", zip(map(os.fsencode, paths)))

    def put_features(
        self, pictures: Sequence[PictureRecord], features: Mapping[tuple[str, str], Array]
    ) -> None:
        """Store pictures and their features, by kind and key, together or not at all."""
        # The outdated ones that they replace are left to no layout, and so to the next pruning.
        replace = f"""UPDATE pictures SET layout = '' WHERE digest = ? AND layout = ?
            AND {_IS_OUTDATED}"""
        rows = [
            (kind, key, array.dtype.str, len(array), zlib.crc32(data := array.tobytes()), data)
            for (kind, key), array in features.items()
        ]
        with self._transaction() as connection:
            connection.executemany(replace, {(one.digest, one.layout) for one in pictures})
            connection.executemany(
                f"REPLACE INTO pictures VALUES ({', '.join('?' * 12)})", map(_picture_row, pictures)
            )
            connection.executemany("REPLACE INTO features VALUES (?, ?, ?, ?, ?, ?)", rows)

    def drop_features(self, family: str, keep: Iterable[str]) -> None:
        """Free the features whose kind starts with `family`, but for the kinds to keep."""
        query = f"DELETE FROM features WHERE kind GLOB ? AND kind NOT {IN_LIST}"
        with self._transaction() as connection:
            connection.execute(query, [f"{family}*", json.dumps(list(keep))])

    def put_fact(self, name: str, value: object) -> None:
        with self._transaction() as connection:
            connection.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def put_findings(self, problems: Mapping[str, str], **facts: object) -> None:
        """Store an update's problems, in place of the earlier ones, and some facts."""
        with self._transaction() as connection:
            texts = ((name, json.dumps(value)) for name, value in facts.items())
            connection.executemany("REPLACE INTO facts VALUES (?, ?)", texts)
            connection.execute("DELETE FROM problems")
            rows = [(os.fsencode(path), reason) for path, reason in problems.items()]
            connection.executemany("INSERT INTO problems VALUES (?, ?)", rows)

    def prune(self, gone: Iterable[str], held: Iterable[str], layouts: Sequence[str]) -> None:
        """Forget some paths, other layouts' pictures, and contents that are in no file nor held."""
        with self._transaction() as connection:
            connection.executemany("DELETE FROM files WHERE path = ?", zip(map(os.fsencode, gone)))
            orphans = f"digest NOT IN (SELECT digest FROM files) AND digest NOT {IN_LIST}"
            query = f"SELECT key FROM pictures WHERE {orphans} OR layout NOT {IN_LIST}"
            found = connection.execute(query, [json.dumps(list(held)), json.dumps(layouts)])
            keys = json.dumps([key for (key,) in found])
            connection.execute(f"DELETE FROM pictures WHERE key {IN_LIST}", [keys])
            # Stepping from kind to kind, since the features are indexed by that first.
            following, kind = "SELECT min(kind) FROM features WHERE kind > ?", ""
            while kind := connection.execute(following, [kind]).fetchone()[0]:
                query = f"DELETE FROM features WHERE kind = ? AND key {IN_LIST}"
                connection.execute(query, [kind, keys])
