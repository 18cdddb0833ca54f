from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QDesktopServices, QGuiApplication
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QMenu,
    QPushButton,
    QSlider,
    QSpinBox,
    QTabWidget,
)

from lookalike_gui.contents import Subject
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.pictures import from_qimage
from tests.gui.test_search import shown, top_labels
from tests.pictures import fingerprint, save, texture


def show_halves(user):
    user.window.state.show(Subject(np.hstack([texture("rust", 70), texture("moss", 70)]), "halves"))
    user.settle()
    return user.window.search


def test_results_follow_a_box_while_it_moves_and_undo_takes_it_back(user, window):
    picture = show_halves(user).query.picture
    user.drag(picture, (0.05, 0.1), (0.2, 0.5), (0.4, 0.9))
    assert top_labels(window) == {"rust"}
    area = picture.area()
    start, end = (
        QPointF(area.x() + x * area.width(), area.center().y()).toPoint() for x in (0.2, 0.75)
    )
    user.qtbot.mousePress(picture, Qt.MouseButton.LeftButton, pos=start)
    user.qtbot.mouseMove(picture, end)
    user.settle()
    assert top_labels(window) == {"moss"}
    user.qtbot.mouseRelease(picture, Qt.MouseButton.LeftButton, pos=end)
    user.press("Ctrl+Z")
    assert top_labels(window) == {"rust"}


def test_a_regions_hits_show_where_it_is_and_the_heat_map_agrees(user, folder):
    save(
        np.hstack([texture("moss", 71), texture("moss", 72), texture("rust", 73)]), folder / "z.png"
    )
    search = user.launch(folder).search
    user.drag(show_halves(user).query.picture, (0.03, 0.1), (0.45, 0.9))
    user.use_tool(search.grid, row := shown(user.window).index("z.png"), 0)
    left, top, right, bottom = search.grid.cells[row].box
    assert (left > 0.64, right - left > 0.25, bottom - top > 0.7) == (True, True, True)
    preview = search.details.preview
    assert preview.found == search.grid.cells[row].box
    shade = from_qimage(search.details.explanation.heat_map.overlay)[8:-8, :, 3]
    assert (shade[:, 8:280].min() > 150, np.median(shade[:, 400:-8])) == (True, 0)
    assert search.query.picture.overlay.isNull()
    user.tick(search.details.explanation.on_query)
    assert not search.query.picture.overlay.isNull()
    user.click(search.query.whole)
    assert (preview.found, {cell.box for cell in search.grid.cells}) == (None, {None})


@pytest.mark.parametrize("is_current", [True, False])
@pytest.mark.slow
def test_a_region_goes_when_its_picture_changes_but_not_with_its_name(user, window, is_current):
    search = window.search
    user.click_cell(search.grid, 0)
    user.drag(search.query.picture, (0.1, 0.1), (0.5, 0.5))
    path = window.state.subject.item.path
    path = path.rename(path.with_stem("across0 renamed"))
    user.press("F5")
    assert search.asking().region is not None
    if not is_current:
        user.click(search.everything)
    save(np.rot90(np.asarray(Image.open(path))), path)
    user.press("F5")
    if not is_current:
        user.click(search.back)
    assert (search.asking().region, search.query.picture.box) == (None, None)
    assert window.banner.isVisible()
    assert "the region on it was taken off" in window.banner.text.text()
    for keys in ("Ctrl+Z", "Ctrl+Shift+Z"):
        user.press(keys)
        assert search.asking().region is None


def test_a_part_is_painted_or_boxed_with_the_keys(user, window):
    query = show_halves(user).query
    user.click(query.brush)
    user.drag(query.picture, (0.7, 0.2), (0.8, 0.5), (0.7, 0.8))
    mask = window.search.editor.now.area.mask
    assert (mask[128, 204], mask[128, 160]) == (True, False)
    assert top_labels(window) == {"moss"}
    user.click(query.whole)
    query.picture.setFocus()
    for _ in range(8):
        user.qtbot.keyClick(query.picture, Qt.Key.Key_Left)
    user.settle()
    assert top_labels(window) == {"rust"}


def test_marks_are_made_taken_back_and_undone(user, window):
    search = window.search
    user.click_cell(search.grid, 0)
    plain = shown(window)
    user.use_tool(search.grid, plain.index("moss/moss2.png"), 1)
    assert "moss" in {cell.item.label for cell in search.grid.cells[:8]}
    user.press("-")
    now = search.editor.now
    hits = window.state.collection.search(
        window.state.subject.item, top=None, more=now.more, less=now.less
    )
    assert shown(window) == [hit.item.id for hit in hits]
    assert len(hits) == 21
    user.click(search.query.marks.chips[0])
    assert "moss/moss2.png" in shown(window)
    for _ in range(3):
        user.press("Ctrl+Z")
    assert shown(window) == plain


def test_a_query_like_nothing_is_said_to_be(user, window):
    user.click_cell(window.search.grid, 0)
    assert not window.search.far.isVisible()
    window.state.show(
        Subject(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), "noise")
    )
    user.settle()
    assert window.search.far.isVisible()


def test_several_images_are_labelled_copied_and_shown(user, window, monkeypatch):
    grid, opened = window.search.grid, []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    for keys in ("Home", "Right", "Shift+Right", "Ctrl+C"):
        user.press(keys)
    paths = [str(item.path) for item in window.state.contents.items[1:3]]
    assert QGuiApplication.clipboard().text().splitlines() == paths
    QGuiApplication.clipboard().clear()
    user.press("F2")
    user.name("<b>mine")
    assert [cell.item.label for cell in grid.cells[:4]] == [
        "across",
        "<b>mine",
        "<b>mine",
        "across",
    ]
    user.press("Ctrl+Z")
    assert window.header.counts.text() == "24 images, 4 labels"
    point = grid.visualRect(grid.currentIndex()).center()
    QApplication.sendEvent(
        grid.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, point)
    )
    menu = grid.findChild(QMenu)
    menu.actions()[-1].trigger()
    menu.close()
    assert Path(opened[0].toLocalFile()) == window.state.collection.folder / "across"


def test_display_contrast_changes_the_pictures_and_not_the_results(user, window):
    user.click_cell(window.search.grid, 12)
    cells, picture = window.search.grid.cells, window.search.query.picture
    before = from_qimage(picture.image).std()
    user.qtbot.keyClick(window.view_bar.contrast, Qt.Key.Key_End)
    user.settle()
    assert from_qimage(picture.image)[..., 1].max() == 255
    assert from_qimage(picture.image).std() != before
    assert window.search.grid.cells == cells


def test_the_open_collection_is_forgotten_after_a_question(user, window, folder, home):
    before = fingerprint(folder)
    user.menu("Disk use")
    assert user.dialog.table.rows[0][1].endswith("MB")
    user.click(user.dialog.forget)
    user.confirm()
    assert (user.dialog.table.rows, window.state.collection, shown(window)) == ([], None, [])
    assert (list((home / "collections").iterdir()), fingerprint(folder)) == ([], before)


def test_tiles_are_set_in_the_window(user, window):
    user.click(window.header.settings)
    user.type(user.dialog.tiles["Columns"], "2")
    user.confirm()
    assert shown(window)[:2] == ["across/across0.png#0,0", "across/across0.png#0,1"]


def test_the_tour_comes_once_and_visits_every_workspace(user, folder):
    window, visited = user.launch(folder), set()
    while window.tour.isVisible():
        visited |= {name for name, tab in window.rail.buttons.items() if tab.isChecked()}
        user.click(window.tour.next, wait=False)
    assert visited == set(window.rail.buttons)
    assert not user.launch().tour.isVisible()


def test_tab_reaches_every_control_in_every_view(user, window):
    user.click_cell(window.search.grid, 0)
    for name in window.rail.buttons:
        window.show_workspace(name)
        tabs = window.workspace(name)
        for index in range(tabs.count() if isinstance(tabs, QTabWidget) else 1):
            if isinstance(tabs, QTabWidget):
                tabs.setCurrentIndex(index)
            reached = set()
            for _ in range(90):
                user.qtbot.keyClick(QApplication.focusWidget() or window, Qt.Key.Key_Tab)
                reached.add(QApplication.focusWidget())
            kinds = (QPushButton, QCheckBox, QComboBox, QSlider, QSpinBox, ThumbnailGrid)
            controls = [c for kind in kinds for c in window.findChildren(kind)]
            missed = [c for c in controls if c.isVisible() and c.isEnabled() and c not in reached]
            assert [c.accessibleName() or c.text() for c in missed] == [], (name, index)


def test_marks_wait_for_their_image_follow_its_files_and_undo_apart_from_labels(
    user, window, folder
):
    search = window.search
    user.click_cell(search.grid, 0)
    liked, disliked = (cell.item for cell in search.grid.cells[:2])
    user.press("+")
    user.use_tool(search.grid, shown(window).index(disliked.id), 2)
    user.click(search.everything)
    user.click_cell(search.grid, 0)
    assert (search.editor.now.more, search.editor.now.less) == ([liked], [disliked])
    user.press("F2")
    user.name("kept")
    user.click(search.query.marks.undo)
    assert (search.editor.now.less, len(window.state.contents.labels)) == ([], 5)
    user.use_tool(search.grid, shown(window).index(disliked.id), 2)
    liked.path.rename(folder / "renamed.png")
    disliked.path.unlink()
    user.press("F5")
    assert ([item.id for item in search.editor.now.more], search.editor.now.less) == (
        ["renamed.png"],
        [],
    )
    assert len(shown(window)) == 21


def test_a_replaced_search_comes_back_and_other_tiles_lose_none(user, window):
    collection, search = window.state.collection, window.search
    for row in (0, 9):
        user.click_cell(search.grid, row)
        user.press("Ctrl+S")
        assert user.dialog.findChild(QComboBox).currentText() == window.state.subject.name
        user.name("mine")
    user.press("Ctrl+Z")
    assert collection.saved_search("mine").image.id == "across/across0.png"
    name = window.state.subject.name
    for rows in ("2", "1"):
        user.click(window.header.settings)
        user.type(user.dialog.tiles["Rows"], "20")
        assert not user.dialog.confirm.isEnabled()
        user.type(user.dialog.tiles["Rows"], rows)
        user.confirm()
    assert window.state.subject.name == name
