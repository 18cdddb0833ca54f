import numpy as np
import pytest

import lookalike
from lookalike.recognition import available_recognisers
from tests.pictures import save, texture, write_textures


def compare(user, methods=("pca", "shfda", "svm")):
    page = user.open_tab("Recognise", "Rates")
    for name, box in page.controls.checklist.boxes.items():
        if box.isChecked() != (name in methods):
            user.tick(box)
    user.type(page.controls.train, "2")
    user.type(page.controls.trials, "2")
    user.click(page.view.button)
    return page


def test_one_button_fills_the_table_with_the_engines_rates(user, window):
    page = compare(user)
    expected = lookalike.recognise(
        window.state.collection, train=2, trials=2, methods=["pca", "shfda", "svm"]
    )
    assert [row[2] for row in page.table.rows] == [f"{r.mean:.1%}" for r in expected.values()]
    assert [list(series.x) for series in page.plot.series] == [[1, 2]] * 3
    user.choose(page.rate, "Worst trial")
    assert page.table.rows[0][2] == f"{expected['pca'].worst:.1%}"
    user.choose(page.controls.vary, "Angle")
    assert list(page.plot.series[0].x) == [0, 5, 10, 15, 20]


@pytest.mark.slow
def test_tables_outlast_a_restart_but_not_a_change_of_labels(user, window):
    page = user.open_tab("Recognise", "Rates")
    user.choose(page.controls.vary, "Shift")
    rows, before = compare(user).table.rows, page.comparison
    window = user.launch()
    page = user.open_tab("Recognise", "Rates")
    assert (page.controls.vary.currentText(), page.table.rows) == ("Shift", rows)
    for name in ("shfda", "svm"):
        np.testing.assert_equal(page.comparison.at(name, 4).trials, before.at(name, 4).trials)
    window.state.collection.set_labels({window.state.contents.items[0]: "down"})
    user.launch()
    assert user.open_tab("Recognise", "Rates").comparison is None


def test_a_cell_opens_its_images_beside_their_neighbours_and_sends_one_to_sample(user, window):
    rates = compare(user)
    user.click(
        rates.table.viewport(), rates.table.visualRect(rates.table.model().index(0, 1)).center()
    )
    user.click(rates.mistakes)
    page = window.workspace("Recognise").mistakes
    true, given = map(page.matrix.labels.index, page.worst.rows[-1][:2])
    user.click(page.matrix, page.matrix.place_of(true, given).center().toPoint())
    labels = [cell.item.label for cell in page.pairs.cells]
    assert labels == list(page.worst.rows[-1][:2]) * max(len(labels) // 2, 1)
    first = page.pairs.cells[0].item
    assert first in [cell.item for cell in page.owed.cells]
    user.click(page.sample, wait=False)
    assert window.state.subject.item == first
    assert window.workspace("Sample").isVisible()


def test_a_mistake_is_relabelled_in_place(user, folder):
    save(texture("moss", 50), folder / "down/stray.png")
    window = user.launch(folder)
    compare(user, ["shpca"])
    page = user.open_tab("Recognise", "Mistakes")
    page.matrix.chosen.emit(*map(page.matrix.labels.index, ("down", "moss")))
    user.click(page.relabel)
    assert window.state.contents.items.with_id("down/stray.png").label == "moss"


@pytest.mark.slow
def test_a_plug_in_appears_whenever_it_is_registered_and_a_changed_one_loses_its_rates(
    user, folder
):
    lookalike.register_features("early", lambda pixels: [pixels.mean(), pixels.std()])
    user.launch(folder)
    boxes = user.open_tab("Recognise", "Rates").controls.checklist
    assert boxes.ticked() == available_recognisers()
    lookalike.register_features("R&D", lambda pixels: [pixels.max(), 1])
    user.visit("Search")
    page = compare(user, ["early", "R&D", "spectral"])
    assert boxes.boxes["R&D"].text() == "R&&D"
    assert [row[0] for row in page.table.rows] == ["Spectral histograms", "early", "R&D"]
    assert len({(series.role, series.style) for series in page.plot.series}) == 3
    lookalike.register_features("early", lambda pixels: [pixels.min(), 1], "2")
    user.launch()
    rows = user.open_tab("Recognise", "Rates").table.rows
    assert [row[0] for row in rows] == ["Spectral histograms", "R&D"]


def test_without_labels_it_says_what_is_missing(user, tmp_path):
    user.launch(write_textures(tmp_path / "one", kinds=["moss"]))
    page = user.open_tab("Recognise", "Rates")
    user.click(page.button)
    assert "two or more labels" in page.view.detail.text()
    assert page.view.button.text() == "Load labels…"


@pytest.mark.slow
def test_the_rankings_options_are_tried_and_tested(user, window):
    page = user.open_tab("Tune", "Ranking options")
    user.click(page.button)
    assert len(page.table.rows) == 10
    assert "took no part" in page.evidence.text()
    assert page.buttons.use.property("role") != "primary"
