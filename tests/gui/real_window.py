"""Start the application as its command does, click an image, print the best label, and quit."""

import sys

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lookalike_gui import app
from lookalike_gui.window import Window

start = Window.start


def start_and_click(window, folder):
    def act():
        grid = window.search.grid
        if window.state.jobs.running or not grid.cells:
            return
        if window.state.subject is None:
            first = grid.visualRect(grid.model().index(0)).center()
            QTest.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=first)
        else:
            print(QApplication.platformName(), grid.cells[0].item.label)
            timer.stop()
            window.close()

    start(window, folder)
    timer = QTimer(window, interval=50)
    timer.timeout.connect(act)
    timer.start()


Window.start = start_and_click
sys.exit(app.main())
