"""Pairing another store's files with ours by their contents, whatever they are called."""

import posixpath
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator

from lookalike.items.item import natural_key
from lookalike.items.listing import lineage
from lookalike.store.database import Database
from lookalike.store.known_files import KnownFile, KnownFiles, Presence, known_files, put_files

_COUNTED_NUMBERS = 2**32  # format 1 numbered every collection's files from 1


def counterparts(connection: sqlite3.Connection, other: Database) -> dict[int, int]:
    """Give each of another store's files one of our numbers. One that we lack is added, as gone."""
    ours = known_files(connection.execute("SELECT * FROM files"))
    theirs, worked = KnownFiles(other).all(), KnownFiles(other).with_work()
    excluded = {n for (n,) in other.rows("SELECT file FROM labels WHERE length(excluded)")}

    def claim(file: KnownFile) -> tuple[bool, ...]:
        """The least is the strongest. A copy that was excluded must not exclude our only one."""
        return not file.presence, file.number in excluded, file.number not in worked

    # A store that began as a copy of this one knows a file by our number, through any edit.
    found = {n: n for n in theirs if n > _COUNTED_NUMBERS and n in ours and ours[n].presence}
    our_copies, their_copies = _by_content(ours, found), _by_content(theirs, found)
    for digest, files in their_copies.items():
        here = [file for file in our_copies[digest] if file.presence]
        found |= _pair(files, here, claim)
        gone = [file for file in our_copies[digest] if not file.presence]
        found |= _pair([file for file in files if file.number not in found], gone, claim)
    heirs = {one.number: one.heir for one in ours.values() if one.heir and not one.presence}
    found = {number: lineage(own, heirs)[-1] for number, own in found.items()}
    for number in theirs.keys() - found.keys():
        found[number], file = secrets.randbits(62), theirs[number]
        put_files(connection, [KnownFile(found[number], file.path, file.digest, Presence.GONE)])
    return found


def _by_content(files: dict[int, KnownFile], paired: dict[int, int]) -> dict[str, list[KnownFile]]:
    groups = defaultdict(list)
    for file in files.values():
        if file.number not in paired:
            groups[file.digest].append(file)
    return groups


def _pair(
    theirs: list[KnownFile], ours: list[KnownFile], claim: Callable[[KnownFile], tuple[bool, ...]]
) -> dict[int, int]:
    """Pair identical files: by their paths, then by their names, and the rest in natural order.

    If we have too few, they go to those of theirs with the least `claim`.
    """
    spellings: list[Callable[[str], str]] = [str, posixpath.basename]
    theirs, pairs = sorted(theirs, key=claim), {}
    for name in spellings:
        free = {name(file.path): file.number for file in ours}
        for file in theirs:
            if file.presence and name(file.path) in free:
                pairs[file.number] = free.pop(name(file.path))
        taken = set(pairs.values())
        theirs = [file for file in theirs if file.number not in pairs]
        ours = [file for file in ours if file.number not in taken]
    return pairs | dict(zip(_in_order(theirs[: len(ours)]), _in_order(ours), strict=False))


def _in_order(files: list[KnownFile]) -> Iterator[int]:
    ordered = sorted(files, key=lambda file: (not file.presence, natural_key(file.path)))
    return (file.number for file in ordered)
