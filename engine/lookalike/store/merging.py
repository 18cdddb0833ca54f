"""Bringing one store's labels, strokes, saved searches and runs into another."""

import json
import os
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, count, product

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.io.label_images import MAX_CLASSES, MAX_NUMBER, Strokes
from lookalike.items.layout import Layout
from lookalike.items.listing import lineage
from lookalike.store.anchors import PLACED, put_fingerprints
from lookalike.store.database import Database, RunQuery, rows_of
from lookalike.store.history import (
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
    given_at,
    keep_search,
    record,
    stored_value,
    to_text,
)
from lookalike.store.known_files import KnownFile, KnownFiles, Presence, known_files, put_files
from lookalike.store.loaded_vectors import stored_versions
from lookalike.store.strokes import new_layer, read_strokes, write_strokes

# Work that comes for a picture which is not here may be for the one that has its path.
_DOUBT = """REPLACE INTO doubts SELECT old.number, new.number FROM files old, files new
    WHERE old.number = ? AND NOT old.present AND new.path = ? AND new.present"""
_COUNTED_NUMBERS = 2**32  # format 1 numbered every collection's files from 1


def merge_work(
    ours: Database, theirs: Database, source: str, *, takes_settings: bool = False
) -> tuple[int | None, dict[int, int]]:
    """Add what is missing, in one change that can be undone. Of two labels the later wins.

    It returns the number of that change, and our number for each of their files.
    """
    files = known_files(theirs.rows("SELECT * FROM files"))
    with ours.transaction() as connection:
        numbers = _counterparts(connection, files)
        put_fingerprints(connection, theirs.rows("SELECT * FROM fingerprints"))
        vouched = theirs.rows("SELECT * FROM same_pictures")
        connection.executemany("INSERT OR IGNORE INTO same_pictures VALUES (?, ?)", vouched)
        placed = theirs.rows("SELECT * FROM settings WHERE name GLOB ?", [f"{PLACED}*"])
        connection.executemany("REPLACE INTO settings VALUES (?, ?)", placed)
        assignments = [
            *_later_labels(connection, theirs.rows, numbers),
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
            worked = (files[n] for n in KnownFiles(theirs).with_work() if n in files)
            connection.executemany(
                _DOUBT, ((numbers[f.number], os.fsencode(f.path)) for f in worked if f.presence)
            )
        return change, numbers


def _later_labels(
    connection: sqlite3.Connection, theirs: RunQuery, numbers: Mapping[int, int]
) -> Iterator[Assignment]:
    """Take each value that they gave, or took back, later than we gave ours."""
    columns = ", ".join(COLUMNS[name] for name in LABEL_FIELDS)
    for file, part, *values in theirs(f"SELECT file, part, {columns} FROM labels WHERE file"):
        for name, value in zip(LABEL_FIELDS, map(to_text, values), strict=True):
            own = Assignment(numbers[file], part, name, None)
            if (present := stored_value(connection, *own[:3])) != value:
                when = given_at(theirs, Assignment(file, part, name, value))
                if when > given_at(rows_of(connection), own._replace(value=present)):
                    yield own._replace(value=value, time=when)


def _later_vectors(connection: sqlite3.Connection, theirs: RunQuery) -> Iterator[Assignment]:
    for name, version in stored_versions(theirs).items():
        one = Assignment(NO_FILE, VECTORS + name, SETTING, json.dumps(version))
        present = one._replace(value=stored_value(connection, *one[:3]))
        if (when := given_at(theirs, one)) > given_at(rows_of(connection), present):
            rows = theirs("SELECT * FROM vectors WHERE version = ?", [version])
            connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
            yield one._replace(time=when)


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
        if (value := to_text(blob)) is not None:
            strokes = read_strokes(theirs, paint := PaintRecord.parse(value))
            if renumbered:
                table = np.array([renumbered.get(n, n) for n in range(256)], np.uint8)
                strokes = Strokes.of(table[strokes.dense(strokes.shape)])
            value = write_strokes(connection, strokes, paint.anchor)
        if value in _ever_held(ours, numbers[file], f"{part}/*", "strokes"):
            continue
        present = stored_value(connection, numbers[file], layer, "strokes")
        if present is None or present in _ever_held(theirs, file, layer, "strokes"):
            yield Assignment(numbers[file], layer, "strokes", value)
        elif value not in (None, present):
            yield Assignment(numbers[file], new_layer(part.removeprefix("set ")), "strokes", value)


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
    for name, text, arrays in theirs("SELECT * FROM searches WHERE name != ''"):
        facts = json.loads(text)
        for entry in (facts["image"], *facts["more"], *facts["less"]):
            entry |= {"file": numbers[entry["file"]]} if "file" in entry else {}
        names = chain([name], (f"{name} ({n})" for n in count(2)))
        free = next(
            one for one in names if known.setdefault(one, (facts, arrays)) == (facts, arrays)
        )
        yield Assignment(NO_FILE, free, SEARCH, keep_search(connection, json.dumps(facts), arrays))


def _counterparts(connection: sqlite3.Connection, files: Mapping[int, KnownFile]) -> dict[int, int]:
    """Give each of their files' numbers one of ours. One that we lack is added, as gone."""
    ours, by_digest = known_files(connection.execute("SELECT * FROM files")), defaultdict(list)
    # A store that began as a copy of this one knows a file by our number, through any edit.
    found = {n: n for n in files if n > _COUNTED_NUMBERS and n in ours and ours[n].presence}
    for one in ours.values():
        if one.number not in found:
            by_digest[one.digest].append(one)
    for exact, file in product((True, False), sorted(files.values(), key=lambda f: not f.presence)):
        twins = by_digest[file.digest]
        fitting = [one for one in twins if not exact or (one.presence and one.path == file.path)]
        if file.number not in found and fitting:
            twins.remove(best := max(fitting, key=lambda one: bool(one.presence)))
            found[file.number] = best.number
    heirs = {one.number: one.heir for one in ours.values() if one.heir and not one.presence}
    found = {number: lineage(own, heirs)[-1] for number, own in found.items()}
    for number in files.keys() - found.keys():
        found[number] = secrets.randbits(62)
        put_files(connection, [KnownFile(found[number], *files[number][1:3], Presence.GONE)])
    return found
