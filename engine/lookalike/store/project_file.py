"""A project: all of a collection's work in one file, a zip of a JSON document and its checksum.

The document holds rows of the user's database. They are read into a new database of our own making,
and checked there, so that nothing in the file is ever run or used as a path.
"""

import base64
import hashlib
import json
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from lookalike.errors import LookalikeError
from lookalike.store.anchors import PLACED
from lookalike.store.database import rows_of
from lookalike.store.project_checks import check_project, require
from lookalike.store.recording import VECTORS
from lookalike.store.user import UserStore
from lookalike.writing import writing

FORMAT = 1
MAX_BYTES = 2**30
_DOCUMENT, _CHECKSUM = "lookalike-project.json", "sha256.txt"
# A merge's source names a folder.
_SOURCE = "iif(CAST(source AS TEXT) GLOB 'merged from *', CAST('merged' AS BLOB), source)"
_TABLES = {
    "files": "SELECT number, path, digest, present, '', heir FROM files",
    "doubts": "SELECT * FROM doubts",
    "labels": "SELECT * FROM labels",
    "changes": f"SELECT number, time, {_SOURCE}, undone, undoes FROM changes",
    "edits": f"SELECT change, file, part, field, old, new, time, {_SOURCE} FROM edits",
    "strokes": "SELECT * FROM strokes",
    "searches": "SELECT * FROM searches WHERE name != ''",
    "runs": "SELECT * FROM runs",
    "same_pictures": "SELECT * FROM same_pictures",
    "settings": f"""SELECT * FROM settings
        WHERE name IN ('layout', 'search') OR name GLOB '{VECTORS}*' OR name GLOB '{PLACED}*'""",
    "vectors": "SELECT * FROM vectors WHERE json_quote(version) IN (SELECT json FROM settings)",
}
"""What leaves of each table. No fingerprint or deleted search does, since those hold pictures."""


def is_project(path: Path) -> bool:
    """Say whether a file is a project, of any format, without reading its contents."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _DOCUMENT in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def write_project(path: Path, user: UserStore, settings: Mapping[str, object]) -> None:
    """Write the user's work, with some further settings."""
    with user.database.transaction() as connection:  # so that all tables are of one moment
        rows = rows_of(connection)
        tables = {table: rows(f"{query} ORDER BY rowid") for table, query in _TABLES.items()}
    tables["settings"] += [(name, json.dumps(value)) for name, value in settings.items()]
    document = {"format": FORMAT, "tables": tables}
    text = json.dumps(document, default=lambda blob: [base64.b64encode(blob).decode()])
    if len(text) > MAX_BYTES:
        raise LookalikeError(f"This collection's work is past the limit of {MAX_BYTES >> 30} GB.")
    with writing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_DOCUMENT, text)
        archive.writestr(_CHECKSUM, hashlib.sha256(text.encode()).hexdigest())


@contextmanager
def opened_project(path: Path) -> Iterator[UserStore]:
    """Give a project as a store of its own, which lasts as long as this block."""
    with tempfile.TemporaryDirectory() as folder, closing(UserStore(Path(folder))) as user:
        try:
            tables = _read_tables(path)
            with user.database.transaction() as connection:
                _fill(connection, tables)
            check_project(user)
        except _RefusedError as error:
            raise LookalikeError(f"Cannot import {path}: {error}.") from error
        except OSError as error:
            raise LookalikeError(f"Cannot read {path}: {error.strerror or error}.") from error
        except Exception as error:  # whatever a value of the wrong form makes its reader raise
            raise LookalikeError(
                f"Cannot import {path}: it is damaged, or it is not a project of Lookalike's."
            ) from error
        yield user


class _RefusedError(Exception):
    """A project is sound, as far as is known, but cannot be read."""


def _read_tables(path: Path) -> Any:
    """Read a project's rows by table, once its size, its format and its checksum have passed."""
    with zipfile.ZipFile(path) as archive:
        if archive.getinfo(_DOCUMENT).file_size > MAX_BYTES:
            raise _RefusedError(f"it unpacks to more than the limit of {MAX_BYTES >> 30} GB")
        with archive.open(_DOCUMENT) as file:
            document = json.loads(text := file.read(MAX_BYTES))
        if document["format"] > FORMAT:
            raise _RefusedError(
                f"it is from a newer Lookalike (format {document['format']}; this one reads up to "
                f"{FORMAT}). Update Lookalike to import it"
            )
        with archive.open(_CHECKSUM) as file:
            require(file.read(64).decode() == hashlib.sha256(text).hexdigest())
    return document["tables"]


def _fill(connection: sqlite3.Connection, tables: Any) -> None:
    for table in _TABLES:
        types = [row[2] for row in connection.execute(f"PRAGMA table_info({table})")]
        rows = ([_value(*cell) for cell in zip(row, types, strict=True)] for row in tables[table])
        marks = ", ".join("?" for _ in types)
        connection.executemany(f"REPLACE INTO {table} VALUES ({marks})", rows)


def _value(stored: Any, kind: str) -> Any:
    """Decode one cell for a column of an SQL type. Bytes are stored as a list of one text."""
    value = base64.b64decode(stored[0], validate=True) if isinstance(stored, list) else stored
    wanted = {"INTEGER": int, "REAL": int | float, "TEXT": str, "BLOB": bytes | str}[kind]
    require(value is None or isinstance(value, wanted))
    return value
