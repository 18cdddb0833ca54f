import numpy as np

from lookalike_gui.sample import workspace
from lookalike_gui.widgets.pictures import from_qimage
from tests.pictures import texture


def test_without_an_image_it_offers_the_next_step(user, window):
    user.visit("Sample")
    user.click(window.sample.view.button)
    assert window.search.isVisible()


def test_a_sample_evolves_from_noise_until_it_matches(user, window, monkeypatch):
    view = window.sample
    user.click_cell(window.search.grid, 12)
    user.visit("Sample", wait=False)
    user.until(lambda: view.sample)
    user.click(view.button)  # it says Stop
    early = from_qimage(view.picture.image)
    assert not view.sample.finished
    assert view.verdict.word.text() == "Not matched"
    monkeypatch.setattr(workspace, "_SWEEP_SECONDS", 0)
    user.click(view.button)
    assert view.verdict.word.text() == "Matched"
    final = from_qimage(view.picture.image)
    assert (final != early).any()
    np.testing.assert_array_equal(final[..., :3], view.sample.image)
    np.testing.assert_array_equal(from_qimage(view.original.image)[..., :3], texture("moss", 0))
    assert len(view.distance.series[0].y) == 121
    user.click(view.button)  # it says Draw another
    assert (from_qimage(view.picture.image) != final).any()
