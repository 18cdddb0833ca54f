"""The `lookalike-gui` command."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import TYPE_CHECKING

from lookalike.home import log_path
from lookalike_gui import preflight

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("lookalike-gui", description="Open Lookalike's window.")
    parser.add_argument("folder", nargs="?", type=Path, help="a folder of images to open")
    folder = parser.parse_args(arguments).folder
    if obstacle := preflight.obstacle():
        print(obstacle, file=sys.stderr)
        return 1
    application = _connect_to_display()
    _log_to_file()

    from lookalike_gui.window import Window, prepare_application

    prepare_application(application)
    window = Window()
    sys.excepthook = lambda _, error, __: window.report_fault(error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    window.start(folder)
    return application.exec()


def _connect_to_display() -> "QApplication":
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    remarks: list[str] = []

    def leave_before_abort(kind: QtMsgType, _: object, message: str) -> None:
        remarks.append(message)
        if kind == QtMsgType.QtFatalMsg:
            cause = remarks[0].strip().splitlines()[0]
            print(f"Lookalike cannot open a window: {cause}", file=sys.stderr)
            print(preflight.NO_DISPLAY, file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(leave_before_abort)
    application = QApplication(sys.argv[:1])
    qInstallMessageHandler(lambda _, __, message: logging.getLogger("qt").warning(message))
    return application


def _log_to_file() -> None:
    with suppress(OSError):  # an unwritable home is reported when a collection opens
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            log_path(), maxBytes=10**6, backupCount=1, encoding="utf-8", errors="backslashreplace"
        )
        logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", handlers=[handler])
