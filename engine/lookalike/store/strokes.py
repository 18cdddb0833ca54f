"""Sets of strokes. They share the labels' table, and so their history, heirs and merging.

A set's row, under no file, holds its name and classes as JSON. A painted page's row, under the part
"set KEY/PAGE", names its runs in the table `strokes`, which are never changed or deleted.
"""

import json
import sqlite3
from collections.abc import Callable, Mapping
from typing import Any

from lookalike.io.label_images import Strokes
from lookalike.store.database import Database
from lookalike.store.history import NO_FILE, Assignment, record, stored_value, to_blob, to_text
from lookalike.store.labels import present

Facts = dict[str, Any]
Page = tuple[int, int]
"""A file's number, and a page of it."""


class StrokeSets:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, Facts]:
        """Return the name, classes and rule of each set, by its key, the oldest first."""
        query = (
            "SELECT part, classes FROM labels WHERE file = ? AND classes NOT NULL ORDER BY rowid"
        )
        rows = self._database.rows(query, [NO_FILE])
        return {part.removeprefix("set "): json.loads(facts) for part, facts in rows}

    def painted(self, key: str) -> dict[Page, Strokes]:
        query = (
            "SELECT file, part, runs FROM labels JOIN strokes ON name = strokes WHERE part GLOB ?"
        )
        rows = self._database.rows(query, [f"set {key}/*"])
        return {(file, int(part.rpartition("/")[2])): Strokes(runs) for file, part, runs in rows}

    def change(
        self,
        key: str,
        facts: Callable[[Facts | None], Facts | None],
        pages: Mapping[Page, Callable[[Strokes | None], Strokes | None]],
        source: str,
    ) -> int | None:
        """Make one recorded change. Each function is given what is stored at that moment."""
        with self._database.transaction() as connection:
            before = stored_value(connection, NO_FILE, f"set {key}", "classes")
            after = facts(json.loads(before) if before else None)
            text = None if after is None else json.dumps(after)
            assignments = [Assignment(NO_FILE, f"set {key}", "classes", text)]
            for (number, page), paint in pages.items():
                place = present(connection, number), f"set {key}/{page}", "strokes"
                strokes = paint(_read(connection, stored_value(connection, *place)))
                assignments.append(Assignment(*place, _write(connection, strokes)))
            return record(connection, assignments, source)


def _read(connection: sqlite3.Connection, name: str | None) -> Strokes | None:
    row = connection.execute("SELECT runs FROM strokes WHERE name = ?", [to_blob(name)]).fetchone()
    return Strokes(row[0]) if row else None


def _write(connection: sqlite3.Connection, strokes: Strokes | None) -> str | None:
    if strokes is None or not strokes.counts:
        return None
    name = to_blob(f"{sum(strokes.counts.values()):,} painted pixels; {strokes.digest}")
    connection.execute("INSERT OR IGNORE INTO strokes VALUES (?, ?)", (name, strokes.data))
    return to_text(name)
