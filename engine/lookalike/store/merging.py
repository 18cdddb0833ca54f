"""Bringing one store's labels, strokes, saved searches and runs into another."""

import json
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from itertools import chain, count, product

from lookalike.store.database import Database
from lookalike.store.files import KnownFile, Presence, known_files, put_files
from lookalike.store.history import COLUMNS, NO_FILE, Assignment, record, stored_value, to_text


def merge_work(ours: Database, theirs: Database, source: str) -> int | None:
    """Add what is missing. Of two labels the later wins, in a change that can be undone."""
    files = known_files(theirs.rows("SELECT * FROM files"))
    labels = theirs.rows(f"SELECT file, part, {', '.join(COLUMNS.values())}, time FROM labels")
    with ours.transaction() as connection:
        numbers = _counterparts(connection, files) | {NO_FILE: NO_FILE}
        runs = theirs.rows("SELECT * FROM strokes")
        connection.executemany("INSERT OR IGNORE INTO strokes VALUES (?, ?)", runs)
        times = {
            row[:2]: row[2] for row in connection.execute("SELECT file, part, time FROM labels")
        }
        assignments = [
            Assignment(numbers[file], part, name, to_text(value))
            for file, part, *values, when in labels
            for name, value in zip(COLUMNS, values, strict=True)
            if value is not None
            and (
                when > times.get((numbers[file], part), -1)
                or stored_value(connection, numbers[file], part, name) is None
            )
        ]
        for name, text, arrays in theirs.rows("SELECT * FROM searches WHERE name != ''"):
            facts = json.loads(text)
            for entry in (facts["image"], *facts["more"], *facts["less"]):
                entry |= {"file": numbers[entry["file"]]} if "file" in entry else {}
            known = {
                n: json.loads(t) for n, t in connection.execute("SELECT name, json FROM searches")
            }
            names = chain([name], (f"{name} ({n})" for n in count(2)))
            free = next(one for one in names if known.get(one, facts) == facts)
            row = (free, json.dumps(facts), arrays)
            connection.execute("INSERT OR IGNORE INTO searches VALUES (?, ?, ?)", row)
        connection.executemany(
            """INSERT INTO runs SELECT NULL, ?1, ?2
            WHERE NOT EXISTS (SELECT 1 FROM runs WHERE json = ?1 AND arrays = ?2)""",
            theirs.rows("SELECT json, arrays FROM runs ORDER BY number"),
        )
        return record(connection, assignments, source)


def _counterparts(connection: sqlite3.Connection, files: Mapping[int, KnownFile]) -> dict[int, int]:
    """Give each of their files' numbers one of ours. One that we lack is added, as gone."""
    by_digest = defaultdict(list)
    for one in known_files(connection.execute("SELECT * FROM files")).values():
        by_digest[one.digest].append(one)
    found: dict[int, int] = {}
    for exact, file in product((True, False), sorted(files.values(), key=lambda f: not f.presence)):
        twins = by_digest[file.digest]
        fitting = [one for one in twins if not exact or (one.presence and one.path == file.path)]
        if file.number not in found and fitting:
            twins.remove(best := max(fitting, key=lambda one: bool(one.presence)))
            found[file.number] = best.number
    for number in files.keys() - found.keys():
        found[number] = secrets.randbits(62)
        put_files(connection, [KnownFile(found[number], *files[number][1:3], Presence.GONE)])
    return found
