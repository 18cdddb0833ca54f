"""The user's labels, and apart from them the suggestions that wait to be accepted.

A *part* names a tile, or is empty for a whole file. Labels are stored as a file name is, since
they can come from one.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from lookalike.store.database import Database


class Said(NamedTuple):
    """None leaves a thing as it would be otherwise, and an empty label is no label."""

    label: str | None = None
    group: str | None = None


SaidOfFiles: TypeAlias = dict[str, dict[str, Said]]
"""By path and then by part."""


def _blob(text: str | None) -> bytes | None:
    return None if text is None else os.fsencode(text)


def _text(blob: bytes | None) -> str | None:
    return None if blob is None else os.fsdecode(blob)


class Labels:
    def __init__(self, database: Database) -> None:
        self._database = database

    def _joined(self, columns: str, table: str) -> list[Any]:
        return self._database.rows(
            f"SELECT path, part, {columns} FROM {table} JOIN files ON file = number "
            "WHERE path NOT NULL"
        )

    def all(self) -> SaidOfFiles:
        said: SaidOfFiles = defaultdict(dict)
        for path, part, label, group in self._joined("label, specimen", "labels"):
            said[os.fsdecode(path)][part] = Said(_text(label), _text(group))
        return dict(said)

    def put(self, entries: Iterable[tuple[int, str, Said]]) -> None:
        """All or none. A whole file's label replaces those of its tiles."""
        rows = [(file, part, _blob(said.label), _blob(said.group)) for file, part, said in entries]
        with self._database.transaction() as connection:
            whole = [(file,) for file, part, label, _ in rows if not part and label is not None]
            connection.executemany("UPDATE labels SET label = NULL WHERE file = ?", whole)
            connection.executemany(
                """INSERT INTO labels VALUES (?, ?, ?, ?) ON CONFLICT (file, part) DO UPDATE SET
                label = coalesce(excluded.label, label),
                specimen = coalesce(excluded.specimen, specimen)""",
                rows,
            )

    def restore(self, said: SaidOfFiles) -> None:
        """Go back to what `all` returned."""
        rows = [
            (part, _blob(one.label), _blob(one.group), os.fsencode(path))
            for path, parts in said.items()
            for part, one in parts.items()
        ]
        with self._database.transaction() as connection:
            connection.execute(
                "DELETE FROM labels WHERE file IN (SELECT number FROM files WHERE path NOT NULL)"
            )
            connection.executemany(
                "INSERT INTO labels SELECT number, ?, ?, ? FROM files WHERE path = ?", rows
            )

    def suggestions(self) -> dict[tuple[str, str], tuple[str, float]]:
        """A label and a confidence, by path and part."""
        rows = self._joined("label, confidence", "suggestions")
        return {(os.fsdecode(p), part): (os.fsdecode(x), c) for p, part, x, c in rows}

    def put_suggestions(self, entries: Iterable[tuple[int, str, str, float]]) -> None:
        """In place of all the earlier ones."""
        rows = [(file, part, _blob(label), confidence) for file, part, label, confidence in entries]
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM suggestions")
            connection.executemany("INSERT INTO suggestions VALUES (?, ?, ?, ?)", rows)
