"""Three whole jobs, as their users would do them."""

import csv
import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication

from lookalike import Progress
from lookalike.collection.demo import make_demo
from lookalike_gui.widgets.pictures import from_qimage, to_qimage
from tests.gui.test_search import shown, top_labels
from tests.gui.test_tune import position, short_ica  # noqa: F401
from tests.pictures import fingerprint, micrograph, save, texture, write_textures

pytestmark = pytest.mark.slow


def test_micrographs(user, tmp_path):
    (folder := tmp_path / "steel").mkdir()
    rows = ["Batch 12;;", "Image;Phase;Specimen"]
    for number in range(24):
        kind = ("across", "down")[number % 2]
        tifffile.imwrite(folder / f"img{number}.tif", micrograph(kind, number))
        rows.append(f"IMG{number}.TIF;{kind};S{number // 4}")
    (labels := tmp_path / "labels.csv").write_text(
        "\r\n".join([*rows, "lost.tif;down;S9"]), "utf-8-sig"
    )
    halves = np.hstack([texture("across", 90), texture("down", 90)]).astype(np.uint16) * 16
    tifffile.imwrite(outside := tmp_path / "outside.tif", halves)
    folder.chmod(0o555)
    before, window = fingerprint(folder), user.launch(folder)
    user.click(window.tour.dismiss)
    user.snap("micrographs 1")

    user.click(window.header.settings)
    user.type(user.dialog.margin["Bottom"], "16")
    user.choose(user.dialog.rule, "The same values for all")
    user.snap("micrographs 2")
    user.confirm()
    assert {item.picture.height for item in window.state.contents.items} == {64}

    user.answer_dialogs(labels)
    user.click(window.header.labels)
    assert (
        window.banner.text.text() == "Loaded labels for 24 images. They are from the column Phase. "
        "1 row matches no image: lost.tif (the collection has img9.tif)."
    )
    user.snap("micrographs 3")
    user.click(window.banner.dismiss)

    search = window.search
    user.answer_dialogs(outside)
    user.press("Ctrl+Shift+O")
    user.drag(search.query.picture, (0.55, 0.1), (0.95, 0.9))
    assert top_labels(window) == {"down"}
    user.tick(search.details.explanation.on_query)
    shade = from_qimage(search.query.picture.overlay)[8:-8, :, 3]
    assert shade[:, 320:-8].max() < shade[:, 8:192].min()
    rejected = shown(window)[1:3]
    user.use_tool(search.grid, 1, 2)
    user.use_tool(search.grid, shown(window).index(rejected[1]), 2)
    assert not set(rejected) & set(shown(window))
    assert {cell.item.label for cell in search.grid.cells[:10]} == {"down"}
    user.snap("micrographs 4")

    curves = user.open_tab("Tune", "Curves")
    user.click(curves.button)
    user.click(curves.plot.view.viewport(), position(curves.plot, "dct", 30))
    user.click(curves.point.buttons.use)
    user.snap("micrographs 5")
    applied = window.state.collection.settings
    assert applied == curves.point.buttons.settings
    user.visit("Search")
    user.answer_dialogs(tmp_path / "hits.csv")
    user.pick(search.saved.export, "These results")
    exported = csv.DictReader((tmp_path / "hits.csv").read_text("utf-8-sig").splitlines())
    assert [row["File"] for row in exported] == shown(window)
    box = search.editor.now.area.box
    user.quit()

    assert fingerprint(folder) == before
    folder.chmod(0o755)
    for number in range(24, 64):
        tifffile.imwrite(folder / f"img{number}.tif", micrograph("across", number))
    window = user.launch()
    user.snap("micrographs 6")
    now = window.search.editor.now
    assert window.header.counts.text() == "64 images, 2 labels"
    assert (window.state.subject.name, now.area.box) == ("outside.tif", box)
    assert [item.id for item in now.less] == rejected
    assert window.state.collection.settings == applied
    assert window.search.grid.cells[0].item.label == "down"
    assert len(user.open_tab("Tune", "Curves").runs.runs) == 1


def test_a_lecture(user, tmp_path):
    for label in make_demo(Progress()).iterdir():  # a third of it is enough
        if label.is_dir() and label.name not in ("tissue", "brick", "grass", "text", "coffee"):
            shutil.rmtree(label)
    window = user.launch()
    user.click(window.tour.dismiss)
    user.click_cell(window.search.grid, 0)
    assert top_labels(window) == {"tissue"}

    curves = user.open_tab("Tune", "Curves")  # which starts by itself on the demo
    user.click(curves.controls.settings.toggle)
    user.type(curves.controls.patches, "64")
    user.click(curves.button)
    user.click(curves.controls.settings.toggle)
    runs = curves.runs.list
    user.click(runs.viewport(), runs.visualItemRect(runs.item(1)).topLeft() + QPoint(10, 10))
    assert "Run 1" in " ".join(series.name for series in curves.plot.series)
    canvas, left = curves.plot.view.viewport(), Qt.MouseButton.LeftButton
    user.qtbot.mousePress(canvas, left, pos=position(curves.plot, "dct", 2))
    user.qtbot.mouseMove(canvas, position(curves.plot, "dct", 40))
    user.qtbot.mouseRelease(canvas, left, pos=position(curves.plot, "dct", 40))
    user.settle()
    assert curves.point.buttons.settings.dimension == 40
    assert curves.preview.sides[0].grid.cells
    user.snap("lecture 1")

    samples = user.open_tab("Sample", "Samples")
    assert window.state.subject.item.label == "tissue"  # as it was chosen
    assert [row.target.name for row in samples.model.rows] == ["spectral", "pca"]
    user.snap("lecture 2")
    user.answer_dialogs(tmp_path / "sample.gif")
    user.pick(samples.details.export, "Animation")
    assert Image.open(tmp_path / "sample.gif").n_frames > 10
    user.click(samples.details.query)
    assert window.state.subject.name.startswith("A sample of")
    assert window.search.grid.cells[0].item.label == "tissue"
    user.snap("lecture 3")

    rates = user.open_tab("Recognise", "Rates")
    user.choose(rates.controls.vary, "Shift")
    for name in set(rates.controls.checklist.boxes) - {"pca", "shpca", "learned"}:
        user.tick(rates.controls.checklist.boxes[name])
    user.click(rates.button)
    pca, shpca = ([float(cell[:-1]) for cell in row[1:]] for row in rates.table.rows)
    assert min(pca) < max(pca) < min(shpca) == max(shpca)
    user.snap("lecture 4")
    user.answer_dialogs(tmp_path / "rates.png")
    user.export(rates.plot.export_button)
    assert Image.open(tmp_path / "rates.png").width > 800


def test_a_texture_library(user, tmp_path):
    folder = write_textures(tmp_path / "library", kinds=["down", "moss", "rust"])
    save(texture("moss", 80), folder / "moss/odd.png")
    window = user.launch(folder)
    user.click(window.tour.dismiss)
    search, blue = window.search, (texture("across", 70)[..., None] * [0.8, 1, 1.1]).clip(0, 255)
    QGuiApplication.clipboard().setImage(to_qimage(np.hstack([blue, texture("rust", 70)])))
    user.press("Ctrl+V")
    QGuiApplication.clipboard().clear()
    user.drag(search.query.picture, (0.03, 0.05), (0.46, 0.95))
    user.choose(search.query.aspect, "Texture only")
    user.tick(search.query.switches["turns"])
    assert top_labels(window) == {"down"}
    user.use_tool(search.grid, 1, 1)
    user.use_tool(search.grid, shown(window).index("moss/odd.png"), 2)
    user.press("Ctrl+S")
    user.snap("library 1")
    user.name("Streaks & grain")
    expected = shown(window)
    user.snap("library 2")
    user.click(search.everything)
    user.choose(search.query.aspect, "Colour only")
    user.quit()

    moved = folder.rename(tmp_path / "moved")
    window = user.launch()
    assert "is not there now" in window.banner.text.text()
    assert len(shown(window)) == 19
    user.snap("library 3")
    user.answer_dialogs(moved)
    user.click(window.banner.button)
    assert window.state.collection.folder == moved.resolve()
    user.pick(window.search.saved.button, "Streaks")
    assert shown(window) == expected
    assert window.search.query.aspect.currentText() == "Texture only"
    user.snap("library 4")
