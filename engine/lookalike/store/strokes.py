"""Sets of strokes. They share the labels' table, and so their history, heirs and merging.

A set's row, under no file, holds a `SetRecord`. A painted file has a row for each layer, under the
part "set KEY/LAYER", which holds a `PaintRecord`. That names a row of the table `strokes`, which
holds the run-length code and is never changed or deleted.
"""

import secrets
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from lookalike.io.label_images import Strokes
from lookalike.items.anchor import Anchor
from lookalike.store.database import Database
from lookalike.store.labels import present
from lookalike.store.recording import (
    NO_FILE,
    Assignment,
    PaintRecord,
    SetRecord,
    record,
    stored_value,
)

_PAINTED = "painted"
_LAYERS = "SELECT file, part, strokes FROM labels WHERE strokes NOT NULL AND part GLOB ?"


class Layer(NamedTuple):
    """What was painted on one picture. A file has several if its picture has changed."""

    file: int
    part: str
    strokes: Strokes
    anchor: Anchor


Repaint = Callable[[Sequence[Layer]], tuple[Sequence[Layer], Strokes]]
"""Given a file's layers, it returns those that it replaces, and the strokes to replace them by."""


def new_layer(key: str) -> str:
    """Make the part for a new layer of the set with this key."""
    return f"set {key}/{secrets.token_hex(4)}"


def read_strokes(rows: Callable[..., list[tuple[bytes]]], paint: PaintRecord) -> Strokes:
    return Strokes(rows("SELECT runs FROM strokes WHERE name = ?", [paint.digest])[0][0])


def write_strokes(connection: sqlite3.Connection, strokes: Strokes, anchor: Anchor) -> str | None:
    """Store some runs, and return the value for a layer's row."""
    if not strokes.counts:
        return None
    connection.execute(
        "INSERT OR IGNORE INTO strokes VALUES (?, ?)", (strokes.digest, strokes.data)
    )
    return PaintRecord(sum(strokes.counts.values()), strokes.digest, anchor).text


class StrokeStore:
    """Reads and writes sets of strokes."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, SetRecord]:
        """Return each set by its key, the oldest first."""
        query = "SELECT part, classes FROM labels WHERE file = ? AND classes NOT NULL"
        rows = self._database.rows(f"{query} ORDER BY rowid", [NO_FILE])
        return {part.removeprefix("set "): SetRecord.parse(text) for part, text in rows}

    def layers(self, key: str, file: int | None = None) -> list[Layer]:
        """List a set's layers on one file or on all, the earliest first."""
        some = "" if file is None else f"AND file = {file:d}"
        rows = self._database.rows(f"{_LAYERS} {some} ORDER BY time, rowid", [f"set {key}/*"])
        paints = ((file, part, PaintRecord.parse(text.decode())) for file, part, text in rows)
        read = partial(read_strokes, self._database.rows)
        return [Layer(file, part, read(paint), paint.anchor) for file, part, paint in paints]

    def change(
        self,
        key: str,
        edit: Callable[[SetRecord | None], SetRecord | None],
        pages: Mapping[tuple[int, Anchor], Repaint],
    ) -> int | None:
        """Make one recorded change. Each function is given what is stored at that moment.

        `pages` is by a file's number and the picture of it that is painted on.
        """
        with self._database.transaction() as connection:
            before = stored_value(connection, NO_FILE, f"set {key}", "classes")
            after = edit(SetRecord.parse(before) if before else None)
            assignments = [Assignment(NO_FILE, f"set {key}", "classes", after and after.text)]
            for (number, anchor), repaint in pages.items():
                file = present(connection, number)
                replaced, strokes = repaint(self.layers(key, file) if before else [])
                *others, part = [layer.part for layer in replaced] or [new_layer(key)]
                value = write_strokes(connection, strokes, anchor)
                assignments += [Assignment(file, other, "strokes", None) for other in others]
                assignments.append(Assignment(file, part, "strokes", value))
            return record(connection, assignments, _PAINTED)
