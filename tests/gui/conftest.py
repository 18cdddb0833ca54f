import gc
import os
import threading
import time

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QComboBox, QDialog, QFileDialog, QSpinBox

from lookalike_gui import watcher
from lookalike_gui.widgets.cells import tool_area
from lookalike_gui.window import Window


class User:
    """Works a window with the mouse and the keyboard."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self._monkeypatch, self.window = qtbot, monkeypatch, None

    def launch(self, folder=None, *, wait=True):
        self.quit()
        self.window = Window()
        self.window.resize(1280, 720)
        self.window.show()
        self.window.activateWindow()
        self.window.start(folder)
        if wait:
            self.settle()
        return self.window

    def quit(self):
        if self.window is not None:
            self.window.close()
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = None

    def snap(self, name):
        """Save a picture of this step, if LOOKALIKE_SHOTS names a folder for them."""
        if folder := os.environ.get("LOOKALIKE_SHOTS"):
            dialogs = [one for one in self.window.findChildren(QDialog) if one.isVisible()]
            (dialogs or [self.window])[-1].grab().save(f"{folder}/{name}.png")

    def until(self, condition):
        """Most waits are very short, so it looks often at first."""
        deadline, pause = time.monotonic() + 300, 1
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            self.qtbot.wait(pause)
            pause = min(pause + 1, 10)

    def settle(self):
        """Until nothing is left to happen, however slow the machine."""
        n_quiet = 0
        while n_quiet < 3:  # what a job showed is laid out, then painted, which asks for thumbnails
            self.qtbot.wait(1)
            n_quiet = 0 if self._busy() else n_quiet + 1
            self.until(lambda: not self._busy())

    def _busy(self):
        """Timers start jobs. The slow one, which only stores the last search, is not waited for."""
        jobs = self.window.state.jobs
        if jobs.running or jobs.saving:
            return True
        timers = self.window.findChildren(QTimer)
        return any(t.isActive() and t.isSingleShot() and t.interval() < 1000 for t in timers)

    def click(self, widget, position=None, *, wait=True):
        assert widget.isVisible()
        assert widget.isEnabled()
        self.qtbot.mouseClick(
            widget, Qt.MouseButton.LeftButton, pos=position or widget.rect().center()
        )
        if wait:
            self.settle()

    def click_cell(self, grid, row, *, wait=True):
        index = grid.model().index(row)
        grid.scrollTo(index)
        self.click(grid.viewport(), grid.visualRect(index).center(), wait=wait)

    def visit(self, workspace, *, wait=True):
        self.click(self.window.rail.buttons[workspace], wait=wait)

    def press(self, keys):
        self.qtbot.keySequence(QApplication.focusWidget() or self.window, keys)
        self.settle()

    def choose(self, box, text):
        box.showPopup()
        view = box.view()
        view.setCurrentIndex(box.model().index(box.findText(text), 0))
        self.qtbot.keyClick(view, Qt.Key.Key_Return)
        self.window.activateWindow()  # offscreen, nothing hands the focus back
        self.settle()
        assert box.currentText() == text

    def answer_dialogs(self, path):
        """The system's file dialogs cannot be clicked, so they answer at once."""
        self._monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))
        for name in ("getOpenFileName", "getSaveFileName"):
            self._monkeypatch.setattr(QFileDialog, name, lambda *_: (str(path), ""))
        self._monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))

    @property
    def dialog(self):
        return [one for one in self.window.findChildren(QDialog) if one.isVisible()][-1]

    def type(self, box, text):
        self.qtbot.keySequence(box, "Ctrl+A")
        self.qtbot.keyClicks(box, text)
        if isinstance(box, QSpinBox):
            box.interpretText()  # as leaving it would

    def confirm(self):
        self.click(self.dialog.confirm)
        self.window.activateWindow()
        self.settle()

    def name(self, text):
        self.type(self.dialog.findChild(QComboBox).lineEdit(), text)
        self.confirm()

    def tick(self, box):
        self.click(box, QPoint(8, box.height() // 2))

    def open_tab(self, workspace, title):
        self.visit(workspace)
        tabs = self.window.workspace(workspace)
        index = [tabs.tabText(n) for n in range(tabs.count())].index(title)
        self.click(tabs.tabBar(), tabs.tabBar().tabRect(index).center())
        return tabs.currentWidget()

    def use_tool(self, grid, row, place):
        grid.scrollTo(index := grid.model().index(row))
        self.click(grid.viewport(), tool_area(grid.visualRect(index), place).center())

    def drag(self, picture, *shares, wait=True):
        """Through places that are shares of the picture's width and height."""
        area, left = picture.area(), Qt.MouseButton.LeftButton
        points = [
            QPoint(round(area.x() + x * area.width()), round(area.y() + y * area.height()))
            for x, y in shares
        ]
        self.qtbot.mousePress(picture, left, pos=points[0])
        for point in points[1:]:
            self.qtbot.mouseMove(picture, point)
        self.qtbot.mouseRelease(picture, left, pos=points[-1])
        if wait:
            self.settle()

    def pick(self, button, text):
        """From a button's menu, which would block if it were really opened."""
        button.menu().aboutToShow.emit()
        self._trigger(button.menu().actions(), text)

    def export(self, button, target="A PNG file"):
        self.pick(button, "Export as a picture")
        self.choose(self.dialog.target, target)
        self.confirm()

    def menu(self, text):
        self._trigger(self.window.menuBar().findChildren(QAction), text)

    def _trigger(self, actions, text):
        next(a for a in actions if a.text().replace("&", "").startswith(text)).trigger()
        self.settle()


@pytest.fixture
def user(qtbot, monkeypatch):
    monkeypatch.setattr(watcher, "INTERVAL_MS", 10**8)  # so that no test depends on its timing
    gc.collect()
    gc.freeze()  # so that each collection walks only what one test has made
    person = User(qtbot, monkeypatch)
    yield person
    person.quit()
    gc.collect()
    gc.enable()  # the window had turned it off
    assert not [thread for thread in threading.enumerate() if "lookalike-job" in thread.name]
    assert not [widget for widget in QApplication.topLevelWidgets() if isinstance(widget, Window)]


@pytest.fixture
def window(user, indexed_folder):
    return user.launch(indexed_folder)
