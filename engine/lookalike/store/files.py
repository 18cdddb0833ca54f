"""A lasting number for each of the user's files. Copies share a content, so that cannot serve."""

import json
import os
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from pathlib import PurePosixPath

from lookalike.store.database import Database


def follow(
    known: Mapping[int, tuple[str | None, str]],
    present: Mapping[str, str],
    gone: Container[int] = (),
) -> dict[int, str]:
    """Which present file each numbered one is now, from paths and digests.

    It is the one with its path and content; or else its content, by preference under the same
    name; or else, unless it was `gone` already, its path, since it was edited.
    """
    found = {n: path for n, (path, digest) in known.items() if path and present.get(path) == digest}
    free = dict.fromkeys(sorted(present.keys() - found.values()))
    by_content = defaultdict(list)
    for path in free:
        by_content[present[path]].append(path)
    for same_name in (True, False):
        # Of a file and a copy that was deleted long ago, the one that was seen last goes first.
        for number in sorted(known.keys() - found.keys(), key=lambda n: (not known[n][0], n)):
            old, digest = known[number]
            for path in by_content.get(digest, ()):
                if not same_name or PurePosixPath(path).name == PurePosixPath(old or "").name:
                    found[number] = path
                    by_content[digest].remove(path)
                    del free[path]
                    break
    unfound = ((n, path) for n, (path, _) in known.items() if n not in found and n not in gone)
    return found | {n: path for n, path in unfound if path and path in free}


class Files:
    """Rows are never deleted: a file that comes back gets its labels and marks back."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def keep_up(self, present: Mapping[str, str], unreadable: Container[str]) -> None:
        """Given every file's digest by its path, and the paths of those that have none just now."""
        with self._database.transaction() as connection:
            rows = connection.execute("SELECT * FROM files").fetchall()
            known = {n: (path and os.fsdecode(path), digest) for n, path, digest, _ in rows}
            found = follow(known, present, {row[0] for row in rows if not row[3]})
            changed = {n: path for n, path in found.items() if known[n] != (path, present[path])}
            displaced = [n for n, (path, _) in known.items() if n not in found and path in present]
            put = connection.executemany
            put("UPDATE files SET path = NULL WHERE number = ?", zip([*changed, *displaced]))
            moves = [(os.fsencode(path), present[path], n) for n, path in changed.items()]
            put("UPDATE files SET path = ?, digest = ? WHERE number = ?", moves)
            if present:  # an empty folder may be a missing drive's mount point
                there = {n for n, (path, _) in known.items() if n in found or path in unreadable}
                flips = [(n in there, n) for n, _, _, was in rows if was != (n in there)]
                put("UPDATE files SET present = ? WHERE number = ?", flips)
            new = sorted(present.keys() - found.values())
            put(
                "INSERT INTO files VALUES (NULL, ?, ?, 1)",
                [(os.fsencode(p), present[p]) for p in new],
            )

    def numbers(self, digests: Mapping[str, str]) -> dict[str, int]:
        """By path. A file that is still being indexed gets its number now."""
        with self._database.transaction() as connection:
            numbers = {}
            for path, digest in digests.items():
                find = "SELECT number FROM files WHERE path = ?", [os.fsencode(path)]
                if not (row := connection.execute(*find).fetchone()):
                    add = "INSERT INTO files VALUES (NULL, ?, ?, 1)", (os.fsencode(path), digest)
                    row = (connection.execute(*add).lastrowid,)
                numbers[path] = row[0]
            return numbers

    def paths(self, numbers: Iterable[int]) -> dict[int, str]:
        query = "SELECT number, path FROM files WHERE number IN (SELECT value FROM json_each(?))"
        rows = self._database.rows(query, [json.dumps(list(numbers))])
        return {number: os.fsdecode(path) for number, path in rows if path}

    def some(self, count: int) -> dict[str, str]:
        """Some paths and their digests, or all for -1, to know the folder by if it is moved."""
        query = "SELECT path, digest FROM files WHERE present ORDER BY digest LIMIT ?"
        return {os.fsdecode(path): digest for path, digest in self._database.rows(query, [count])}
