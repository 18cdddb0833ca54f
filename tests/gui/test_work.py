"""The window loses and misplaces none of the user's work."""

import shutil
import threading

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

import lookalike
from lookalike import Collection, LookalikeError, SearchSettings
from lookalike_gui.jobs import Jobs
from tests.pictures import item, label, labels, save, texture

A, B, C, D = (f"across/across{n}.png" for n in range(4))


def ctrl_click(user, *rows):
    grid = user.window.search.grid
    for row in rows:
        place = grid.visualRect(grid.model().index(row)).center()
        keys = Qt.KeyboardModifier.ControlModifier
        user.qtbot.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, keys, place)


def type_label(user, text, *rows):
    ctrl_click(user, *rows)
    user.window.search.grid.setFocus()
    user.press("F2")
    user.name(text)


def test_a_second_selection_labels_only_its_own_pictures(user, window):
    type_label(user, "first", 0, 1)
    type_label(user, "second", 2, 3)
    assert labels(window.state.collection) == {A: "first", B: "first", C: "second", D: "second"}


def test_undo_takes_back_one_change_whatever_was_renamed_or_labelled_elsewhere(
    user, window, folder
):
    type_label(user, "a", 0)
    type_label(user, "b", 1)
    (folder / A).rename(folder / "renamed.png")
    with Collection.open(folder) as other:
        label(other, {C: "theirs"})
    user.press("F5")
    user.press("Ctrl+Z")
    assert labels(window.state.collection) == {"renamed.png": "a", C: "theirs"}
    user.menu("Redo labelling 1 image")
    assert window.state.contents.items.with_id(B).label == "b"


def test_the_history_lists_earlier_days_changes_and_undoes_any(user, collection, folder):
    label(collection, {A: "a"})
    label(collection, {B: "b", C: "b"})
    window = user.launch(folder)
    user.menu("History")
    table = user.dialog.table
    assert [row[1:] for row in table.rows] == [
        ("2 images: label to b", "typed"),
        (f"{A}: label from not set to a", "typed"),
    ]
    user.click(table.viewport(), table.visualRect(table.model().index(1, 1)).center())
    user.click(user.dialog.undo)
    assert labels(window.state.collection) == {B: "b", C: "b"}
    assert [row[2] for row in table.rows] == ["undo of 1", "typed", "typed; undone"]
    user.snap("history")


def test_doubts_are_announced_and_settled(user, window, folder):
    type_label(user, "mine", 0, 1)
    for seed, name in enumerate((A, B), 70):
        save(texture("across", seed), folder / name)
    user.press("F5")
    assert "the work on 2 files" in window.banner.text.text()
    user.click(window.banner.button)
    user.snap("doubts")
    user.click(user.dialog.same)
    user.click(user.dialog.different)
    assert (labels(window.state.collection), window.state.contents.doubts) == ({A: "mine"}, [])


def test_work_that_is_set_aside_is_announced_once(user, window, folder):
    state = window.state
    state.collection.save_search("corner", item(state.collection, A), region=(0, 0, 16, 16))
    save(texture("across", 0)[14:, 14:], folder / A)
    user.press("F5")
    assert f"{A}: the search that starts from it is set aside" in window.banner.text.text()
    user.snap("set aside")
    user.click(window.banner.button)
    user.snap("set aside table")
    user.dialog.close()
    told = []
    state.told.connect(lambda *news: told.append(news))
    user.press("F5")
    assert told == []


def test_work_in_another_store_is_announced_and_merged(user, collection, folder):
    with Collection.open(shutil.copytree(folder, folder.with_name("usb"))) as there:
        there.update()
        label(there, {A: "there"})
    shutil.rmtree(there.folder)
    window = user.launch(folder)
    assert "holds work on these pictures too" in window.banner.text.text()
    user.click(window.banner.button)
    assert window.state.contents.items.with_id(A).label == "there"


def test_a_project_and_vectors_go_through_the_collection_menu(user, window, tmp_path, monkeypatch):
    collection, project = window.state.collection, tmp_path / "work.lookalike"
    change = label(collection, {A: "mine"})
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(project), ""))
    user.menu("Export the project")
    collection.undo(change)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(project), ""))
    user.menu("Import a project")
    assert window.state.contents.items.with_id(A).label == "mine"
    assert "Imported the work on 1 image" in window.banner.text.text()
    user.press("Ctrl+Z")
    assert labels(collection) == {}

    rows = (f"{one.id},{place}\n" for place, one in enumerate(collection.items))
    (table := tmp_path / "places.csv").write_text("".join(rows))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(table), ""))
    user.menu("Load vectors")
    user.name("order")
    user.click_cell(window.search.grid, 0)
    window.search.query.method.choose("order")
    user.settle()
    assert window.search.grid.cells[0].item.id == B


def test_steps_in_tune_are_undone_last_first(user, window):
    state = window.state
    lookalike.tune(state.collection, transforms=["dct"])
    runs = user.open_tab("Tune", window.workspace("Tune").tabText(0)).runs
    state.settings.apply(SearchSettings(dimension=5))
    user.settle()
    user.click(runs.delete)
    state.settings.apply(SearchSettings(dimension=9))
    user.settle()
    steps = []
    for _ in range(3):
        user.press("Ctrl+Z")
        steps.append((state.collection.settings.dimension, len(runs.runs)))
    assert steps == [(5, 0), (5, 1), (48, 1)]


def test_fifty_quick_saves_all_call_back_in_order(qtbot):
    jobs, called = Jobs(), []
    for number in range(50):
        jobs.save(lambda number=number: number, called.append)
    qtbot.waitUntil(lambda: not jobs.saving, timeout=300_000)
    assert (called, jobs.shut_down()) == (list(range(50)), [])


def test_a_save_that_fails_while_closing_is_shown(user, window, monkeypatch):
    def fail():
        raise LookalikeError("The disk is full.")

    shown = []
    monkeypatch.setattr(QMessageBox, "exec", lambda box: shown.append(box.text()))
    window.state.jobs.save(fail)
    user.quit()
    assert shown == ["The disk is full."]


def test_a_suggestion_never_replaces_a_label_that_was_given_meanwhile(user, folder):
    save(texture("moss", 50), folder / "new.png")
    window = user.launch(folder)
    page = user.open_tab("Organise", "Label")
    with Collection.open(folder) as other:
        label(other, {"new.png": "mine"})
    user.click(page.accept)
    assert item(window.state.collection, "new.png").label == "mine"
    assert "labelled meanwhile" in window.banner.text.text()


def test_a_list_of_suggestions_leaves_out_what_was_accepted_while_it_ran(user, folder, monkeypatch):
    for seed in range(2):
        save(texture("moss", 50 + seed), folder / f"new{seed}.png")
    user.launch(folder)
    page, release = user.open_tab("Organise", "Label"), threading.Event()
    monkeypatch.setattr(
        "lookalike.recognition.classifying.fit_temperature", lambda *_, **__: release.wait(60)
    )
    page.suggest_by.setCurrentText("SHPCA")
    page.suggest_by.activated.emit(page.suggest_by.currentIndex())
    user.until(lambda: "suggest" in user.window.state.jobs.running)
    user.type(page.name.lineEdit(), "mine")
    user.click(page.accept, wait=False)
    user.until(lambda: "mine" in user.window.state.contents.labels)
    release.set()
    user.settle()
    assert len(page.grid.cells) == 1


def test_a_plugin_is_offered_wherever_methods_are(user, folder):
    lookalike.register_features("mean", lambda pixels: [pixels.mean()])
    window = user.launch(folder)
    user.click_cell(window.search.grid, 0)
    user.choose(window.search.query.method, "mean")
    hits = window.state.collection.search(window.state.subject.item, top=None, method="mean")
    assert [cell.item for cell in window.search.grid.cells] == [hit.item for hit in hits]
    assert user.open_tab("Organise", "Label").suggest_by.findText("mean") > 0
