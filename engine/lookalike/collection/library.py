"""All the collections that have a store: listing them, forgetting one, and following a move."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.collection.indexing import digest_of
from lookalike.collection.scan import is_away
from lookalike.errors import LookalikeError, StoreError
from lookalike.store.home import link_path, store_folder, stores_folder
from lookalike.store.user import UserStore

_N_CHECKED = 16


@dataclass(frozen=True)
class Stored:
    folder: Path
    disk_use: int
    """In bytes."""
    holds_work: bool
    """Whether it has labels, saved searches or runs."""
    store: Path = field(repr=False)


def resolved(folder: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(Path(folder).expanduser()))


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
    found = [Stored(folder, disk_use(at), user.holds_work(), at) for at, folder, user in _stores()]
    return sorted(found, key=lambda stored: stored.folder)


def forget(folder: str | os.PathLike[str]) -> None:
    """Delete all that Lookalike keeps of a collection, labels and searches too, but no image."""
    store = store_folder(resolved(folder))
    if not store.is_dir():
        raise LookalikeError(f"Lookalike keeps nothing for {folder}.")
    try:
        shutil.rmtree(store)
        for link in stores_folder().glob("*.link"):
            if link.read_bytes() == store.name.encode():
                link.unlink()
    except OSError as error:
        raise StoreError(
            f"Cannot delete {store}: {error.strerror}. Close any program that has it open."
        ) from error


def relink(old: str | os.PathLike[str], new: str | os.PathLike[str]) -> None:
    """Say that a collection's folder is now at `new`. Nothing has to be indexed again."""
    store, root = store_folder(resolved(old)), resolved(new)
    if not (store / "user.sqlite").is_file():
        raise LookalikeError(f"Lookalike keeps nothing for {old}.")
    if store_folder(root) != store and store_folder(root).is_dir():
        raise LookalikeError(f"{new} is a collection of its own already. Forget it first.")
    with closing(UserStore(store)) as user:
        if not _share_found(user, root):
            raise LookalikeError(f"{new} does not hold the images of {old}. Choose their folder.")
        _link(root, store)
        user.put(folder=str(root))


def follow_move(root: Path) -> None:
    """If a new folder holds most of the files of a collection that has gone, it is that one."""
    shares = {at: _share_found(user, root) for at, folder, user in _stores() if is_away(folder)}
    if shares and max(shares.values()) > 0.5:
        _link(root, max(shares, key=shares.__getitem__))


def _share_found(user: UserStore, root: Path) -> float:
    files, found = user.files.some(_N_CHECKED), 0
    for path, digest in files.items():
        with suppress(OSError):
            found += (root / path).is_file() and digest_of(root / path) == digest
    return found / max(len(files), 1)


def _link(root: Path, store: Path) -> None:
    try:
        link_path(root).write_text(store.name, "ascii")
    except OSError as error:
        raise StoreError(f"Cannot write in {stores_folder()}: {error.strerror}.") from error
