"""Lookalike's data folder, and the log in it, which also gets every thread's stack in a crash."""

import faulthandler
import logging
import os
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

import platformdirs


def home() -> Path:
    """Return the folder that LOOKALIKE_HOME names, or else the system's for a user's data."""
    chosen = os.environ.get("LOOKALIKE_HOME")
    return Path(chosen or platformdirs.user_data_dir("Lookalike", False)).expanduser().resolve()


def log_path() -> Path:
    return home() / "lookalike.log"


class _LogFile(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        stream = super()._open()
        faulthandler.enable(stream)  # again after each rotation, which closes the old file
        return stream


def open_log() -> logging.Handler:
    """Send crashes to the log from now on, and return a handler that writes to it too."""
    try:
        log_path().parent.mkdir(parents=True, exist_ok=True)
        return _LogFile(
            log_path(), maxBytes=10**6, backupCount=1, encoding="utf-8", errors="backslashreplace"
        )
    except OSError:  # an unwritable home is reported when a collection opens
        return logging.NullHandler()
