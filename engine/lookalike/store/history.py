"""The recorded changes to the user's work: listing them in words, and undoing one."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from lookalike.errors import LookalikeError
from lookalike.io.label_images import Strokes
from lookalike.items.anchor import split_anchor
from lookalike.items.item import id_suffix
from lookalike.items.listing import lineage
from lookalike.store.database import IN_LIST, Database
from lookalike.store.recording import (
    COLLECTION_SIZE,
    LABEL_FIELDS,
    NO_FILE,
    RUN,
    SEARCH,
    SETTING,
    Assignment,
    PaintRecord,
    SetRecord,
    record,
    stored_value,
    to_text,
)
from lookalike.wording import counted, listed


class Edit(NamedTuple):
    """One value, such as an item's label, before and after a change."""

    id: str
    """As the item is called now."""
    field: str
    """Such as "label", "strokes" or "saved search"."""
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
    """Labels or other work that were changed together."""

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
        if len(ids) == 1:
            return f"{first.id}: {what}"
        images = {edit.id for edit in self.edits if edit.field in (*LABEL_FIELDS, "strokes")}
        parts = [counted(len(images), "image")] if images else []
        if others := ids - images:
            parts.append(counted(len(others), "other piece of work", "other pieces of work"))
        return f"{listed(parts)}: {what}"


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


def _reverting(
    connection: sqlite3.Connection, change: int, heirs: Mapping[int, int]
) -> list[Assignment]:
    """Make the assignments that put back a change's old values, where its new ones still stand."""
    query = "SELECT file, part, field, old, new FROM edits WHERE change = ?"
    back = [
        Assignment(one, part, name, to_text(old))
        for file, part, name, old, new in connection.execute(query, [change]).fetchall()
        for one in lineage(file, heirs)
        if stored_value(connection, one, part, name) == to_text(new)
    ]
    return [one for one in back if not _takes_painted_class(connection, one, back)]


def _edit_in_words(path: bytes | None, part: str, name: str, *blobs: bytes | None) -> Edit:
    """Make an `Edit` of a row of `edits`: its file's path, part, field, and two values."""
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
    """The changes in one user's database."""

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
                [_edit_in_words(*row) for row in self._database.rows(edits, [own])],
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
        query = """SELECT file, part, new, coalesce(edits.source, changes.source)
            FROM edits JOIN changes ON number = change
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
                back = [] if undone else _reverting(connection, own, heirs)
                if made := record(connection, back, f"undo of {own}", first):
                    flip = "UPDATE changes SET undone = NOT undone WHERE number IN (?, ?)"
                    connection.execute(flip, (own, first))
                    return made
        if number is None:
            raise LookalikeError("There is no change of labels to undo.")
        if not candidates:
            raise LookalikeError(f"There is no change {number} in the history.")
        raise LookalikeError(f"Change {number} has been undone, or later ones have replaced it.")
