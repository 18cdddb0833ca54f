"""Remake the pictures in the README and the docs, from the demo alone."""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from lookalike_gui.window import Window, prepare_application


def settle(window):
    quiet = 0
    while quiet < 3:
        loop = QEventLoop()
        QTimer.singleShot(200, loop.quit)
        loop.exec()
        quiet = 0 if window.state.jobs.running else quiet + 1


def main():
    application = QApplication([])
    prepare_application(application)
    window = Window()
    window.resize(1280, 720)
    window.show()
    window.start()
    settle(window)
    for name, theme in (("Search", "dark"), ("Tune", "light"), ("Sample", "light")):
        window.set_theme(theme)
        window.show_workspace(name)
        if name == "Tune":
            window.tune.curves.button.click()
        settle(window)
        window.grab().save(str(Path(__file__).parent / "images" / f"{name.lower()}.png"))
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["LOOKALIKE_HOME"]:
        main()
