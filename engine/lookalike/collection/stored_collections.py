"""All the collections that have a store: listing them, forgetting one, and following a move."""

import os
import shutil
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from lookalike.collection.current_items import INVENTORY
from lookalike.collection.indexing.scan import is_away, scan
from lookalike.errors import ImageError, LookalikeError, StoreError
from lookalike.items.sources import digested
from lookalike.jobs import Progress
from lookalike.store.database import copy_database
from lookalike.store.folders import (
    all_stores,
    delete_store,
    disk_use,
    find_store,
    new_store,
    same_folder,
    set_owner,
)
from lookalike.store.index import CACHE
from lookalike.store.loaded_vectors import stored_versions
from lookalike.store.merging import merge_work
from lookalike.store.user import UserStore

_N_CHECKED = 16


@dataclass(frozen=True)
class StoredCollection:
    """A collection that Lookalike keeps data for."""

    folder: Path
    disk_use: int
    """In bytes."""
    holds_work: bool
    """Whether it has labels, strokes, saved searches or runs."""


def resolved(folder: str | os.PathLike[str]) -> Path:
    """Return the path that a collection is known by: absolute, with links and ~ expanded."""
    return Path(os.path.realpath(os.path.expanduser(folder)))


def _readable_stores() -> Iterator[tuple[Path, UserStore]]:
    """Open each store that can be read, and give it after its collection's folder."""
    for store, folder in all_stores().items():
        with suppress(StoreError), closing(UserStore(store, migrate=False)) as user:
            user.holds_work()  # so that a damaged one is passed over here
            yield folder, user


def store_of(folder: str | os.PathLike[str]) -> Path:
    """Find a collection's store, or raise an error."""
    if (store := find_store(resolved(folder))) is None:
        raise LookalikeError(f"Lookalike keeps nothing for {folder}.")
    return store


def collections() -> list[StoredCollection]:
    """List the collections that Lookalike keeps data for."""
    found = [
        StoredCollection(at, disk_use(user.folder), user.holds_work())
        for at, user in _readable_stores()
    ]
    return sorted(found, key=lambda stored: stored.folder)


def holds_work(folder: str | os.PathLike[str]) -> bool:
    """Say whether forgetting it might lose work, as it might if the store cannot be read."""
    if (store := find_store(resolved(folder))) is None:
        return False
    with suppress(StoreError), closing(UserStore(store, migrate=False)) as user:
        return user.holds_work()
    return True


def has_vectors(folder: str | os.PathLike[str]) -> bool:
    """Say whether a collection has loaded vectors, without opening it."""
    if store := find_store(resolved(folder)):
        with suppress(StoreError), closing(UserStore(store, migrate=False)) as user:
            return bool(stored_versions(user.database.rows))
    return False


def forget(folder: str | os.PathLike[str]) -> None:
    """Delete all that Lookalike keeps of a collection, all your work too, but no image.

    Args:
        folder: The collection's folder, which need not exist any more.
    """
    delete_store(store_of(folder))


def relink(old: str | os.PathLike[str], new: str | os.PathLike[str]) -> None:
    """Say where a collection's folder has gone. Nothing has to be indexed again.

    Args:
        old: Where the folder was.
        new: Where it is now. It must hold some of the collection's images.
    """
    store, root = store_of(old), resolved(new)
    if (other := find_store(root)) == store:
        return
    with closing(UserStore(store)) as user:
        contents, files = _Contents(root), user.files
        digests = {*files.sample(-1).values(), *files.sample(-1, gone=True).values()}
        if not contents.share_of(files.sample(_N_CHECKED)) and not contents.has_any(digests):
            raise LookalikeError(f"{new} does not hold the images of {old}. Choose their folder.")
    if holds_work(root):
        raise LookalikeError(
            f"{new} has labels, strokes or other work of its own. Merge the two, or forget it."
        )
    if other is not None:
        delete_store(other)
    _move(store, resolved(old), root)


def _move(store: Path, old: Path, new: Path) -> None:
    """Give a store to another folder. The old one is remembered, as this may be only its clone."""
    with closing(UserStore(store)) as user:
        user.put(former_folders=[*user.get("former_folders", []), str(old)])
    set_owner(store, new)


def store_for_new_folder(root: Path) -> Path:
    """Make a folder's store, carrying on any collection whose pictures have come here.

    The very same folder takes its store along. Any other may be a backup, so it gets a copy.
    """
    contents, candidates = _Contents(root), []
    for folder, user in _readable_stores():
        files = user.files.sample(_N_CHECKED)
        if (share := contents.share_of(files)) > 0.5:
            has_left = not _is_in(folder, files)
            is_same = has_left and user.get("identity") == identity(root)
            if not has_left and str(root) not in user.get("former_folders", []):
                continue
        elif (share := contents.share_of(user.files.sample(_N_CHECKED, gone=True))) > 0.5:
            is_same = False  # its folder was filled with other pictures
        else:
            continue
        used = (user.folder / "user.sqlite").stat().st_mtime
        candidates.append((is_same, share, used, user.folder, folder))
    if not candidates:
        return new_store(root)
    is_same, _, _, old, folder = max(candidates)
    if is_same:
        _move(old, folder, root)
        return old
    if not (store := new_store(root)).joinpath("user.sqlite").exists():
        with suppress(LookalikeError):  # it can be computed again
            copy_database(old / "index.sqlite", store / "index.sqlite")
            with suppress(OSError):
                shutil.copytree(
                    old / CACHE, store / CACHE, ignore=shutil.ignore_patterns(INVENTORY)
                )
        copy_database(old / "user.sqlite", store / "user.sqlite")
        with closing(UserStore(store)) as user:
            user.put(former_folders=[], merged={old.name: user.work_digest()})
    return store


def other_stores(root: Path, user: UserStore) -> list[StoredCollection]:
    """List the stores of missing folders that fit this one too, and hold work that it lacks."""
    found, digests = [], cache(lambda: set(user.files.sample(-1).values()))
    for folder, other in _readable_stores():
        if other.folder != user.folder and (is_away(folder) or same_folder(folder, root)):
            theirs = list(other.files.sample(_N_CHECKED).values())
            if other.holds_work() and 2 * sum(one in digests() for one in theirs) > len(theirs):
                shared = (
                    user.get("merged", {}).get(other.folder.name),
                    other.get("merged", {}).get(user.folder.name),
                )
                if other.work_digest() not in shared:
                    found.append(StoredCollection(folder, disk_use(other.folder), True))
    return found


def merge_into(user: UserStore, folder: str | os.PathLike[str]) -> int | None:
    """Bring in another collection's work, and return the number of the change, if any."""
    if (store := store_of(folder)) == user.folder:
        raise LookalikeError(f"{folder} is this collection. Name the other one.")
    with closing(UserStore(store)) as other:
        if not set(other.files.sample(-1).values()) & set(user.files.sample(-1).values()):
            raise LookalikeError(f"{folder} has none of this collection's images.")
        merge = merge_work(user.database, other.database, f"merged from {resolved(folder)}")
        user.put(merged=user.get("merged", {}) | {store.name: other.work_digest()})
    return merge.change


def identity(root: Path) -> list[int]:
    """Return what a folder keeps when it is moved within its drive. A cloned drive shares it."""
    status = root.stat()
    return [status.st_dev, status.st_ino]


def _digest(path: Path) -> str | None:
    with suppress(ImageError), digested(path) as (_, digest):
        return digest
    return None


def _is_in(folder: Path, files: Mapping[str, str]) -> bool:
    """Say whether most of some files, given as digests by their paths, are in a folder."""
    return 2 * sum(_digest(folder / path) == digest for path, digest in files.items()) > len(files)


class _Contents:
    """The files under a folder, which are read only as they are asked about."""

    def __init__(self, root: Path) -> None:
        self._root = root

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for file in scan(self._root, Progress()).files:
            paths[file.path.rpartition("/")[2]].append(file.path)
        return paths

    def has_any(self, digests: Container[str]) -> bool:
        """Say whether any of a sample of the files here has one of these contents."""
        paths = [path for namesakes in self._by_name.values() for path in namesakes]
        return any(
            _digest(self._root / p) in digests for p in paths[:: len(paths) // _N_CHECKED + 1]
        )

    def share_of(self, files: Mapping[str, str]) -> float:
        """Say what share of some files is here under the same name, in whatever sub-folder."""
        found = 0
        for path, digest in files.items():
            namesakes = self._by_name.get(path.rpartition("/")[2], [])
            likeliest = sorted(namesakes, key=path.__ne__)[:_N_CHECKED]
            found += any(_digest(self._root / other) == digest for other in likeliest)
        return found / max(len(files), 1)
