"""The database of what the user made. It is never discarded."""

import json
from pathlib import Path
from typing import Any

from lookalike.store.database import Database

_MIGRATIONS = [["CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT)"]]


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
        rows = [(name, json.dumps(value)) for name, value in values.items()]
        with self._database.transaction() as connection:
            connection.executemany("REPLACE INTO settings VALUES (?, ?)", rows)
