"""A project: all of a collection's work in one file, which is a zip of one JSON document.

It holds rows of the user's database. They are read into a new database of our own making, and
checked there, so that nothing in the file is ever run or used as a path.
"""

import base64
import io
import json
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.placement import Placement
from lookalike.io.label_images import MAX_NUMBER, Strokes
from lookalike.io.raster import MAX_PIXELS
from lookalike.items.anchor import Anchor, split_anchor
from lookalike.items.layout import Layout
from lookalike.lengths import parse_length
from lookalike.store.anchors import PLACED
from lookalike.store.database import RunQuery, from_npz, rows_of
from lookalike.store.history import NO_FILE, VECTORS, PaintRecord, SetRecord, to_text
from lookalike.store.loaded_vectors import stored_versions
from lookalike.store.strokes import read_strokes
from lookalike.store.user import UserStore, settings_from_json
from lookalike.writing import writing

FORMAT = 1
MAX_BYTES = 2**30
_DOCUMENT = "lookalike-project.json"
_TABLES = {
    "files": "number, path, digest, present, '' AS inode, heir",
    "labels": "*",
    # A merge's source names a folder.
    "changes": """number, time, CASE WHEN CAST(source AS TEXT) GLOB 'merged from *'
        THEN CAST('merged' AS BLOB) ELSE source END AS source, undone, undoes""",
    "edits": "*",
    "strokes": "*",
    "searches": "*",
    "search_versions": "*",
    "runs": "*",
    "same_pictures": "*",
    "settings": "*",
    "vectors": "*",
}
_WHERE = {
    "searches": "name != ''",
    "settings": f"name IN ('layout', 'search') OR name GLOB '{VECTORS}*' OR name GLOB '{PLACED}*'",
    "vectors": "json_quote(version) IN (SELECT json FROM settings)",
}


def bound_anchors(rows: RunQuery) -> Iterator[tuple[int, Anchor]]:
    """Yield the anchor of every present piece of work, after its file's number."""
    for file, part, size, paint in rows("SELECT file, part, pixel_size, strokes FROM labels"):
        if size is not None:
            yield file, split_anchor(size.decode())[1]
        if paint is not None:
            yield file, PaintRecord.parse(paint.decode()).anchor
        if part and not part.startswith("set "):
            yield file, split_anchor(part)[1]
    for (text,) in rows("SELECT json FROM searches"):
        facts = json.loads(text)
        for entry in (facts["image"], *facts["more"], *facts["less"]):
            if "file" in entry:
                yield entry["file"], Anchor.parse(entry["anchor"])


def is_project(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return _DOCUMENT in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def write_project(path: Path, user: UserStore, settings: Mapping[str, object]) -> None:
    """Write the user's work, with some further settings."""
    tables = {}
    with user.database.transaction() as connection:  # so that all tables are of one moment
        for table, columns in _TABLES.items():
            query = f"SELECT {columns} FROM {table} WHERE {_WHERE.get(table, 1)} ORDER BY rowid"
            tables[table] = connection.execute(query).fetchall()
    tables["settings"] += [(name, json.dumps(value)) for name, value in settings.items()]
    document = {"format": FORMAT, "tables": tables}
    text = json.dumps(document, default=lambda blob: [base64.b64encode(blob).decode()])
    if len(text) > MAX_BYTES:
        raise LookalikeError(f"This collection's work is past the limit of {MAX_BYTES >> 30} GB.")
    with writing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_DOCUMENT, text)


@contextmanager
def opened_project(path: Path) -> Iterator[UserStore]:
    """Give a project as a store of its own, which lasts as long as this block."""
    with tempfile.TemporaryDirectory() as folder, closing(UserStore(Path(folder))) as user:
        try:
            tables = _read_tables(path)
            with user.database.transaction() as connection:
                _fill(connection, tables)
                _check(rows_of(connection))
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
    with zipfile.ZipFile(path) as archive:
        if archive.getinfo(_DOCUMENT).file_size > MAX_BYTES:
            raise _RefusedError(f"it unpacks to more than the limit of {MAX_BYTES >> 30} GB")
        with archive.open(_DOCUMENT) as file:
            document = json.loads(file.read(MAX_BYTES))
    if document["format"] > FORMAT:
        raise _RefusedError(
            f"it is from a newer Lookalike (format {document['format']}; this one reads up to "
            f"{FORMAT}). Update Lookalike to import it"
        )
    return document["tables"]


def _fill(connection: sqlite3.Connection, tables: Any) -> None:
    for table in _TABLES:
        types = [row[2] for row in connection.execute(f"PRAGMA table_info({table})")]
        rows = ([_value(*cell) for cell in zip(row, types, strict=True)] for row in tables[table])
        marks = ", ".join("?" for _ in types)
        connection.executemany(f"REPLACE INTO {table} VALUES ({marks})", rows)


def _value(stored: Any, kind: str) -> Any:
    value = base64.b64decode(stored[0], validate=True) if isinstance(stored, list) else stored
    wanted = {"INTEGER": int, "REAL": int | float, "TEXT": str, "BLOB": bytes | str}[kind]
    _require(value is None or isinstance(value, wanted))
    return value


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("a stored value has the wrong form")


def _check(rows: RunQuery) -> None:
    """Read every value that a merge would only copy, so that none can spoil the store later."""
    files = {
        number: (path, digest)
        for number, path, digest in rows("SELECT number, path, digest FROM files")
    }
    _require(all(isinstance(path, bytes) and digest for path, digest in files.values()))
    for file, anchor in bound_anchors(rows):
        _require(file in files and anchor.page >= 0 and anchor.box(anchor.tiles).shape == (2, 2))
    for file, part, *texts, size, paint, classes in rows(
        """SELECT file, part, label, specimen, excluded, dismissed, pixel_size, strokes, classes
        FROM labels"""
    ):
        *_, dismissed = map(to_text, texts)
        _require(isinstance(json.loads(dismissed or "[]"), list) and (file in files or not file))
        if size is not None:
            parse_length(split_anchor(size.decode())[0])
        if paint is not None:
            _check_strokes(read_strokes(rows, PaintRecord.parse(paint.decode())))
        if classes is not None:
            own = SetRecord.parse(classes)
            _require(file == NO_FILE and part.startswith("set ") and own.last_number <= MAX_NUMBER)
            _require(all(isinstance(text, str) for text in (own.name, *own.classes.values())))
    for text, arrays in rows(
        "SELECT json, arrays FROM searches UNION SELECT json, arrays FROM runs"
    ):
        with zipfile.ZipFile(io.BytesIO(arrays)) as archive:
            _require(sum(part.file_size for part in archive.infolist()) < MAX_BYTES)
        _require(isinstance(json.loads(text), dict) and from_npz(arrays) is not None)
    for name, text in rows("SELECT * FROM settings"):
        _check_setting(name, json.loads(text))
    for version in stored_versions(rows).values():
        found = rows("SELECT data FROM vectors WHERE version = ?", [version])
        _require(np.isfinite(np.stack([np.frombuffer(data, "<f4") for (data,) in found])).all())


def _check_strokes(strokes: Strokes) -> None:
    runs = np.frombuffer(zlib.decompressobj().decompress(strokes.data, MAX_BYTES), "<i4")
    (height, width), (lengths, numbers) = runs[:2].tolist(), runs[2:].reshape(2, -1)
    _require(runs.nbytes < MAX_BYTES and runs.min() >= 0 and numbers.max() <= MAX_NUMBER)
    _require(lengths.sum(dtype=np.int64) == height * width <= 16 * MAX_PIXELS)


def _check_setting(name: str, value: Any) -> None:
    if name == "layout":
        Layout(**value)
    elif name == "search":
        list(map(settings_from_json, value))
    elif name.startswith(PLACED):
        for anchor, placement in value:
            _require(Anchor.parse(anchor) and Placement.from_json(placement).map.inverse)
    else:
        _require(name.startswith(VECTORS) and name.isprintable() and int(value, 16) >= 0)
