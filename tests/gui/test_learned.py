"""The pretrained models in the window."""

import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QCheckBox, QComboBox

from lookalike import register_features
from lookalike.networks import download
from lookalike.networks.installed import is_installed
from lookalike.representations.embedding import Embedding
from lookalike.representations.registry import register
from tests.gui.test_search import shown
from tests.models import SMALL_NETWORK, use_small_models
from tests.pictures import write_textures


def test_a_word_that_names_no_file_leads_to_the_model_and_then_to_results(
    user, window, tmp_path, monkeypatch
):
    makers = use_small_models(tmp_path / "makers", monkeypatch)
    monkeypatch.setattr(
        download, "download", lambda model, to, _: shutil.copytree(makers / model.name, to)
    )
    search = window.search
    user.type(search.filters.text, "red bus")
    assert search.view.button.text() == "Search by these words"
    user.click(search.view.button)
    assert search.view.title.text() == "This needs the words model"
    user.click(search.view.button)
    collection = window.state.collection
    assert [cell.item for cell in search.grid.cells] == [
        h.item for h in collection.search(words="red bus", top=None)
    ]
    liked = search.grid.cells[-1].item
    user.use_tool(search.grid, 23, 1)
    expected = collection.search(words="red bus", more=liked, top=None)
    assert [cell.item for cell in search.grid.cells] == [hit.item for hit in expected]
    user.click_cell(search.grid, 0)
    assert search.query.words.text() == ""
    user.click(search.back)
    search = user.launch().search
    assert (search.query.words.text(), len(search.grid.cells)) == ("red bus", 23)
    user.click(search.everything)
    assert (search.ranking, len(search.grid.cells)) == (None, 24)


def test_models_are_installed_from_a_folder_and_removed(user, window, tmp_path, monkeypatch):
    makers = use_small_models(tmp_path / "makers", monkeypatch)
    assert window.search.query.offer.isVisible()
    user.menu("Models")
    user.snap("models")
    entry = user.dialog.entries["words"]
    user.answer_dialogs(makers / "words")
    user.click(entry.from_folder)
    assert (is_installed("words"), entry.status.text()[:9]) == (True, "Installed")
    user.click(entry.remove)
    assert (is_installed("words"), entry.install.isVisible()) == (False, True)


def test_a_plugin_that_registers_late_is_offered_with_and_without_reranking(user, window):
    search, collection = window.search, window.state.collection
    user.click_cell(search.grid, 0)
    assert "minimum probability of error" in search.query.status.text()
    assert ("DINOv2" in search.query.status.text(), search.query.rerank.isVisible()) == (
        False,
        False,
    )
    register_features("corner", lambda pixels: np.atleast_3d(pixels)[:4, :4, 0].ravel())
    user.choose(search.query.method, "corner")
    assert (search.query.status.isVisible(), search.query.rerank.isChecked()) == (False, True)
    orders = []
    for rerank in (True, False):
        hits = collection.search(collection.items[0], method="corner", rerank=rerank, top=None)
        assert shown(window) == [hit.item.id for hit in hits]
        orders.append(shown(window))
        user.tick(search.query.rerank)
    assert orders[0] != orders[1]
    user.tick(search.query.rerank)
    search = user.launch().search
    assert (shown(user.window), search.query.rerank.isChecked()) == (orders[1], False)
    user.choose(search.query.method, "Gauss mixtures (MPE)")
    assert (search.query.rerank.isVisible(), search.query.rerank.isChecked()) == (True, False)


def test_the_status_names_the_network_only_once_it_takes_part(user, window, monkeypatch):
    release = threading.Event()

    def embed(*arguments):
        release.wait()
        return SMALL_NETWORK.embed(*arguments)

    late = Embedding(replace(SMALL_NETWORK, embed=embed), title="Small")
    monkeypatch.setattr("lookalike.search.methods.LEARNED", late)
    search, status = window.search, window.search.query.status
    try:
        window.state.update()
        user.click_cell(search.grid, 0, wait=False)
        user.until(lambda: search.ranking)
        assert status.text().endswith("Small joins in once it has seen every image.")
    finally:
        release.set()
    user.settle()
    assert status.text().endswith("Fused with Small.")
    user.choose(search.query.aspect, "Texture only")
    assert "Small" not in status.text()


def test_a_second_network_is_offered_in_every_workspace(user, indexed_folder):
    register(Embedding(SMALL_NETWORK, name="small", title="Small"))
    window = user.launch(indexed_folder)
    user.click_cell(window.search.grid, 0)
    views = ("Search", "Organise/Label", "Segment/Paint", "Tune/Curves", "Sample", "Recognise")
    for view in views:
        window.show_workspace(view)
        page = window.workspace(view.partition("/")[0])
        if view.startswith(("Organise", "Segment")):
            user.settle()
        boxes = page.findChildren(QComboBox)
        titles = [box.itemText(n) for box in boxes for n in range(box.count())]
        titles += [box.text() for box in page.findChildren(QCheckBox)]
        assert any(title.startswith("Small") for title in titles), view


@pytest.mark.slow
def test_search_shows_each_cues_share_and_tune_the_networks_curve(vision, user, tmp_path):
    window = user.launch(write_textures(tmp_path / "f", each=4))
    search = window.search
    user.click_cell(search.grid, 0)
    assert (search.query.offer.isVisible(), search.ranking.provisional) == (False, False)
    assert "Fused with Learned (DINOv2)" in search.query.status.text()
    assert len(search.details.explanation.shares.shares) == 3
    user.choose(search.query.method, "Learned (DINOv2)")
    assert (search.query.aspect.isVisible(), len(search.grid.cells)) == (False, 15)
    page = user.open_tab("Tune", "Curves")
    for name in ("pca", "wavelet", "fastica", "comon", "spectral", "framed"):
        page.controls.curves.boxes[name].setChecked(False)
    user.click(page.button)
    assert [series.name for series in page.plot.series] == ["DCT", "Learned (DINOv2)", "Hull"]
    page.plot.picked.emit("learned", 5)
    user.settle()
    assert page.point.title.text() == "Learned (DINOv2), 5 coordinates"
    assert page.preview.sides[0].grid.cells[0].item.label == "across"
