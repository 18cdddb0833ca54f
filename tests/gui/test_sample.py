import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import QAbstractButton, QLabel, QSlider

from lookalike_gui.sample import playback as playing
from lookalike_gui.sample import runs
from lookalike_gui.sample.codes import Sparkline
from lookalike_gui.theme import ROLES
from lookalike_gui.widgets.pictures import from_qimage
from tests.pictures import texture

ORIGINAL = texture("across", 0)


def shown(card):
    return from_qimage(card.image)[..., 0]


def has_colour(widget, colour):
    return (from_qimage(widget.grab().toImage())[..., :3] == colour).all(axis=2).any()


def key(user, page, name, modifier=Qt.KeyboardModifier.NoModifier):
    user.qtbot.keyClick(page.pictures, getattr(Qt.Key, f"Key_{name}"), modifier)
    user.settle()


@pytest.fixture
def page(user, window, monkeypatch):
    """With one sample of each representation. The first is the quick sampler's, to save time."""
    monkeypatch.setattr(runs, "FRAME_SECONDS", 0)
    monkeypatch.setattr(playing, "REPLAY_MS", 0)
    user.click_cell(window.search.grid, 0)
    page = window.workspace("Sample").samples
    page.controls.count.setValue(1)
    assert page.controls.first.sampler.currentText() == "Gibbs sampler"
    page.controls.first.sampler.setCurrentText("Quick sampler")
    user.visit("Sample")
    return page


@pytest.fixture
def playback(page):
    return page.run_view.playback


@pytest.fixture
def toolbar(page):
    return page.run_view.toolbar


def test_without_an_image_it_offers_the_next_step(user, window):
    user.visit("Sample")
    user.click(window.workspace("Sample").samples.view.button)
    assert window.search.isVisible()


def test_a_sample_is_beside_its_original_or_flicks_to_it(user, page, toolbar):
    pictures = page.pictures
    np.testing.assert_array_equal(shown(pictures.original), ORIGINAL)
    beside, first = pictures.large.area().width(), shown(pictures.large)
    assert (beside > 300, pictures.large.text()) == (True, "Sample 1 · Matched")
    user.click(toolbar.views["flick"])
    assert pictures.large.area().width() > beside
    for expected in (ORIGINAL, first):
        user.click(pictures.large)
        np.testing.assert_array_equal(shown(pictures.large), expected)
    user.click(toolbar.views["all"])
    assert [card.text() for card in pictures.cards] == ["Matched"] * 2
    user.qtbot.mouseDClick(pictures.cards[1], Qt.MouseButton.LeftButton)
    assert (pictures.original.isVisible(), toolbar.title.text()) == (True, "PCA")
    user.click(page.controls.button)
    assert (shown(pictures.cards[0]) != first).mean() > 0.9
    numbers = f"{len(page.model.chosen.target.code)} numbers"
    assert toolbar.recipe.text() == f"Gibbs sampler · {numbers} · 64×64 · from noise, seed 1"


@pytest.mark.slow
def test_time_goes_both_ways_and_the_histograms_converge(user, page, playback):
    pictures, drawn = page.pictures, page.model.chosen

    def gap():
        return sum(
            np.abs(chart.wanted - chart.drawn).sum() for chart in pictures.code_charts.charts
        )

    at_the_end = gap()
    user.click(pictures.code_charts, pictures.code_charts.cells()[20].center().toPoint())
    original, sample = page.details.charts.code.series
    assert page.details.charts.code.title.text() == drawn.target.marginals[20].name
    np.testing.assert_allclose(sample.y, original.y, atol=1)
    user.qtbot.keyClick(playback.time, Qt.Key.Key_Home)
    for button in (playback.forward, playback.forward, playback.back):
        user.click(button)
    assert playback.step.text() == f"Step 1 of {drawn.n_steps}"
    np.testing.assert_array_equal(shown(pictures.large), drawn.pictures[1])
    assert gap() > 10 * at_the_end
    assert (page.details.word.text(), page.model.chosen.is_near) == ("In progress", False)
    assert not has_colour(page, list(bytes.fromhex(ROLES["bad"][0][1:])))
    seen = []
    page.model.changed.connect(lambda: seen.append(page.model.chosen.n_steps))
    for button, first in ((playback.play, 1), (playback.replay, 0)):
        seen.clear()
        user.click(button)
        assert set(seen) | {first} == set(range(first, drawn.n_steps + 1))
        assert page.model.chosen is drawn


@pytest.mark.slow
def test_gibbs_takes_over_and_is_held_paused_painted_on_and_stepped(user, page, playback, toolbar):
    user.click(playback.gibbs)
    cold = page.model.chosen
    assert toolbar.recipe.text().startswith("Quick, then Gibbs sampler")
    assert float(playback.temperature.text()[4:]) == pytest.approx(cold.temperatures[-1], 0.01)
    user.click(page.pictures.cards[1])
    cold = page.model.chosen
    user.click(playback.hold, QPoint(8, playback.hold.height() // 2), wait=False)
    user.qtbot.keyClick(playback.heat, Qt.Key.Key_End)
    user.until(lambda: page.model.chosen.distance > cold.neighbour_distance / 2)
    user.click(toolbar.brushes["freeze"], wait=False)
    user.drag(page.pictures.large, (0.5, 0.5), wait=False)
    user.until(lambda: page.model.chosen.frozen.any())
    user.click(playback.play)
    assert page.details.word.text() == "In progress"
    user.click(playback.forward)
    before = page.model.chosen
    user.click(playback.forward)
    after = page.model.chosen
    assert playback.step.text() == f"Step {before.n_steps + 1}"
    assert playback.temperature.text() == f"T = {cold.temperatures[1]:,.0f}"
    changed = after.image != before.image
    assert (changed[after.frozen].any(), changed.mean() > 0.8) == (False, True)
    user.tick(playback.hold)
    assert page.model.chosen.n_steps == after.n_steps
    user.click(playback.play)
    assert page.details.word.text() == "Matched"


@pytest.mark.slow
def test_a_scrambled_part_heals_and_a_freeze_is_outlined(user, page, toolbar):
    pictures, whole, ice = page.pictures, page.model.chosen, (120, 215, 255)
    user.click(toolbar.brushes["scramble"])
    user.drag(pictures.large, (0.3, 0.8), (0.7, 0.8))
    healed = page.model.chosen
    assert not healed.at(whole.n_steps + 1).is_near
    assert pictures.large.text() == "Sample 1 · Matched"
    assert (healed.image != whole.image)[48:54, 20:44].mean() > 0.8
    assert not has_colour(pictures.large, ice)
    user.click(toolbar.brushes["freeze"])
    user.drag(pictures.original, (0.25, 0.25))
    np.testing.assert_array_equal(shown(pictures.large)[13:19, 13:19], ORIGINAL[13:19, 13:19])
    assert pictures.large.outline.boundingRect().toRect() == QRect(10, 10, 12, 12)
    assert has_colour(pictures.large, ice)
    assert toolbar.recipe.text().endswith("3% frozen · scrambled · part copied in")
    user.click(toolbar.thaw)
    assert not has_colour(pictures.large, ice)


@pytest.mark.slow
def test_a_change_to_the_past_makes_a_branch_and_all_works_by_keyboard(user, page, toolbar):
    parent = page.model.chosen
    for name in ("Home", "Right", "Right", "Z"):
        key(user, page, name)
    key(user, page, "Left", Qt.KeyboardModifier.ShiftModifier)
    key(user, page, "Return")
    assert page.pictures.large.text() == "Branch 1 · In progress"
    assert np.argwhere(page.model.chosen.frozen).mean(axis=0) == pytest.approx(
        [31.5, 28.3], abs=0.3
    )
    key(user, page, "Space")
    branch = page.model.chosen
    np.testing.assert_array_equal(branch.image[branch.frozen], parent.pictures[2][branch.frozen])
    assert toolbar.recipe.text().endswith("branched at step 2")
    for _ in range(3):
        key(user, page, "B")
    names = [entry.name for entry in page.model.rows[0].runs]
    assert names == ["Sample 1", "Branch 2", "Branch 3", "Branch 4"]
    assert (shown(page.pictures.cards[2]) != shown(page.pictures.cards[3])).mean() > 0.5
    assert page.model.latest[0] is parent


@pytest.mark.slow
def test_the_controls_say_what_is_in_force(user, page, toolbar):
    controls = page.controls
    user.click(controls.start_fold.toggle)
    user.click(controls.start_box.painter)
    assert controls.start_fold.toggle.text() == "Start and freeze: on"
    for card in page.pictures.cards:
        np.testing.assert_array_equal(shown(card)[30:34, 30:34], ORIGINAL[30:34, 30:34])
        assert not card.outline.isEmpty()
    user.choose(controls.example, "Many pictures, one code")
    user.choose(controls.subspace, "RCA")
    assert not any(
        one.isVisible() for one in (controls.first, controls.second, controls.start_fold)
    )
    assert page.model.rows[0].title == "RCA"
    assert toolbar.recipe.text().endswith("64×64 · from another image")
    pictures = [shown(card).astype(int) for card in page.pictures.reconstructions]
    assert np.abs(pictures[0] - pictures[1]).mean() < 2


@pytest.mark.slow
def test_the_pictures_take_half_a_projector_and_all_fits_a_small_window(user, window, page):
    pictures = page.pictures

    def check_nothing_overlaps():
        kinds = (QAbstractButton, QLabel, QSlider)
        parts = [
            pictures.code_charts,
            *(one for kind in kinds for one in page.run_view.findChildren(kind)),
        ]
        places = [
            QRect(one.mapTo(page.run_view, QPoint()), one.size())
            for one in parts
            if one.isVisible()
        ]
        assert all(page.run_view.rect().contains(place) for place in places)
        assert not any(a.intersects(b) for n, a in enumerate(places) for b in places[:n])

    user.press("F11")
    window.showNormal()  # the test's screen is not a projector's
    window.resize(1280, 720)
    user.settle()
    assert (window.width(), window.height(), pictures.hasFocus()) == (1280, 720, True)
    areas = [card.area() for card in (pictures.original, pictures.large)]
    assert sum(area.width() * area.height() for area in areas) >= 1280 * 720 / 2
    assert min(cell.height() for cell in pictures.code_charts.cells()) > 20
    check_nothing_overlaps()
    user.press("F11")
    window.resize(960, 540)
    user.settle()
    least = window.workspace("Sample").minimumSizeHint()
    assert least.width() + window.rail.width() <= 960
    assert window.height() == 540
    for view in "123":
        key(user, page, view)
        check_nothing_overlaps()
    plot = page.details.charts.distance
    keys = [item for item in plot.view.items() if type(item).__name__ == "_Legend"]
    assert (
        keys[0].sceneBoundingRect().bottom() <= plot.item.getViewBox().sceneBoundingRect().top() + 1
    )


@pytest.mark.slow
def test_export_and_search_with_a_sample(user, window, page, tmp_path):
    for action, name in zip(
        page.details.export.menu().actions()[:2], ("a.png", "a.gif"), strict=True
    ):
        user.answer_dialogs(tmp_path / name)
        action.trigger()
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), shown(page.pictures.large))
    user.click(page.details.query)
    assert window.search.isVisible()
    assert window.search.grid.cells[0].item.label == "across"
    user.quit()
    with Image.open(tmp_path / "a.gif") as animation:
        assert animation.n_frames > 10


def test_dragging_the_toy_moves_its_samples(user, window):
    user.visit("Sample")
    tabs, toy = window.workspace("Sample").tabBar(), window.workspace("Sample").toy
    user.click(tabs, tabs.tabRect(2).center())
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


@pytest.mark.slow
def test_the_keys_work_on_each_arrival_without_a_click(user, page):
    user.press("3")
    assert page.pictures.view == "all"
    user.visit("Search")
    user.click_cell(user.window.search.grid, 1)
    user.visit("Sample")
    user.press("X")
    assert page.run_view.toolbar.brush == "scramble"


def test_a_miniature_puts_both_codes_on_one_scale_with_bars_from_zero():
    def points(path):
        return [(one.x, one.y) for one in map(path.elementAt, range(path.elementCount()))]

    bars, line, _ = Sparkline.of(np.array([-1, 3]), np.array([1, 2]))
    assert points(bars) == [(0, 0.25), (0, 0), (0.5, 0), (0.5, 1), (1, 1), (1, 0.25)]
    assert points(line) == [(0, 0.5), (0.25, 0.5), (0.75, 0.75), (1, 0.75)]


@pytest.mark.slow
def test_filters_are_switched_on_a_sample_and_the_other_row_is_left_alone(user, page, toolbar):
    assert page.details.rank.text() == "1 of 24"
    other = page.model.latest[1]
    user.pick(toolbar.filters, "Gabor filters")
    assert toolbar.title.text() == "Spectral histograms, without gabor"
    assert "The code is a variant (without gabor)" in page.details.meaning.text()
    assert sum(chart.is_on for chart in page.pictures.code_charts.charts) == 9
    user.choose(page.controls.first.representation, "Colour histogram")
    assert (toolbar.title.text(), toolbar.filters.isVisible()) == ("Colour histogram", False)
    assert page.details.word.text() == "Matched"
    assert page.model.latest[1] is other


def test_each_cell_of_the_comparison_opens_its_samples(user, window):
    page = user.open_tab("Sample", "Compare")
    for name in ("mpe", "framed", "spectral"):
        user.tick(page.boxes[name])
    user.type(page.side, "24")
    user.click(page.view.button)
    assert [(row[0], row[-1]) for row in page.table.rows] == [
        ("PCA", "2 of 2"),
        ("Colour histogram", "2 of 2"),
    ]
    place = page.table.visualRect(page.table.model().index(0, 2)).center()
    user.click(page.table.viewport(), place)
    assert page.cell.title.text() == "Drawn under PCA, and judged by Colour histogram"
    expected = [f"Matched. The original ranks {n}." for n in page.result.ranks["pca"]["histogram"]]
    assert [one.text() for one in page.cell.captions] == expected
    assert [len(series.x) for series in page.plot.series] == [3, 1]
    user.snap("sample-comparison")
    user.tick(page.boxes["pca"])
    user.click(page.button)
    assert "at least two representations" in page.view.detail.text()
