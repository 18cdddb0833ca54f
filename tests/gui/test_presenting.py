"""Exporting pictures, presentation mode, and a window in which nothing moves by itself."""

import csv
import re
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QGuiApplication, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox, QFileDialog, QSlider

from lookalike_gui.shell.help import shortcuts
from lookalike_gui.theme import ROLES
from lookalike_gui.widgets.export import export_slowly
from lookalike_gui.widgets.pictures import from_qimage
from tests.pictures import fingerprint


def has_colour(pixels, name):
    return (np.asarray(pixels)[..., :3] == list(bytes.fromhex(name[1:]))).all(axis=2).any()


def test_a_plot_exports_light_at_a_chosen_size_from_a_dark_window(user, window, tmp_path):
    window.set_theme("dark")
    user.click_cell(window.search.grid, 0)
    plot = window.search.details.plot
    before = plot.geometry(), window.search.grid.geometry()
    for target, name in (
        ("A PNG file", "a.png"),
        ("An SVG file", "a.svg"),
        ("A PDF file", "a.pdf"),
    ):
        user.answer_dialogs(tmp_path / name)
        user.pick(plot.export_button, "Export as a picture")
        user.choose(user.dialog.target, target)
        user.type(user.dialog.across, "960")
        user.type(user.dialog.down, "480")
        user.confirm()
    picture = Image.open(tmp_path / "a.png")
    assert (picture.size, picture.getpixel((959, 479))) == ((960, 480), (255, 255, 255))
    assert has_colour(picture, ROLES["accent"][0])
    svg = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert svg.get("viewBox") == "0 0 960 480"
    assert "Rank" in "".join(svg.itertext())
    page = re.search(rb"/MediaBox \[(.*?)]", (tmp_path / "a.pdf").read_bytes())[1]
    assert list(map(float, page.split())) == [0, 0, 720, 360]
    assert window.state.theme.choice == "dark"
    assert "Exported to" in window.banner.text.text()
    assert (plot.geometry(), window.search.grid.geometry()) == before


def test_a_plots_numbers_export_and_failures_are_explained(user, window, tmp_path):
    user.click_cell(window.search.grid, 0)
    button = window.search.details.plot.export_button
    user.answer_dialogs(tmp_path / "bare")
    for expected in (f"Exported to {tmp_path / 'bare.csv'}.", "exists"):
        user.pick(button, "Export the numbers")
        assert expected in window.banner.text.text()
    rows = list(csv.DictReader((tmp_path / "bare.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["Score"]) for row in rows] == [c.score for c in window.search.grid.cells]
    user.click_cell(window.search.grid, 1)
    assert not window.banner.isVisible()
    user.answer_dialogs(tmp_path / "missing" / "a.png")
    user.export(button)
    assert "Cannot write" in window.banner.text.text()


def test_an_export_is_never_suggested_among_the_images_and_is_announced_there(
    user, window, folder, monkeypatch
):
    suggested = []

    def choose(_, __, suggestion, ___):
        suggested.append(Path(suggestion))
        return str(folder / "moss" / f"{len(suggested)}.csv"), ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", choose)
    user.click_cell(window.search.grid, 0)
    for home in (Path.home(), Path.home(), folder):
        monkeypatch.setattr(Path, "home", lambda home=home: home)
        user.pick(window.search.saved.export, "These results")
        assert "in the collection's own folder" in window.banner.text.text()
    assert [path.is_relative_to(folder) for path in suggested] == [False] * 3


def test_an_export_replaces_no_image_whatever_it_is_called(user, window, folder):
    before = fingerprint(folder)
    user.click_cell(window.search.grid, 0)
    for name in ("moss/moss1.png", "moss/moss1", "rust/../moss/moss1.png"):
        user.answer_dialogs(folder / name)
        user.export(window.search.details.plot.export_button)
        assert "is one of your images" in window.banner.text.text()
    assert fingerprint(folder) == before


def test_an_export_that_is_cut_short_says_so(user, window, tmp_path, monkeypatch):
    def write_for_ever(_, progress):
        while True:
            progress.check()
            time.sleep(0.001)

    (tmp_path / "other").mkdir()
    export_slowly(window.state, tmp_path / "masks", write_for_ever)
    window.state.open_folder(tmp_path / "other")
    user.settle()
    assert window.banner.isVisible()
    assert "masks was stopped before it had finished" in window.banner.text.text()
    warnings = []
    monkeypatch.setattr("lookalike_gui.window.warn", lambda *given: warnings.append(given[-1]))
    export_slowly(window.state, tmp_path / "report.html", write_for_ever)
    user.quit()
    assert "report.html was stopped" in warnings[0]


def test_a_whole_view_goes_to_the_clipboard_and_a_plot_fills_the_screen(user, window):
    user.click_cell(window.search.grid, 0)
    user.press("Ctrl+Shift+C")
    copied = QGuiApplication.clipboard().image()
    assert copied.width() == max(2 * window.search.middle.width(), 1280)
    assert has_colour(from_qimage(copied), ROLES["selected"][0])
    plot = window.search.details.plot
    before = plot.geometry()
    user.pick(plot.export_button, "Fill the screen")
    assert plot.size() == plot.screen().size()
    user.qtbot.keyClick(plot, Qt.Key.Key_Escape)
    user.settle()
    assert (plot.window(), plot.geometry(), plot.isVisible()) == (window, before, True)


@pytest.mark.slow
def test_presenting_clears_the_screen_keeps_the_shortcuts_and_is_undone_by_escape(user, window):
    search = window.search
    user.click(window.tour.dismiss)
    user.click(window.view_bar.right)
    small = search.title.fontMetrics().height()
    user.press("F11")
    assert window.isFullScreen()
    assert search.middle.width() == window.width()
    assert search.title.fontMetrics().height() > 1.2 * small
    user.press("Ctrl+6")
    assert window.workspace("Recognise").isVisible()
    assert not window.workspace("Recognise").tabBar().isVisible()
    user.pick(window.view_bar.go, "Recognise: Mistakes")
    assert window.current_view()[1] == "Mistakes"
    user.pick(window.view_bar.go, "Search")
    user.press("Esc")
    assert not window.isFullScreen()
    assert (search.query.widget.isVisible(), search.details.widget.isVisible()) == (True, False)
    assert search.title.fontMetrics().height() == small


@pytest.fixture
def whole_window(user, window):
    """With every workspace built."""
    widths = set()
    for name in window.rail.buttons:
        user.visit(name, wait=False)
        user.qtbot.wait(1)
        widths.add(window.rail.width())
    assert len(widths) == 1
    return window


def test_the_wheel_changes_no_control_and_every_key_is_on_the_sheet(user, whole_window):
    for kind, value in (
        (QComboBox, "currentIndex"),
        (QAbstractSpinBox, "text"),
        (QSlider, "value"),
    ):
        for control in whole_window.findChildren(kind):
            before = control.property(value)
            for turn in (120, -240):
                wheel = QWheelEvent(
                    *(QPointF(5, 5), QPointF(5, 5), QPoint(), QPoint(0, turn)),
                    *(Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier),
                    *(Qt.ScrollPhase.NoScrollPhase, False),
                )
                QApplication.sendEvent(control, wheel)
                assert control.property(value) == before, control.accessibleName()
    listed = " ".join(key for keys in shortcuts(whole_window).values() for key in keys)
    words = listed.replace(", ", " ").split()
    for action in whole_window.findChildren(QAction):
        key = action.shortcut().toString(action.shortcut().SequenceFormat.NativeText)
        assert not key or key in words or key == "Ctrl+,", action.text()
    user.menu("Shortcuts")
    assert "Presentation mode" in user.dialog.sheet.toPlainText()
