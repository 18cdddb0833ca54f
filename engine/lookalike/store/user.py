"""The database of what the user made: settings, learned bases and runs. It is never discarded."""

import base64
import io
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.images.patches import PATCH_SIZE
from lookalike.images.pixels import Array
from lookalike.methods.settings import Recipe, SearchSettings
from lookalike.store.database import Database
from lookalike.transforms import DCT
from lookalike.transforms.basis import Basis

_MIGRATIONS = [
    [
        "CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT)",
        "CREATE TABLE runs (number INTEGER PRIMARY KEY AUTOINCREMENT, json TEXT, arrays BLOB)",
    ]
]


def settings_to_json(settings: SearchSettings) -> dict[str, Any]:
    filters = base64.b64encode(settings.basis.filters.astype("<f8").tobytes()).decode("ascii")
    return {
        "transform": settings.transform,
        "dimension": settings.dimension,
        "recipe": asdict(settings.recipe),
        "histogram_bins": settings.histogram_bins,
        "basis": None if settings.basis is DCT else filters,
    }


def settings_from_json(stored: Mapping[str, Any]) -> SearchSettings:
    basis = DCT
    if stored["basis"]:
        filters = np.frombuffer(base64.b64decode(stored["basis"]), "<f8")
        basis = Basis(filters.reshape(-1, PATCH_SIZE, PATCH_SIZE))
    return SearchSettings(**{**stored, "recipe": Recipe(**stored["recipe"]), "basis": basis})


def _json(value: object) -> str:
    return json.dumps(value, default=lambda number: number.item())  # a caller's numpy scalars


class UserStore:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "user.sqlite", _MIGRATIONS, durable=True)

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

    def add_run(self, facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> int:
        """Keep a study's result, and return its number."""
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        with self._database.transaction() as connection:
            row = (_json(facts), buffer.getvalue())
            return connection.execute("INSERT INTO runs VALUES (NULL, ?, ?)", row).lastrowid or 0

    def runs(self) -> list[tuple[int, dict[str, Any], dict[str, Array]]]:
        rows = self._database.rows("SELECT * FROM runs ORDER BY number")
        return [(n, json.loads(facts), dict(np.load(io.BytesIO(data)))) for n, facts, data in rows]

    def delete_run(self, number: int) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM runs WHERE number = ?", [number])
