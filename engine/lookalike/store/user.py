"""The database of what the user made: settings, runs, labels, searches. It is never discarded."""

import base64
import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.images.patches import PATCH_SIZE
from lookalike.images.pixels import Array
from lookalike.representations.mixtures import Recipe
from lookalike.representations.projection import Projection
from lookalike.settings import Blend, SearchSettings
from lookalike.store.database import (
    DamagedStoreError,
    Database,
    Migration,
    from_npz,
    journal_of,
    to_npz,
)
from lookalike.store.history import History
from lookalike.store.known_files import KnownFiles
from lookalike.store.labels import LabelStore
from lookalike.store.loaded_vectors import VectorStore, stored_versions
from lookalike.store.migration_to_3 import bind_earlier_work
from lookalike.store.recording import (
    NO_FILE,
    SEARCH,
    TYPED,
    VECTORS,
    Assignment,
    keep_search,
    record,
)
from lookalike.store.strokes import StrokeStore
from lookalike.transforms import DCT
from lookalike.transforms.basis import Basis

StoredSearch = tuple[dict[str, Any], dict[str, Array]]

_MIGRATIONS: list[Migration] = [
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
    ],
    [
        # A file that has gone keeps its last path, which another may have now.
        "ALTER TABLE files RENAME TO format_1_files",
        """CREATE TABLE files (number INTEGER PRIMARY KEY, path BLOB, digest TEXT, present INTEGER,
            inode TEXT, heir INTEGER)""",
        """INSERT INTO files SELECT number, coalesce(path, x''), digest,
            present AND path NOT NULL, '', NULL FROM format_1_files""",
        "DROP TABLE format_1_files",
        "CREATE INDEX files_by_path ON files (path)",
        "CREATE INDEX files_by_digest ON files (digest)",
        "CREATE TABLE doubts (file INTEGER, candidate INTEGER, PRIMARY KEY (file, candidate))",
        "ALTER TABLE labels ADD COLUMN time REAL DEFAULT 0",
        """CREATE TABLE changes (number INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, source BLOB,
            undone INTEGER, undoes INTEGER)""",
        """CREATE TABLE edits (change INTEGER, file INTEGER, part TEXT, field TEXT, old BLOB,
            new BLOB)""",
        "CREATE INDEX edits_by_change ON edits (change)",
        "ALTER TABLE labels ADD COLUMN pixel_size BLOB",
        "ALTER TABLE labels ADD COLUMN excluded BLOB",
        "ALTER TABLE labels ADD COLUMN dismissed BLOB",
        "ALTER TABLE labels ADD COLUMN strokes BLOB",
        "ALTER TABLE labels ADD COLUMN classes BLOB",
        "CREATE TABLE strokes (name BLOB PRIMARY KEY, runs BLOB)",
        "CREATE INDEX files_with_heirs ON files (heir) WHERE heir NOT NULL",
        *journal_of(("INSERT ON files", "new.number"), ("UPDATE ON files", "new.number")),
    ],
    [
        "CREATE TABLE fingerprints (anchor TEXT PRIMARY KEY, jpeg BLOB)",
        # The digests of pictures that the user has said are the same, though they do not look it.
        "CREATE TABLE same_pictures (old TEXT, new TEXT, PRIMARY KEY (old, new))",
        "CREATE TABLE search_versions (key TEXT PRIMARY KEY, json TEXT, arrays BLOB)",
        "CREATE TABLE vectors (version TEXT, place TEXT, data BLOB, PRIMARY KEY (version, place))",
        # The origin of a value that was passed on, which is not that of its change.
        "ALTER TABLE edits ADD COLUMN time REAL",
        "ALTER TABLE edits ADD COLUMN source BLOB",
        bind_earlier_work,
        "CREATE INDEX edits_by_file ON edits (file, part)",
        "CREATE INDEX doubts_by_candidate ON doubts (candidate)",
    ],
]


def settings_to_json(settings: SearchSettings) -> dict[str, Any]:
    filters = base64.b64encode(settings.basis.filters.astype("<f8").tobytes()).decode("ascii")
    return {
        "transform": settings.transform,
        "dimension": settings.dimension,
        "recipe": asdict(settings.recipe),
        "histogram_bins": settings.histogram_bins,
        "blend": asdict(settings.blend),
        "projection": settings.projection and settings.projection.to_json(),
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
        "projection": Projection.from_json(kept) if (kept := stored.get("projection")) else None,
    }
    return SearchSettings(**{**stored, **parts})


def to_json(value: object) -> str:
    return json.dumps(value, default=lambda number: number.item())  # a caller's numpy scalars


class UserStore:
    """`user.sqlite`. Its attributes serve some tables each, and its methods the rest."""

    def __init__(self, folder: Path, *, migrate: bool = True) -> None:
        """Open or make it. Without `migrate`, only what every format holds can be read."""
        self.folder = folder
        self.database = Database(
            folder / "user.sqlite", _MIGRATIONS, precious=True, migrate=migrate
        )
        self.files, self.labels = KnownFiles(self.database), LabelStore(self.database)
        self.history, self.strokes = History(self.database), StrokeStore(self.database)
        self.vectors = VectorStore(self.database)

    def close(self) -> None:
        self.database.close()

    def get(self, name: str, default: Any = None) -> Any:
        """Read a setting."""
        rows = self.database.rows("SELECT json FROM settings WHERE name = ?", [name])
        return json.loads(rows[0][0]) if rows else default

    def put(self, **values: object) -> None:
        """Store some settings, together or not at all."""
        rows = [(name, to_json(value)) for name, value in values.items()]
        with self.database.transaction() as connection:
            connection.executemany("REPLACE INTO settings VALUES (?, ?)", rows)

    def add_run(
        self, number: int | None, facts: Mapping[str, Any], arrays: Mapping[str, Array]
    ) -> int:
        """Keep a tuning's result, and return its number. None takes the next one."""
        row = (number, to_json(facts), to_npz(arrays))
        with self.database.transaction() as connection:
            return connection.execute("INSERT INTO runs VALUES (?, ?, ?)", row).lastrowid or 0

    def runs(self) -> list[tuple[int, dict[str, Any], dict[str, Array]]]:
        rows = self.database.rows("SELECT * FROM runs ORDER BY number")
        return [(n, json.loads(facts), from_npz(data)) for n, facts, data in rows]

    def delete_run(self, number: int) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM runs WHERE number = ?", [number])

    def put_comparison(
        self, axis: str, facts: Mapping[str, Any], arrays: Mapping[str, Array]
    ) -> None:
        row = (axis, to_json(facts), to_npz(arrays))
        with self.database.transaction() as connection:
            connection.execute("REPLACE INTO comparisons VALUES (?, ?, ?)", row)

    def comparisons(self) -> list[tuple[str, dict[str, Any], dict[str, Array]]]:
        rows = self.database.rows("SELECT * FROM comparisons")
        return [(axis, json.loads(facts), from_npz(data)) for axis, facts, data in rows]

    def put_search(
        self, name: str, search: StoredSearch | None, *, is_recorded: bool
    ) -> int | None:
        """Store or delete a search, and return the number of the change if one is recorded."""
        row = search and (to_json(search[0]), to_npz(search[1]))
        with self.database.transaction() as connection:
            if is_recorded:
                version = row and keep_search(connection, *row)
                return record(connection, [Assignment(NO_FILE, name, SEARCH, version)], TYPED)
            connection.execute("DELETE FROM searches WHERE name = ?", [name])
            if row:
                connection.execute("INSERT INTO searches VALUES (?, ?, ?)", (name, *row))
        return None

    def search_names(self) -> list[str]:
        return [name for (name,) in self.database.rows("SELECT name FROM searches")]

    def search(self, name: str) -> StoredSearch | None:
        rows = self.database.rows("SELECT json, arrays FROM searches WHERE name = ?", [name])
        return (json.loads(rows[0][0]), from_npz(rows[0][1])) if rows else None

    def holds_work(self) -> bool:
        """Say whether there are labels, strokes, named searches, runs or loaded vectors."""
        tables: tuple[str, ...] = ("labels", "runs", "searches WHERE name != ''")
        tables += (f"settings WHERE name GLOB '{VECTORS}*'",)
        return any(self.database.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in tables)

    def work_digest(self) -> str:
        """Return a short text that changes whenever that work does."""
        queries = (
            "SELECT file, part, label, specimen FROM labels ORDER BY 1, 2",
            "SELECT name, json FROM searches WHERE name != '' ORDER BY 1",
            "SELECT number FROM runs",
        )
        work = list(map(self.database.rows, queries))
        later = "pixel_size, excluded, dismissed, strokes, classes"
        with suppress(DamagedStoreError):  # a store that was not migrated has no such columns
            work += self.database.rows(
                f"SELECT file, part, {later} FROM labels WHERE coalesce({later}) NOT NULL "
                "ORDER BY 1, 2"
            )
        work += [[*row] for row in sorted(stored_versions(self.database.rows).items())]
        return hashlib.sha256(ascii(work).encode()).hexdigest()
