"""Where Lookalike's own data lives."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs


def home() -> Path:
    chosen = os.environ.get("LOOKALIKE_HOME")
    return Path(chosen or platformdirs.user_data_dir("Lookalike", False)).expanduser().resolve()


def stores_folder() -> Path:
    return home() / "collections"


def link_path(root: Path) -> Path:
    """A collection that was moved to the resolved path `root` has its store's name in this file."""
    name = hashlib.sha256(os.fsencode(os.path.normcase(root))).hexdigest()[:16]
    return stores_folder() / f"{name}.link"


def store_folder(root: Path) -> Path:
    """The folder for the databases of the collection at the resolved path `root`."""
    link = link_path(root)
    with suppress(OSError, ValueError):
        if (name := link.read_text("ascii")).isalnum():
            return stores_folder() / name
    return link.with_suffix("")


def log_path() -> Path:
    return home() / "lookalike.log"
