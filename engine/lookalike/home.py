"""Where Lookalike's own data lives."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    chosen = os.environ.get("LOOKALIKE_HOME")
    return Path(chosen or platformdirs.user_data_dir("Lookalike", False)).expanduser().resolve()


def log_path() -> Path:
    return home() / "lookalike.log"
