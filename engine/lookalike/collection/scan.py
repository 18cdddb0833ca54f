"""Find the images under a folder."""

import os
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.errors import LookalikeError
from lookalike.home import home
from lookalike.images.decode import SUFFIXES, is_image, reason_for
from lookalike.jobs import Progress
from lookalike.store.index import Stamp

# What network drives, archivers and Windows leave beside a user's files.
_CLUTTER = {"@eadir", "#recycle", "__macosx", "thumbs.db", "$recycle.bin"}
_WINDOWS_HIDDEN = 0x2


@dataclass(frozen=True)
class Problem:
    """A file or folder that was left out. `path` is relative to the collection, like an id."""

    path: str
    reason: str


@dataclass
class Scan:
    files: list[Stamp] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    closed_folders: list[str] = field(default_factory=list)
    """Prefixes that could not be listed. What was under them is out of reach, not deleted."""


def _is_clutter(entry: os.DirEntry[str]) -> bool:
    return entry.name.startswith(".") or entry.name.lower() in _CLUTTER


def is_away(root: Path) -> bool:
    """Say whether a folder is missing or, like the mount point of a missing drive, empty."""
    try:
        with os.scandir(root) as entries:
            return all(map(_is_clutter, entries))
    except OSError:
        return True


def scan(root: Path, progress: Progress) -> Scan:
    """List the images. Every folder is visited once, however it is linked."""
    result = Scan()
    visited = {home()} - {root}
    # Links wait at the back, so that a folder is found under its real name if it has one here.
    folders = deque([""])
    while folders:
        prefix = folders.popleft()
        folder = Path(os.path.realpath(root / prefix))
        if folder in visited:
            continue
        visited.add(folder)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            if not prefix:
                raise LookalikeError(
                    f"Cannot read the folder {root}: {error.strerror}. Is its drive connected?"
                ) from error
            result.problems[prefix.rstrip("/")] = reason_for(error)
            result.closed_folders.append(prefix)
            continue
        for entry in entries:
            progress.report("Looking for images", len(result.files))
            _visit(entry, prefix + entry.name, result, folders)
    return result


def _visit(entry: os.DirEntry[str], path: str, result: Scan, folders: deque[str]) -> None:
    if _is_clutter(entry):
        return
    try:
        status = entry.stat()
    except OSError as error:
        if Path(path).suffix.lower() in SUFFIXES:
            result.problems[path] = (
                "its link is broken" if entry.is_symlink() else reason_for(error)
            )
        return
    if getattr(status, "st_file_attributes", 0) & _WINDOWS_HIDDEN:
        return
    if entry.is_dir():
        (folders.append if entry.is_symlink() else folders.appendleft)(path + "/")
    elif entry.is_file() and is_image(entry.path):
        result.files.append(Stamp(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
