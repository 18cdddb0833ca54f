import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.vq import vq
from sklearn.mixture import GaussianMixture

from lookalike.images.patches import spread_patches
from lookalike.mixtures.em import fit_mixture, nearest_codewords, run_em, split_codebook
from lookalike.mixtures.kernels import VARIANCE_FLOOR
from lookalike.mixtures.mixture import Mixture, mean_log_likelihoods
from lookalike.transforms import DCT
from tests.pictures import texture


def sklearn_model(mixture, **options):
    weights = mixture.weights.astype(float)
    return GaussianMixture(
        len(weights),
        covariance_type="diag",
        reg_covar=VARIANCE_FLOOR,
        tol=0,
        weights_init=weights / weights.sum(),
        means_init=mixture.means.astype(float),
        precisions_init=1 / mixture.variances.astype(float),
        **options,
    )


def patch_samples(kind, dimension):
    return DCT.coordinates(spread_patches(texture(kind, 0), 1500), dimension)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["across", "rust"])
@pytest.mark.parametrize("n_steps", [1, 10])
def test_em_agrees_with_scikit_learn_from_the_same_start(kind, n_steps):
    samples = patch_samples(kind, 48)
    start = fit_mixture(samples, n_components=8, n_leading=48, n_steps=1)
    ours = run_em(samples, start, n_steps)
    theirs = sklearn_model(start, max_iter=n_steps).fit(samples.T.astype(float))
    np.testing.assert_allclose(ours.weights, theirs.weights_, rtol=1e-3)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=0.05)
    np.testing.assert_allclose(ours.variances, theirs.covariances_, rtol=2e-3)


def with_parameters(mixture):
    model = GaussianMixture(len(mixture.weights), covariance_type="diag")
    model.weights_, model.means_ = mixture.weights.astype(float), mixture.means.astype(float)
    model.precisions_cholesky_ = mixture.variances.astype(float) ** -0.5
    return model


def test_the_last_m_step_covers_the_trailing_coordinates():
    samples = patch_samples("rust", None)
    start = fit_mixture(samples[:12], n_components=4, n_leading=12, n_steps=3)
    posteriors = with_parameters(start).predict_proba(samples[:12].T.astype(float))
    fitted = run_em(samples, start, 1)
    for k, weights in enumerate(posteriors.T):
        mean = np.average(samples, axis=1, weights=weights)
        variance = np.average((samples - mean[:, None]) ** 2, axis=1, weights=weights)
        np.testing.assert_allclose(fitted.means[k], mean, atol=0.01)
        np.testing.assert_allclose(fitted.variances[k], variance + VARIANCE_FLOOR, rtol=1e-3)


@given(st.integers(0, 999), st.integers(1, 32), st.integers(1, 64), st.integers(1, 300))
def test_scoring_agrees_with_scikit_learn(seed, n_components, dimension, n_samples):
    rng = np.random.default_rng(seed)
    shape = (9, n_components, dimension)
    stack = Mixture(
        rng.dirichlet(np.ones(n_components), 9),
        rng.normal(0, 30, shape),
        rng.uniform(2, 900, shape),
    )
    samples = rng.normal(0, 30, (dimension, n_samples))
    expected = [with_parameters(Mixture.from_array(m)).score(samples.T) for m in stack.to_array()]
    scores = mean_log_likelihoods(samples, stack.coefficients())
    np.testing.assert_allclose(scores, expected, rtol=2e-5)


def test_known_components_are_recovered():
    means = np.array([[-300.0, 0], [0, 200], [300, 0]])
    truth = Mixture(
        np.array([0.2, 0.3, 0.5]), means, np.array([[100.0, 400], [900, 50], [200, 200]])
    )
    samples = truth.draw(20_000, rng=np.random.default_rng(0))
    fitted = fit_mixture(samples, n_components=3, n_leading=2, n_steps=4, n_rough_steps=8)
    order = fitted.means[:, 0].argsort()
    np.testing.assert_allclose(fitted.weights[order], truth.weights, atol=0.01)
    np.testing.assert_allclose(fitted.means[order], truth.means, atol=1.5)
    np.testing.assert_allclose(fitted.variances[order], truth.variances + 2, rtol=0.08)


@given(st.integers(0, 999), st.integers(1, 12))
def test_lloyd_cells_are_scipys_and_splitting_lowers_distortion(seed, n_codewords):
    samples = np.random.default_rng(seed).normal(0, 20, (5, 200)).astype(np.float32)
    codewords = split_codebook(samples, n_codewords)
    nearest, distances = vq(samples.T, codewords)
    np.testing.assert_array_equal(
        nearest_codewords(samples, codewords), np.eye(n_codewords)[nearest].T
    )
    assert (distances**2).mean() <= samples.var(axis=1).sum() * (
        1.001 if n_codewords == 1 else 0.95
    )


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("shape", [(8, 8), (40, 40), (40, 40, 3)])
def test_a_flat_image_gets_the_floor_and_its_exact_density(level, shape):
    samples = DCT.coordinates(spread_patches(np.full(shape, level, np.uint8), 2000))
    fitted = fit_mixture(samples, n_components=8, n_leading=48, n_steps=4, n_rough_steps=8)
    np.testing.assert_allclose(fitted.variances, VARIANCE_FLOOR, atol=1e-2)
    (score,) = mean_log_likelihoods(samples, fitted.coefficients()[None])
    exact = -len(samples) / 2 * np.log(2 * np.pi * VARIANCE_FLOOR)
    assert score == pytest.approx(exact, abs=0.1)
