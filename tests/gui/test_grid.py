import csv
import os
import threading
import unicodedata

from PIL import Image, ImageDraw
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication

from lookalike_gui.widgets.grid import pick_item
from tests.pictures import save, texture


def names(window):
    return [cell.item.id.rpartition("/")[2] for cell in window.search.grid.cells]


def test_copies_are_marked_and_look_alikes_are_set_apart(user, folder):
    save(texture("across", 0), folder / "twin.png")
    search = user.launch(folder).search
    user.click_cell(search.grid, 0)
    cells = search.grid.cells
    assert [(cell.item.id, cell.copy) for cell in cells if cell.copy] == [("twin.png", "Copy")]
    assert [cell.item.label for cell in cells if cell.close] == [None, *["across"] * 5]
    assert search.title.text() == "1 copy and 5 look-alikes, then 18 less alike"
    assert search.grid.borders_on_rest(5)[0]
    user.choose(search.query.method, "Colour histogram")
    assert search.title.text() == "24 images, best first"


def test_a_form_that_is_filled_in_otherwise_is_not_called_a_copy(user, folder):
    def form(name):
        page = Image.new("L", (600, 800), 255)
        pen = ImageDraw.Draw(page)
        pen.rectangle((0, 0, 600, 120), 40)
        for top in range(200, 760, 80):
            pen.rectangle((40, top, 560, top + 50), outline=0, width=3)
            pen.text((60, top + 15), f"{name} {top * len(name)}", 0, font_size=18)
        return page

    form("Alder").save(folder / "a0.png")
    form("Alder").save(folder / "a1.jpg", quality=90)
    form("Birches").save(folder / "a2.png")
    search = user.launch(folder).search
    user.click_cell(search.grid, 0)
    marked = [(cell.item.id, cell.copy) for cell in search.grid.cells if cell.copy]
    assert marked == [("a1.jpg", "Copy"), ("a2.png", "Same layout")]


def test_the_collection_sorts_by_date_size_and_label(user, folder):
    save(texture("rust", 9).repeat(2, 0), folder / "a tall one.png")
    os.utime(folder / "moss/moss3.png", (2e9, 2e9))
    window = user.launch(folder)
    button = window.search.filters.order.button
    user.pick(button, "Date")
    assert (names(window)[0], window.search.title.text()) == (
        "moss3.png",
        "25 images, newest first",
    )
    user.pick(button, "File size")
    sizes = [cell.item.path.stat().st_size for cell in window.search.grid.cells]
    assert sizes == sorted(sizes, reverse=True)
    user.pick(button, "Size in pixels")
    assert names(window)[0] == "a tall one.png"
    user.pick(button, "Label")
    user.pick(button, "Reversed")
    assert (names(window)[0], names(window)[-1]) == ("rust0.png", "a tall one.png")
    assert names(user.launch(folder))[0] == "rust0.png"


def test_a_selection_is_counted_copied_exported_and_opened(user, window, tmp_path, monkeypatch):
    grid, opened = window.search.grid, []
    monkeypatch.setattr(
        QDesktopServices, "openUrl", lambda url: opened.append(url.fileName()) or True
    )
    grid.select(0)
    assert not grid.count.isVisible()
    user.press("Shift+Right")
    user.press("Shift+Right")
    assert (grid.count.isVisible(), grid.count.text()) == (True, "3 selected")
    (target := tmp_path / "chosen").mkdir()
    user.answer_dialogs(target)
    user.pick(grid.count, "Copy to a folder")
    assert sorted(path.name for path in target.iterdir()) == names(window)[:3]
    assert window.banner.text.text().startswith("Copied 3 files")
    user.answer_dialogs(tmp_path / "list.csv")
    user.pick(grid.count, "Export as CSV")
    rows = csv.DictReader((tmp_path / "list.csv").read_text("utf-8-sig").splitlines())
    assert [row["File"] for row in rows] == [item.id for item in grid.picked]
    user.pick(grid.count, "Open in another")
    assert opened == names(window)[:3]
    user.press("Ctrl+A")
    user.pick(grid.count, "Open in another")
    assert (len(opened), window.banner.text.text()[:10]) == (3, "At most 12")


def test_a_hundred_small_thumbnails_fit(user, window):
    user.qtbot.keyClick(window.search.filters.side, Qt.Key.Key_Home)
    room, cell = window.search.grid.viewport().size(), window.search.grid.gridSize()
    assert (room.width() // cell.width()) * (room.height() // cell.height()) >= 100


def test_the_filter_takes_any_unicode_form_and_leads_to_the_grid(user, folder):
    save(texture("rust", 9), folder / unicodedata.normalize("NFD", "Café.png"))
    search = user.launch(folder).search
    for key in ("Down", "Return"):
        user.press("Ctrl+F")
        search.filters.text.setText("café")
        user.press(key)
        assert (search.grid.hasFocus(), len(search.grid.picked)) == (True, 1)


def test_a_folded_panel_leaves_the_query_and_its_settings_in_sight(user, window):
    search = window.search
    user.click_cell(search.grid, 0)
    user.tick(search.query.switches["turns"])
    user.click(window.view_bar.left)
    assert search.summary.picture.image.width() == 64
    assert search.summary.settings.text() == "Best match · Allow turns and mirrors"
    user.click(window.view_bar.left)
    assert not search.summary.isVisible()


def test_the_picker_may_close_while_its_thumbnails_load(user, window, monkeypatch):
    release, load = threading.Event(), window.state.collection.thumbnails
    monkeypatch.setattr(window.state.collection, "thumbnails", lambda i: release.wait() and load(i))
    try:
        pick_item(window, window.state, print)
        user.until(lambda: window.state.jobs.running)
        user.dialog.reject()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    finally:
        release.set()
    user.settle()
    assert not window.banner.isVisible()


def test_a_large_grid_that_keeps_its_rows_still_follows_a_new_order(user, window, monkeypatch):
    monkeypatch.setattr("lookalike_gui.widgets.grid._MOST_NAMED", 5)
    grid = window.search.grid
    grid.setFocus()
    grid.select(0)
    user.press("Shift+Right")
    user.pick(window.search.filters.order.button, "Reversed")
    assert (grid.picked, grid.count.isVisible()) == ([], False)
    grid.select(0)
    assert grid.currentIndex().data() == grid.current.item.id == "rust/rust5.png"
