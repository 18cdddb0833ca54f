"""What the window says of how files were read, and the settings that change it."""

import numpy as np
import pytest
import tifffile
from scipy.ndimage import gaussian_filter

from lookalike_gui.widgets.length import PixelSizeBox
from lookalike_gui.widgets.pictures import from_qimage
from lookalike_gui.widgets.zoom import round_length
from tests.engine.search.test_magnification import GRAINS, MICRON, photograph
from tests.pictures import save, save_sized, texture, with_bar


def test_other_files_are_counted_as_soon_as_they_come(user, window, folder):
    assert not window.report.toggle.isVisible()
    for name in ("a.txt", "b.txt", "c"):
        (folder / name).write_text("words")
    user.press("F5")
    assert window.report.toggle.text() == "3 other files passed over"
    user.click(window.report.toggle)
    listed = [files for files, _ in window.report.table.rows]
    assert listed == ["1 file with no extension", "2 files named *.txt"]


def test_a_data_bar_is_offered_once_and_cropped_only_when_accepted(user, tmp_path):
    for seed in range(4):
        save(with_bar(texture("down", seed, (160, 240)), 24), tmp_path / f"f/{seed}.png")
    window = user.launch(tmp_path / "f")
    assert "data bar" in window.banner.text.text()
    user.click(window.banner.button)
    assert user.dialog.margin["Bottom"].value() == 24
    assert "240 × 160" in user.dialog.steps.text()
    user.click(user.dialog.cancel)
    window = user.launch()
    assert (window.banner.isVisible(), window.state.collection.layout.margin[2]) == (False, 0)
    user.click(window.header.settings)
    user.confirm()
    assert {item.picture.height for item in window.state.contents.items} == {160}


def test_a_stack_and_a_channel_are_chosen_with_a_live_preview(user, tmp_path):
    sharp = np.stack([texture("down", 0), texture("across", 0)])
    planes = np.stack([gaussian_filter(sharp, (0, blur, blur)) for blur in (4, 0, 4)])
    save(texture("down", 1), tmp_path / "f/a.png")
    tifffile.imwrite(tmp_path / "f/b.tif", planes, imagej=True, metadata={"axes": "ZCYX"})
    window = user.launch(tmp_path / "f")
    window.search.grid.select(1)
    user.settle()
    assert "sharpest of 3" in window.search.details.description.text()
    user.click(window.header.settings)
    dialog = user.dialog
    assert (dialog.plane.isVisible(), dialog.alpha.isVisible()) == (True, False)
    user.choose(dialog.channel, dialog.channel.itemText(2))
    np.testing.assert_array_equal(from_qimage(dialog.preview.image)[..., 0], sharp[1])
    user.choose(dialog.plane, "The first plane")
    np.testing.assert_array_equal(from_qimage(dialog.preview.image)[..., 0], planes[0, 1])
    user.choose(dialog.plane, "Every page as an item")
    user.confirm()
    assert [item.id for item in window.state.contents.items][1:3] == ["b.tif#page1", "b.tif#page2"]


def test_pixel_sizes_are_typed_undone_searched_with_and_drawn(user, tmp_path):
    for kind in GRAINS:
        for seed in range(3):
            save(photograph(kind, seed), tmp_path / f"f/{kind}/{seed}.png")
    window = user.launch(tmp_path / "f")
    search, panel = window.search, window.search.query
    assert not panel.same_scale.isVisible()
    user.press("Ctrl+A")
    next(a for a in search.grid.menu.actions() if "pixel size" in a.text()).trigger()
    line = user.dialog.findChild(PixelSizeBox).line
    user.type(line, "1")
    assert not user.dialog.confirm.isEnabled()
    user.type(line, "100 um = 100 px")
    user.confirm()
    assert {item.pixel_size for item in window.state.contents.items} == {MICRON}

    user.answer_dialogs(save(photograph("middling", 9, 2), tmp_path / "q.png"))
    window.state.requests.choose_image.emit()
    user.settle()
    assert search.grid.cells[0].item.label == "coarse"
    user.type(panel.pixel_size.line, "500 nm\r")
    user.settle()
    assert search.grid.cells[0].item.label == "middling"
    user.click(panel.enlarge)
    pane = user.dialog.picture
    pane.actual_pixels()
    shot = from_qimage(pane.grab().toImage())[..., :3].min(axis=2) == 255
    corner = pane.area().toRect().adjusted(0, 100, -60, 0)
    longest = shot[corner.top() : corner.bottom(), corner.left() : corner.right()].sum(axis=1).max()
    assert longest == pytest.approx(40, abs=1)  # 20 µm
    user.dialog.reject()
    window.activateWindow()
    user.tick(panel.same_scale)
    assert search.grid.cells[0].item.label == "coarse"
    for _ in range(2):
        user.menu("Undo")
    assert not panel.same_scale.isVisible()


def test_the_viewer_knows_the_size_that_an_outside_file_states(user, window, tmp_path):
    user.answer_dialogs(save_sized(texture("down", 9), tmp_path / "q.tif", MICRON / 4))
    window.state.requests.choose_image.emit()
    user.settle()
    user.click(window.search.query.enlarge)
    assert user.dialog.picture.pixel_size == pytest.approx(MICRON / 4)


def test_a_scale_bar_has_a_round_length():
    found = [round_length(most) for most in (1e-6, 1.9e-6, 2e-6, 4.9e-9, 99e-3)]
    assert found == pytest.approx([1e-6, 1e-6, 2e-6, 2e-9, 50e-3])
