"""The database of what the user made: settings, runs, labels, searches. It is never discarded."""

import base64
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.images.patches import PATCH_SIZE
from lookalike.images.pixels import Array
from lookalike.methods.settings import Blend, Recipe, SearchSettings
from lookalike.store.database import Database, from_npz, to_npz
from lookalike.store.files import Files
from lookalike.store.labels import Labels
from lookalike.transforms import DCT
from lookalike.transforms.basis import Basis

_MIGRATIONS = [
    [
        "CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT)",
        "CREATE TABLE runs (number INTEGER PRIMARY KEY AUTOINCREMENT, json TEXT, arrays BLOB)",
        "CREATE TABLE searches (name TEXT PRIMARY KEY, json TEXT, arrays BLOB)",
        "CREATE TABLE comparisons (axis TEXT PRIMARY KEY, json TEXT, arrays BLOB)",
        # What the user says of a file is kept under its number, which follows a rename.
        """CREATE TABLE files (number INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE,
            digest TEXT, present INTEGER)""",
        """CREATE TABLE labels (file INTEGER, part TEXT, label BLOB, specimen BLOB,
            PRIMARY KEY (file, part))""",
        """CREATE TABLE suggestions (file INTEGER, part TEXT, label BLOB, confidence REAL,
            PRIMARY KEY (file, part))""",
    ]
]


def settings_to_json(settings: SearchSettings) -> dict[str, Any]:
    filters = base64.b64encode(settings.basis.filters.astype("<f8").tobytes()).decode("ascii")
    return {
        "transform": settings.transform,
        "dimension": settings.dimension,
        "recipe": asdict(settings.recipe),
        "histogram_bins": settings.histogram_bins,
        "blend": asdict(settings.blend),
        "basis": None if settings.basis is DCT else filters,
    }


def settings_from_json(stored: Mapping[str, Any]) -> SearchSettings:
    basis = DCT
    if stored["basis"]:
        filters = np.frombuffer(base64.b64decode(stored["basis"]), "<f8")
        basis = Basis(filters.reshape(-1, PATCH_SIZE, PATCH_SIZE))
    parts = {
        "recipe": Recipe(**stored["recipe"]),
        "blend": Blend(**stored["blend"]),
        "basis": basis,
    }
    return SearchSettings(**{**stored, **parts})


def _json(value: object) -> str:
    return json.dumps(value, default=lambda number: number.item())  # a caller's numpy scalars


class UserStore:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "user.sqlite", _MIGRATIONS, durable=True)
        self.files, self.labels = Files(self._database), Labels(self._database)

    def close(self) -> None:
        self._database.close()

    def get(self, name: str, default: Any = None) -> Any:
        rows = self._database.rows("SELECT json FROM settings WHERE name = ?", [name])
        return json.loads(rows[0][0]) if rows else default

    def put(self, **values: object) -> None:
        """Store the values together or not at all."""
        rows = [(name, _json(value)) for name, value in values.items()]
        with self._database.transaction() as connection:
            connection.executemany("REPLACE INTO settings VALUES (?, ?)", rows)

    def add_run(
        self, number: int | None, facts: Mapping[str, Any], arrays: Mapping[str, Array]
    ) -> int:
        """Keep a tuning's result, and return its number. None takes the next one."""
        row = (number, _json(facts), to_npz(arrays))
        with self._database.transaction() as connection:
            return connection.execute("INSERT INTO runs VALUES (?, ?, ?)", row).lastrowid or 0

    def runs(self) -> list[tuple[int, dict[str, Any], dict[str, Array]]]:
        rows = self._database.rows("SELECT * FROM runs ORDER BY number")
        return [(n, json.loads(facts), from_npz(data)) for n, facts, data in rows]

    def delete_run(self, number: int) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM runs WHERE number = ?", [number])

    def put_comparison(
        self, axis: str, facts: Mapping[str, Any], arrays: Mapping[str, Array]
    ) -> None:
        row = (axis, _json(facts), to_npz(arrays))
        with self._database.transaction() as connection:
            connection.execute("REPLACE INTO comparisons VALUES (?, ?, ?)", row)

    def comparisons(self) -> list[tuple[str, dict[str, Any], dict[str, Array]]]:
        rows = self._database.rows("SELECT * FROM comparisons")
        return [(axis, json.loads(facts), from_npz(data)) for axis, facts, data in rows]

    def put_search(self, name: str, facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        row = (name, _json(facts), to_npz(arrays))
        with self._database.transaction() as connection:
            connection.execute("REPLACE INTO searches VALUES (?, ?, ?)", row)

    def search_names(self) -> list[str]:
        return [name for (name,) in self._database.rows("SELECT name FROM searches")]

    def search(self, name: str) -> tuple[dict[str, Any], dict[str, Array]] | None:
        rows = self._database.rows("SELECT json, arrays FROM searches WHERE name = ?", [name])
        return (json.loads(rows[0][0]), from_npz(rows[0][1])) if rows else None

    def delete_search(self, name: str) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM searches WHERE name = ?", [name])

    def holds_work(self) -> bool:
        """Whether there are labels, named searches or runs, which cannot be computed again."""
        tables = ("labels", "runs", "searches WHERE name != ''")
        return any(self._database.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in tables)
