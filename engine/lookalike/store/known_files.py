"""A lasting number for each of the user's files. Copies share a content, so that cannot serve."""

import json
import os
import secrets
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from lookalike.store.database import IN_LIST, Database
from lookalike.store.index import FileRecord
from lookalike.store.recording import EDITED, SETTLED, inherit


class Presence(IntEnum):
    """Whether a known file is in the folder."""

    GONE = 0
    HERE = 1
    UNREADABLE = 2
    """Something is at its path, but cannot be looked at just now."""


class KnownFile(NamedTuple):
    """A file as it was last seen. It stays known when it goes, in case it comes back."""

    number: int
    path: str
    digest: str
    presence: int = Presence.HERE
    inode: str = ""
    heir: int | None = None
    """An edited version, which stands in for it while it is gone."""

    @classmethod
    def new(cls, record: FileRecord) -> "KnownFile":
        # At random, so that no two collections, nor two copies of one, give out the same number.
        return cls(secrets.randbits(62), record.stamp.path, record.digest, inode=record.inode)


@dataclass
class FileMatches:
    """What a scan changes among the known files."""

    files: dict[int, KnownFile] = field(default_factory=dict)
    doubts: list[tuple[int, int]] = field(default_factory=list)
    """A file with work that has gone, and a new one that may or may not be the same picture."""
    replaced: list[tuple[int, int]] = field(default_factory=list)
    """Each file whose path has been taken by another picture, and that picture."""


def known_files(rows: Iterable[Any]) -> dict[int, KnownFile]:
    """Read rows of the table `files`, by their numbers."""
    return {n: KnownFile(n, os.fsdecode(path or b""), *rest) for n, path, *rest in rows}


def put_files(connection: sqlite3.Connection, files: Iterable[KnownFile]) -> None:
    rows = [(one.number, os.fsencode(one.path), *one[2:]) for one in files]
    connection.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", rows)


class KnownFiles:
    """The tables of the files that were ever numbered, and of the doubts about them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[int, KnownFile]:
        return known_files(self._database.rows("SELECT * FROM files"))

    def some(self, numbers: Iterable[int], digests: Iterable[str]) -> dict[int, KnownFile]:
        """Return the files that have one of these numbers, or one of these contents."""
        query = f"SELECT * FROM files WHERE number {IN_LIST} OR digest {IN_LIST}"
        lists = [json.dumps(list(values)) for values in (numbers, digests)]
        return known_files(self._database.rows(query, lists))

    def numbers(self) -> list[int]:
        return list(
            json.loads(self._database.rows("SELECT json_group_array(number) FROM files")[0][0])
        )

    def heirs(self) -> dict[int, int]:
        return dict(self._database.rows("SELECT number, heir FROM files WHERE heir NOT NULL"))

    def changes_since(self, mark: int) -> tuple[int, set[int] | None]:
        """Return the journal's mark, and the numbers of the files that changed since one."""
        return self._database.changes_since(mark)

    def add_strangers(self, records: Iterable[FileRecord]) -> list[KnownFile]:
        """Number the files whose path and content are both new, since they can have no past."""
        known = """SELECT * FROM files WHERE digest = ? UNION
            SELECT * FROM files WHERE path = ? AND present"""
        numbered = []
        with self._database.transaction() as connection:
            for record in records:
                new = KnownFile.new(record)
                rows = connection.execute(known, (new.digest, os.fsencode(new.path)))
                if not (found := known_files(rows).values()):
                    put_files(connection, [new])
                # Another program may have numbered it already.
                numbered += [one for one in found or [new] if one[1:4] == new[1:4]]
        return numbered

    def apply(self, matching: FileMatches, before: Mapping[int, KnownFile], mark: int) -> bool:
        """Make a scan's changes in one transaction, unless there are others since a mark."""
        with self._database.transaction() as connection:
            if connection.execute("SELECT max(mark) FROM journal").fetchone() != (mark,):
                return False
            put_files(connection, matching.files.values())
            connection.executemany("REPLACE INTO doubts VALUES (?, ?)", matching.doubts)
            connection.executemany(
                "REPLACE INTO doubts SELECT file, ?2 FROM doubts WHERE candidate = ?1",
                matching.replaced,
            )
            files = matching.files.values()
            edited = (f for f in files if f.digest != before.get(f.number, f).digest)
            # Their tiles may have changed places.
            query = "DELETE FROM suggestions WHERE file = ? AND part != ''"
            connection.executemany(query, ([file.number] for file in edited))
            changed = (f for f in files if f.heir != before.get(f.number, f).heir)
            inherit(connection, [(f.number, f.heir) for f in changed if f.heir], EDITED)
        return True

    def doubts(self) -> list[tuple[int, str, int]]:
        """List each gone file's number and last path, with the number of a file that may be it."""
        rows = self._database.rows(
            """SELECT old.number, old.path, new.number FROM doubts
            JOIN files old ON old.number = file JOIN files new ON new.number = candidate
            WHERE NOT old.present AND new.present"""
        )
        return [(number, os.fsdecode(path), candidate) for number, path, candidate in rows]

    def settle(self, pairs: Sequence[tuple[int, int]], *, same: bool) -> int | None:
        """End some doubts. Return the number of the change to the labels, if there was one."""
        with self._database.transaction() as connection:
            accepted, doubt = [], "DELETE FROM doubts WHERE file = ? {} candidate = ?"
            for pair in pairs:
                if connection.execute(doubt.format("AND"), pair).rowcount and same:
                    connection.execute(doubt.format("OR"), pair)
                    connection.execute("UPDATE files SET heir = ? WHERE number = ?", pair[::-1])
                    connection.execute(
                        """REPLACE INTO same_pictures SELECT old.digest, new.digest
                        FROM files old, files new WHERE old.number = ? AND new.number = ?""",
                        pair,
                    )
                    accepted.append(pair)
            return inherit(connection, accepted, SETTLED)

    def with_work(self) -> dict[int, object]:
        """Say what work hangs on each file that has any, in a form that can be compared."""
        marked = "SELECT value FROM searches, json_tree(searches.json) WHERE key = 'file'"
        work: dict[int, Any] = {number: [] for (number,) in self._database.rows(marked)}
        given = "label, specimen, pixel_size, excluded, strokes"
        query = (
            f"SELECT file, part, {given} FROM labels WHERE coalesce({given}) NOT NULL ORDER BY 1, 2"
        )
        for number, *rest in self._database.rows(query):
            work.setdefault(number, []).append(rest)
        return work

    def sample(self, count: int, *, gone: bool = False) -> dict[str, str]:
        """Return some paths and their digests, or all for -1, to know a moved folder by.

        With `gone`, they are of files with work that have left the collection.
        """
        query = "SELECT number, path, digest FROM files WHERE (present = 0) = ? ORDER BY digest"
        rows = self._database.rows(f"{query} LIMIT ?", [gone, -1 if gone else count])
        if gone and rows:
            work = self.with_work()
            rows = [row for row in rows if row[0] in work][: None if count < 0 else count]
        return {os.fsdecode(path or b""): digest for _, path, digest in rows}
