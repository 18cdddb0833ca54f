import re

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF

from lookalike_gui.segment.model import TrainingPhase
from tests.pictures import save, two_textures, write_specimens

LEFT, RIGHT = ((0.08, 0.1), (0.08, 0.9)), ((0.92, 0.1), (0.92, 0.9))


@pytest.fixture(autouse=True)
def own_size(monkeypatch):
    """Small pictures are not enlarged, which saves most of the time."""
    monkeypatch.setattr("lookalike.segmentation.training.scales_for", lambda side: [1])


@pytest.fixture
def segment(user, tmp_path):
    user.launch(write_specimens(tmp_path)[0])
    user.visit("Segment")
    return user.window.workspace("Segment")


def teach(user, page):
    user.drag(page.canvas, *LEFT)
    user.press("2")
    user.drag(page.canvas, *RIGHT)


def share(page, layer="outlines", number=1):
    return (page.canvas.layers.arrays[layer] == number).mean()


def test_outlines_follow_strokes_the_eraser_and_undo(user, segment):
    page = segment.painter
    assert (page.title.text(), page.measure.isEnabled()) == ("new/c.tif", False)
    teach(user, page)
    assert segment.sets.model.phase is TrainingPhase.CHOSEN
    assert share(page) == pytest.approx(0.5, abs=0.04)
    user.press("E")
    for _ in range(4):
        user.press("]")
    user.drag(page.canvas, *RIGHT)
    assert (share(page, "paint", 2), share(page)) == (0, 0)
    assert page.advice.text().startswith("Paint a stroke on Class 2")
    user.press("Ctrl+Z")
    assert share(page) == pytest.approx(0.5, abs=0.04)
    user.click_cell(page.grid, 2)
    assert (page.title.text(), share(page, "paint")) == ("old/a.tif", 0)
    assert share(page) == pytest.approx(0.25, abs=0.04)
    user.click(page.most_uncertain)
    assert (page.doubt.isChecked(), page.title.text() != "new/c.tif") == (True, True)


def test_a_zoomed_stroke_lands_under_the_pointer_past_a_margin(user, segment):
    user.window.state.open_folder(user.window.state.collection.folder, margin=(10, 0, 0, 20))
    user.settle()
    (canvas := segment.painter.canvas).zoom_by(3, QPointF(canvas.rect().center()))
    user.drag(canvas, (0.55, 0.45))
    [strokes] = segment.sets.now.strokes.values()
    middle = np.argwhere(strokes.dense((96, 128))).mean(axis=0)
    assert middle == pytest.approx([10 + 0.45 * 86, 20 + 0.55 * 108], abs=1)


@pytest.mark.slow
def test_measuring_sorts_plots_exports_and_goes_stale(user, segment, tmp_path):
    page, measured = segment.painter, segment.measurer
    teach(user, page)
    user.click(page.classes.rename)
    user.name("<b>Oxide")
    user.click(page.measure)
    assert [c.item.id[4] for c in measured.results.grid.cells] == ["d", "c", "b", "a"]
    user.choose(measured.results.shown, "<b>Oxide")
    assert [c.item.id[4] for c in measured.results.grid.cells] == ["a", "b", "c", "d"]
    assert measured.results.shares_plot.bars.opts["height"] == pytest.approx([43.75, 68.75], abs=3)
    assert measured.totals.text().endswith("± is the standard deviation between images.")
    plot = measured.results.sizes_plot  # each region reaches its image's edge
    assert plot.item.getAxis("bottom").labelText == "No object lies wholly within its image"
    assert "<b>Oxide: 7" in measured.results.details.measures.text()
    for entry, name in (("A report", "r.html"), ("Each class", "c.csv"), ("Masks for napari", "m")):
        user.answer_dialogs(tmp_path / name)
        user.pick(measured.export, entry)
        assert (tmp_path / name).exists()
    assert np.asarray(Image.open(tmp_path / "m/old/a.png")).shape == (96, 128)
    user.click(measured.results.details.paint)
    user.drag(page.canvas, (0.8, 0.5))
    user.launch()
    measured = user.open_tab("Segment", "Measure")
    assert (len(measured.results.grid.cells), measured.stale.isVisible()) == (4, True)
    user.click(measured.start)
    assert not measured.stale.isVisible()
    page = user.open_tab("Segment", "Paint")
    for _ in range(2):
        user.click(page.classes.remove)
    assert user.open_tab("Segment", "Measure").view.title.text() == "Paint two classes first"


@pytest.mark.slow
def test_several_sets_each_keep_their_strokes_and_their_rule(user, segment, tmp_path):
    page, collection = segment.painter, user.window.state.collection
    teach(user, page)
    user.choose(page.rule, "Gauss mixtures (MPE)")
    assert "DCT coefficients" in page.advice.text()
    user.answer_dialogs(tmp_path / "exported")
    user.pick(page.set_box.more, "Export its strokes")
    user.pick(page.set_box.more, "New set")
    user.name("Empty")
    assert (share(page, "paint"), share(page), page.rule.currentText()) == (0, 0, "Best")
    user.pick(page.set_box.more, "Load a folder")
    user.name("Copy")
    assert collection.stroke_sets == ["Strokes", "Empty", "Copy"]
    assert segment.sets.now.strokes == collection.strokes.named("Strokes").strokes
    user.click(page.classes.add)
    user.name("Pores")
    user.drag(page.canvas, (0.5, 0.5))
    assert list(segment.sets.now.counts) == [1, 2, 3]
    user.click(page.classes.remove)
    assert (share(page, "paint", 3), share(page, number=3)) == (0, 0)
    user.pick(page.set_box.more, "Delete it")
    assert (page.set_box.box.currentText(), page.rule.currentData()) == ("Strokes", "mpe")


def test_a_region_in_search_starts_a_class(user, tmp_path):
    search = user.launch(write_specimens(tmp_path)[0]).search
    user.click_cell(search.grid, 1)
    user.drag(search.query.picture, (0.1, 0.25), (0.3, 0.5), (0.35, 0.75))
    user.click(search.query.to_class)
    user.name("Grain")
    page = user.window.workspace("Segment").painter
    assert (page.isVisible(), page.title.text()) == (True, "new/d.tif")
    assert page.classes.list.currentItem().text() == "Grain"
    assert share(page, "paint") == pytest.approx(0.25 * 0.5, abs=0.01)


def test_a_rule_that_cannot_run_says_why_and_another_takes_over(user, segment):
    page = segment.painter
    teach(user, page)
    user.choose(page.rule, "Learned (DINOv2)")
    assert ("not installed" in page.advice.text(), share(page)) == (True, 0)
    segment.sets.change(rule="gone")
    user.settle()
    assert (page.advice.text()[:23], page.measure.isEnabled()) == ("There is no rule 'gone'", False)
    user.choose(page.rule, "Texture energy")
    assert share(page) == pytest.approx(0.5, abs=0.06)


def test_whole_masks_load_once_zero_is_said_to_be_a_class(user, segment, tmp_path):
    save(two_textures(0, 32)[1] - 1, tmp_path / "masks/a.png")
    user.answer_dialogs(tmp_path / "masks")
    user.pick(segment.painter.set_box.more, "Load masks in which 0")
    user.name("Masks")
    assert segment.sets.now.classes == {1: "1", 2: "0"}
    assert share(segment.painter, number=2) == pytest.approx(0.5, abs=0.04)


def test_options_that_are_set_or_locked_outlast_a_stroke(user, segment):
    page, model = segment.painter, segment.sets.model
    teach(user, page)
    user.click(page.options.fold.toggle)
    user.choose(page.options.boxes["smoothing"], "8 pixels")
    assert (model.options.smoothing, page.options.lock.text()) == (8, "Unlock them all")
    user.click(page.options.lock)
    assert page.options.boxes["smoothing"].currentText().startswith("Automatic: ")
    user.click(page.options.lock)
    locked = model.options
    user.drag(page.canvas, (0.7, 0.2), (0.7, 0.6))
    assert (model.options, segment.sets.now.options["locks"]) == (locked, locked.locks)
    assert segment.sets.now.options["previous"] == [locked.scale, locked.normalised]
    user.snap("segment options")


@pytest.fixture
def particles(user, tmp_path):
    y, x = np.indices((96, 128))
    for seed, centres in enumerate([[(48, 40), (48, 66)], [(30, 30), (70, 90)]]):
        region = np.any([np.hypot(y - a, x - b) < 15 - 5 * seed for a, b in centres], axis=0)
        pixels = np.where(region, 180, 70) + np.random.default_rng(seed).normal(0, 6, y.shape)
        save(pixels.astype(np.uint8), tmp_path / f"particles/{seed}.png")
        save(region + np.uint8(1), tmp_path / f"truth/{seed}.png")
    user.launch(tmp_path / "particles")
    user.visit("Segment")
    workspace = user.window.workspace("Segment")
    user.drag(workspace.painter.canvas, *LEFT)
    user.press("2")
    user.drag(workspace.painter.canvas, (0.28, 0.5), (0.54, 0.5))
    user.click(workspace.painter.measure)
    return workspace


@pytest.mark.slow
def test_objects_are_split_plotted_scored_and_kept_with_the_segmenter(user, particles, tmp_path):
    page = particles.measurer
    user.choose(page.results.shown, "Class 2")
    user.click(page.objects.fold.toggle)
    user.tick(page.objects.split)
    assert [one.counts["Class 2"] for one in page.found.images] == [2, 2]
    assert "D10 19." in page.results.percentiles.text()
    plot = page.results.sizes_plot
    assert plot.item.getAxis("bottom").labelText == "Diameter (pixels)"
    place = plot.view.mapFromScene(plot.item.vb.mapViewToScene(QPointF(plot.edges[-2:].mean(), 20)))
    user.click(plot.view.viewport(), place)
    assert (page.results.title.text(), len(page.results.grid.cells)) == (
        "2 objects of that size",
        1,
    )
    user.answer_dialogs(tmp_path / "truth")
    user.click(page.score)
    assert "4 objects for 4" in page.checked.text()
    user.snap("segment objects")
    user.answer_dialogs(tmp_path / "kept.segmenter")
    user.pick(page.export, "The segmenter")
    save(two_textures(0, 60)[0], tmp_path / "particles/2.png")
    user.launch()
    page = user.open_tab("Segment", "Measure")
    user.click(page.use_saved)
    assert [(one.counts["Class 2"], one.unfamiliar) for one in page.found.images[:2]] == [
        (2, False)
    ] * 2
    assert "Unfamiliar" in [cell.note[0] for cell in page.results.grid.cells]


def test_a_point_count_takes_one_key_for_each_point(user, particles):
    page, before = user.open_tab("Segment", "Count points"), particles.sets.model.version
    for _ in range(20):
        user.press(page.point.found[-1])
    assert re.search(r"Class 2: \d+\.\d% \(.+ to .+\)", page.estimates.text())
    assert (page.title.text()[:15], particles.sets.model.version) == ("Point 21 of 100", before)
    user.snap("segment points")
    user.press("Ctrl+Z")
    assert page.title.text().startswith("Point 20 of 100")
