"""A versioned SQLite file that any thread may use."""

import io
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.errors import StoreError
from lookalike.images.pixels import Array

_BUSY_SECONDS = 30


class DamagedStoreError(StoreError):
    """The file is not a sound database."""


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError as error:
        raise StoreError("The collection is closed. Open it again.") from error
    except (sqlite3.OperationalError, OSError) as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            raise StoreError(
                f"Another program is holding {path}. Close it, and try again."
            ) from error
        if isinstance(error, sqlite3.Error) and code in (None, sqlite3.SQLITE_ERROR):
            raise DamagedStoreError(f"{path} is damaged ({error}).") from error  # a table or a text
        raise StoreError(
            f"Cannot use {path}: {error}. Check that its disk has room and is writable, "
            "or set LOOKALIKE_HOME to another folder."
        ) from error
    except sqlite3.DatabaseError as error:
        raise DamagedStoreError(f"{path} is damaged ({error}).") from error


def to_npz(arrays: Mapping[str, Array], *, compress: bool = True) -> bytes:
    buffer = io.BytesIO()
    (np.savez_compressed if compress else np.savez)(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def from_npz(data: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(data)))


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def refuse_newer(path: Path, known_version: int) -> None:
    """Raise, having written nothing, if a later Lookalike wrote the file."""
    with _explained(path):
        if not path.exists():
            return
        with closing(_connect(path)) as connection:
            version = _version(connection)
    if version > known_version:
        raise StoreError(
            f"{path} is from a newer Lookalike (format {version}; this one reads up to "
            f"{known_version}). It was left untouched: update Lookalike to open it."
        )


def copy_database(source: Path, target: Path) -> None:
    """A sound copy, even while another program is writing."""
    with _explained(target), closing(_connect(source)) as old, closing(_connect(target)) as new:
        old.backup(new)


class Database:
    """Reads and writes have a connection each, so a query never waits for the indexer.

    `migrations[n]` holds the statements that take format n to n + 1; an empty file is format 0.
    """

    def __init__(self, path: Path, migrations: Sequence[Sequence[str]], *, durable: bool) -> None:
        refuse_newer(path, len(migrations))
        self.path = path
        self._write_lock, self._read_lock = threading.Lock(), threading.Lock()
        with _explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._writer, self._reader = _connect(path), _connect(path)
        try:
            with _explained(path):
                self._writer.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                if _version(self._writer) < len(migrations):
                    self._migrate(migrations)
        except StoreError:
            self.close()
            raise

    def _migrate(self, migrations: Sequence[Sequence[str]]) -> None:
        # Unlike other statements, this one does not wait for a program that is doing the same.
        for attempt in reversed(range(100)):
            try:
                self._writer.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if not attempt or error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                time.sleep(0.05)
        with self.transaction() as connection:
            # Read again under the lock: another program may have got here first.
            for statements in migrations[_version(connection) :]:
                for statement in statements:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(migrations)}")

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._read_lock, _explained(self.path):
            return self._reader.execute(query, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._write_lock, _explained(self.path), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._reader.close()
            self._writer.close()
