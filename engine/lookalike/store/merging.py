"""Bringing one store's labels, strokes, saved searches and runs into another."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.io.label_images import MAX_CLASSES, MAX_NUMBER, Strokes
from lookalike.items.layout import Layout
from lookalike.items.listing import lineage
from lookalike.store.anchors import PLACED, item_entries, put_fingerprints
from lookalike.store.counterparts import counterparts
from lookalike.store.database import Database, RunQuery, rows_of
from lookalike.store.known_files import KnownFiles
from lookalike.store.loaded_vectors import stored_versions
from lookalike.store.recording import (
    COLLECTION_SIZE,
    COLUMNS,
    LABEL_FIELDS,
    NO_FILE,
    RUN,
    SEARCH,
    SETTING,
    VECTORS,
    Assignment,
    PaintRecord,
    SetRecord,
    collection_size,
    keep_search,
    origin_of,
    record,
    stored_value,
    to_text,
)
from lookalike.store.strokes import new_layer, read_strokes, write_strokes
from lookalike.wording import numbered


class Merge(NamedTuple):
    """What came of a merge."""

    change: int | None
    numbers: dict[int, int]
    """Our number for each of their files."""
    n_overruled: int
    """How many of their labels and other values lost to later ones of ours."""


def merge_work(
    ours: Database, theirs: Database, source: str, *, takes_settings: bool = False
) -> Merge:
    """Add what is missing, in one change that can be undone. Of two labels the later wins."""
    with ours.transaction() as connection:
        numbers = counterparts(connection, theirs)
        _copy_evidence(connection, theirs.rows)
        labels, n_overruled = _later_labels(connection, theirs.rows, numbers)
        assignments = [
            *labels,
            *_other_searches(connection, theirs.rows, numbers),
            *_later_vectors(connection, theirs.rows),
            *(_unset_settings(connection, theirs.rows) if takes_settings else ()),
        ]
        for run in theirs.rows("SELECT json, arrays FROM runs ORDER BY number"):
            assignments.append(Assignment(NO_FILE, key := keep_search(connection, *run), RUN, key))
        for part, text in theirs.rows("SELECT part, classes FROM labels WHERE classes NOT NULL"):
            assignments += _merged_set(connection, theirs.rows, numbers, part, text.decode())
        size = collection_size(theirs.rows)
        has_layout = any(one[1:3] == ("layout", SETTING) for one in assignments)
        if size and not has_layout and not collection_size(rows_of(connection)):
            assignments.append(Assignment(NO_FILE, "", COLLECTION_SIZE, size))
        if (change := record(connection, assignments, source)) is not None:
            _add_doubts(connection, KnownFiles(theirs), numbers)
        return Merge(change, numbers, n_overruled)


def _copy_evidence(connection: sqlite3.Connection, theirs: RunQuery) -> None:
    """Copy what `Anchors` needs in order to lay their work on pictures that have been edited."""
    put_fingerprints(connection, theirs("SELECT * FROM fingerprints"))
    vouched = theirs("SELECT * FROM same_pictures")
    connection.executemany("INSERT OR IGNORE INTO same_pictures VALUES (?, ?)", vouched)
    placed = theirs("SELECT * FROM settings WHERE name GLOB ?", [f"{PLACED}*"])
    connection.executemany("REPLACE INTO settings VALUES (?, ?)", placed)


def _add_doubts(
    connection: sqlite3.Connection, theirs: KnownFiles, numbers: Mapping[int, int]
) -> None:
    """Take over their doubts. Also ask about each worked picture whose path holds another here."""
    pairs = [(numbers[old], numbers[new]) for old, _, new in theirs.doubts()]
    connection.executemany("REPLACE INTO doubts VALUES (?, ?)", pairs)
    worked = theirs.some(theirs.with_work(), []).values()
    connection.executemany(
        """REPLACE INTO doubts SELECT old.number, new.number FROM files old, files new
        WHERE old.number = ? AND NOT old.present AND new.path = ? AND new.present""",
        ((numbers[file.number], os.fsencode(file.path)) for file in worked if file.presence),
    )


def _later_labels(
    connection: sqlite3.Connection, theirs: RunQuery, numbers: Mapping[int, int]
) -> tuple[list[Assignment], int]:
    """Take each value that they gave, or took back, later than we gave ours. Count the others."""
    columns = ", ".join(COLUMNS[name] for name in LABEL_FIELDS)
    later, n_overruled = [], 0
    for file, part, *values in theirs(f"SELECT file, part, {columns} FROM labels WHERE file"):
        for name, value in zip(LABEL_FIELDS, map(to_text, values), strict=True):
            own = Assignment(numbers[file], part, name, None)
            if (present := stored_value(connection, *own[:3])) == value:
                continue
            origin = origin_of(theirs, Assignment(file, part, name, value))
            if origin.time > origin_of(rows_of(connection), own._replace(value=present)).time:
                later.append(own._replace(value=value, origin=origin))
            elif value is not None:
                n_overruled += 1
    return later, n_overruled


def _later_vectors(connection: sqlite3.Connection, theirs: RunQuery) -> Iterator[Assignment]:
    """Take the vectors of each name that they loaded later than we did."""
    for name, version in stored_versions(theirs).items():
        one = Assignment(NO_FILE, VECTORS + name, SETTING, json.dumps(version))
        present = one._replace(value=stored_value(connection, *one[:3]))
        if (origin := origin_of(theirs, one)).time > origin_of(rows_of(connection), present).time:
            rows = theirs("SELECT * FROM vectors WHERE version = ?", [version])
            connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
            yield one._replace(origin=origin)


def _unset_settings(connection: sqlite3.Connection, theirs: RunQuery) -> Iterator[Assignment]:
    """Take their settings for reading and for searching, where the user has chosen none here."""
    for name, text in theirs("SELECT * FROM settings WHERE name IN ('layout', 'search')"):
        present = stored_value(connection, NO_FILE, name, SETTING)
        if present is None or (name == "layout" and Layout(**json.loads(present)) == Layout()):
            yield Assignment(NO_FILE, name, SETTING, text)


def _ever_held(rows: RunQuery, file: int | None, part: str, field: str) -> set[str]:
    """Return every value that some rows have had, of one file or of any, but for undone ones."""
    query = """SELECT new FROM edits JOIN changes ON number = change
        WHERE part GLOB ? AND field = ? AND new NOT NULL AND undoes IS NULL AND NOT undone"""
    query += "" if file is None else f" AND file = {file:d}"
    return {value.decode() for (value,) in rows(query, [part, field])}


def _merged_set(
    connection: sqlite3.Connection,
    theirs: RunQuery,
    numbers: Mapping[int, int],
    part: str,
    text: str,
) -> Iterator[Assignment]:
    """Join one of their sets to our copy of it. What both sides painted is laid together."""
    ours = rows_of(connection)
    our_past, their_past = (_ever_held(rows, NO_FILE, part, "classes") for rows in (ours, theirs))
    own, renumbered = stored_value(connection, NO_FILE, part, "classes"), dict[int, int]()
    if own is None:
        their_paint = _ever_held(theirs, None, f"{part}/*", "strokes")
        if text in our_past and their_paint <= _ever_held(ours, None, f"{part}/*", "strokes"):
            return  # it was deleted here, and they have not worked on it since
        yield Assignment(NO_FILE, part, "classes", text)
    elif own != text:
        past = (list(map(SetRecord.parse, each)) for each in (our_past, their_past))
        joined, renumbered = _joined_classes(SetRecord.parse(own), SetRecord.parse(text), *past)
        is_only_theirs = own in their_past and text not in our_past and not renumbered
        yield Assignment(NO_FILE, part, "classes", text if is_only_theirs else joined.text)
    query = "SELECT file, part, strokes FROM labels WHERE part GLOB ? ORDER BY time, rowid"
    for file, layer, blob in theirs(query, [f"{part}/*"]):
        value = None if blob is None else _copy_paint(connection, theirs, blob.decode(), renumbered)
        if value in _ever_held(ours, numbers[file], f"{part}/*", "strokes"):
            continue
        present = stored_value(connection, numbers[file], layer, "strokes")
        if present is None or present in _ever_held(theirs, file, layer, "strokes"):
            yield Assignment(numbers[file], layer, "strokes", value)
        elif value not in (None, present):
            yield Assignment(numbers[file], new_layer(part.removeprefix("set ")), "strokes", value)


def _copy_paint(
    connection: sqlite3.Connection, theirs: RunQuery, value: str, renumbered: Mapping[int, int]
) -> str | None:
    """Store one of their layers with our classes' numbers, and return the value for its row."""
    strokes = read_strokes(theirs, paint := PaintRecord.parse(value))
    if renumbered:
        table = np.array([renumbered.get(n, n) for n in range(256)], np.uint8)
        strokes = Strokes.of(table[strokes.dense(strokes.shape)])
    return write_strokes(connection, strokes, paint.anchor)


def _joined_classes(
    ours: SetRecord, theirs: SetRecord, our_past: list[SetRecord], their_past: list[SetRecord]
) -> tuple[SetRecord, dict[int, int]]:
    """Add their classes to ours, and say which of their numbers have to change.

    Two classes are one if they have one name, or one number that once had one name on both sides.
    """

    def names(past: list[SetRecord], number: int) -> set[str | None]:
        return {one.classes.get(number) for one in past} - {None}

    classes, last, numbers = dict(ours.classes), ours.last_number, {}
    for number in range(1, theirs.last_number + 1):
        name = theirs.classes.get(number)
        if names([ours, *our_past], number) & names([theirs, *their_past], number):
            continue
        if namesakes := [own for own, other in classes.items() if other == name]:
            numbers[number] = namesakes[0]
        elif name is None:  # they have removed it, and its paint with it
            numbers[number] = 0
        else:
            numbers[number] = last = last + 1
            classes[last] = name
    if len(classes) > MAX_CLASSES or last > MAX_NUMBER:
        raise LookalikeError(
            f"The two copies of the set {ours.name} have more than {MAX_CLASSES} classes between "
            "them. Remove some, and merge again."
        )
    changed = {old: new for old, new in numbers.items() if old != new}
    return ours._replace(classes=classes, last_number=last), changed


def _other_searches(
    connection: sqlite3.Connection, theirs: RunQuery, numbers: Mapping[int, int]
) -> Iterator[Assignment]:
    """Add their saved searches. One whose name is taken by another gets a number."""
    rows = connection.execute("SELECT * FROM searches")
    known = {name: (json.loads(text), arrays) for name, text, arrays in rows}
    heirs = dict(theirs("SELECT number, heir FROM files WHERE heir NOT NULL AND NOT present"))
    for name, text, arrays in theirs("SELECT * FROM searches WHERE name != ''"):
        for entry in item_entries(facts := json.loads(text)):
            entry["file"] = numbers[lineage(entry["file"], heirs)[-1]]
        search = facts, arrays
        free = next(one for one in numbered(name) if known.setdefault(one, search) == search)
        yield Assignment(NO_FILE, free, SEARCH, keep_search(connection, json.dumps(facts), arrays))
