from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from lookalike_gui.viewer.viewer import Viewer
from lookalike_gui.widgets.pictures import from_qimage
from tests.pictures import save, texture


def view(user, widget):
    widget.setFocus()
    user.press("Space")
    assert isinstance(user.dialog, Viewer)
    assert user.dialog.isFullScreen()
    return user.dialog


def leave(user, keys):
    user.press(keys)
    user.window.activateWindow()
    user.settle()
    assert not [one for one in user.window.findChildren(Viewer) if one.isVisible()]


def test_space_views_arrows_move_and_the_grid_follows(user, window):
    grid = window.search.grid
    grid.select(12)
    viewer = view(user, grid)
    user.press("Right")
    assert (viewer.name.text(), viewer.bar.position.text()) == ("moss1.png", "14 of 24")
    np.testing.assert_array_equal(from_qimage(viewer.picture.image)[..., :3], texture("moss", 1))
    user.press("I")
    assert "64 × 64" in viewer.description.text()
    assert "kB" in viewer.description.text()
    assert not viewer.bar.heat.isEnabled()
    leave(user, "Space")
    assert (grid.currentIndex().row(), window.state.subject) == (13, None)


def test_a_small_picture_replaces_its_thumbnail_of_the_same_size(user, window, monkeypatch):
    jobs = window.state.jobs
    monkeypatch.setattr(jobs, "start", partial(jobs.start, every_result=True))  # an idle window
    window.search.grid.select(13)
    shown = view(user, window.search.grid).picture.image
    np.testing.assert_array_equal(from_qimage(shown)[..., :3], texture("moss", 1))


def test_zoom_brings_every_pixel_and_keeps_the_point_under_the_wheel(user, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (1200, 2400), np.uint8)
    save(noise, tmp_path / "large/noise.png")
    picture = view(user, user.launch(tmp_path / "large").search.grid).picture
    assert picture.image.width() < 2400
    user.press("1")
    assert picture.magnification == pytest.approx(1)
    np.testing.assert_array_equal(from_qimage(picture.image)[..., 0], noise)
    at = QPointF(100, 200)
    before, buttons = (
        picture.share_at(at),
        (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier),
    )
    phase = Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(
        picture, QWheelEvent(at, at, QPoint(), QPoint(0, 1200), *buttons, phase, False)
    )
    assert picture.magnification == pytest.approx(1.25**10)
    assert picture.share_at(at).toTuple() == pytest.approx(before.toTuple())
    column, row = (
        int(share * side) for share, side in zip(before.toTuple(), (2400, 1200), strict=True)
    )
    assert (
        picture.grab().toImage().pixelColor(100, 200).red()
        in noise[row - 1 : row + 2, column - 1 : column + 2]
    )
    user.press("Shift+Right")
    assert picture.share_at(at).x() > before.x()
    user.press("0")
    assert picture.area().width() == picture.width()


def test_a_result_stands_beside_its_query_with_linked_zoom_and_heat(user, window):
    user.click_cell(window.search.grid, 13)
    viewer = view(user, window.search.grid)
    for key in "CH++++":
        user.press(key)
    assert viewer.beside_name.text() == "moss1.png"
    assert not viewer.picture.overlay.isNull()
    assert not viewer.beside.overlay.isNull()
    before = viewer.picture.area()
    user.drag(viewer.beside, (0.5, 0.5), (0.45, 0.5))
    assert viewer.picture.zoom == viewer.beside.zoom == pytest.approx(1.25**4)
    assert viewer.picture.area().x() == pytest.approx(before.x() - 0.05 * before.width(), abs=3)
    user.click(viewer.bar.buttons[viewer.bar.heat])
    assert viewer.picture.overlay.isNull()


def test_two_selected_pictures_open_side_by_side(user, window):
    window.search.grid.setFocus()
    window.search.grid.select(5)
    user.press("Shift+Right")
    viewer = view(user, window.search.grid)
    assert viewer.beside.isVisible()
    assert (viewer.beside_name.text(), viewer.name.text()) == ("across5.png", "down0.png")


def test_a_region_drawn_large_is_searched_for_and_comes_back(user, window):
    search = window.search
    search.grid.select(3)
    viewer = view(user, search.grid)
    user.press("R")
    user.drag(viewer.picture, (0.25, 0.25), (0.75, 0.5))
    assert viewer.bar.search.text() == "Find this part"
    leave(user, "Return")
    assert window.state.subject.name == "across3.png"
    assert search.model.answered.region.box == pytest.approx((0.25, 0.25, 0.75, 0.5), abs=0.01)
    viewer = view(user, search.query.picture)
    assert viewer.picture.region is search.editor.now.area
    user.press("B")
    user.drag(viewer.picture, (0.2, 0.2), (0.2, 0.8), (0.3, 0.8), (0.3, 0.2))
    leave(user, "Return")
    assert search.model.answered.region.mask is not None


def test_the_viewer_may_close_while_it_loads(user, window):
    user.click_cell(window.search.grid, 0)
    viewer = view(user, window.search.grid)
    for action in (viewer.bar.heat, viewer.bar.details, viewer.bar.next, viewer.bar.leave):
        action.trigger()
    user.settle()
    assert not window.banner.isVisible()
