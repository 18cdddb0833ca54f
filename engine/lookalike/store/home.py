"""Where Lookalike's own data lives."""

import hashlib
import os
from pathlib import Path

import platformdirs


def home() -> Path:
    chosen = os.environ.get("LOOKALIKE_HOME")
    return Path(chosen or platformdirs.user_data_dir("Lookalike", False)).expanduser().resolve()


def stores_folder() -> Path:
    return home() / "collections"


def store_folder(root: Path) -> Path:
    """The folder for the databases of the collection at the resolved path `root`."""
    return stores_folder() / hashlib.sha256(os.fsencode(os.path.normcase(root))).hexdigest()[:16]


def log_path() -> Path:
    return home() / "lookalike.log"
