"""The record of every change to what the user said of a picture, and undoing one.

A *part* names a tile or a page, or is empty for a whole file. Labels are stored as a file name
is, since they can come from one. Strokes and their classes are recorded here too: see `strokes.py`.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from lookalike.errors import LookalikeError
from lookalike.items.item import id_suffix
from lookalike.items.listing import lineage
from lookalike.store.database import Database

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
NO_FILE = 0
"""Stands for the file, in what is about a whole collection."""


class Assignment(NamedTuple):
    """A new label or group for a file or a tile. None unsets it, and "" is no label."""

    file: int
    part: str
    field: str
    value: str | None


class Edit(NamedTuple):
    """One item's label or group, before and after a change."""

    id: str
    """As the item is called now."""
    field: str
    """One of "label", "group", "pixel size", "excluded", "dismissed", "strokes" and "classes"."""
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
    return None if text is None else os.fsencode(text)


def to_text(blob: bytes | None) -> str | None:
    return None if blob is None else os.fsdecode(blob)


def stored_value(connection: sqlite3.Connection, file: int, part: str, field: str) -> str | None:
    query = f"SELECT {COLUMNS[field]} FROM labels WHERE file = ? AND part = ?"
    return to_text((connection.execute(query, (file, part)).fetchone() or [None])[0])


def record(
    connection: sqlite3.Connection,
    assignments: Iterable[Assignment],
    source: str,
    undoes: int | None = None,
) -> int | None:
    """Write assignments as one change, and return its number; or None, if they change nothing."""
    now, edits = time.time(), []
    for (file, part, name), value in {one[:3]: one.value for one in assignments}.items():
        if (before := stored_value(connection, file, part, name)) != value:
            edits.append((file, part, name, to_blob(before), to_blob(value)))
            connection.execute(
                f"""INSERT INTO labels (file, part, {COLUMNS[name]}, time) VALUES (?1, ?2, ?3, ?4)
                ON CONFLICT (file, part) DO UPDATE SET {COLUMNS[name]} = ?3, time = ?4""",
                (file, part, to_blob(value), now),
            )
    if not edits:
        return None
    row = (now, to_blob(source), undoes)
    number = connection.execute("INSERT INTO changes VALUES (NULL, ?, ?, 0, ?)", row).lastrowid
    rows = ((number, *edit) for edit in edits)
    connection.executemany("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?)", rows)
    return number


def inherit(
    connection: sqlite3.Connection, pairs: Iterable[tuple[int, int]], source: str
) -> int | None:
    """Give the second file of each pair all that the user said of the first."""
    query = f"SELECT part, {', '.join(COLUMNS.values())} FROM labels WHERE file = ?"
    assignments = [
        Assignment(heir, part, name, to_text(value))
        for file, heir in pairs
        for part, *values in connection.execute(query, [file]).fetchall()
        for name, value in zip(COLUMNS, values, strict=True)
        if value is not None
    ]
    return record(connection, assignments, source)


def _edit(path: bytes | None, part: str, name: str, *blobs: bytes | None) -> Edit:
    """Put a stored edit in words."""
    values = list(map(to_text, blobs))
    if name == "classes":
        sets = [json.loads(value or "null") for value in values]
        before, after = (s and f"{s['name']}: {', '.join(s['classes'].values())}" for s in sets)
        return Edit((sets[1] or sets[0])["name"], name, before, after)
    if name == "strokes":
        values, part = [value and value.partition(";")[0] for value in values], ""
    return Edit(os.fsdecode(path or b"") + id_suffix(part), name, *values)


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def changes(self, count: int = -1, *, number: int | None = None) -> list[Change]:
        """List the last changes, or all for -1, newest first; or only the one of a number."""
        query = "SELECT * FROM changes WHERE number = coalesce(?, number) ORDER BY 1 DESC LIMIT ?"
        edits = """SELECT path, part, field, old, new FROM edits LEFT JOIN files ON number = file
            WHERE change = ? ORDER BY edits.rowid"""
        return [
            Change(
                own,
                datetime.fromtimestamp(when, UTC).astimezone(),
                os.fsdecode(source),
                [_edit(*row) for row in self._database.rows(edits, [own])],
                bool(undone),
                undoes,
            )
            for own, when, source, undone, undoes in self._database.rows(query, [number, count])
        ]

    def label_sources(self) -> dict[tuple[int, str, str | None], str]:
        """Say which change last gave each file and part each label, of those that still stand."""
        query = """SELECT file, part, new, source FROM edits JOIN changes ON number = change
            WHERE field = 'label' AND undoes IS NULL AND NOT undone ORDER BY change"""
        rows = self._database.rows(query)
        return {(file, part, to_text(new)): os.fsdecode(source) for file, part, new, source in rows}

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
                rows = connection.execute("SELECT * FROM edits WHERE change = ?", [own]).fetchall()
                back = [
                    Assignment(one, part, name, to_text(old))
                    for _, file, part, name, old, new in rows
                    for one in lineage(file, heirs)
                    if not undone and stored_value(connection, one, part, name) == to_text(new)
                ]
                if made := record(connection, back, f"undo of {own}", first):
                    flip = "UPDATE changes SET undone = NOT undone WHERE number IN (?, ?)"
                    connection.execute(flip, (own, first))
                    return made
        if number is None:
            raise LookalikeError("There is no change of labels to undo.")
        if not candidates:
            raise LookalikeError(f"There is no change {number} in the history.")
        raise LookalikeError(f"Change {number} has been undone, or later ones have replaced it.")
