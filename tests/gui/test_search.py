import shutil
import threading

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication, QWheelEvent
from PySide6.QtWidgets import QApplication

from lookalike import SearchSettings
from lookalike.collection.indexing.update import Update
from lookalike.collection.queries import QueryRunner
from lookalike.store.features import FeatureStore
from lookalike.store.index import IndexStore
from lookalike_gui import state
from lookalike_gui.widgets.cells import tool_area
from lookalike_gui.widgets.pictures import from_qimage, to_qimage
from tests.pictures import save, texture, write_textures


def shown(window):
    return [cell.item.id for cell in window.search.grid.cells]


def top_labels(window):
    return {cell.item.label for cell in window.search.grid.cells[:5]}


def test_one_click_shows_the_engines_ranking_with_its_best_previewed(user, window):
    search, item = window.search, window.state.contents.items[13]
    assert len(shown(window)) == 24
    user.click_cell(search.grid, 13)
    hits = window.state.collection.search(item, top=None)
    assert [cell[:3] for cell in search.grid.cells] == [
        (hit.item, rank, hit.score) for rank, hit in enumerate(hits, 1)
    ]
    assert search.query.card.name.text() == "moss1.png"
    np.testing.assert_array_equal(
        from_qimage(search.query.card.picture.image)[..., :3], texture("moss", 1)
    )
    assert hits[0].item.id.endswith(search.details.name.text())
    assert search.details.preview.image.width() == 64


def test_thumbnails_are_painted_and_only_visible_ones_load(user, tmp_path, monkeypatch):
    window = user.launch(write_textures(tmp_path / "many", each=120, kinds=["moss"]))
    grid, asked = window.search.grid, []
    centre = grid.visualRect(grid.model().index(0)).center()
    colour = grid.viewport().grab().toImage().pixelColor(centre)
    assert colour.green() > 1.5 * colour.red()
    load = window.state.collection.thumbnails
    monkeypatch.setattr(window.state.collection, "thumbnails", lambda i: asked.extend(i) or load(i))
    grid.scrollToBottom()
    user.settle()
    assert grid.cells[-1].item in asked
    assert grid.cells[60].item not in asked


def test_back_forward_and_all_images(user, window):
    search, everything = window.search, shown(window)
    user.click_cell(search.grid, 0)
    first = shown(window)
    user.click_cell(search.grid, 20)
    second = shown(window)
    assert first != second
    user.click(search.back)
    assert shown(window) == first
    user.press("Alt+Right")
    assert shown(window) == second
    assert not search.forward.isEnabled()
    user.click(search.everything)
    assert shown(window) == everything


def test_the_magnifier_and_arrows_preview_and_enter_searches(user, window):
    search, grid = window.search, window.search.grid
    user.click(grid.viewport(), tool_area(grid.visualRect(grid.model().index(1)), 0).center())
    assert (window.state.subject, search.details.name.text()) == (None, "across1.png")
    user.press("Right")
    assert search.details.name.text() == "across2.png"
    user.press("Return")
    assert window.state.subject.name == "across2.png"


def test_the_preview_zooms_and_fits(user, window):
    user.click_cell(window.search.grid, 0)
    view, at = window.search.details.preview, QPointF(50, 50)
    fitted = view.area().width()
    buttons = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    wheel = QWheelEvent(
        at, at, QPoint(), QPoint(0, 240), *buttons, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(view, wheel)
    assert view.area().width() == pytest.approx(fitted * 1.25**2)
    user.qtbot.mouseDClick(view, Qt.MouseButton.LeftButton)
    assert view.area().width() == pytest.approx(fitted)


def test_filters_narrow_the_grid_and_keep_true_ranks(user, window):
    search = window.search
    user.press("Ctrl+F")
    user.qtbot.keyClicks(QApplication.focusWidget(), "3.PNG")
    assert len(shown(window)) == 4
    user.click_cell(search.grid, 0)
    user.choose(search.filters.label, "rust")
    assert shown(window) == ["rust/rust3.png"]
    assert search.grid.cells[0].rank > 5
    user.type(search.filters.text, "moss")
    user.click(search.view.button)
    assert len(shown(window)) == 23


def test_the_slider_and_shortcut_resize_thumbnails(user, window):
    grid, before = window.search.grid, window.search.grid.gridSize().width()
    user.qtbot.keyClick(window.search.filters.side, Qt.Key.Key_End)
    largest = grid.gridSize().width()
    for _ in range(3):
        user.press("Ctrl+-")
    assert before < grid.gridSize().width() < largest


def drop(window, data):
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
    for event in (
        QDragEnterEvent(QPointF(600, 300), actions, data, *buttons),
        QDropEvent(QPointF(600, 300), actions, data, *buttons),
    ):
        QApplication.sendEvent(window, event)
        assert event.dropAction() == Qt.DropAction.CopyAction  # a move would delete the file


def file_data(path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    return data


def test_outside_images_are_dropped_pasted_or_opened(user, window, tmp_path):
    drop(window, file_data(save(texture("rust", 50), tmp_path / "dropped.png")))
    user.settle()
    assert top_labels(window) == {"rust"}
    QGuiApplication.clipboard().setImage(to_qimage(texture("down", 50, (61, 67))))
    user.press("Ctrl+V")
    QGuiApplication.clipboard().clear()
    assert top_labels(window) == {"down"}
    user.answer_dialogs(save(texture("moss", 50), tmp_path / "opened.jpg"))
    user.press("Ctrl+Shift+O")
    assert top_labels(window) == {"moss"}


def test_a_dropped_folder_opens_and_a_bad_file_is_explained_in_place(user, window, tmp_path):
    (tmp_path / "bad.png").write_text("no")
    drop(window, file_data(tmp_path / "bad.png"))
    user.settle()
    assert "not an image" in window.search.view.detail.text()
    user.click(window.search.view.button)
    assert len(shown(window)) == 24
    drop(window, file_data(write_textures(tmp_path / "other", each=1)))
    user.settle()
    assert len(shown(window)) == 4


def test_a_late_answer_to_an_older_click_is_dropped(user, window, monkeypatch):
    release, rank = threading.Event(), QueryRunner.rankings

    def slow_for_across(self, *arguments, **options):
        if arguments[0].image.label == "across":
            release.wait(60)
        return rank(self, *arguments, **options)

    monkeypatch.setattr(QueryRunner, "rankings", slow_for_across)
    user.click_cell(window.search.grid, 0, wait=False)
    user.click_cell(window.search.grid, 18)
    release.set()
    user.qtbot.wait(200)
    assert top_labels(window) == {"rust"}


def test_the_finished_part_is_searchable_and_indexing_pauses_and_resumes(user, folder, monkeypatch):
    release, accept = threading.Event(), Update._accept

    def held_at_rust(self, extracted, files):
        if extracted.path.name.startswith("rust"):
            release.wait(60)
        accept(self, extracted, files)

    monkeypatch.setattr(Update, "_accept", held_at_rust)
    monkeypatch.setattr("lookalike.store.features._COMMIT_SECONDS", -1)
    monkeypatch.setattr(state, "_PUBLISH_SECONDS", 0)
    window = user.launch(folder, wait=False)
    try:
        user.until(
            lambda: window.status.text.text().startswith("Indexing 18 of 24") and shown(window)
        )
        user.click_cell(window.search.grid, 0, wait=False)
        user.until(lambda: window.search.ranking)
        assert len(shown(window)) in (17, 18)  # the file that is held may have been stored
        assert window.status.button.text() == "Pause"
        user.click(window.status.button, wait=False)
    finally:
        release.set()
    user.settle()
    assert window.status.button.text() == "Resume"
    user.click(window.status.button)
    assert len(shown(window)) == 23


def test_a_stopped_search_leaves_no_older_results_behind(user, window, monkeypatch):
    def endless(store, method, items, progress):
        while True:
            progress.report("Computing features", 1, 2)

    user.click_cell(window.search.grid, 0)
    with monkeypatch.context() as patched:
        patched.setattr(FeatureStore, "ensure", endless)
        user.qtbot.keyClick(window.search.query.method, Qt.Key.Key_End)
        user.until(lambda: window.status.button.text() == "Stop")
        user.click(window.status.button)
    assert shown(window) == []
    user.click(window.search.view.button)
    assert len(shown(window)) == 23


def test_a_search_stopped_between_its_answers_does_not_pass_for_finished(user, window, monkeypatch):
    rankings = QueryRunner.rankings

    def unfinished(self, *arguments, **options):
        yield from rankings(self, *arguments, **options)
        while True:
            arguments[1].report("Looking closer")

    monkeypatch.setattr(QueryRunner, "rankings", unfinished)
    user.click_cell(window.search.grid, 0, wait=False)
    user.until(lambda: window.search.ranking and window.status.button.text() == "Stop")
    user.click(window.status.button)
    assert window.search.view.title.text() == "The search was stopped"


def test_settings_that_were_stopped_too_late_still_reach_the_results(user, window, monkeypatch):
    stored, release = threading.Event(), threading.Event()
    monkeypatch.setattr(IndexStore, "drop_features", lambda *_: (stored.set(), release.wait(60)))
    user.click_cell(window.search.grid, 0)
    window.state.settings.apply(SearchSettings(dimension=5))
    user.until(stored.is_set)
    window.state.jobs.cancel("apply")
    release.set()
    user.settle()
    hits = window.state.collection.search(window.state.subject.item, top=None)
    assert window.search.query.status.text().endswith("of DCT, 5 features.")
    assert [cell.score for cell in window.search.grid.cells] == [hit.score for hit in hits]


def test_one_subjects_pictures_are_copied_out_without_the_querys_copy(user, folder, tmp_path):
    shutil.copy(folder / "across/across0.png", folder / "twin.png")
    search = user.launch(folder).search
    user.click_cell(search.grid, 0)
    (out := tmp_path / "out").mkdir()
    user.answer_dialogs(out)
    user.pick(search.saved.export, "Copy all 6 files")
    assert sorted(path.name for path in out.iterdir()) == [f"across{n}.png" for n in range(6)]
