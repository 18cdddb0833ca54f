"""Copying some of a collection's files to another folder."""

import filecmp
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from lookalike.errors import LookalikeError
from lookalike.images.items import Item
from lookalike.jobs import Progress


def copy_files(items: Sequence[Item], folder: Path, progress: Progress) -> tuple[int, int]:
    """Copy the items' files, and return how many were copied and how many were there already.

    No file is replaced: where its name is taken by another, a copy gets a number.
    """
    if any(Path(os.path.realpath(folder)).is_relative_to(root) for root in {i.root for i in items}):
        raise LookalikeError(
            f"{folder} is in the collection, which is only ever read. Choose a folder outside it."
        )
    paths, n_copied = list(dict.fromkeys(item.path for item in items)), 0
    for done, path in enumerate(paths):
        progress.report("Copying", done, len(paths))
        try:
            n_copied += _copy(path, folder)
        except OSError as error:
            raise LookalikeError(
                f"Cannot copy {path} to {folder}: {error.strerror or error}. "
                f"{done:,} of {len(paths):,} files are there."
            ) from error
    return n_copied, len(paths) - n_copied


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
