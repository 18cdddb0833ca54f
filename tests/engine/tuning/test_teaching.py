import numpy as np
import pytest
from scipy.integrate import quad, trapezoid
from scipy.stats import norm

from lookalike import Recipe, SearchSettings
from lookalike.tuning.bias_variance import CLASS_MEAN, errors_of, tradeoff
from lookalike.tuning.inspection import inspect
from tests.pictures import texture


@pytest.mark.parametrize("dimension", [1, 7, 64])
def test_errors_agree_with_classifying_and_the_bound_with_integrating(dimension):
    rng, truths = np.random.default_rng(0), np.array([CLASS_MEAN, -CLASS_MEAN])
    estimates = truths + rng.normal(0, 0.3, truths.shape)
    errors = errors_of(estimates[:, None])
    labels = np.arange(60_000) % 2
    points = rng.normal(truths[labels, :dimension])
    for means, exact in ((estimates, errors.actual), (truths, errors.bayes)):
        guesses = ((points[:, None] - means[:, :dimension]) ** 2).sum(axis=2).argmin(axis=1)
        assert (guesses != labels).mean() == pytest.approx(exact[dimension - 1], abs=0.006)

    def bits(gap):  # between unit Gaussians, only the line through their means matters
        return quad(lambda x: norm.pdf(x) * (norm.logpdf(x) - norm.logpdf(x, gap)), -9, 9)[
            0
        ] / np.log(2)

    gaps = np.linalg.norm((estimates - truths)[:, :dimension], axis=1)
    delta = np.sqrt(2 * np.log(2)) / 2 * sum(np.sqrt(bits(gap)) for gap in gaps)
    assert (errors.bound - errors.bayes)[dimension - 1] == pytest.approx(delta)


def test_theorems_4_and_5_hold_and_more_samples_move_the_bend_right():
    results = [tradeoff(n) for n in (2, 20, 200, 5000)]
    for result in results:
        assert (result.bayes <= result.actual + 1e-12).all()
        assert (result.actual <= result.bound).all()
        assert (np.diff(result.bayes) < 0).all()
        assert (np.diff(result.bound - result.bayes) > 0).all()
    assert (np.diff([result.best_dimension for result in results]) > 0).all()


@pytest.fixture
def halves():
    pixels = np.hstack([texture("across", 0) // 4, texture("down", 0) // 4 + 180])
    return inspect(pixels, SearchSettings(dimension=10, recipe=Recipe(components=2)))


def test_components_own_the_halves_of_a_two_part_image(halves):
    assert halves.owners.shape == (64, 128)
    (left,), (right,) = np.unique(halves.owners[:, :58]), np.unique(halves.owners[:, 70:])
    assert left != right


def test_densities_are_the_mixtures_marginals(halves):
    x, y, joint = halves.joint(3, 2)
    marginal = halves.marginal(3)
    assert trapezoid(marginal.density, x) == pytest.approx(1, abs=0.02)
    assert trapezoid(*marginal.histogram[::-1]) == pytest.approx(1, abs=0.02)
    np.testing.assert_allclose(trapezoid(joint, y, axis=0), marginal.density, rtol=0.05)
