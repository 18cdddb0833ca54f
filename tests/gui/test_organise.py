import shutil

import numpy as np
import pytest
import skimage.data
from PySide6.QtCore import QPoint, QPointF, Qt

import lookalike
from lookalike_gui.organise import map_page
from tests.pictures import KINDS, fingerprint, save, texture

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def flat(tmp_path):
    for kind in KINDS:
        for seed in range(6):
            save(texture(kind, seed), tmp_path / f"flat/{kind}{seed}.png")
    return tmp_path / "flat"


def kind_of(item):
    return item.path.stem.rstrip("0123456789")


def labels(window):
    return {item.id: item.label for item in window.state.contents.items if item.label}


def open_row(user, view, row):
    user.click(view.viewport(), view.visualItemRect(view.item(row)).center())


def captions(page):
    model = page.list.model()
    return [model.index(row).data() for row in range(model.rowCount())]


def test_the_map_is_clicked_lassoed_and_zoomed(user, window):
    page = user.open_tab("Organise", "Map")
    view = page.map
    rows, points, side = view.pictured()
    assert len(rows) == len(view.items)
    gaps = np.abs(points[:, None] - points).max(axis=2)[np.triu_indices(len(rows), 1)]
    assert gaps.min() > side
    assert ((points >= side / 2) & (points <= np.subtract(view.size().toTuple(), side / 2))).all()
    user.click(view, QPoint(*points[0].astype(int).tolist()))
    assert window.state.subject.item == view.items[rows[0]]
    assert (view.query, len(view.results)) == (rows[0], 20)
    assert page.grid.cells[0].item.label == window.state.subject.item.label
    user.click(page.dots)
    assert not len(view.pictured()[0])
    moss = view.on_screen()[[item.label == "moss" for item in view.items]]
    (left, top), (right, bottom) = (moss.min(0) - 4).astype(int), (moss.max(0) + 4).astype(int)
    user.click(page.lasso)
    user.qtbot.mousePress(view, LEFT, pos=QPoint(left, top))
    for corner in ((right, top), (right, bottom), (left, bottom)):
        user.qtbot.mouseMove(view, QPoint(*corner))
    user.qtbot.mouseRelease(view, LEFT, pos=QPoint(left, bottom))
    assert [item.label for item in page.grid.picked] == ["moss"] * 6
    user.press("F2")
    user.name("lichen")
    assert page.key.item(2).text() == "lichen  6"
    user.choose(page.by, "Kind")
    open_row(user, page.key, 0)
    assert len({item.label for item in page.grid.picked}) == 1
    user.click(page.dots)
    places = view.places.copy()
    view.setFocus()
    user.press("+")
    assert view.zoom > 1
    user.launch()
    np.testing.assert_array_equal(user.open_tab("Organise", "Map").map.places, places)


def test_a_map_of_too_many_pictures_shows_as_many_as_there_is_room_for(user, window, monkeypatch):
    monkeypatch.setattr(map_page, "_MOST_ON_A_GRID", 0)
    view = user.open_tab("Organise", "Map").map
    view.zoom = 0.5
    rows, points, _ = view.pictured()
    assert 0 < len(rows) < len(view.items)
    assert view.row_at(QPointF(*points[0])) == rows[0]


def test_the_map_and_the_kinds_follow_the_chosen_method(user, folder):
    lookalike.register_features("has colour", lambda pixels: [pixels.ndim, pixels.mean() / 1e3])
    window = user.launch(folder)
    page, chooser = user.open_tab("Organise", "Map"), window.workspace("Organise").method
    places = page.map.places.copy()
    user.choose(chooser, "has colour")
    assert not np.array_equal(page.map.places, places)
    for rows in (kinds := user.open_tab("Organise", "Kinds")).groups:
        assert len({page.map.items[row].picture.colour for row in rows}) == 1
    assert kinds.summary.text() != "4 kinds"
    user.choose(chooser, "Best match")
    assert kinds.summary.text() == "4 kinds"
    np.testing.assert_array_equal(user.open_tab("Organise", "Map").map.places, places)
    user.open_tab("Organise", "Label")
    assert not chooser.isVisible()


def test_a_flat_folder_is_named_with_one_name_for_each_kind(user, flat):
    window = user.launch(flat)
    page = user.open_tab("Organise", "Kinds")
    assert page.summary.text() == "4 kinds, 4 unnamed"
    for _ in KINDS:
        assert page.name.hasFocus()
        user.qtbot.keyClicks(page.name, kind_of(page.grid.cells[0].item) + "\r")
        user.settle()
    assert labels(window) == {item.id: kind_of(item) for item in window.state.contents.items}
    user.menu("Undo")
    assert page.summary.text() == "4 kinds, 1 unnamed"


def test_kinds_are_split_merged_thinned_and_refined(user, window):
    def sizes():
        return [len(rows) for rows in page.groups]

    page = user.open_tab("Organise", "Kinds")
    user.click_cell(page.kinds, 0)
    cell = page.kinds.visualRect(page.kinds.model().index(1)).center()
    user.qtbot.mouseClick(page.kinds.viewport(), LEFT, CONTROL, cell)
    user.click(page.merge)
    assert (sizes(), page.label.text()) == ([12, 6, 6], "Label all 12")
    user.click(page.split)
    user.click_cell(page.doubtful, 0)
    user.press("Delete")
    assert sizes() == [5, 1, 6, 6, 6]
    user.menu("Undo")
    assert sizes() == [6] * 4
    for _ in range(4):
        user.qtbot.keyClick(page.fineness, Qt.Key.Key_Right)
    assert (len(sizes()), sum(sizes())) == (8, 24)


def test_labelling_goes_from_asking_to_accepting_the_rest(user, flat, tmp_path):
    window = user.launch(flat)
    page = user.open_tab("Organise", "Label")
    for _ in range(3):
        name = kind_of(page.grid.current.item)
        assert (page.pile, name in window.state.contents.labels) == ("Ask me next", False)
        page.name.setFocus()
        user.qtbot.keyClicks(page.name, name + "\r")
        user.settle()
    [unseen] = set(KINDS) - set(window.state.contents.labels)
    assert {kind_of(item) for item in page.found.by_title["Unknown"]} == {unseen}
    open_row(user, page.piles, 2)
    assert "Runner-up" in page.prediction.text()
    assert page.example_name.text() == f"Nearest labelled: {page.pile[:-1]}"
    page.grid.setFocus()
    user.press("A")
    corrected = page.grid.current.item.id
    user.press("2")
    assert labels(window)[corrected] == page.keys.text().splitlines()[1][3:]
    user.menu("Undo")
    page.least.setValue(0)
    user.click(page.accept_sure)
    named = {i.id: kind_of(i) for i in window.state.contents.items if kind_of(i) != unseen}
    assert labels(window) == named
    assert [len(page.found.by_title[pile]) for pile in ("Typed", "Accepted")] == [3, 15]


def test_a_recognisers_suggestions_wait_for_the_window(user, folder):
    save(texture("moss", 50), folder / "new.png")
    window = user.launch(folder)
    [kept] = lookalike.suggest_labels(window.state.collection, method="pca")
    [shown] = user.open_tab("Organise", "Label").found.suggestions.values()
    assert (shown.label, shown.confidence) == (kept.label, kept.confidence)


def test_each_finding_takes_one_action_and_can_be_undone(user, folder, tmp_path):
    shutil.copy(folder / "rust/rust1.png", folder / "rust/twin-of-1.png")
    save(texture("across", 40), folder / "down/wrong.png")
    save(skimage.data.checkerboard(), folder / "board.png")
    before, window = fingerprint(folder), user.launch(folder)
    page = user.open_tab("Organise", "Check")
    assert [cell.note[1] for cell in page.grid.cells] == ["64 × 64", "identical"]
    user.answer_dialogs(tmp_path / "check.html")
    user.click(page.report)
    assert "down/wrong.png" in (tmp_path / "check.html").read_text("utf-8")
    user.click(page.exclude)
    assert page.title.text() == "Labelled down, but looks like across"
    user.press("F")
    assert page.grid.cells[0].item.id == "board.png"
    user.press("D")
    assert (page.title.text(), labels(window)["down/wrong.png"]) == ("1 excluded", "across")
    user.menu("Undo")
    assert page.list.count() == 2
    user.menu("Redo")
    window = user.launch()
    page = user.open_tab("Organise", "Check")
    assert "rust/twin-of-1.png" not in window.state.contents.items.ids
    user.click(page.fix)
    assert (page.title.text(), fingerprint(folder)) == ("2 copies", before)


def test_keeping_one_of_every_set_spares_similar_shots_and_a_sets_only_label(user, folder):
    for name in ("rust1", "rust2"):
        shutil.copy(folder / f"rust/{name}.png", folder / f"rust/{name} again.png")
    shutil.copy(folder / "moss/moss1.png", folder / "m.png")
    shape = ~skimage.data.horse()[::3, ::3, None]
    for name, ink in (("red", (200, 30, 30)), ("blue", (30, 60, 220))):
        save(np.where(shape, ink, 255).astype(np.uint8), folder / f"{name}.png")
    window = user.launch(folder)
    page, collection = user.open_tab("Organise", "Check"), window.state.collection
    assert page.grid.cells[0].item.id == "m.png"
    user.click(page.fix)  # the selected picture has no label to give
    assert labels(window)["moss/moss1.png"] == "moss"
    user.click(page.all_copies)
    assert [i.id for i in collection.excluded] == ["rust/rust1 again.png", "rust/rust2 again.png"]
    page.list.setCurrentRow(page.list.count() - 2)
    assert page.title.text() == "2 similar shots, not copies"
    user.click_cell(page.grid, 1)
    user.click(page.exclude)
    assert {"red.png", "blue.png"} & {item.id for item in collection.excluded} == {"red.png"}


def test_arrivals_are_named_with_the_unknown_first(user, window, tmp_path):
    arrivals = save(texture("rust", 60), tmp_path / "new/a.png").parent
    save(skimage.data.checkerboard(), arrivals / "b.png")
    page = user.open_tab("Organise", "New arrivals")
    user.answer_dialogs(arrivals)
    user.click(page.button)
    first, second = captions(page)
    assert (first, second[:5]) == ("Unknown\nb.png", "rust,")
    user.answer_dialogs(tmp_path / "new.html")
    user.click(page.report)
    assert (tmp_path / "new.html").read_text("utf-8").count("<img") == 2


def test_with_one_label_arrivals_are_inspected_under_a_threshold_that_moves(user, tmp_path):
    for seed in range(8):
        save(texture("across", seed), tmp_path / f"good/{seed}.png")
    (flawed := texture("across", 21).copy())[20:34, 36:50] = 255
    save(np.roll(texture("across", 0), 8, axis=1), tmp_path / "new/a.png")
    save(flawed, tmp_path / "new/b.png")
    user.launch(tmp_path / "good")
    page = user.open_tab("Organise", "New arrivals")
    user.answer_dialogs(tmp_path / "new")
    user.click(page.button)
    assert [(text[:4], text[-5:]) for text in captions(page)] == [
        ("Abno", "b.png"),
        ("Good", "a.png"),
    ]
    assert not page.preview.overlay.isNull()
    user.qtbot.keyClick(page.threshold, Qt.Key.Key_End)
    assert (page.summary.text(), page.preview.overlay.isNull()) == ("2 images, 0 abnormal", True)
    user.qtbot.keyClick(page.threshold, Qt.Key.Key_Home)
    user.answer_dialogs(tmp_path / "new.csv")
    user.click(page.export)
    assert (tmp_path / "new.csv").read_text("utf-8").count(",yes,") == 2


def test_sub_folders_stop_being_labels_and_labels_become_folders(user, window, tmp_path):
    user.answer_dialogs(tmp_path / "out")
    user.menu("Copy out")
    assert len(list((tmp_path / "out/moss").iterdir())) == 6
    user.click(window.header.settings)
    user.tick(user.dialog.folder_labels)
    user.confirm()
    assert labels(window) == {}
