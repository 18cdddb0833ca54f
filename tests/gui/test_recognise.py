import numpy as np
from PySide6.QtCore import Qt

import lookalike
from tests.pictures import save, texture, write_textures


def compare(user):
    page = user.open_tab("Recognise", "Rates")
    user.type(page.controls.train, "2")
    user.type(page.controls.trials, "2")
    user.click(page.view.button)
    return page


def test_one_button_fills_the_table_with_the_engines_rates(user, window):
    page = compare(user)
    expected = lookalike.recognise(window.state.collection, train=2, trials=2)
    assert [row[2] for row in page.table.rows] == [f"{r.mean:.1%}" for r in expected.values()]
    assert [list(series.x) for series in page.plot.series] == [[1, 2]] * 11
    user.choose(page.rate, "Worst trial")
    assert page.table.rows[0][2] == f"{expected['pca'].worst:.1%}"
    user.choose(page.controls.vary, "Angle")
    assert list(page.plot.series[0].x) == [0, 5, 10, 15, 20]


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


def test_suggestions_are_corrected_accepted_and_outlast_a_restart(user, folder, tmp_path):
    for seed, kind in enumerate(("moss", "moss", "down")):
        save(texture(kind, 50 + seed), folder / f"new{seed}.png")
    window = user.launch(folder)
    user.click(user.open_tab("Recognise", "Label new images").button)
    assert sum(item.label is None for item in window.state.contents.items) == 3
    window = user.launch()
    page = user.open_tab("Recognise", "Label new images")
    assert sorted(cell.note[0] for cell in page.grid.cells) == ["down?", "moss?", "moss?"]
    user.click_cell(page.grid, [cell.item.id for cell in page.grid.cells].index("new2.png"))
    user.type(page.label.lineEdit(), "bark")
    user.qtbot.keyClick(page.label, Qt.Key.Key_Return)
    user.settle()
    user.click(page.discard)
    user.press("Ctrl+Z")
    user.answer_dialogs(tmp_path / "out.csv")
    user.click(page.export)
    assert len((tmp_path / "out.csv").read_text("utf-8").splitlines()) == 3
    page.least.setValue(50)
    user.click(page.accept_sure)
    labels = [window.state.contents.by_id[f"new{seed}.png"].label for seed in range(3)]
    assert labels == ["moss", "moss", "bark"]
    user.answer_dialogs(save(texture("rust", 60), tmp_path / "outside.png"))
    user.click(page.outside)
    assert user.dialog.findChild(type(window.report.table)).rows[0][1] == "rust"


def test_without_labels_it_says_what_is_missing(user, tmp_path):
    user.launch(write_textures(tmp_path / "one", kinds=["moss"]))
    page = user.open_tab("Recognise", "Rates")
    user.click(page.button)
    assert "two or more labels" in page.view.detail.text()
    assert page.view.button.text() == "Load labels…"


def test_the_rankings_options_are_tried_and_tested(user, window):
    page = user.open_tab("Tune", "Ranking options")
    user.click(page.button)
    assert len(page.table.rows) == 10
    assert "took no part" in page.evidence.text()
