"""Vectors that were made elsewhere. Each loading is a version, whose rows are never changed.

A name's present version is a setting, and so it is in the history.
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.store.database import IN_LIST, Database, RunQuery
from lookalike.store.recording import NO_FILE, SETTING, VECTORS, Assignment, record

_KEY = re.compile(r"loaded/[0-9a-f]+/([0-9a-f]+)")


def loaded_key(name: str, version: str) -> str:
    """Make the key by which a feature store knows to serve loaded vectors."""
    return f"loaded/{version}/{name.encode().hex()}"


def loaded_name(key: str) -> str | None:
    """Return the name in a `loaded_key`, or None for any other representation's key."""
    return bytes.fromhex(found[1]).decode() if (found := _KEY.fullmatch(key)) else None


def place_of(item: Item) -> str:
    """Name an item's pixels, whatever its file is called. Copies share a row."""
    return f"{item.picture.digest}/{item.part}"


def stored_versions(rows: RunQuery) -> dict[str, str]:
    """Read the present version of the vectors of each name."""
    found = rows("SELECT name, json FROM settings WHERE name GLOB ?", [f"{VECTORS}*"])
    return {name.removeprefix(VECTORS): json.loads(text) for name, text in found}


def lacking_message(name: str, items: Sequence[Item]) -> str:
    others = f", nor for {len(items) - 1:,} more" if items[1:] else ""
    return (
        f"The vectors {name} have no row for {items[0].id}{others}. Load them for every item, or "
        "exclude those that have none."
    )


class VectorStore:
    """The table of loaded vectors."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.versions: dict[str, str] = {}
        """By name, those that are served. They stay the same until `refresh`."""

    def refresh(self) -> None:
        self.versions = stored_versions(self._database.rows)

    def put(self, name: str, vectors: Mapping[str, Array] | None, source: str) -> int | None:
        """Store vectors by their places, or delete them. Return the number of the change."""
        rows = [(at, row.astype("<f4").tobytes()) for at, row in sorted((vectors or {}).items())]
        digest = hashlib.sha256()
        for place, data in rows:
            digest.update(place.encode() + data)
        version = digest.hexdigest()[:24]
        with self._database.transaction() as connection:
            query = "INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)"
            connection.executemany(query, ((version, *row) for row in rows))
            value = json.dumps(version) if rows else None
            return record(connection, [Assignment(NO_FILE, VECTORS + name, SETTING, value)], source)

    def lacking(self, name: str, items: Sequence[Item]) -> list[Item]:
        query = "SELECT place FROM vectors WHERE version = ?"
        places = {place for (place,) in self._database.rows(query, [self.versions.get(name)])}
        return [item for item in items if place_of(item) not in places]

    def rows(self, name: str, items: Sequence[Item]) -> dict[str, Array]:
        """Return each item's (1, n_values) code by its picture's key, or say which have none."""
        if name not in self.versions:
            raise LookalikeError(f"This collection has no vectors called {name}. Load them first.")
        query = f"SELECT place, data FROM vectors WHERE version = ? AND place {IN_LIST}"
        places = list(map(place_of, items))
        found = dict(self._database.rows(query, [self.versions[name], json.dumps(places)]))
        if lacking := [item for item, at in zip(items, places, strict=True) if at not in found]:
            raise LookalikeError(lacking_message(name, lacking))
        pairs = zip(items, places, strict=True)
        return {item.picture.key: np.frombuffer(found[at], "<f4")[None] for item, at in pairs}
