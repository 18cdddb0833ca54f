"""The log file, which also receives every thread's stack if the process crashes."""

import faulthandler
import logging
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler

from lookalike.home import log_path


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
