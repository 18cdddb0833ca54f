"""The `lookalike-gui` command."""

import argparse
import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lookalike import __version__
from lookalike.home import log_path, open_log
from lookalike_gui import preflight

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("lookalike-gui", description="Open Lookalike's window.")
    parser.add_argument("folder", nargs="?", type=Path, help="a folder of images to open")
    parser.add_argument("--version", action="version", version=f"lookalike {__version__}")
    folder = parser.parse_args(arguments).folder
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", handlers=[open_log()])
    try:
        if obstacle := preflight.obstacle():
            _give_up(obstacle)
            return 1
        return _show_window(folder)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        _give_up(f"Lookalike could not start ({cause}). Details are in {log_path()}.", error)
        return 1


def _give_up(message: str, error: Exception | None = None) -> None:
    """Say why there will be no window. The log is told too, since Windows shows no console."""
    logging.getLogger(__name__).error(message, exc_info=error)
    print(message, file=sys.stderr, flush=True)


def _show_window(folder: Path | None) -> int:
    gc.disable()  # collecting slows the imports, and the window has a `Collector` of its own
    application = _connect_to_display()

    from lookalike_gui.compiling_ahead import IdleCompileTimer
    from lookalike_gui.window import Window, prepare_application

    prepare_application(application)
    window = Window()
    sys.excepthook = lambda _, error, __: window.report_fault(error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    window.start(folder)
    IdleCompileTimer(window.state.jobs)
    return application.exec()


def _connect_to_display() -> "QApplication":
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    remarks: list[str] = []

    def leave_before_abort(kind: QtMsgType, _: object, message: str) -> None:
        remarks.append(message)
        if kind == QtMsgType.QtFatalMsg:
            cause = remarks[0].strip().splitlines()[0]
            _give_up(f"Lookalike cannot open a window: {cause}\n{preflight.NO_DISPLAY}")
            os._exit(1)

    qInstallMessageHandler(leave_before_abort)
    application = QApplication(sys.argv[:1])
    qInstallMessageHandler(lambda _, __, message: logging.getLogger("qt").warning(message))
    return application
