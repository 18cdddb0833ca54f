"""Copying some of a collection's files to another folder."""

import filecmp
import os
import re
import shutil
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.items.item import Item
from lookalike.jobs import Progress

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]|^[. ]|[. ]$')
_DEVICE = re.compile(
    r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE
)  # Windows reserves these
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
    names = _folder_names(sorted({item.label for item in items if item.label}))
    targets = [(item, root / names.get(item.label or "", "")) for item in items]
    return _copy_each(targets, progress or Progress())[0]


def _folder_names(labels: Sequence[str]) -> dict[str, str]:
    """Give each label a name of its own that any system takes, and that leads nowhere else."""
    names, taken = {}, set()
    for label in labels:
        safe = _UNSAFE.sub("_", unicodedata.normalize("NFC", label)[:_MOST_LETTERS])
        safe = f"_{safe}" if _DEVICE.fullmatch(safe) else safe
        choices = chain([safe], (f"{safe} ({number})" for number in count(2)))
        names[label] = next(one for one in choices if one.casefold() not in taken)
        taken.add(names[label].casefold())
    return names


def _copy_each(targets: Sequence[tuple[Item, Path]], progress: Progress) -> tuple[int, int]:
    for root, folder in {(item.root, folder) for item, folder in targets}:
        if Path(os.path.realpath(folder)).is_relative_to(root):
            raise LookalikeError(
                f"{folder} is in the collection, which is only ever read. "
                "Choose a folder outside it."
            )
    pairs, n_copied = list(dict.fromkeys((item.path, folder) for item, folder in targets)), 0
    for done, (path, folder) in enumerate(pairs):
        progress.report("Copying", done, len(pairs))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            n_copied += _copy(path, folder)
        except OSError as error:
            raise LookalikeError(
                f"Cannot copy {path} to {folder}: {error.strerror or error}. "
                f"{done:,} of {len(pairs):,} files are there."
            ) from error
    return n_copied, len(pairs) - n_copied


def _copy(path: Path, folder: Path) -> bool:
    target, numbers = folder / path.name, count(2)
    while os.path.lexists(target):
        if os.path.isfile(target) and filecmp.cmp(path, target, shallow=False):
            return False
        target = folder / f"{path.stem} ({next(numbers)}){path.suffix}"
    target.touch(exist_ok=False)
    try:
        shutil.copyfile(path, target)
    except OSError:
        target.unlink()
        raise
    with suppress(OSError):  # not every drive keeps dates and permissions
        shutil.copystat(path, target)
    return True
