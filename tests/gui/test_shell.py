import gc
import os
import shutil
import subprocess
import sys
import threading
import time
import weakref
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLabel,
    QScrollArea,
    QSlider,
    QSpinBox,
)

from lookalike import Collection, Progress
from lookalike.collection.queries import QueryRunner
from lookalike_gui import watcher
from lookalike_gui.theme import ROLES
from tests.pictures import fingerprint, save, texture


@pytest.mark.slow
def test_the_first_start_opens_the_demo_with_a_query_answered(user):
    window = user.launch()
    assert window.header.counts.text() == "220 images, 14 labels"
    assert len(window.search.grid.cells) == 219
    assert window.search.grid.cells[0].item.label in ("tissue", None)
    user.visit("Sample", wait=False)
    assert window.state.subject.item.id == "whole-face.png"


@pytest.mark.slow
def test_a_later_start_returns_to_where_the_user_was(user, folder):
    before = fingerprint(folder)
    window = user.launch(folder)
    user.click_cell(window.search.grid, 7)
    user.press("Ctrl+4")
    window.set_theme("dark")
    window = user.launch()
    assert window.state.subject.item.id == "down/down1.png"
    assert window.workspace("Tune").isVisible()
    assert window.state.theme.choice == "dark"
    assert fingerprint(folder) == before


def test_folders_open_from_the_button_and_the_recent_list(user, window, tmp_path):
    (tmp_path / "R&D").mkdir()
    user.answer_dialogs(tmp_path / "R&D")
    user.click(window.header.open)
    assert window.search.view.title.text() == "This folder has no images"
    window.recent.aboutToShow.emit()
    assert window.recent.actions()[0].text().endswith("R&&D")
    window.recent.actions()[1].trigger()
    user.settle()
    assert len(window.search.grid.cells) == 24


def test_a_missing_folder_is_a_notice_and_the_collection_stays(user, window, tmp_path):
    window.state.open_folder(tmp_path / "gone")
    user.settle()
    assert "no folder" in window.banner.text.text()
    assert len(window.search.grid.cells) == 24
    user.click(window.banner.dismiss)
    assert not window.banner.isVisible()


def test_a_search_that_needs_a_missing_folder_offers_to_find_it(user, window, folder, tmp_path):
    with Collection.open(save(texture("moss", 40), tmp_path / "other/a.png").parent) as other:
        other.update()
        other.set_labels({other.items[0]: "theirs"})
    user.click_cell(window.search.grid, 0)
    folder.rename(tmp_path / "moved")
    user.tick(window.search.query.switches["turns"])
    user.answer_dialogs(other.folder)
    user.click(window.banner.button)
    assert "does not hold the images" in window.banner.text.text()


def test_an_unforeseen_error_is_a_sentence_and_is_logged(user, window, monkeypatch, caplog):
    monkeypatch.setattr(QueryRunner, "rankings", lambda *_, **__: 1 / 0)
    user.click_cell(window.search.grid, 0)
    assert "lookalike.log" in window.search.view.detail.text()
    assert "ZeroDivisionError" in caplog.text


def test_skipped_files_are_listed_and_export_as_text(user, folder, tmp_path):
    (folder / "=1+1.png").touch()
    window = user.launch(folder)
    user.click(window.report.toggle)
    assert window.report.table.rows == [("=1+1.png", "the file is empty")]
    user.answer_dialogs(tmp_path / "out.csv")
    window.report.table.export()
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[1].startswith("'=1+1.png,")
    save(texture("down", 40), folder / "=1+1.png")
    user.press("F5")
    assert not window.report.isVisible()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_are_text_whatever_they_hold(user, tmp_path):
    for seed, name in enumerate(["<h1>big/<b>bold.png", os.fsdecode(b"caf\xe9/\xff.png")]):
        save(texture("down", seed), tmp_path / "f" / name)
    window = user.launch(tmp_path / "f")
    user.click_cell(window.search.grid, 0)
    assert window.search.query.card.name.text() == "<b>bold.png"
    assert "&lt;b&gt;" in window.search.query.card.name.toolTip()
    assert window.search.details.name.text() == "\ufffd.png"
    assert {label.textFormat() for label in window.findChildren(QLabel)} == {
        Qt.TextFormat.PlainText
    }


def luminance(colour):
    channels = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize(("index", "name"), [(0, "light"), (1, "dark")])
def test_themes_are_painted_and_readable(user, window, index, name):
    window.set_theme(name)
    assert window.search.grab().toImage().pixelColor(600, 3).name() == ROLES["canvas"][index]
    for ink in ("text", "muted", "accent", "good", "bad"):
        for ground in ("canvas", "panel", "selected"):
            low, high = sorted(luminance(ROLES[role][index]) for role in (ink, ground))
            assert (high + 0.05) / (low + 0.05) >= 4.5, (ink, ground)  # WCAG's least for text


@pytest.mark.slow
def test_no_part_of_a_workspace_flashes_up_as_a_window_of_its_own(user, window, qapp):
    """A widget that is shown before it has a parent does, and takes the keyboard away."""

    class Watch(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and watched.isWidgetType() and watched.isWindow():
                strays.append(watched)
            return False

    strays, watch = [], Watch()
    qapp.installEventFilter(watch)
    for name in window.rail.buttons:
        user.visit(name)
    qapp.removeEventFilter(watch)
    assert strays == []


@pytest.mark.slow
def test_the_window_fits_a_small_screen_and_its_controls_have_names(user, window):
    user.click_cell(window.search.grid, 0)
    window.resize(960, 540)
    for name in window.rail.buttons:
        user.visit(name)
        for panel in window.workspace(name).findChildren(QScrollArea):
            assert not panel.isVisible() or panel.widget().width() <= panel.viewport().width()
    assert window.minimumSizeHint().width() <= 960
    assert window.minimumSizeHint().height() <= 540
    for kind in (QComboBox, QSlider, QSpinBox):
        assert all(control.accessibleName() for control in window.findChildren(kind))
    buttons = [b for b in window.findChildren(QAbstractButton) if b.property("icon_name")]
    assert all(button.accessibleName() or button.text() for button in buttons)


def test_closing_during_work_leaves_a_store_that_opens(user, folder, monkeypatch):
    report, halfway = Progress.report, threading.Event()

    def held_halfway(self, stage, done=0, total=0):
        while (stage, done) == ("Indexing", 12) and not self.cancelled:
            halfway.set()
            time.sleep(0.01)
        report(self, stage, done, total)

    with monkeypatch.context() as patched:
        patched.setattr(Progress, "report", held_halfway)
        user.launch(folder, wait=False)
        user.until(halfway.is_set)
        user.quit()
    assert len(user.launch(folder).search.grid.cells) == 24


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_the_application_in_a_real_window(folder, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    script = Path(__file__).with_name("real_window.py")
    command = ["xvfb-run", "--auto-servernum", sys.executable, script, folder]
    result = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (result.returncode, result.stdout.split()) == (0, ["xcb", "across"]), result.stderr


def test_the_window_notices_files_that_come_and_go(user, folder, monkeypatch):
    monkeypatch.setattr(watcher, "INTERVAL_MS", 20)
    state = user.launch(folder).state
    save(texture("moss", 77), folder / "later/deep/new.png")
    user.until(lambda: state.contents.items.with_id("later/deep/new.png"))
    (folder / "rust/rust0.png").unlink()
    user.until(lambda: not state.contents.items.with_id("rust/rust0.png"))
    assert len(state.contents.items) == 24


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it would change the user's own menu")
def test_the_file_menu_adds_lookalike_to_the_applications_menu(user, window, tmp_path):
    entry = tmp_path / "user/.local/share/applications/Lookalike.desktop"
    user.menu("Add to the applications menu")
    assert entry.exists()
    window.menuBar().actions()[0].menu().aboutToShow.emit()
    user.menu("Remove from the applications menu")
    assert not entry.exists()


@pytest.mark.slow
def test_the_tour_shows_every_workspace_and_the_demos_strokes(user):
    window, seen = user.launch(), set()
    while window.tour.isVisible():
        seen |= {name for name, button in window.rail.buttons.items() if button.isChecked()}
        if window.rail.buttons["Segment"].isChecked():
            outlines = window.workspace("Segment").painter.canvas.layers.arrays["outlines"]
            assert 0.5 < (outlines == 1).mean() < 0.75
        user.click(window.tour.next, wait=False)
        if window.rail.buttons["Segment"].isChecked():  # others start long runs, which can be left
            user.settle()
    assert seen == set(window.rail.buttons)


def test_a_dialog_goes_with_its_collection_and_leaves_nothing_behind(user, window, tmp_path):
    user.menu("Settings")
    dialog = weakref.ref(user.dialog)
    window.state.open_folder(save(texture("moss", 1), tmp_path / "other/a.png").parent)
    user.settle()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert dialog() is None
