"""The record of every change to what the user said of a picture, and undoing one.

A row's *part* is empty for a whole file, or names a tile or a page with its anchor. Strokes and
their classes are recorded here too (see `strokes.py`), and so are saved searches that are replaced.
"""

import hashlib
import json
import os
import sqlite3
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from lookalike.errors import LookalikeError
from lookalike.io.label_images import Strokes
from lookalike.items.anchor import Anchor, split_anchor
from lookalike.items.item import id_suffix
from lookalike.items.listing import lineage
from lookalike.lengths import format_length, optional_length
from lookalike.store.database import IN_LIST, Database, RunQuery, rows_of
from lookalike.wording import counted

TYPED, ACCEPTED = "typed", "accepted suggestion"
EDITED, SETTLED = "kept by an edited file", "settled doubt"
COLUMNS = {
    "label": "label",
    "group": "specimen",
    "pixel size": "pixel_size",
    "excluded": "excluded",
    "dismissed": "dismissed",
    "strokes": "strokes",
    "classes": "classes",
}
LABEL_FIELDS = tuple(COLUMNS)[:5]
"""Those of an `Annotation`."""
SEARCH, RUN, SETTING = "saved search", "run", "setting"
COLLECTION_SIZE = "collection's pixel size"
"""These fields' values lie in other tables. The part is a search's or a setting's name."""
VECTORS = "vectors "
"""With a name, the setting that says which loaded vectors have it."""
NO_FILE = 0
"""Stands for the file, in what is about a whole collection."""


class Assignment(NamedTuple):
    """A new label or group for a file or a tile. None unsets it, and "" is no label."""

    file: int
    part: str
    field: str
    value: str | None
    time: float | None = None
    """When the user gave it, if it is passed on from another file or another store."""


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


class Edit(NamedTuple):
    """One item's label or group, before and after a change."""

    id: str
    """As the item is called now."""
    field: str
    """A key of `COLUMNS`, such as "label" or "strokes"; or a field such as `SEARCH`."""
    before: str | None
    """None if the user had given none, so that a label came from the sub-folder."""
    after: str | None

    @property
    def words(self) -> tuple[str, str]:
        """The two values, for people to read."""
        before, after = ("not set" if v is None else v or "no label" for v in self[2:])
        return before, after


@dataclass(frozen=True)
class Change:
    """Labels and groups that were changed together."""

    number: int
    time: datetime
    source: str
    """Where it came from, such as "typed", "accepted suggestion" or "file labels.csv"."""
    edits: list[Edit] = field(repr=False)
    undone: bool = False
    undoes: int | None = None
    """The change that it undid, or did again."""

    @property
    def source_and_state(self) -> str:
        return f"{self.source}; undone" if self.undone else self.source

    @property
    def summary(self) -> str:
        first, ids = self.edits[0], {edit.id for edit in self.edits}
        if len(self.edits) == 1:
            return f"{first.id}: {first.field} from {' to '.join(first.words)}"
        values = {(edit.field, edit.after) for edit in self.edits}
        what = f"{first.field} to {first.words[1]}" if len(values) == 1 else "several values"
        return f"{first.id if len(ids) == 1 else f'{len(ids):,} images'}: {what}"


def to_blob(text: str | None) -> bytes | None:
    """Encode a text as UTF-8 in any locale, with any odd bytes that it has from a file's name."""
    return None if text is None else text.encode("utf-8", sys.getfilesystemencodeerrors())


def to_text(blob: bytes | None) -> str | None:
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


def _write(connection: sqlite3.Connection, one: Assignment) -> None:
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
            (one.file, one.part, to_blob(one.value), one.time),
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
            edits.append((*place, to_blob(before), to_blob(one.value), one.time))
            _write(connection, one._replace(time=now) if one.time is None else one)
    if not edits:
        return None
    row = (now, to_blob(source), undoes)
    number = connection.execute("INSERT INTO changes VALUES (NULL, ?, ?, 0, ?)", row).lastrowid
    rows = ((number, *edit) for edit in edits)
    connection.executemany("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    return number


def given_at(rows: RunQuery, one: Assignment) -> float:
    """Say when the user last gave a value. Format 1's count as of time 0, and none as earlier."""
    query = """SELECT max(coalesce(edits.time, changes.time)) FROM edits
        JOIN changes ON number = change WHERE file = ? AND part = ? AND field = ? AND new IS ?
        AND undoes IS NULL AND NOT undone"""
    [(when,)] = rows(query, [*one[:3], to_blob(one.value)])
    return float(when if when is not None else -1 if one.value is None else 0)


def inherit(
    connection: sqlite3.Connection, pairs: Iterable[tuple[int, int]], source: str
) -> int | None:
    """Give the second file of each pair all that the user said of the first."""
    query, assignments = (
        f"SELECT part, {', '.join(COLUMNS.values())} FROM labels WHERE file = ?",
        [],
    )
    for file, heir in pairs:
        for part, *values in connection.execute(query, [file]).fetchall():
            for name, value in zip(COLUMNS, values, strict=True):
                if value is not None:
                    one = Assignment(file, part, name, to_text(value))
                    when = given_at(rows_of(connection), one)
                    assignments.append(one._replace(file=heir, time=when))
    return record(connection, assignments, source)


def _takes_painted_class(
    connection: sqlite3.Connection, one: Assignment, others: Sequence[Assignment]
) -> bool:
    """Say whether reverting a set would remove a class that the rest of an undo leaves painted."""
    present = stored_value(connection, *one[:3]) if one.field == "classes" else None
    if present is None:
        return False
    kept = SetRecord.parse(one.value).classes if one.value else {}
    lost = SetRecord.parse(present).classes.keys() - kept.keys()
    query = "SELECT file, part, strokes FROM labels WHERE strokes NOT NULL AND part GLOB ?"
    layers = {(f, p): to_text(v) for f, p, v in connection.execute(query, [f"{one.part}/*"])}
    layers |= {other[:2]: other.value for other in others if other.field == "strokes"}
    digests = json.dumps([PaintRecord.parse(text).digest for text in layers.values() if text])
    runs = connection.execute(f"SELECT runs FROM strokes WHERE name {IN_LIST}", [digests])
    return any(lost & Strokes(data).counts.keys() for (data,) in runs)


def _edit(path: bytes | None, part: str, name: str, *blobs: bytes | None) -> Edit:
    """Put a stored edit in words."""
    values = list(map(to_text, blobs))
    if name == "classes":
        sets = [SetRecord.parse(value) if value else None for value in values]
        words = (one and f"{one.name}: {', '.join(one.classes.values())}" for one in sets)
        return Edit([one.name for one in sets if one][-1], name, *words)
    if name in (SEARCH, RUN, SETTING):
        versions = (f"version {hashlib.sha256(b).hexdigest()[:6]}" if b else None for b in blobs)
        return Edit("Tune" if name == RUN else part, name, *versions)
    if name == COLLECTION_SIZE:
        return Edit("All images", name, *values)
    if name == "strokes":
        values, part = (
            [v and counted(PaintRecord.parse(v).n_pixels, "painted pixel") for v in values],
            "",
        )
    elif name == "pixel size":
        values = [value and split_anchor(value)[0] for value in values]
    return Edit(os.fsdecode(path or b"") + id_suffix(part and split_anchor(part)[0]), name, *values)


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def changes(self, count: int = -1, *, number: int | None = None) -> list[Change]:
        """List the last changes, or all for -1, newest first; or only the one of a number."""
        query = "SELECT * FROM changes WHERE number BETWEEN ? AND ? ORDER BY 1 DESC LIMIT ?"
        span = [number or 0, number or 2**62, count]
        edits = """SELECT path, part, field, old, new FROM edits LEFT JOIN files ON number = file
            WHERE change = ? ORDER BY edits.rowid"""
        return [
            Change(
                own,
                datetime.fromtimestamp(when, UTC).astimezone(),
                to_text(source) or "",
                [_edit(*row) for row in self._database.rows(edits, [own])],
                bool(undone),
                undoes,
            )
            for own, when, source, undone, undoes in self._database.rows(query, span)
        ]

    def has_changed(self, field: str, part: str, since: int | None) -> bool:
        """Say whether any change after some one has touched a value of the whole collection's."""
        query = "SELECT 1 FROM edits WHERE file = ? AND part = ? AND field = ? AND change > ?"
        return bool(self._database.rows(query, [NO_FILE, part, field, since]))

    def label_sources(self) -> dict[tuple[int, str, str | None], str]:
        """Say which change last gave each file and part each label, of those that still stand."""
        query = """SELECT file, part, new, source FROM edits JOIN changes ON number = change
            WHERE field = 'label' AND undoes IS NULL AND NOT undone ORDER BY change"""
        rows = self._database.rows(query)
        return {
            (file, part, to_text(new)): to_text(source) or "" for file, part, new, source in rows
        }

    def undo(self, number: int | None) -> int:
        """Revert a change where its values still stand, and return the number of that change.

        With None, it takes the last change that has something left to revert.
        """
        with self._database.transaction() as connection:
            query = """SELECT number, undone, coalesce(undoes, number) FROM changes
                WHERE number = ?1 OR ?1 IS NULL AND undoes IS NULL AND NOT undone ORDER BY 1 DESC"""
            heirs = dict(connection.execute("SELECT number, heir FROM files WHERE heir NOT NULL"))
            candidates = connection.execute(query, [number]).fetchall()
            for own, undone, first in candidates:
                edits = "SELECT file, part, field, old, new FROM edits WHERE change = ?"
                rows = connection.execute(edits, [own]).fetchall()
                back = [
                    Assignment(one, part, name, to_text(old))
                    for file, part, name, old, new in rows
                    for one in lineage(file, heirs)
                    if not undone and stored_value(connection, one, part, name) == to_text(new)
                ]
                back = [one for one in back if not _takes_painted_class(connection, one, back)]
                if made := record(connection, back, f"undo of {own}", first):
                    flip = "UPDATE changes SET undone = NOT undone WHERE number IN (?, ?)"
                    connection.execute(flip, (own, first))
                    return made
        if number is None:
            raise LookalikeError("There is no change of labels to undo.")
        if not candidates:
            raise LookalikeError(f"There is no change {number} in the history.")
        raise LookalikeError(f"Change {number} has been undone, or later ones have replaced it.")
