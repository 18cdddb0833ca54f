import gc
import threading

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QFileDialog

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

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)

    def settle(self):
        for _ in range(2):  # the first round lets timers start their jobs
            self.qtbot.wait(50)
            self.until(lambda: not self.window.state.jobs.running)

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


@pytest.fixture
def user(qtbot, monkeypatch):
    person = User(qtbot, monkeypatch)
    yield person
    person.quit()
    gc.collect()
    gc.enable()  # the window had turned it off
    assert not [thread for thread in threading.enumerate() if thread.name == "lookalike-job"]
    assert not [widget for widget in QApplication.topLevelWidgets() if isinstance(widget, Window)]


@pytest.fixture
def window(user, folder):
    return user.launch(folder)
