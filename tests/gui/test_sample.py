import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt

from lookalike_gui.sample import board
from lookalike_gui.widgets.pictures import from_qimage
from tests.pictures import texture


def shown(card):
    return from_qimage(card.image)[..., 0]


@pytest.fixture
def page(user, window, monkeypatch):
    monkeypatch.setattr(board, "FRAME_SECONDS", 0)
    user.click_cell(window.search.grid, 0)
    user.visit("Sample")
    return window.workspace("Sample").samples


def test_without_an_image_it_offers_the_next_step(user, window):
    user.visit("Sample")
    user.click(window.workspace("Sample").samples.view.button)
    assert window.search.isVisible()


def test_two_representations_match_side_by_side(user, page):
    assert [lane.title for lane in page.board.lanes] == ["PCA", "Spectral histograms"]
    assert [card.text() for card in page.stage.cards] == ["Matched"] * 6
    first = shown(page.stage.cards[0])
    user.click(page.stage.cards[3])
    original, sample = page.details.code.plot.series
    assert page.details.code.filters.count() == 21
    np.testing.assert_allclose(sample.y, original.y, atol=1)
    user.click(page.controls.button)
    assert (shown(page.stage.cards[0]) != first).mean() > 0.9


def test_pause_step_go_back_and_continue(user, page, monkeypatch):
    monkeypatch.setattr(board, "FRAME_SECONDS", 0.1)
    user.click(page.controls.button, wait=False)
    user.until(lambda: page.board.latest and page.board.latest[0].n_steps > 1)
    user.click(page.transport.play)
    assert page.details.word.text() == "Not matched"
    user.click(page.transport.step)
    steps = page.board.latest[0].n_steps
    user.click(page.transport.step)
    assert page.board.latest[0].n_steps == steps + 1

    user.qtbot.keyClick(page.transport.time, Qt.Key.Key_Home)
    np.testing.assert_array_equal(shown(page.stage.cards[0]), page.board.latest[0].pictures[0])
    monkeypatch.setattr(board, "FRAME_SECONDS", 0)
    user.click(page.transport.play)
    assert page.details.word.text() == "Matched"

    user.qtbot.keyClick(page.transport.heat, Qt.Key.Key_End)
    user.settle()
    assert max(page.board.latest[0].distances[121:]) > page.board.latest[0].neighbour_distance / 2


def test_gibbs_continues_a_quick_sample(user, page):
    user.click(page.details.gibbs)
    assert page.board.latest[3].sampler_title == "Gibbs, from a quick sample"
    assert not page.details.gibbs.isVisible()


def test_painting_freezes(user, page):
    user.click(page.controls.start_fold.toggle)
    user.click(page.controls.start_box.painter)
    for card in page.stage.cards:
        np.testing.assert_array_equal(shown(card)[30:34, 30:34], texture("across", 0)[30:34, 30:34])


def test_an_example_is_one_click(user, page):
    user.click(page.controls.examples["one code"])
    pictures = [shown(card).astype(int) for card in page.stage.reconstructions]
    assert np.abs(pictures[0] - pictures[1]).mean() < 2


def test_export_and_search_with_a_sample(user, window, page, tmp_path):
    user.click(page.stage.cards[4])
    for action, name in zip(page.details.export.menu().actions(), ("a.png", "a.gif"), strict=True):
        user.answer_dialogs(tmp_path / name)
        action.trigger()
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), shown(page.stage.cards[4]))
    user.click(page.details.query)
    assert window.search.isVisible()
    assert window.search.grid.cells[0].item.label == "across"
    user.quit()
    with Image.open(tmp_path / "a.gif") as animation:
        assert animation.n_frames > 10


def test_dragging_the_toy_moves_its_samples(user, window):
    user.visit("Sample")
    tabs, toy = window.workspace("Sample").tabBar(), window.workspace("Sample").toy
    user.click(tabs, tabs.tabRect(1).center())
    before, view = toy.toy.code, toy.plot.view
    at = view.mapFromScene(toy.cross.scenePos())
    user.qtbot.mouseMove(view.viewport(), at)
    user.qtbot.mousePress(view.viewport(), Qt.MouseButton.LeftButton, pos=at)
    for step in range(1, 6):
        user.qtbot.wait(30)
        user.qtbot.mouseMove(view.viewport(), at - QPoint(20 * step, 0))
    user.qtbot.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, pos=at - QPoint(100, 0))
    user.settle()
    assert toy.toy.code < before - 20
