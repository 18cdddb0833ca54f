"""Copying some of a collection's files to another folder."""

import os
import re
import shutil
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lookalike.collection.collection import Collection
from lookalike.errors import ImageError, LookalikeError
from lookalike.items.item import Item
from lookalike.items.sources import digested
from lookalike.jobs import Progress
from lookalike.wording import numbered
from lookalike.writing import scratch_beside

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]|^[. ]|[. ]$')
# Windows reserves these names.
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_MOST_LETTERS = 60


def copy_files(items: Sequence[Item], folder: Path, progress: Progress) -> tuple[int, int]:
    """Copy the items' files, and return how many were copied and how many were there already.

    No file is replaced: where its name is taken by another, a copy gets a number.
    """
    return _copy_each([(item, folder) for item in items], progress)


def copy_by_label(
    collection: Collection, folder: str | os.PathLike[str], *, progress: Progress | None = None
) -> int:
    """Copy a collection's files into a sub-folder for each label, and return how many were copied.

    Files without a label go into the folder itself. None that is there already is replaced.

    Args:
        collection: An indexed collection. A file whose tiles differ in label is copied for each.
        folder: Any folder outside it. It is made if need be.
        progress: Reports on the work, and can cancel it.
    """
    items, root = collection.items, Path(os.path.expanduser(folder))
    names = _folder_names(sorted({item.label for item in items if item.label}), root)
    targets = [(item, root / names.get(item.label or "", "")) for item in items]
    return _copy_each(targets, progress or Progress())[0]


def _folder_names(labels: Sequence[str], root: Path) -> dict[str, str]:
    """Give each label a name of its own that any system takes, and that leads nowhere else."""
    names, taken = {}, set()
    for label in labels:
        safe = _UNSAFE.sub("_", unicodedata.normalize("NFC", label)[:_MOST_LETTERS])
        safe = f"_{safe}" if _DEVICE.fullmatch(safe) else safe
        free = (one for one in numbered(safe) if one.casefold() not in taken)
        names[label] = next(one for one in free if not os.path.isfile(root / one))
        taken.add(names[label].casefold())
    return names


def _copy_each(targets: Sequence[tuple[Item, Path]], progress: Progress) -> tuple[int, int]:
    """Copy each item's file to its folder. Count those copied, and those there already."""
    for root, folder in {(item.root, folder) for item, folder in targets}:
        if Path(os.path.realpath(folder)).is_relative_to(root):
            raise LookalikeError(
                f"{folder} is in the collection, which is only ever read. "
                "Choose a folder outside it."
            )
    pairs, n_copied = {(item.path, folder): item for item, folder in targets}, 0
    namesakes: dict[Path, _Namesakes] = {}
    # Labelled files go first, so that no file takes the name of a folder that is still to be made.
    for done, (path, folder) in enumerate(sorted(pairs, key=lambda pair: -len(pair[1].parts))):
        progress.report("Copying", done, len(pairs))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if (first := folder / path.name) not in namesakes:
                namesakes[first] = _Namesakes(first)
            n_copied += namesakes[first].add(path, pairs[path, folder].picture.digest)
        except (OSError, ImageError) as error:
            cause = error.reason if isinstance(error, ImageError) else error.strerror or error
            raise LookalikeError(
                f"Cannot copy {path} to {folder}: {cause}. {done:,} of {len(pairs):,} files are "
                "there."
            ) from error
    return n_copied, len(pairs) - n_copied


class _Namesakes:
    """The files in one folder that have one name, but for their numbers."""

    def __init__(self, first: Path) -> None:
        self._first, self._n_taken, self._digests = first, 0, set[str]()

    def _free(self) -> Path:
        """Find the next free name, and note the contents of the files on the way."""
        while True:
            number = self._n_taken + 1
            path = self._first.with_stem(f"{self._first.stem} ({number})")
            if not os.path.lexists(path := path if self._n_taken else self._first):
                return path
            self._n_taken += 1
            if os.path.isfile(path):
                with suppress(ImageError), digested(path) as (_, digest):  # it is just another
                    self._digests.add(digest)

    def add(self, source: Path, digest: str) -> bool:
        """Copy a file that must have this digest, whole or not at all, unless it is there."""
        target = self._free()
        if digest in self._digests:
            return False
        scratch = scratch_beside(target)
        try:
            with digested(source) as (file, found):
                if found != digest:
                    raise ImageError("it has changed since it was indexed, so look for changes")
                try:
                    with scratch.open("xb") as copy:
                        shutil.copyfileobj(file, copy)
                except OSError as error:
                    raise ImageError(error.strerror or str(error)) from error
            with suppress(OSError):  # not every drive keeps dates and permissions
                shutil.copystat(source, scratch)
            scratch.replace(self._free())
        finally:
            scratch.unlink(missing_ok=True)
        self._n_taken += 1
        self._digests.add(digest)
        return True
