"""The gallery of the papers' figures, worked by clicks."""

import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QTabWidget
from sklearn import datasets
from sklearn.utils import Bunch

from lookalike.papers.catalogue import FIGURES
from lookalike_gui.widgets.grid import ThumbnailGrid
from tests.pictures import save, texture

SMALL = QSize(960, 540)


@pytest.fixture
def papers(user, window):
    user.visit("Papers")
    return window.workspace("Papers")


def click_entry(user, papers, key, *, wait=True):
    index = papers.index
    index.scrollToItem(entry := index.entries[key])
    user.click(index.viewport(), index.visualItemRect(entry).center(), wait=wait)


def test_one_click_fills_a_table_beside_the_papers_and_it_exports(user, papers, tmp_path):
    click_entry(user, papers, "liu-table-2")
    sheet = papers.sheet
    [view] = sheet.panels.views
    assert view.table.rows[2] == ["SHPCA", *["100.0 (94.7)"] * 5]
    assert view.table.rows[0][3].endswith(" (46.4)")
    assert "Liu, Srivastava and Wang" in sheet.credit.text()
    assert "not comparable" in sheet.credit.text()
    user.answer_dialogs(tmp_path / "a.csv")
    user.pick(sheet.export_button, "Export the numbers")
    rows = list(csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1][3:5] == ["Here: 2 / 0 (%)", "Paper: 2 / 0 (%)"]
    assert rows[4] == ["SHPCA", *["100.0", "94.7"] * 5]
    assert "not comparable" in rows[-1][0]
    user.answer_dialogs(tmp_path / "a.svg")
    user.export(sheet.export_button, "An SVG file")
    text = "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert "(46.4)" in text
    assert "Wang" in text


@pytest.mark.slow
def test_a_result_is_kept_until_its_image_or_the_labels_change(user, window, papers):
    sheet, figure = papers.sheet, FIGURES["vasconcelos-fig-7"]
    click_entry(user, papers, figure.key)
    first = papers.attempts.of(figure)
    user.click(sheet.next)
    assert sheet.facts.rows[0][2].text() == "MPE, correlogram, histogram, MRSAR"
    assert sheet.facts.rows[0][1].text().count(", ") == 3
    user.click(sheet.previous)
    assert papers.attempts.of(figure) is first
    assert not sheet.note.isVisible()
    user.click(papers.pick)
    user.click_cell(user.dialog.findChild(ThumbnailGrid), 6)
    query, best, *_ = sheet.panels.views[0].panel.strips[0].tiles
    assert (query.item.id, best.caption, best.verdict) == ("down/down0.png", "down", "good")
    window.state.change_work("labelling", lambda one: one.set_labels({best.item: "other"}))
    user.settle()
    assert "labels have changed" in sheet.note.text()
    user.click(sheet.remedy)
    assert sheet.panels.views[0].panel.strips[0].tiles[1].verdict == "bad"
    assert not sheet.note.isVisible()
    user.visit("Search")
    user.click_cell(window.search.grid, 1)
    user.visit("Papers")
    assert "another image" in sheet.note.text()


def test_without_labels_it_says_so_and_still_shows_the_papers_numbers(user, tmp_path):
    for seed in range(2):
        save(texture("moss", seed), tmp_path / "flat" / f"{seed}.png")
    window = user.launch(tmp_path / "flat")
    user.visit("Papers")
    papers = window.workspace("Papers")
    sheet = papers.sheet
    click_entry(user, papers, "vasconcelos-fig-6-left")
    assert "two or more labels" in sheet.view.detail.text()
    assert [cell.text() for cell in sheet.facts.rows[1][1:]] == ["not measured yet", "192 bins"]
    click_entry(user, papers, "liu-table-4")
    assert sheet.panels.views[0].table.rows[0][:2] == ["PCA", "· (94.5)"]
    assert "two or more labels" in sheet.note.text()
    (labels := tmp_path / "labels.csv").write_text("file,label\n0.png,a\n1.png,b\n")
    user.answer_dialogs(labels)
    user.click(sheet.remedy)
    assert window.state.contents.labels == ["a", "b"]
    assert "two or more labels" not in sheet.note.text() or not sheet.note.isVisible()


def test_arrows_only_look_and_a_stopped_figure_says_so(user, papers):
    papers.index.setFocus()
    user.press("Down")
    assert papers.sheet.title.text().startswith("Fig. 3")
    assert not papers.sheet.view.showing_content
    user.press("Return")
    assert len(papers.sheet.panels.views) == 4
    click_entry(user, papers, "liu-fig-4", wait=False)
    assert papers.button.text() == "Stop"
    user.click(papers.button)
    assert papers.sheet.view.title.text() == "Stopped"


@pytest.mark.slow
def test_it_fits_a_small_screen_and_is_presented_with_the_page_keys(user, window, papers):
    window.resize(SMALL)
    for key in ("vasconcelos-fig-4", "liu-table-1", "liu-table-3"):
        click_entry(user, papers, key)
        assert window.size() == SMALL
        assert papers.sheet.panels.height() > 0.5 * papers.height()
    for view in papers.sheet.panels.views:
        assert view.table.verticalScrollBar().maximum() == 0
    user.press("F11")
    user.qtbot.keyClick(papers.sheet, Qt.Key.Key_PageUp)
    user.settle()
    assert papers.sheet.title.text() == "Table II: Shifted images"
    assert papers.sheet.caption.isVisible()
    assert "24 grey pictures" in papers.sheet.caption.text()


def test_each_figure_leads_to_the_view_that_has_its_controls(user, window, papers):
    for view, key in {figure.explore: key for key, figure in FIGURES.items()}.items():
        user.visit("Papers", wait=False)
        papers.index.setCurrentItem(papers.index.entries[key])
        user.click(papers.explore, wait=False)
        name, _, tab = view.partition("/")
        assert (page := window.workspace(name)).isVisible()
        if tab:
            assert isinstance(page, QTabWidget)
            assert page.tabText(page.currentIndex()) == tab


def test_the_first_figure_is_drawn_on_arrival(papers):
    assert papers.sheet.view.showing_content
    assert papers.button.text() == "Run again"


def test_no_title_is_cut_off_in_a_small_window(user, window):
    window.resize(960, 540)
    user.visit("Papers")
    page = window.workspace("Papers")
    rows = page.index.entries
    heights = {key: page.index.visualItemRect(rows[key]).height() for key in rows}
    assert heights["liu-fig-2a"] >= heights["liu-table-4"] + page.fontMetrics().height()
    page.index.setCurrentItem(rows["liu-fig-2a"])
    user.settle()
    for text in (page.sheet.title, page.sheet.paper):
        assert 0 < text.heightForWidth(text.width()) <= text.height()


def test_one_click_opens_the_orl_faces_and_offline_keeps_the_collection(user, papers, monkeypatch):
    def offline(**_):
        raise OSError("no route")

    window, faces = user.window, Bunch(images=np.random.default_rng(0).random((12, 64, 64)))
    assert not papers.faces.isVisible()
    papers.index.setCurrentItem(papers.index.entries["liu-table-4"])
    monkeypatch.setattr(datasets, "fetch_olivetti_faces", offline)
    user.click(papers.faces)
    assert "Check that you are online" in window.banner.text.text()
    assert len(window.state.contents.items) == 24
    monkeypatch.setattr(datasets, "fetch_olivetti_faces", lambda **_: faces)
    user.click(papers.faces)
    assert (window.header.name.text(), window.header.counts.text()) == (
        "ORL faces",
        "12 images, 2 labels",
    )
    assert not papers.faces.isVisibleTo(papers)
    window.recent.aboutToShow.emit()
    assert sum("ORL faces" in action.text() for action in window.recent.actions()) == 1
