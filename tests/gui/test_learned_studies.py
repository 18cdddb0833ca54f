"""Sample and Recognise, with the network and without it."""

import numpy as np
import pytest

from lookalike_gui.sample import runs
from lookalike_gui.widgets.text import Text
from tests.conftest import INSTALLED_MODELS
from tests.models import require
from tests.pictures import write_textures


@pytest.fixture
def install(monkeypatch):
    """Call it to give the window this machine's model, or with False to take that away."""

    def install(wanted=True):
        monkeypatch.setenv("LOOKALIKE_MODELS", str(INSTALLED_MODELS))
        require("vision")
        if not wanted:
            monkeypatch.delenv("LOOKALIKE_MODELS")

    return install


@pytest.fixture
def folder(tmp_path):
    return write_textures(tmp_path / "textures", each=3)


@pytest.mark.slow
def test_a_learned_sample_evolves_at_the_chosen_layer(user, window, install, monkeypatch):
    monkeypatch.setattr(runs, "FRAME_SECONDS", 0)
    user.click_cell(window.search.grid, 9)
    user.visit("Sample", wait=False)
    page = window.workspace("Sample").samples
    controls, row = page.controls, page.controls.first
    assert not row.layer.isVisible()
    controls.second.representation.setCurrentIndex(0)  # before any time is spent on that row
    user.choose(row.representation, "Learned (DINOv2)")
    said = [text.text() for text in page.view.findChildren(Text) if text.isVisible()]
    assert any("models --install vision" in text for text in said)
    user.snap("learned-missing")
    user.click(controls.more_fold.toggle)
    for box, text in ((controls.side, "28"), (controls.count, "1"), (row.layer, "8")):
        user.type(box, text)
    user.settle()
    assert row.layer.isVisible()
    assert not controls.second.layer.isVisible()

    install()
    user.window.state.models_changed.emit()
    user.settle()
    user.click(page.pictures.cards[0])
    user.snap("learned-sample")
    drawn = page.model.chosen
    assert page.model.rows[0].title == "Learned (DINOv2), layer 8, at 28 pixels"
    assert (drawn.target.representation.layer, drawn.image.shape[:2]) == (8, (28, 28))
    assert page.details.word.text() == "Matched"
    assert "a variant (layer 8, at 28 pixels)" in page.details.meaning.text()
    assert page.run_view.playback.heat.isVisible()
    original, sample = page.pictures.code_charts.charts[0][1:3]
    assert np.linalg.norm(original - sample) == pytest.approx(drawn.distance, abs=1e-4)


@pytest.mark.slow
def test_recognise_offers_learned_only_with_the_model(user, window, install):
    methods = user.open_tab("Organise", "Label").suggest_by
    rates = user.open_tab("Recognise", "Rates")
    controls, box = rates.controls, rates.controls.checklist.boxes["learned"]
    assert (box.isEnabled(), box.isChecked(), controls.checklist.missing.isVisible()) == (
        False,
        False,
        True,
    )
    assert "models --install vision" in box.toolTip()
    assert methods.findText("Learned (DINOv2)") == -1
    user.snap("learned-recognise-missing")

    install()
    user.window.state.models_changed.emit()
    assert not controls.checklist.missing.isVisible()
    user.type(controls.trials, "1")
    user.click(rates.view.button)
    assert {"Learned (DINOv2)", "Best"} <= {row[0] for row in rates.table.rows}
    assert rates.table.rows[-2][-1] == "100.0%"
    user.snap("learned-recognise")
    methods.setCurrentIndex(methods.findData("learned"))
    assert methods.currentText() == "Learned (DINOv2)"

    install(False)
    user.window.state.models_changed.emit()
    assert (box.isChecked(), methods.currentData()) == (False, "neighbours")
