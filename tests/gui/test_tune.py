import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

import lookalike
from lookalike.search.methods import available_methods
from lookalike.subspaces import ica
from lookalike.tuning import TuneOptions
from lookalike.tuning.bias_variance import tradeoff
from lookalike.tuning.run_storage import kept_runs
from lookalike_gui.tune.bias_variance_page import SAMPLE_SIZES
from lookalike_gui.tune.controls import TuneControls
from tests.engine.tuning.test_winners import marked
from tests.pictures import save, texture, write_textures

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(autouse=True)
def short_ica(monkeypatch):
    """The window does not care how well ICA has converged."""
    monkeypatch.setattr(ica, "_FASTICA_STEPS", 2)
    monkeypatch.setattr(ica, "_disjoint_pairs", lambda _: [np.arange(64).reshape(-1, 2)])


@pytest.fixture
def page(user, window):
    user.click_cell(window.search.grid, 6)
    page = user.open_tab("Tune", "Curves")
    for name in ("wavelet", "fastica", "comon", "spectral", "framed"):
        page.controls.curves.boxes[name].setChecked(False)
    user.click(page.view.button)
    return page


def position(plot, transform, dimension):
    height = 100 * plot.chart.curves[transform].mean[dimension - 1]
    return plot.view.mapFromScene(plot.item.getViewBox().mapViewToScene(QPointF(dimension, height)))


def names(plot):
    return [series.name for series in plot.series]


def test_one_button_draws_seven_banded_curves_under_their_hull(user, window):
    user.click_cell(window.search.grid, 6)
    page = user.open_tab("Tune", "Curves")
    user.click(page.view.button)
    *curves, hull = page.plot.series
    assert names(page.plot)[:5] == ["DCT", "PCA", "Wavelet", "FastICA", "Comon ICA"]
    assert names(page.plot)[5:] == ["Spectral histograms", "Framed histograms", "Hull"]
    for curve in curves:
        assert (np.interp(curve.x, hull.x, hull.y) >= curve.y - 1e-9).all()
        assert (curve.band[0] <= curve.y).all()
    assert max(hull.y) == 100
    assert page.point.evidence.verdict.text().startswith("The default stays")
    assert (page.point.title.text(), page.point.buttons.use.isEnabled()) == (
        "DCT, 48 features",
        False,
    )
    assert page.preview.sides[0].grid.cells


def test_it_starts_by_itself_only_on_a_demo_without_a_run(user, indexed_folder, monkeypatch):
    monkeypatch.setattr(TuneControls, "options", lambda _: TuneOptions(transforms=["dct"], folds=1))
    user.launch(indexed_folder)
    assert not user.open_tab("Tune", "Curves").runs.runs
    monkeypatch.setattr("lookalike_gui.state.demo_folder", lambda: indexed_folder.resolve())
    for _ in range(2):
        user.launch(indexed_folder)
        page = user.open_tab("Tune", "Curves")
        assert ([run.number for run in page.runs.runs], names(page.plot)) == ([1], ["DCT", "Hull"])
    user.click(page.runs.delete)
    assert not page.runs.runs


def test_curves_appear_before_the_end_and_stop_keeps_them(user, window, monkeypatch):
    def until_cancelled(samples, *, seed, check):
        while True:
            check()

    monkeypatch.setattr("lookalike.transforms.fast_ica", until_cancelled)
    page = user.open_tab("Tune", "Curves")
    user.click(page.button, wait=False)
    user.until(lambda: len(page.plot.series) == 4)
    user.click(page.button)  # it says Stop
    assert names(page.plot) == ["DCT", "PCA", "Wavelet", "Hull"]
    assert "was stopped" in page.point.evidence.note.text()


def test_measure_recall_and_hiding_redraw_without_a_new_run(user, page):
    controls, run = page.controls, page.runs.current
    user.qtbot.keyClick(controls.recall_slider, Qt.Key.Key_End)
    assert page.plot.labels[1] == "Precision at 100% recall (%)"
    np.testing.assert_allclose(page.plot.series[0].y, 100 * run.chart(recall=1).curves["dct"].mean)
    user.choose(controls.criterion_box, "Probability of error")
    assert min(page.plot.series[-1].y) == 0
    user.click(page.plot.legend.entries["dct"])
    assert "DCT" not in names(page.plot)
    assert page.point.buttons.settings.transform != "dct"
    assert page.runs.runs == [run]


def test_dragging_along_a_curve_shows_its_basis_and_results(user, window, page):
    viewport, qtbot = page.plot.view.viewport(), user.qtbot
    qtbot.mousePress(viewport, LEFT, pos=position(page.plot, "dct", 40))
    user.settle()
    basis, results = page.point.basis.image, page.preview.sides[0].grid.cells
    assert page.point.title.text() == "DCT, 40 features"
    assert {cell.item.label for cell in results[:5]} == {"down"}
    assert window.state.subject.item not in [cell.item for cell in results]
    query, grid = page.preview.query, page.preview.sides[0].grid
    assert (query.isVisible(), query.label.text()) == (True, "down")
    assert (query.picture.image.width(), grid.wrong_rows) == (64, list(range(5, 23)))
    qtbot.mouseMove(viewport, position(page.plot, "dct", 1))
    assert not window.state.jobs.running
    qtbot.mouseRelease(viewport, LEFT, pos=position(page.plot, "dct", 1))
    assert page.point.title.text() == "DCT, 1 feature"
    assert page.plot.legend.place.text() == "At 1"
    assert page.point.basis.image != basis
    assert page.preview.sides[0].grid.cells != results
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Down):
        qtbot.keyClick(page.plot.view, key)
    assert page.point.title.text() == "PCA, 2 features"


@pytest.mark.slow
def test_use_this_changes_search_persists_and_is_undone(user, window, page, folder):
    before = window.search.grid.cells
    page.plot.picked.emit("pca", 5)
    user.click(page.point.buttons.use)
    assert not page.point.buttons.use.isEnabled()
    after = window.search.grid.cells
    assert after[0].score != before[0].score
    window = user.launch()
    assert window.state.settings.now.title == "PCA, 5 features"
    assert window.search.grid.cells == after
    assert [run.number for run in window.workspace("Tune").curves.runs.runs] == [1]
    user.click(window.workspace("Tune").curves.point.buttons.undo)
    assert window.search.grid.cells == before


@pytest.mark.slow
def test_runs_are_overlaid_and_deleted(user, page, folder, tmp_path):
    user.click(page.controls.settings.toggle)
    page.controls.patches.selectAll()
    user.qtbot.keyClicks(page.controls.patches, "64\r")
    user.click(page.button)
    runs = page.runs.list
    assert runs.item(0).text() == "Run 2: 64 patches"
    user.click(page.controls.settings.toggle)
    user.click(runs.viewport(), runs.visualItemRect(runs.item(1)).topLeft() + QPoint(12, 10))
    assert page.runs.current.number == 2
    assert names(page.plot)[-1] == "Run 1"
    user.click(page.point.buttons.use)
    applied = user.window.state.collection.settings
    user.click(page.runs.delete)
    user.press("Ctrl+Z")
    assert user.window.state.collection.settings == applied
    assert [run.number for run in kept_runs(user.window.state.collection)] == [1, 2]
    user.press("Ctrl+Z")
    assert user.window.banner.text.text() == "Search uses DCT, 48 features again."
    user.click(page.runs.delete)
    user.window.state.open_folder(write_textures(tmp_path / "other", each=1))
    user.settle()
    assert page.controls.options().patches == 2000
    user.launch(folder)
    assert [run.number for run in user.open_tab("Tune", "Curves").runs.runs] == [1]


@pytest.mark.slow
def test_without_labels_it_says_what_it_did_and_one_image_is_explained(user, tmp_path):
    user.launch(save(texture("moss", 0), tmp_path / "f/moss.png").parent)
    page = user.open_tab("Tune", "Curves")
    user.click(page.button)
    assert "at least two different images" in page.view.detail.text()
    save(texture("rust", 0), tmp_path / "f/rust.png")
    user.press("F5")
    user.click(page.button)
    assert "four quarters" in page.summary.text()
    assert page.view.showing_content


@pytest.mark.slow
def test_a_late_plug_in_is_ticked_for_a_run_and_no_two_curves_look_alike(user, window):
    page = user.open_tab("Tune", "Curves")
    lookalike.register_features("levels", lambda pixels: [pixels.mean(), pixels.std()])
    user.click(page.controls.settings.toggle)
    boxes = page.controls.curves.boxes
    assert [name for name, box in boxes.items() if not box.isChecked()] == ["learned"]
    for name in ("framed", "fastica", "comon"):
        user.tick(boxes[name])
    user.click(page.button)
    assert names(page.plot) == ["DCT", "PCA", "Wavelet", "Spectral histograms", "levels", "Hull"]
    pens = [page.plot.pen(series, 1) for series in page.plot.series]
    assert len({(pen.color().name(), *pen.dashPattern()) for pen in pens}) == 6


@pytest.mark.slow
def test_labels_are_learned_and_used_and_their_change_is_noticed(user, tmp_path):
    for label, seed in np.ndindex(3, 36):
        save(marked(label, seed), tmp_path / f"marks/{label}/{seed}.png")
    lookalike.register_features("row", lambda pixels: pixels[0, :15])
    window = user.launch(tmp_path / "marks")
    user.click_cell(window.search.grid, 0)
    page = user.open_tab("Tune", "Curves")
    user.click(page.controls.settings.toggle)
    for name in ("pca", "wavelet", "fastica", "comon", "spectral", "framed"):
        user.tick(page.controls.curves.boxes[name])
    user.type(page.controls.folds, "2")
    user.tick(page.controls.supervised)
    user.click(page.button)
    point = page.point
    assert names(page.plot) == ["DCT", "row", "row + labels", "Hull"]
    assert (point.title.text(), point.buttons.use.property("role")) == (
        "row, 2 discriminants",
        "primary",
    )
    assert "10 of the first 10 right" in page.preview.sides[0].caption.text()
    user.click(point.buttons.use)
    assert {cell.item.label for cell in window.search.grid.cells[:10]} == {"0"}
    assert (point.stale.isVisible(), point.relearn.isVisible()) == (False, False)
    item = window.state.contents.items[5]
    window.state.change_work("labelling", lambda one: one.set_labels({item: "2"}))
    user.settle()
    assert (point.stale.isVisible(), point.relearn.isVisible()) == (True, True)
    user.visit("Search")
    user.click(window.search.relearn.button)
    user.click(point.buttons.undo)
    assert not window.search.relearn.isVisibleTo(window.search)


@pytest.mark.slow
def test_invariance_draws_a_curve_for_each_ticked_representation(user, window):
    page = user.open_tab("Tune", "Invariance")
    for name in ("spectral", "framed", "correlogram", "mrsar"):
        user.tick(page.methods.boxes[name])
    user.click(page.view.button)
    mixtures, histogram = page.plot.series
    assert (mixtures.name, list(mixtures.x)) == ("Gauss mixtures (MPE)", [0, 10, 25, 45, 90])
    assert mixtures.y[-1] < 75 < mixtures.y[0]
    user.choose(page.distortion, "Dimmed")
    assert page.plot.labels[0] == "Light lost (%)"
    assert page.plot.series[1].y[-1] < page.plot.series[1].y[0] == histogram.y[0]


@pytest.mark.slow
def test_compare_gives_both_rankings_and_both_figures_on_screen_and_in_a_file(
    user, window, tmp_path
):
    page, collection = user.open_tab("Tune", "Compare methods"), window.state.collection
    lookalike.register_features("levels", lambda pixels: [pixels.std(), pixels[0].mean()])
    user.choose(page.sides[0], "levels")
    user.click(page.button)
    both = [
        lookalike.evaluate(collection, methods="levels", rerank=r)["levels"] for r in (False, True)
    ]
    assert both[0].map != both[1].map
    assert page.table.rows[-1] == ["levels", *(f"{one.map:.1%}" for one in both)]
    tip = page.table.model().index(len(page.table.rows) - 1, 1).data(Qt.ItemDataRole.ToolTipRole)
    assert f"First result right: {both[0].top1:.1%}" in tip
    user.choose(page.figure, "First result right")
    assert page.table.rows[-1] == ["levels", *(f"{one.top1:.1%}" for one in both)]
    for title, expected in zip(("Nearest first", "As Search ranks"), both, strict=True):
        user.choose(page.plotted, title)
        assert page.plot.series[-1].y / 100 == pytest.approx(expected.precision)
    user.answer_dialogs(tmp_path / "a.csv")
    user.click(page.export)
    last = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()[-1].split(",")
    assert last[:2] == ["levels", "Re-ranked"]
    assert list(map(float, last[2:])) == pytest.approx(
        [100 * both[1].map, 100 * both[1].top1], abs=0.01
    )


def test_a_comparison_whose_labels_change_as_it_runs_is_not_shown(user, window):
    page, release = user.open_tab("Tune", "Compare methods"), threading.Event()
    lookalike.register_features("slow", lambda pixels: [release.wait(60), pixels.mean()])
    user.click(page.button, wait=False)
    user.until(lambda: page.table.rows)
    item = window.state.contents.items[0]
    window.state.change_work("labelling", lambda one: one.set_labels({item: "down"}))
    user.until(lambda: window.state.contents.items[0].label == "down")
    release.set()
    user.settle()
    assert not page.table.rows


@pytest.mark.slow
def test_compare_plots_every_method_and_shows_two_side_by_side(user, window):
    user.click_cell(window.search.grid, 0)
    page, collection = user.open_tab("Tune", "Compare methods"), window.state.collection
    user.click(page.button)
    assert names(page.plot) == [entry.title for entry in available_methods().values()]
    expected = lookalike.evaluate(collection, methods=["histogram"])["histogram"]
    assert page.table.rows[list(available_methods()).index("histogram")][1] == f"{expected.map:.1%}"
    user.choose(page.sides[0], "Texture (MRSAR)")
    for results, method in zip(page.results, ("mrsar", "mpe"), strict=True):
        hits = collection.search(window.state.subject.item, top=None, method=method)
        assert [cell.item for cell in results.grid.cells] == [hit.item for hit in hits]
    hits[0].item.path.unlink()
    user.press("F5")
    assert not page.table.rows
    assert len(page.results[1].grid.cells) == 22


def test_inspect_follows_the_image_and_the_chosen_features(user, tmp_path):
    window = user.launch(write_textures(tmp_path / "f", each=1))
    page = user.open_tab("Tune", "Inspect a model")
    user.click(page.view.button)
    user.click_cell(window.search.grid, 2)
    user.visit("Tune")
    assert page.owners.image.width() == 64
    assert sum(bar.y[1] for bar in page.weights.series) == pytest.approx(100)
    user.qtbot.keyClick(page.up, Qt.Key.Key_Up)
    np.testing.assert_array_equal(page.density.grid[2], page.inspection.joint(0, 2)[2])
    user.settle()
    window.set_theme("dark")
    axis = page.histogram.item.getAxis("left")
    assert (axis.range[1] < 1, axis.autoSIPrefixScale) == (
        True,
        1,
    )  # ticks are not in thousandths


def test_the_slider_recomputes_why_curves_bend(user, window):
    page = user.open_tab("Tune", "Why curves bend")
    user.qtbot.keyClick(page.slider, Qt.Key.Key_Home)
    user.settle()
    np.testing.assert_allclose(page.plot.series[1].y, 100 * tradeoff(SAMPLE_SIZES[0]).actual)
