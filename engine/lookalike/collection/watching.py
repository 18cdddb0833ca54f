"""Noticing that a folder has changed, at far less cost than a scan."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

Look: TypeAlias = tuple[int, int] | None
"""A size and a time of modification, or None for what is out of reach."""


def look_at(path: str | Path) -> Look:
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each of many folders is slow)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class Watch(NamedTuple):
    """A folder's time changes when a file comes or goes, though not when one is edited in place."""

    root: Path
    seen: Mapping[str, Look]
    """Every sub-folder, and some files that may still be being written, as an update saw them."""

    def changes(self) -> dict[str, Look]:
        now = ((path, look_at(f"{self.root}/{path}")) for path in self.seen)
        return {path: look for path, look in now if look != self.seen[path]}
