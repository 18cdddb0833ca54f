"""A versioned SQLite file that any thread may use, with a journal of what has changed in it."""

import io
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.errors import StoreError
from lookalike.images.pixels import Array
from lookalike.writing import writing

_BUSY_SECONDS = 30
_JOURNAL_LENGTH = 50_000
IN_LIST = "IN (SELECT value FROM json_each(?))"
"""Its parameter is a JSON list, of any length."""
RunQuery = Callable[..., list[Any]]
"""Runs a query with its parameters."""


class DamagedStoreError(StoreError):
    """A statement failed on what the database holds."""


class CorruptStoreError(DamagedStoreError):
    """The file is not a sound database at all."""


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into ones that name the cause and a remedy."""
    try:
        yield
    except sqlite3.ProgrammingError as error:
        raise StoreError("The collection is closed. Open it again.") from error
    except (sqlite3.Error, OSError) as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            raise StoreError(
                f"Another program is holding {path}. Close it, and try again."
            ) from error
        if code == sqlite3.SQLITE_READONLY_DBMOVED:
            raise StoreError("Another program forgot this collection. Open it again.") from error
        if code and code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise CorruptStoreError(f"{path} is damaged ({error}).") from error
        if isinstance(error, sqlite3.Error) and code in (None, sqlite3.SQLITE_ERROR):
            raise DamagedStoreError(f"{path} is damaged ({error}).") from error  # a table or a text
        raise StoreError(
            f"Cannot use {path}: {error}. Check that its disk has room and is writable, "
            "or set LOOKALIKE_HOME to another folder."
        ) from error


def to_npz(arrays: Mapping[str, Array]) -> bytes:
    buffer = io.BytesIO()
    save: Callable[..., None] = np.savez_compressed
    save(buffer, **arrays)
    return buffer.getvalue()


def from_npz(data: bytes) -> dict[str, Array]:
    arrays = dict(np.load(io.BytesIO(data)))
    arrays.pop("allow_pickle", None)  # format 1 passed this option, which numpy < 2.2 stored
    return arrays


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def rows_of(connection: sqlite3.Connection) -> RunQuery:
    """Make a function that runs queries as `Database.rows` does, but within a transaction."""
    return lambda *query: connection.execute(*query).fetchall()


def folder_of(connection: sqlite3.Connection) -> Path:
    """Return the folder that holds a connection's database."""
    query = "SELECT CAST(file AS BLOB) FROM pragma_database_list WHERE name = 'main'"
    return Path(os.fsdecode(connection.execute(query).fetchone()[0])).parent


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def copy_database(source: Path, target: Path) -> None:
    """Make a sound copy, which appears whole or not at all, even while another program writes."""
    with (
        writing(target) as scratch,
        _explained(target),
        closing(_connect(source)) as old,
        closing(_connect(scratch)) as new,
    ):
        old.backup(new)


def journal_of(*events: tuple[str, str]) -> list[str]:
    """Make the statements that keep a journal. Each event comes with what to note of its row."""
    return [
        "CREATE TABLE journal (mark INTEGER PRIMARY KEY, subject)",
        # It starts anywhere, so that a mark from before a rebuild is not in it.
        "INSERT INTO journal VALUES (random() >> 4 & 0xFFFFFFFFFFFFFFF, NULL)",
        f"""CREATE TRIGGER trimming AFTER INSERT ON journal WHEN new.mark % 1024 = 0
            BEGIN DELETE FROM journal WHERE mark < new.mark - {_JOURNAL_LENGTH}; END""",
        *(
            f"""CREATE TRIGGER noting_{n} AFTER {event}
                BEGIN INSERT INTO journal (subject) VALUES ({subject}); END"""
            for n, (event, subject) in enumerate(events)
        ),
    ]


Migration = Sequence[str | Callable[[sqlite3.Connection], object]]
"""The statements and functions that take one format to the next."""


def run_steps(connection: sqlite3.Connection, migrations: Sequence[Migration]) -> None:
    for step in chain(*migrations):
        if isinstance(step, str):
            connection.execute(step)
        else:
            step(connection)


class Database:
    """Reads and writes have a connection each, so a query waits only while a write is committed.

    `migrations[n]` takes format n to n + 1; an empty file is format 0.
    A `precious` file is copied before it is migrated.
    """

    def __init__(
        self,
        path: Path,
        migrations: Sequence[Migration],
        *,
        precious: bool,
        migrate: bool = True,
    ) -> None:
        self.path = path
        self._write_lock, self._read_lock = threading.Lock(), threading.Lock()
        with _explained(path), ExitStack() as on_error:
            self._writer, self._reader = _connect(path), _connect(path)
            on_error.callback(self.close)
            if (version := _version(self._writer)) > len(migrations):
                raise StoreError(
                    f"{path} is from a newer Lookalike (format {version}; this one reads up to "
                    f"{len(migrations)}). It was left untouched: update Lookalike to open it."
                )
            if migrate:
                # Format 1 used a write-ahead log, which SQLite does not support on network drives.
                with suppress(sqlite3.OperationalError):  # it is left next time, if it is open now
                    self._writer.execute("PRAGMA journal_mode = DELETE")
                self._writer.execute(f"PRAGMA synchronous = {'FULL' if precious else 'NORMAL'}")
            if migrate and version < len(migrations):
                self._migrate(migrations, precious)
            on_error.pop_all()

    def _migrate(self, migrations: Sequence[Migration], precious: bool) -> None:
        with self.transaction() as connection:
            # Read again under the lock: another program may have got here first.
            version = _version(connection)
            if precious and 0 < version < len(migrations):
                copy_database(self.path, self.path.with_suffix(f".format-{version}.bak"))
            run_steps(connection, migrations[version:])
            connection.execute(f"PRAGMA user_version = {len(migrations)}")

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._read_lock, _explained(self.path):
            return self._reader.execute(query, parameters).fetchall()

    def changes_since(self, mark: int) -> tuple[int, set[Any] | None]:
        """Return the journal's mark, and what it noted since another, unless that is lost."""
        [(first, last)] = self.rows(
            "SELECT (SELECT min(mark) FROM journal), max(mark) FROM journal"
        )
        if not first <= mark <= last:
            return last, None
        found = self.rows("SELECT subject FROM journal WHERE mark BETWEEN ? AND ?", [mark, last])
        return last, {subject for (subject,) in found[1:]} if len(found) > last - mark else None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._write_lock, _explained(self.path), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._reader.close()
            self._writer.close()
