"""Files of arrays that can be computed again, so that a missing or a damaged one is no error."""

import hashlib
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.writing import writing


def load_arrays(path: Path) -> dict[str, Array]:
    """Read a file's arrays, or none at all unless the whole file passes its checksums."""
    faults = OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile
    with suppress(*faults), path.open("rb") as file:
        return dict(np.lib.npyio.NpzFile(file))
    return {}


def save_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """Write arrays to a file. On a full disk, do nothing."""
    save: Callable[..., None] = np.savez
    with suppress(OSError, LookalikeError):
        path.parent.mkdir(exist_ok=True)
        with writing(path) as scratch:
            save(scratch, **arrays)


def file_name(name: str) -> str:
    """Turn any text into a short name that every file system takes."""
    return hashlib.sha256(ascii(name).encode()).hexdigest()[:16]


def keep_newest(paths: Iterable[Path], count: int) -> None:
    """Delete all but some families of files. A family's names are alike up to a hyphen."""
    families = defaultdict(list)
    for path in paths:
        with suppress(OSError):  # another program has just deleted it
            written = path.stat().st_mtime_ns
            families[path.name.partition("-")[0]].append((written, path))
    for family in sorted(families.values(), key=max)[:-count]:
        delete(path for _, path in family)


def delete(paths: Iterable[Path]) -> None:
    for path in list(paths):
        with suppress(OSError):  # on Windows, another program is reading it
            path.unlink()
