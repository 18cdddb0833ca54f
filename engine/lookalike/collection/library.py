"""All the collections that have a store: listing them, forgetting one, and following a move."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lookalike.collection.indexing import digest_of
from lookalike.collection.scan import is_away, scan
from lookalike.errors import LookalikeError, StoreError
from lookalike.jobs import Progress
from lookalike.store.database import copy_database
from lookalike.store.home import store_folder, stores_folder
from lookalike.store.user import UserStore

_N_CHECKED = 16


@dataclass(frozen=True)
class Stored:
    folder: Path
    disk_use: int
    """In bytes."""
    holds_work: bool
    """Whether it has labels, saved searches or runs."""


def resolved(folder: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(folder)))


def disk_use(store: Path) -> int:
    total = 0
    for file in store.glob("*"):
        with suppress(OSError):  # SQLite's side files come and go
            total += file.stat().st_size
    return total


def _stores() -> Iterator[tuple[Path, Path, UserStore]]:
    """Each one that can be read, with its collection's folder."""
    for file in sorted(stores_folder().glob("*/user.sqlite")):
        with suppress(StoreError), closing(UserStore(file.parent)) as user:
            if folder := user.get("folder"):
                yield file.parent, Path(folder), user


def collections() -> list[Stored]:
    """The collections that Lookalike keeps data for."""
    found = [Stored(folder, disk_use(at), user.holds_work()) for at, folder, user in _stores()]
    return sorted(found, key=lambda stored: stored.folder)


def holds_work(folder: str | os.PathLike[str]) -> bool:
    """Whether forgetting it might lose what the user made, as it might if that cannot be read."""
    store = store_folder(resolved(folder))
    with suppress(StoreError):
        if not (store / "user.sqlite").exists():
            return False
        with closing(UserStore(store)) as user:
            return user.holds_work()
    return True


def forget(folder: str | os.PathLike[str]) -> None:
    """Delete all that Lookalike keeps of a collection, labels and searches too, but no image."""
    store = store_folder(resolved(folder))
    if not store.is_dir():
        raise LookalikeError(f"Lookalike keeps nothing for {folder}.")
    try:
        shutil.rmtree(store)
    except OSError as error:
        raise StoreError(
            f"Cannot delete {store}: {error.strerror}. Close any program that has it open."
        ) from error


def relink(old: str | os.PathLike[str], new: str | os.PathLike[str]) -> None:
    """Say that a collection's folder is now at `new`. Nothing has to be indexed again."""
    store, root = store_folder(resolved(old)), resolved(new)
    if not (store / "user.sqlite").is_file():
        raise LookalikeError(f"Lookalike keeps nothing for {old}.")
    if store_folder(root) == store:
        return
    with closing(UserStore(store)) as user:
        contents = _Contents(root)
        if not contents.share_of(user) and not contents.has_renamed(user):
            raise LookalikeError(f"{new} does not hold the images of {old}. Choose their folder.")
    if holds_work(root):
        raise LookalikeError(f"{new} has labels, searches or runs of its own. Forget it first.")
    if store_folder(root).is_dir():
        forget(root)
    _hand_over(store, root, keep_old=False)


def follow_move(root: Path) -> None:
    """If a new folder holds most of the files of a collection that has gone, it carries that on.

    Unless it is the very same folder, it may be a backup of one whose drive is away, and so the old
    store is kept as well.
    """
    contents, best = _Contents(root), None
    for store, folder, user in _stores():
        if is_away(folder) and (share := contents.share_of(user)) > 0.5:
            is_same = user.get("identity") == identity(root)
            found = (is_same, share, (store / "user.sqlite").stat().st_mtime, store)
            best = max(best or found, found)
    if best is not None:
        _hand_over(best[-1], root, keep_old=not best[0])


def identity(root: Path) -> list[int]:
    """What a folder keeps when it is moved within its drive."""
    status = root.stat()
    return [status.st_dev, status.st_ino]


class _Contents:
    def __init__(self, root: Path) -> None:
        self._root = root

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for file in scan(self._root, Progress()).files:
            paths[file.path.rpartition("/")[2]].append(file.path)
        return paths

    def _digest(self, path: str) -> str | None:
        with suppress(OSError):
            return digest_of(self._root / path)
        return None

    def has_renamed(self, user: UserStore) -> bool:
        """Whether any of a sample of the files here is a collection's, under whatever name."""
        known = set(user.files.some(-1).values())
        paths = [path for namesakes in self._by_name.values() for path in namesakes]
        return any(self._digest(path) in known for path in paths[:: len(paths) // _N_CHECKED + 1])

    def share_of(self, user: UserStore) -> float:
        """How many of a sample of a collection's files are here, in whatever sub-folder."""
        files, found = user.files.some(_N_CHECKED), 0
        for path, digest in files.items():
            namesakes = self._by_name.get(path.rpartition("/")[2], [])
            likeliest = sorted(namesakes, key=path.__ne__)[:_N_CHECKED]
            found += any(self._digest(other) == digest for other in likeliest)
        return found / max(len(files), 1)


def _hand_over(store: Path, root: Path, *, keep_old: bool) -> None:
    """By a copy that appears whole or not at all, since the old one may be open."""
    try:
        with tempfile.TemporaryDirectory(dir=stores_folder()) as scratch:
            (copy := Path(scratch) / "store").mkdir()
            copy_database(store / "user.sqlite", copy / "user.sqlite")
            with suppress(StoreError):  # it can be computed again
                copy_database(store / "index.sqlite", copy / "index.sqlite")
            with closing(UserStore(copy)) as user:
                user.put(folder=str(root))
            if not store_folder(root).exists():  # another program may have been quicker
                copy.rename(store_folder(root))
    except OSError as error:
        raise StoreError(f"Cannot write in {stores_folder()}: {error.strerror}.") from error
    if not keep_old:
        shutil.rmtree(store, ignore_errors=True)
