"""Which store belongs to which folder of images.

A store never moves, so a program that has it open always writes to the right place. When its
folder moves, only the path that it records changes.
"""

import hashlib
import os
import secrets
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from lookalike.errors import StoreError
from lookalike.home import home
from lookalike.store.user import UserStore
from lookalike.writing import writing

_OWNER = "folder.txt"


def stores_folder() -> Path:
    return home() / "collections"


def all_stores() -> dict[Path, Path]:
    """Return each store's folder of images, by the store."""
    owners = (
        (file.parent, owner_of(file.parent)) for file in stores_folder().glob("[!t]*/user.sqlite")
    )
    return {store: owner for store, owner in sorted(owners) if owner}


def owner_of(store: Path) -> Path | None:
    """Return the folder of images that a store belongs to, if that can be read."""
    with suppress(OSError):
        return Path(os.fsdecode((store / _OWNER).read_bytes()))
    with suppress(StoreError), closing(UserStore(store, migrate=False)) as user:  # format 1
        return Path(folder) if (folder := user.get("folder")) else None
    return None


def set_owner(store: Path, root: Path) -> None:
    with writing(store / _OWNER) as scratch:
        scratch.write_bytes(os.fsencode(root))


def claim(store: Path, root: Path) -> None:
    """Record the folder of a store from format 1, which kept it in its database."""
    if not os.path.exists(store / _OWNER):
        set_owner(store, root)


def same_folder(one: Path, other: Path) -> bool:
    """Say whether two resolved paths are one folder, as macOS's cases and Unicode forms can be."""
    spellings = {unicodedata.normalize("NFC", str(path).casefold()) for path in (one, other)}
    with suppress(OSError):
        return one == other or (len(spellings) == 1 and one.samefile(other))
    return False


def find_store(root: Path) -> Path | None:
    """Find the store of a folder of images, if it has one."""
    first = next(_names(root))
    # Format 1 knew a store by this name alone.
    is_claimed = os.path.exists(first / _OWNER) and owner_of(first) != root
    if os.path.exists(first / "user.sqlite") and not is_claimed:
        return first
    fitting = {store: owner for store, owner in all_stores().items() if same_folder(owner, root)}
    return max(fitting, key=lambda store: fitting[store] == root, default=None)


def new_store(root: Path) -> Path:
    """Make the directory for a folder's store. Two programs that do so at once get the same."""
    store = next(
        one
        for one in _names(root)
        if not os.path.exists(one / "user.sqlite") or owner_of(one) == root
    )
    try:
        store.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(
            f"Cannot use {store}: {error.strerror}. Check that its disk has room and is writable, "
            "or set LOOKALIKE_HOME to another folder."
        ) from error
    set_owner(store, root)
    return store


def _names(root: Path) -> Iterator[Path]:
    """Yield the directories that a folder's store may have, in order of preference."""
    name = hashlib.sha256(os.fsencode(os.path.normcase(root))).hexdigest()[:16]
    return (stores_folder() / f"{name}{f'-{n}' if n else ''}" for n in count())


def delete_store(store: Path) -> None:
    """Delete all of a store or none of it, and whatever an interrupted program left beside it."""
    try:
        store.rename(store.with_name(f"tmp-{secrets.token_hex(6)}"))
    except OSError as error:
        raise StoreError(
            f"Cannot delete {store}: {error.strerror}. Close any program that has it open."
        ) from error
    for leftover in stores_folder().glob("tmp*"):
        shutil.rmtree(leftover, ignore_errors=True)


def disk_use(store: Path) -> int:
    total = 0
    for file in store.rglob("*"):
        with suppress(OSError):  # SQLite's side files come and go
            total += file.stat().st_size
    return total
