"""A seeded random walk through the window, in a process of its own.

    python -m tests.gui.walk FOLDER ACTIONS [SEED]

It prints the median and the most memory that it held at its checks, for each tenth of the way.
FOLDER is for its own images.
What each action meets depends on the seed, and on how far the jobs have got.
"""

import faulthandler
import gc
import json
import logging
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QEventLoop, QPoint, Qt, QTimer
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPushButton,
    QSlider,
    QTabBar,
    QToolButton,
)
from shiboken6 import isValid
from sklearn import datasets

from lookalike import LookalikeError, Progress, Query
from lookalike_gui import model_changes
from lookalike_gui.organise.map_view import MapView
from lookalike_gui.recognise.matrix import ConfusionMatrix
from lookalike_gui.segment.canvas import Canvas
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.window import Window, prepare_application
from tests.pictures import save, texture, write_textures

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
KEYS = [Qt.Key.Key_Space, Qt.Key.Key_Delete, Qt.Key.Key_Right, Qt.Key.Key_1, Qt.Key.Key_A]
HANG_SECONDS = 180
CHECK_EVERY = 20


def is_wanted(control):
    """These would end the walk, or reach outside its folder."""
    return not re.search("quit|applications menu", control.text().replace("&", ""), re.I)


def refuse(*_, **__):
    raise LookalikeError("The walk downloads nothing, and leaves the models alone.")


def dismiss_warning():
    """One that says at closing what could not be saved, such as an empty name, waits for this."""
    if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
        box.reject()


def wait(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


class Walker:
    def __init__(self, root, seed):
        self.plan, self.rng = random.Random(seed), random.Random(f"{seed} details")
        self.window, self.n_checked, self.counts = None, 0, Counter()
        self.folders = [write_textures(root / "a"), write_textures(root / "b", 3, ["moss", "down"])]
        self.folders.append(save(texture("rust", 9), root / "c/alone.png").parent)
        self.restart()

    def restart(self):
        if self.window is not None:
            self.window.close()
            self.window.deleteLater()
        self.window = Window()
        self.window.resize(1280, 720)
        self.window.show()
        self.window.start(None if self.window.state.recent_folders() else self.folders[0])

    def any_of(self, kind, within=None):
        found = (within or self.window).findChildren(kind)
        found = [w for w in found if w.isVisible() and w.isEnabled() and w.width() * w.height()]
        found = [w for w in found if kind is not QAbstractButton or is_wanted(w)]
        # A button with a menu would wait for a choice.
        waiting = [w for w in found if isinstance(w, QPushButton | QToolButton) and w.menu()]
        return self.rng.choice([w for w in found if w not in waiting] or [None])

    def somewhere(self, widget):
        return QPoint(self.rng.randrange(widget.width()), self.rng.randrange(widget.height()))

    def press_button(self):
        if button := self.any_of(QAbstractButton):
            button.click()

    def click_image(self):
        if grid := self.any_of(ThumbnailGrid):
            QTest.mouseClick(grid.viewport(), LEFT, PLAIN, self.somewhere(grid.viewport()))

    def click_elsewhere(self):
        if widget := self.any_of(self.rng.choice([QTabBar, QTabBar, ConfusionMatrix, QSlider])):
            QTest.mouseClick(widget, LEFT, PLAIN, self.somewhere(widget))

    def choose(self):
        if (box := self.any_of(QComboBox)) and box.count():
            box.setCurrentIndex(self.rng.randrange(box.count()))

    def drag(self):
        if (picture := self.window.search.query.picture).isVisible():
            QTest.mousePress(picture, LEFT, PLAIN, self.somewhere(picture))
            for _ in range(3):
                QTest.mouseMove(picture, self.somewhere(picture))
            QTest.mouseRelease(picture, LEFT, PLAIN, self.somewhere(picture))

    def roam_map(self):
        if view := self.any_of(MapView):
            modifier = self.rng.choice([PLAIN, Qt.KeyboardModifier.ShiftModifier])
            QTest.mousePress(view, LEFT, modifier, self.somewhere(view))
            for _ in range(3):
                QTest.mouseMove(view, self.somewhere(view))
            QTest.mouseRelease(view, LEFT, modifier, self.somewhere(view))

    def paint(self):
        if canvas := self.any_of(Canvas):
            QTest.keyClick(canvas, self.rng.choice([Qt.Key.Key_1, Qt.Key.Key_2]))
            QTest.mousePress(canvas, LEFT, PLAIN, self.somewhere(canvas))
            QTest.mouseMove(canvas, self.somewhere(canvas))
            QTest.mouseRelease(canvas, LEFT, PLAIN, self.somewhere(canvas))

    def use_menu(self):
        """Take an entry of the menu bar, or of a menu that something on screen has."""
        menus = [m for m in self.window.findChildren(QMenu) if m.parentWidget().isVisible()]
        (menu := self.rng.choice(menus)).aboutToShow.emit()
        entries = [a for a in menu.actions() if a.isEnabled() and not a.menu() and is_wanted(a)]
        if entries:
            self.rng.choice(entries).trigger()

    def use_dialog(self, dialog):
        """Do a few things in it, and then close it one way or the other."""
        for _ in range(self.rng.randrange(4)):
            kind = self.rng.choice([QAbstractButton, QComboBox, QLineEdit, QAbstractItemView])
            if not isValid(dialog) or not (control := self.any_of(kind, dialog)):
                continue
            if kind is QLineEdit:
                QTest.keyClicks(control, self.rng.choice(["a", "2", "<b>", " "]))
            elif kind is QComboBox:
                control.setCurrentIndex(self.rng.randrange(control.count() or 1))
            elif kind is QAbstractButton:
                control.click()
            else:
                QTest.mouseClick(control.viewport(), LEFT, PLAIN, self.somewhere(control))
        if isValid(dialog) and dialog.isVisible() and self.rng.random() < 0.6:
            for button in dialog.findChildren(QPushButton):
                if button.isDefault() and is_wanted(button):
                    button.click()
        self.counts["in a dialog"] += 1

    def press_key(self):
        if grid := self.any_of(ThumbnailGrid):
            grid.setFocus()
            QTest.keyClick(grid, self.rng.choice(KEYS))

    def visit(self):
        self.window.show_workspace(self.rng.choice([*self.window.rail.buttons, "Search"]))

    def switch_collection(self):
        self.window.state.open_folder(self.rng.choice([*self.folders, self.folders[0]]))

    def change_files(self):
        path = self.folders[0] / f"extra{self.rng.randrange(3)}.png"
        path.unlink() if path.exists() else save(texture("down", self.rng.randrange(99)), path)
        self.window.state.update()

    def cancel(self):
        self.window.status.stop()

    def undo(self):
        self.rng.choice([self.window.state.undo.undo] * 2 + [self.window.state.undo.redo])()

    def settle(self):
        jobs = self.window.state.jobs
        jobs.cancel("tune", "sample", "recognise", "compare", "ranking", "figure")
        wait(5)
        while set(jobs.running) - {"sample"} or jobs.saving:
            wait(5)

    def check(self):
        """If the walk has left no search to check, it starts one, so that every check counts."""
        if not self.compare():
            state = self.window.state
            state.open_folder(self.rng.choice(self.folders[:2]))
            self.settle()
            self.window.search.saved.opened.emit(Query(self.rng.choice(state.contents.items)))
            assert self.compare(), "no answer"
        self.n_checked += 1

    def compare(self):
        """Once it is quiet, the grid must hold the answer to what the controls ask, if any."""
        state, search = self.window.state, self.window.search
        self.settle()
        ids = [cell.item.id for cell in search.grid.cells]
        assert set(ids) <= set(state.contents.items.ids), (
            "stale images",
            set(ids) - set(state.contents.items.ids),
            state.up_to_date,
            search.ranking is None,
            search.title.text(),
        )
        if search.ranking is None or not state.up_to_date or not search.view.showing_content:
            return False
        expected = state.collection.rank(search.asking(), Progress(), state.settings.now)
        assert ids == [hit.item.id for hit in expected.hits()], "a stale result"
        return True

    def step(self):
        actions = {
            self.press_button: 25,
            self.click_image: 20,
            self.click_elsewhere: 12,
            self.choose: 10,
            self.visit: 10,
            self.use_menu: 12,
            self.paint: 20 if self.any_of(Canvas) else 0,
            self.drag: 5,
            self.roam_map: 4,
            self.press_key: 4,
            self.cancel: 4,
            self.undo: 3,
            self.switch_collection: 3,
            self.change_files: 2,
            self.restart: 1,
        }
        [action] = self.plan.choices(list(actions), list(actions.values()))
        action()
        wait(self.plan.choice([0, 0, 2, 10, 40]))
        self.counts[action.__name__] += 1
        self.counts[next(n for n, b in self.window.rail.buttons.items() if b.isChecked())] += 1
        for dialog in self.window.findChildren(QDialog):
            if isValid(dialog) and dialog.isVisible():
                self.use_dialog(dialog)
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()


def main(root, n_actions, seed=0):
    faults, memory = [], []
    sys.excepthook = lambda *error: (faults.append(error), sys.__excepthook__(*error))
    logging.basicConfig()
    logging.getLogger("lookalike_gui.jobs").addFilter(lambda record: faults.append(record) or True)
    (out := Path(root) / "out").mkdir()
    model_changes.install_model = model_changes.add_model = model_changes.remove_model = refuse
    datasets.fetch_olivetti_faces = refuse
    QDesktopServices.openUrl = lambda _: True
    QFileDialog.getExistingDirectory = lambda *_: walker.rng.choice(["", str(out)])
    QFileDialog.getSaveFileName = lambda *given: (str(out / Path(given[2]).name), "")
    QFileDialog.getOpenFileName = lambda *_: (str(walker.rng.choice(["", *out.glob("*.*")])), "")
    QFileDialog.getOpenFileNames = lambda *_: ([], "")
    prepare_application(application := QApplication([]))
    reader = QTimer(interval=500, timeout=dismiss_warning)
    reader.start()
    walker, began = Walker(Path(root), int(seed)), time.monotonic()
    for step in range(1, int(n_actions) + 1):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        walker.step()
        if step % CHECK_EVERY == 0:
            walker.check()
            memory.append(round(psutil.Process().memory_info().rss / 1e6))
    tenths = np.array_split(memory, min(len(memory), 10))
    gc.collect()
    windows = sum(isinstance(w, Window) for w in application.topLevelWidgets())
    walker.window.close()
    seconds = round(time.monotonic() - began)
    print(
        json.dumps(
            {
                "median MB": [round(np.median(tenth)) for tenth in tenths],
                "most MB": [int(tenth.max()) for tenth in tenths],
                "done": walker.counts,
                "checked": walker.n_checked,
                "windows": windows,
                "seconds": seconds,
            }
        )
    )
    assert not faults, f"{len(faults)} faults"


if __name__ == "__main__":
    main(*sys.argv[1:])
