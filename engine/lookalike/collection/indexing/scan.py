"""Finding the images under a folder, and noticing when it has changed."""

import os
import re
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple, TypeAlias

from lookalike.errors import LookalikeError
from lookalike.home import home
from lookalike.io.decode import SUFFIXES, is_image, reason_for
from lookalike.io.formats import RAW_SUFFIXES
from lookalike.io.formats.tescan import sidecar_path
from lookalike.jobs import Progress
from lookalike.store.index import Stamp

# What network drives, archivers, photo libraries and operating systems leave beside a user's files.
_CLUTTER = re.compile(
    r"""\..* | thumbs\.db | ehthumbs\.db | desktop\.ini | __macosx | icon\r | .*\.lrdata
    | @(eadir|recycle|recycle\.bin|recently-snapshot|snapshots?|__thumb|tmp|sharebin|transcode)
    | @(sharesnap|synoresource) | [#~](recycle|snapshots?) | \$recycle\.bin | recycler
    | ~\$lookalike-.*
    | lost\+found | system[ ]volume[ ]information | network[ ]trash[ ]folder | temporary[ ]items""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_WINDOWS_HIDDEN = 0x2
# A file that is only in the cloud: Windows's offline and two recall attributes; macOS's dataless.
_WINDOWS_REMOTE, _MAC_REMOTE = 0x1000 | 0x40000 | 0x400000, 0x40000000
_DEVELOPED = (".jpg", ".jpeg", ".jpe", ".heic", ".heif", ".hif")


FileStatus: TypeAlias = tuple[int, int] | None
"""A size and a time of modification, or None for what is out of reach."""


def file_status(path: str | Path) -> FileStatus:
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each of many folders is slow)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class FolderWatch(NamedTuple):
    """Notices changes at far less cost than a scan, though not a file that is edited in place."""

    root: Path
    seen: Mapping[str, FileStatus]
    """Every sub-folder, and some files that may still be being written, as an update saw them."""

    def changes(self) -> dict[str, FileStatus]:
        now = ((path, file_status(f"{self.root}/{path}")) for path in self.seen)
        return {path: look for path, look in now if look != self.seen[path]}


class SkipReason(StrEnum):
    """Why a scan leaves out something that may be a picture."""

    PAIRED_RAW = auto()
    HIDDEN = auto()
    IN_THE_CLOUD = auto()
    ICLOUD_STUB = auto()


@dataclass(frozen=True)
class Problem:
    """A file or folder that was left out. `path` is relative to the collection, like an id."""

    path: str
    reason: str


@dataclass
class Scan:
    """What one look through a folder found. Two are equal if they found the same images."""

    files: list[Stamp] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    closed_folders: list[str] = field(default_factory=list)
    """Prefixes that could not be listed. What was under them is out of reach, not deleted."""
    passed_over: Counter[str] = field(default_factory=Counter, compare=False)
    """How many files are no images, by extension."""
    passed_by: dict[SkipReason, list[str]] = field(default_factory=dict, compare=False)
    with_headers: set[str] = field(default_factory=set, compare=False)
    """The images whose pixel size may have changed though their bytes have not."""
    folders: dict[str, FileStatus] = field(default_factory=dict, compare=False)
    """How each looked before it was listed."""

    def pass_by(self, reason: SkipReason, path: str) -> None:
        self.passed_by.setdefault(reason, []).append(path)


def _suffix(path: str) -> str:
    """Return the extension in lower case, at a tenth of pathlib's cost."""
    stem, _, ending = path.rpartition(".")
    return f".{ending.lower()}" if stem[-1:] not in "/" and "/" not in ending else ""


def exposure(path: str) -> tuple[str, bool] | None:
    """Name the exposure that a raw file and its JPEG share, and say whether this is the raw."""
    suffix = _suffix(path)
    if (is_raw := suffix in RAW_SUFFIXES) or suffix in _DEVELOPED:
        return path[: -len(suffix)].casefold(), is_raw
    return None


def _is_clutter(entry: os.DirEntry[str]) -> bool:
    return bool(_CLUTTER.fullmatch(entry.name))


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
        result.folders[prefix] = file_status(folder)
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
        for done, entry in enumerate(entries):
            if done % 256 == 0:
                progress.report("Looking for images", len(result.files))
            _visit(entry, prefix + entry.name, result, folders)
    _pair_raw_files(result)
    if result.passed_over[".hdr"]:
        _note_headers(root, result)
    return result


def _note_headers(root: Path, result: Scan) -> None:
    """Let an image count as changed when the header beside it has."""
    for place, stamp in enumerate(result.files):
        if status := file_status(sidecar_path(root / stamp.path)):
            result.files[place] = stamp._replace(changed=stamp.changed ^ sum(status))
            result.with_headers.add(stamp.path)


def _pair_raw_files(result: Scan) -> None:
    """Let a JPEG stand for the raw file that the camera wrote with it."""
    if raws := [file.path for file in result.files if _suffix(file.path) in RAW_SUFFIXES]:
        shots = {exposure(file.path) for file in result.files if file.size}
        paired = {path for path in raws if (own := exposure(path)) and (own[0], False) in shots}
        result.files = [file for file in result.files if file.path not in paired]
        for path in sorted(paired):
            result.pass_by(SkipReason.PAIRED_RAW, path)


def _visit(entry: os.DirEntry[str], path: str, result: Scan, folders: deque[str]) -> None:
    """Add a folder's entry to the scan, or to the `folders` that are still to be listed."""
    if _is_clutter(entry):
        _note_hidden(entry, path, result)
        return
    try:
        status = entry.stat()
    except OSError as error:
        if _suffix(path) in SUFFIXES:
            result.problems[path] = (
                "its link is broken" if entry.is_symlink() else reason_for(error)
            )
        else:
            result.passed_over[_suffix(path)] += 1
        return
    attributes = getattr(status, "st_file_attributes", 0)
    is_remote = attributes & _WINDOWS_REMOTE or getattr(status, "st_flags", 0) & _MAC_REMOTE
    if attributes & _WINDOWS_HIDDEN:
        _note_hidden(entry, path, result)
    elif entry.is_dir():
        (folders.append if entry.is_symlink() else folders.appendleft)(path + "/")
    elif entry.is_file() and (_suffix(path) in SUFFIXES if is_remote else is_image(entry.path)):
        # Windows gives the time of creation, which a swap of two names leaves with the names.
        changed = status.st_ctime_ns
        if os.name == "nt" and not is_remote:
            with suppress(OSError):
                changed = entry.inode() % 2**63
        result.files.append(Stamp(path, status.st_size, status.st_mtime_ns, changed))
    else:
        result.passed_over[_suffix(path)] += 1
        if is_remote:
            result.pass_by(SkipReason.IN_THE_CLOUD, path)


def _note_hidden(entry: os.DirEntry[str], path: str, result: Scan) -> None:
    """Note what may be or hold pictures, but not the small files in which systems keep views."""
    if path.endswith(".icloud"):
        result.pass_by(SkipReason.ICLOUD_STUB, path)
    elif os.path.isdir(entry) or (_suffix(path) in SUFFIXES and not entry.name.startswith("._")):
        result.pass_by(SkipReason.HIDDEN, path)
