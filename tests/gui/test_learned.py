"""The pretrained models in the window."""

import shutil

import pytest

from lookalike.networks import download
from lookalike.networks.installed import is_installed
from tests.models import use_small_models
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


@pytest.mark.slow
def test_search_shows_each_cues_share_and_tune_a_sixth_curve(vision, user, tmp_path):
    window = user.launch(write_textures(tmp_path / "f", each=4))
    search = window.search
    user.click_cell(search.grid, 0)
    assert (search.query.offer.isVisible(), search.ranking.provisional) == (False, False)
    assert len(search.details.explanation.shares.shares) == 3
    user.choose(search.query.method, "Learned (DINOv2)")
    assert (search.query.aspect.isVisible(), len(search.grid.cells)) == (False, 15)
    page = user.open_tab("Tune", "Curves")
    user.click(page.button)
    assert [series.name for series in page.plot.series][-2:] == ["Learned (DINOv2)", "Hull"]
    page.plot.picked.emit("learned", 8)
    user.settle()
    assert page.point.title.text() == "Learned (DINOv2), 8 coordinates"
    assert page.preview.sides[0].grid.cells[0].item.label == "across"
