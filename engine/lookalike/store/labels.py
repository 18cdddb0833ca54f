"""The user's labels, and apart from them the suggestions that wait to be accepted."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence

from lookalike.errors import LookalikeError
from lookalike.items.item import Annotation, Annotations
from lookalike.store.database import IN_LIST, Database
from lookalike.store.recording import COLUMNS, LABEL_FIELDS, Assignment, record, to_blob, to_text


class LabelStore:
    """Reads and writes what is said of files and tiles, but for strokes."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def changed_since(self, change: int | None) -> tuple[int, Annotations]:
        """Return the last change's number, and all rows of the files that have changed since one.

        None reads every file. A file's rows are in the order in which they were last written.
        """
        [(last,)] = self._database.rows("SELECT coalesce(max(number), 0) FROM changes")
        found: Annotations = defaultdict(dict)
        columns = ", ".join(COLUMNS[name] for name in LABEL_FIELDS)
        query = f"SELECT file, part, {columns} FROM labels WHERE coalesce({columns}) NOT NULL"
        if change is None:
            rows = self._database.rows(f"{query} ORDER BY time")
        else:
            edited = self._database.rows("SELECT file FROM edits WHERE change > ?", [change])
            found |= {file: {} for (file,) in edited}
            some = [json.dumps(list(found))]
            rows = self._database.rows(f"{query} AND file {IN_LIST} ORDER BY time", some)
        for file, part, *values in rows:
            found[file][part] = Annotation(*map(to_text, values))
        return last, dict(found)

    def assign(self, assignments: Sequence[Assignment], source: str) -> int | None:
        """Write all of them or none, and return the number of the change if there was one."""
        with self._database.transaction() as connection:
            here = {file: present(connection, file) for file in {one.file for one in assignments}}
            return record(connection, (a._replace(file=here[a.file]) for a in assignments), source)

    def suggestions(self) -> dict[tuple[int, str], tuple[str, float]]:
        """Return a label and a confidence, by file and part."""
        rows = self._database.rows("SELECT * FROM suggestions")
        return {(file, part): (to_text(label) or "", sure) for file, part, label, sure in rows}

    def put_suggestions(self, entries: Iterable[tuple[int, str, str, float]]) -> None:
        """Store suggestions in place of all the earlier ones."""
        rows = [(file, part, to_blob(label), sure) for file, part, label, sure in entries]
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM suggestions")
            connection.executemany("REPLACE INTO suggestions VALUES (?, ?, ?, ?)", rows)


def present(connection: sqlite3.Connection, number: int) -> int:
    """Return the number of a file, or of the heir that stands in for it, if either is there."""
    rows = connection.execute(
        """WITH RECURSIVE line AS (SELECT * FROM files WHERE number = ?
            UNION SELECT files.* FROM files, line
            WHERE files.number = line.heir AND NOT line.present)
        SELECT number, present, path FROM line""",
        [number],
    ).fetchall()
    if not rows or not rows[-1][1]:
        name = os.fsdecode(rows[0][2]) if rows else "That image"
        raise LookalikeError(f"{name} is not one of this collection's items now. Nothing changed.")
    return int(rows[-1][0])
