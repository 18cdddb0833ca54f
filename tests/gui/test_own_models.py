import threading

import pytest
from PySide6.QtWidgets import QCheckBox, QComboBox

import lookalike
from lookalike.representations import registry
from lookalike.representations.histograms import ColourHistogram
from lookalike_gui import model_changes
from tests.gui.test_search import drop, file_data
from tests.gui.test_segment import teach
from tests.onnx_files import write_onnx

SERVED = "Search", "Organise", "Segment", "Tune", "Recognise"


def added():
    return [one.name for one in lookalike.models()][2:]


def offers(window, workspace, name):
    page = window.workspace(workspace)
    boxes = [box for box in page.findChildren(QComboBox) if box.findData(name) >= 0]
    ticks = [box for box in page.findChildren(QCheckBox) if box.text() == name]
    return bool(boxes or [box for box in ticks if not box.isHidden()])


def drop_model(user, path, **options):
    drop(user.window, file_data(write_onnx(path, **options)))
    user.settle()


@pytest.mark.slow
def test_a_dropped_model_serves_every_workspace_until_it_is_removed(user, window, tmp_path):
    for name in (*SERVED, "Sample"):
        window.workspace(name)
    drop_model(user, tmp_path / "mine.onnx")
    assert "“mine”" in window.banner.text.text()
    assert "ImageNet's mean and std are assumed" in window.banner.text.text()
    assert [name for name in (*SERVED, "Sample") if offers(window, name, "mine")] == list(SERVED)
    search, collection = window.search, window.state.collection
    user.choose(search.query.method, "mine")
    user.click_cell(search.grid, 0)
    expected = collection.search(collection.items[0], method="mine", top=None)
    assert [cell.item for cell in search.grid.cells] == [hit.item for hit in expected]
    user.snap("model-dropped")

    rates = user.open_tab("Recognise", "Rates")
    for name, box in rates.controls.checklist.boxes.items():
        box.setChecked(name in ("mine", "pca"))
    user.click(rates.button)
    assert rates.comparison.names == ["pca", "mine"]
    curves = user.open_tab("Tune", "Curves")
    for name, box in curves.controls.curves.boxes.items():
        box.setChecked(name == "mine")
    user.click(curves.button)
    compare = user.open_tab("Tune", "Compare methods")
    user.choose(compare.sides[1], "mine")
    kinds = user.open_tab("Organise", "Kinds")
    user.choose(window.workspace("Organise").method, "mine")

    user.menu("Models")
    user.click(user.dialog.entries["mine"].remove)
    assert (added(), list(user.dialog.entries)) == ([], ["vision", "words"])
    user.click(user.dialog.cancel)
    assert not [name for name in SERVED if offers(window, name, "mine")]
    assert (kinds.method, kinds.view.showing_content) == ("best", True)
    user.visit("Recognise")
    assert [row[0] for row in rates.table.rows] == ["PCA"]
    user.visit("Tune")
    assert compare.results[1].grid.cells
    user.open_tab("Tune", "Curves")
    assert curves.plot.series[0].name == "mine"  # the run is still there to be read
    user.visit("Search")
    assert (search.model.answered.method, len(search.grid.cells)) == ("best", 23)
    assert (tmp_path / "mine.onnx").exists()


@pytest.mark.slow
def test_segment_and_sample_outlive_a_model_that_they_were_using(user, window, tmp_path):
    user.click_cell(window.search.grid, 0)
    drop_model(user, tmp_path / "mine.onnx")
    user.visit("Segment")
    page = window.workspace("Segment").painter
    teach(user, page)
    user.choose(page.rule, "mine")
    window.state.models.remove("mine")
    user.settle()
    assert page.advice.text().startswith("There is no rule 'mine'")
    user.choose(page.rule, "Brightness")
    assert page.measure.isEnabled()

    sample = window.workspace("Sample")  # no ONNX file can be sampled, so this stands in for torch
    registry.register(ColourHistogram(name="own", title="own", summary=""))
    window.state.models_changed.emit()
    box = sample.samples.controls.first.representation
    box.setCurrentIndex(box.findData("own"))
    assert (box.currentText(), "own" in sample.comparison.boxes) == ("own", True)
    registry.unregister("own")
    window.state.models_changed.emit()
    assert sample.samples.controls.request().rows[0].representation == "mpe"
    assert "own" not in sample.comparison.boxes


def test_a_built_in_name_is_numbered_and_replacing_is_asked(user, window, tmp_path):
    for name in ("pca", "vision", "best"):
        drop_model(user, tmp_path / f"{name}.ONNX")
    assert added() == ["best-2", "pca-2", "vision-2"]

    def digest():
        return next(one.model.revision for one in lookalike.models() if one.name == "pca-2")

    before = digest()
    drop_model(user, tmp_path / "pca.ONNX", seed=1)
    user.click(user.dialog.cancel)
    assert digest() == before
    drop_model(user, tmp_path / "pca.ONNX", seed=1)
    user.confirm()
    assert (digest() != before, len(added())) == (True, 3)
    drop_model(user, tmp_path / "bad.onnx", head="nan")
    assert (window.banner.property("role"), len(added())) == ("error", 3)
    assert "NaN" in window.banner.text.text()


def test_the_dialog_adds_a_file_with_options_and_fails_in_place(user, tmp_path, folder):
    window = user.launch(folder.parent / "nowhere")  # no collection is needed
    user.menu("Models")
    dialog, form = user.dialog, user.dialog.form
    user.answer_dialogs(write_onnx(tmp_path / "any.onnx", shape=(1, 3, "h", "w")))
    user.click(form.from_file)
    assert "224x224" in dialog.entries["any"].status.text()
    user.click(form.options.toggle)
    typed = {"name": "<b>own", "size": "big", "mean": "0.5", "std": "0.2, 0.3, 0.4", "output": "0"}
    for key, text in typed.items():
        user.type(form.fields[key], text)
    user.click(form.from_file)
    assert (form.problem.isVisible(), added()) == (True, ["any"])
    assert "size" in form.problem.text()
    user.snap("models-own")
    user.type(form.fields["size"], "32 x 48")
    user.click(form.from_file)
    status = dialog.entries["<b>own"].status.text()
    assert ("48x32" in status, "assumed" in status, form.problem.isVisible()) == (
        True,
        False,
        False,
    )
    user.type(form.fields["name"], "mpe")
    user.click(form.from_file)
    assert "mpe is taken" in form.problem.text()
    assert window.state.collection is None


@pytest.mark.parametrize("fails", [False, True])
def test_a_download_is_heard_of_after_its_dialog_has_closed(
    user, window, tmp_path, monkeypatch, fails
):
    release, asked = threading.Event(), []

    def download(name, source, progress):
        progress.report("Downloading")
        asked.append((name, source))
        release.wait(60)
        file = write_onnx(tmp_path / "own.onnx", head="nan" if fails else "map")
        return lookalike.add_model(name, file)

    monkeypatch.setattr(model_changes, "add_model", download)
    user.menu("Models")
    dialog = user.dialog
    user.type(dialog.form.hub_name, "timm/resnet18.a1_in1k")
    user.qtbot.keyClick(dialog.form.hub_name, "\r")
    user.until(lambda: asked)
    user.click(dialog.cancel, wait=False)
    if not fails:
        window.status.stop()  # too late
    release.set()
    user.until(window.banner.isVisible)
    user.settle()
    assert asked == [("resnet18.a1_in1k", "timm/resnet18.a1_in1k")]
    assert window.banner.property("role") == ("error" if fails else "news")
    assert offers(window, "Search", "resnet18.a1_in1k") != fails
