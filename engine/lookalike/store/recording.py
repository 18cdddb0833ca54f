"""Writing the user's work, so that every value that changes is recorded for `history.py`.

A value is addressed by a file's number, a *part* and a *field*. The part is empty for a whole
file, or names a tile or a page with its anchor, or a set or a layer of strokes (see `strokes.py`).
"""

import hashlib
import json
import os
import sqlite3
import sys
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from lookalike.items.anchor import Anchor
from lookalike.lengths import format_length, optional_length
from lookalike.store.database import RunQuery, rows_of

TYPED, ACCEPTED = "typed", "accepted suggestion"
EDITED, SETTLED = "kept by an edited file", "settled doubt"
"""Some sources of changes, as the history shows them."""
COLUMNS = {
    "label": "label",
    "group": "specimen",
    "pixel size": "pixel_size",
    "excluded": "excluded",
    "dismissed": "dismissed",
    "strokes": "strokes",
    "classes": "classes",
}
"""The fields that the table `labels` holds, with the column of each."""
LABEL_FIELDS = tuple(COLUMNS)[:5]
"""Those of an `Annotation`."""
SEARCH, RUN, SETTING = "saved search", "run", "setting"
COLLECTION_SIZE = "collection's pixel size"
"""These fields' values lie in other tables. The part is a search's or a setting's name."""
VECTORS = "vectors "
"""With a name, the setting that says which loaded vectors have it."""
NO_FILE = 0
"""Stands for the file, in what is about a whole collection."""


class Origin(NamedTuple):
    """When the user gave a value, and the source of that change."""

    time: float
    source: str


class Assignment(NamedTuple):
    """A new value for one field. None unsets it, and a label of "" is no label."""

    file: int
    part: str
    field: str
    value: str | None
    origin: Origin | None = None
    """The value's own, if it is passed on from another file or another store."""


class PaintRecord(NamedTuple):
    """The value of a layer of strokes."""

    n_pixels: int
    digest: str
    """Of its runs, which the table `strokes` holds."""
    anchor: Anchor

    @property
    def text(self) -> str:
        return json.dumps([self.n_pixels, self.digest, self.anchor.text])

    @classmethod
    def parse(cls, text: str) -> "PaintRecord":
        n_pixels, digest, anchor = json.loads(text)
        return cls(n_pixels, digest, Anchor.parse(anchor))


class SetRecord(NamedTuple):
    """The value of a set of strokes: all of it but the paint."""

    name: str
    classes: Mapping[int, str]
    rule: str
    last_number: int
    """The greatest that a class of it has ever had."""
    options: Mapping[str, Any] = {}

    @property
    def text(self) -> str:
        return json.dumps({k: v for k, v in self._asdict().items() if k != "options" or v})

    @classmethod
    def parse(cls, text: str | bytes) -> "SetRecord":
        fields = json.loads(text)
        return cls(**fields | {"classes": {int(n): name for n, name in fields["classes"].items()}})


def to_blob(text: str | None) -> bytes | None:
    """Encode a text as UTF-8 in any locale, with any odd bytes that it has from a file's name."""
    return None if text is None else text.encode("utf-8", sys.getfilesystemencodeerrors())


def to_text(blob: bytes | None) -> str | None:
    """Undo `to_blob`."""
    try:
        return None if blob is None else blob.decode()
    except UnicodeDecodeError:  # it is from a file's name, or from an earlier release's locale
        return os.fsdecode(blob or b"")


def keep_search(connection: sqlite3.Connection, text: str, arrays: bytes) -> str:
    """Store a run or a version of a saved search for good, and return the value for it."""
    key = hashlib.sha256(text.encode() + arrays).hexdigest()[:24]
    connection.execute(
        "INSERT OR IGNORE INTO search_versions VALUES (?, ?, ?)", (key, text, arrays)
    )
    return key


def collection_size(rows: RunQuery) -> str | None:
    """Return the collection's setting for the pixel size, with its unit."""
    found = rows("SELECT json_extract(json, '$.pixel_size') FROM settings WHERE name = 'layout'")
    metres = optional_length(found[0][0]) if found else None
    return None if metres is None else format_length(metres, 12)


def stored_value(connection: sqlite3.Connection, file: int, part: str, field: str) -> str | None:
    """Read a field's present value, in the form that an `Assignment` gives it."""
    if field == COLLECTION_SIZE:
        return collection_size(rows_of(connection))
    if field == SETTING:
        found = connection.execute("SELECT json FROM settings WHERE name = ?", [part]).fetchone()
        return str(found[0]) if found else None
    if field == RUN:  # its part is its value
        query = "SELECT 1 FROM runs JOIN search_versions USING (json, arrays) WHERE key = ?"
        return part if connection.execute(query, [part]).fetchone() else None
    if field == SEARCH:
        query = "SELECT json, arrays FROM searches WHERE name = ?"
        row = connection.execute(query, [part]).fetchone()
        return keep_search(connection, *row) if row else None
    query = f"SELECT {COLUMNS[field]} FROM labels WHERE file = ? AND part = ?"
    return to_text((connection.execute(query, (file, part)).fetchone() or [None])[0])


def _write(connection: sqlite3.Connection, one: Assignment, when: float) -> None:
    """Put a value in whichever table holds its field."""
    if one.field == COLLECTION_SIZE:
        connection.execute("INSERT OR IGNORE INTO settings VALUES ('layout', '{}')")
        query = "UPDATE settings SET json = json_set(json, '$.pixel_size', ?) WHERE name = 'layout'"
        connection.execute(query, [one.value or "none"])
    elif one.field == SETTING:
        connection.execute("DELETE FROM settings WHERE name = ?", [one.part])
        if one.value is not None:
            connection.execute("INSERT INTO settings VALUES (?, ?)", (one.part, one.value))
    elif one.field == RUN:
        kept = "SELECT json, arrays FROM search_versions WHERE key = ?"
        connection.execute(f"DELETE FROM runs WHERE (json, arrays) IN ({kept})", [one.part])
        connection.execute(f"INSERT INTO runs (json, arrays) {kept}", [one.value])
    elif one.field == SEARCH:
        connection.execute("DELETE FROM searches WHERE name = ?", [one.part])
        query = "INSERT INTO searches SELECT ?, json, arrays FROM search_versions WHERE key = ?"
        connection.execute(query, [one.part, one.value])
    else:
        connection.execute(
            f"""INSERT INTO labels (file, part, {COLUMNS[one.field]}, time) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (file, part) DO UPDATE SET {COLUMNS[one.field]} = ?3, time = ?4""",
            (one.file, one.part, to_blob(one.value), when),
        )


def record(
    connection: sqlite3.Connection,
    assignments: Iterable[Assignment],
    source: str,
    undoes: int | None = None,
) -> int | None:
    """Write assignments as one change, and return its number; or None, if they change nothing."""
    now, edits = time.time(), []
    for place, one in {one[:3]: one for one in assignments}.items():
        if (before := stored_value(connection, *place)) != one.value:
            given, given_by = one.origin or (None, None)
            edits.append((*place, to_blob(before), to_blob(one.value), given, to_blob(given_by)))
            _write(connection, one, now if given is None else given)
    if not edits:
        return None
    row = (now, to_blob(source), undoes)
    number = connection.execute("INSERT INTO changes VALUES (NULL, ?, ?, 0, ?)", row).lastrowid
    rows = ((number, *edit) for edit in edits)
    connection.executemany("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    return number


def origin_of(rows: RunQuery, one: Assignment) -> Origin:
    """Find when and how the user last gave a value.

    One that the history lacks is from format 1, and counts as of time 0. No value is older still.
    """
    query = """SELECT coalesce(edits.time, changes.time), coalesce(edits.source, changes.source)
        FROM edits JOIN changes ON number = change
        WHERE file = ? AND part = ? AND field = ? AND new IS ? AND undoes IS NULL AND NOT undone
        ORDER BY 1 DESC LIMIT 1"""
    for when, source in rows(query, [*one[:3], to_blob(one.value)]):
        return Origin(when, to_text(source) or "")
    return Origin(-1 if one.value is None else 0, TYPED)


def inherit(
    connection: sqlite3.Connection, pairs: Iterable[tuple[int, int]], source: str
) -> int | None:
    """Give the second file of each pair all that the user said of the first."""
    query = f"SELECT part, {', '.join(COLUMNS.values())} FROM labels WHERE file = ?"
    assignments = []
    for file, heir in pairs:
        for part, *values in connection.execute(query, [file]).fetchall():
            for name, value in zip(COLUMNS, values, strict=True):
                if value is not None:
                    one = Assignment(file, part, name, to_text(value))
                    origin = origin_of(rows_of(connection), one)
                    assignments.append(one._replace(file=heir, origin=origin))
    return record(connection, assignments, source)
