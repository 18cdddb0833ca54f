"""The copied Python is run, and must give what the window shows."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QGuiApplication

import lookalike
from lookalike_gui.widgets.pictures import to_qimage
from lookalike_gui.widgets.rendering import ExportFormat, as_image
from tests.gui.test_own_models import drop_model
from tests.gui.test_papers import click_entry
from tests.gui.test_segment import teach
from tests.gui.test_tune import position
from tests.pictures import save, texture, write_specimens

AWKWARD = 'it\'s {0} "a" \\n <b>'


@pytest.fixture
def run_copy(user):
    opened = []

    def run():
        QGuiApplication.clipboard().clear()
        user.menu("Copy as Python")
        code, names = QGuiApplication.clipboard().text(), {}
        QGuiApplication.clipboard().clear()
        assert code, user.window.banner.text.text()
        exec(code, names)
        opened.append(names["collection"])
        return names["result"]

    yield run
    for collection in opened:
        collection.close()


def refusal(user):
    user.menu("Copy as Python")
    assert user.window.banner.property("role") == "error"
    return user.window.banner.text.text()


def test_a_search_with_a_region_marks_or_a_pasted_image(user, window, run_copy):
    search = window.search
    assert "no result" in refusal(user)

    def check():
        hits = run_copy()
        assert [hit.item.id for hit in hits] == [cell.item.id for cell in search.grid.cells]
        assert [hit.score for hit in hits] == pytest.approx([c.score for c in search.grid.cells])

    user.click_cell(search.grid, 0)
    user.drag(search.query.picture, (0.1, 0.1), (0.8, 0.7))
    user.use_tool(search.grid, 8, 2)
    check()
    user.click(search.query.brush)
    user.drag(search.query.picture, (0.2, 0.2), (0.8, 0.8), (0.2, 0.8))
    assert search.model.answered.region.mask is not None
    check()
    QGuiApplication.clipboard().setImage(to_qimage(texture("down", 50, (61, 67))))
    user.press("Ctrl+V")
    lookalike.register_features(AWKWARD, lambda pixels: np.atleast_3d(pixels)[:4, :4, 0].ravel())
    user.choose(search.query.method, AWKWARD)
    check()


def test_the_hull_its_code_and_its_exports(user, window, run_copy, tmp_path):
    drop_model(user, tmp_path / "mine.onnx")
    page = user.open_tab("Tune", "Curves")
    for name, box in page.controls.curves.boxes.items():
        box.setChecked(name in ("dct", "mine"))
    page.controls.seed.setValue(7)
    user.click(page.view.button)
    plot, found = page.plot, run_copy()
    assert found.curves == {name: one.mean.tolist() for name, one in plot.chart.curves.items()}

    pictures = []
    for dimension in (10, 50):
        user.qtbot.mouseMove(plot.view.viewport(), position(plot, "dct", dimension))
        user.until(lambda d=dimension: abs(plot.overlay.crosshair - d) <= 1)
        pictures.append(as_image(window.state.theme, plot, ExportFormat(900, 500)))
    assert pictures[0] == pictures[1]  # so the pointer has left no mark

    for suffix, target in (("png", "A PNG file"), ("svg", "An SVG file"), ("pdf", "A PDF file")):
        user.answer_dialogs(tmp_path / f"hull.{suffix}")
        user.export(plot.export_button, target)
    user.answer_dialogs(tmp_path / "hull.csv")
    user.pick(plot.export_button, "Export the numbers")
    with Image.open(tmp_path / "hull.png") as png:
        png.load()
        record = json.loads(text := png.info["Lookalike"])
    assert (record["version"], record["seed"]) == (lookalike.__version__, 7)
    assert record["models"] == {"mine": lookalike.models()[-1].model.revision}
    assert record["settings"]["dimension"] == 48
    assert tmp_path.name not in text
    assert ElementTree.parse(tmp_path / "hull.svg").find("{*}metadata").text == text
    assert record["models"]["mine"].encode("utf-16-be") in (tmp_path / "hull.pdf").read_bytes()
    assert (tmp_path / "hull.csv.lookalike.json").read_text() == text
    rows = list(csv.reader((tmp_path / "hull.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[0][0], rows[-1][0]) == ("Series", "Hull")


@pytest.mark.parametrize("vary", ["Training size", "Shift"])
@pytest.mark.slow
def test_rates_are_repeated_even_after_a_restart(user, window, run_copy, vary):
    page = user.open_tab("Recognise", "Rates")
    for name, box in page.controls.checklist.boxes.items():
        box.setChecked(name in ("pca", "rca"))
    page.controls.seed.setValue(3)
    page.controls.train.setValue(2)
    user.choose(page.controls.vary, vary)
    user.click(page.button)
    shown = page.comparison
    user.launch()
    user.open_tab("Recognise", "Mistakes")
    found = run_copy()
    assert len(found) == len(shown.conditions) > 1
    for value, condition in shown.conditions.items():
        for name, one in shown.results[condition].items():
            again = found[condition if vary == "Shift" else value][name]
            np.testing.assert_array_equal(again.confusion, one.confusion)


@pytest.mark.slow
def test_the_pages_of_organise(user, window, run_copy, tmp_path):
    page = user.open_tab("Organise", "Map")
    user.click(page.dots)  # which leaves the grid for each picture's exact place
    places = run_copy()
    np.testing.assert_allclose([places[item.id] for item in page.map.items], page.map.places)
    page = user.open_tab("Organise", "Kinds")
    page.fineness.setValue(page.fineness.maximum() // 3)
    shown = {frozenset(i.id for i in page._items(place)) for place in range(len(page.groups))}
    assert {frozenset(kind.ids) for kind in run_copy()} == shown
    page.groups = [np.append(page.groups[0], page.groups[-1]), *page.groups[1:-1]]
    assert "by hand" in refusal(user)
    page = user.open_tab("Organise", "Check")
    assert list(run_copy().rows()) == list(page.found.rows())
    window.state.change_work("a label", lambda one: one.set_labels({one.items[0]: None}))
    page = user.open_tab("Organise", "Label")
    [found], [shown] = run_copy(), page.found.suggestions.values()
    assert (found.label, found.confidence) == (shown.label, pytest.approx(shown.confidence))
    page = user.open_tab("Organise", "New arrivals")
    user.answer_dialogs(save(texture("moss", 50), tmp_path / "it's {new}/a.png").parent)
    user.click(page.button)
    [found], [shown] = run_copy(), page._model.found
    assert (found.label, found.confidence) == (shown.label, pytest.approx(shown.confidence))


@pytest.mark.slow
def test_a_sample_is_repeated_unless_it_was_painted_on(user, window, run_copy, tmp_path):
    user.click_cell(window.search.grid, 0)
    page = window.workspace("Sample").samples
    page.controls.first.sampler.setCurrentIndex(page.controls.first.sampler.findData("quick"))
    page.controls.second.representation.setCurrentIndex(0)
    page.controls.side.setValue(32)
    page.controls.seed.setValue(5)
    user.visit("Sample")
    page.model.select(1)
    np.testing.assert_array_equal(run_copy().image, page.model.chosen.image)
    user.answer_dialogs(tmp_path / "sample.gif")
    user.pick(page.details.export, "Animation")
    with Image.open(tmp_path / "sample.gif") as gif:
        gif.seek(gif.n_frames - 1)
        gif.load()
    assert b'"seed": 6' in (tmp_path / "sample.gif").read_bytes()
    page.model.change(lambda run: run.freeze(np.eye(32, dtype=bool)), play=False)
    user.settle()
    assert "by hand" in refusal(user)


@pytest.mark.slow
def test_the_other_studies(user, window, run_copy):
    user.click_cell(window.search.grid, 0)
    page = user.open_tab("Tune", "Ranking options")
    user.click(page.button)
    assert run_copy().tried == page.found.tried
    page = user.open_tab("Tune", "Compare methods")
    window.state.settings.set_histogram_bins(8)
    user.click(page.button)
    found = run_copy()
    for (name, rerank), shown in page._results.items():
        assert found["Re-ranked" if rerank else "Nearest first"][name] == shown
    page = user.open_tab("Tune", "Invariance")
    for name, box in page.methods.boxes.items():
        box.setChecked(name == "histogram")
    user.click(page.button)
    assert [100 * rate for rate in run_copy()["histogram"]] == page.plot.series[0].y
    page = user.open_tab("Tune", "Why curves bend")
    np.testing.assert_array_equal(100 * run_copy().actual, page.plot.series[1].y)
    page = user.open_tab("Tune", "Inspect a model")
    np.testing.assert_array_equal(run_copy().mixture.weights, page.inspection.mixture.weights)
    page = user.open_tab("Sample", "Compare")
    for name, box in page.boxes.items():
        box.setChecked(name in ("pca", "histogram"))
    page.side.setValue(16)
    page.trails.setChecked(False)
    user.click(page.button)
    found = run_copy()
    assert (found.ranks, found.points) == (page.result.ranks, page.result.points)
    user.visit("Papers")
    click_entry(user, papers := window.workspace("Papers"), "liu-table-2")
    assert repr(run_copy()) == repr(papers.attempts.of(papers.index.figure).result)


@pytest.mark.slow
def test_measurements(user, run_copy, tmp_path, monkeypatch):
    monkeypatch.setattr("lookalike.segmentation.training.scales_for", lambda side: [1])
    user.launch(write_specimens(tmp_path)[0])
    user.visit("Segment")
    segment = user.window.workspace("Segment")
    teach(user, segment.painter)
    user.click(segment.painter.measure)
    found = run_copy()
    assert list(found.rows()) == list(segment.measurer.found.rows())
    assert found.to_frame().groupby("id")["share"].sum().tolist() == pytest.approx([1] * 4)
    found.save_table(tmp_path / "shares.csv")
    assert "experts" in json.loads((tmp_path / "shares.csv.lookalike.json").read_text())["call"]
