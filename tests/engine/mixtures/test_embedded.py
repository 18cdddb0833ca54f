import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from lookalike.mixtures.embedded import EmbeddedMixtures
from lookalike.mixtures.mixture import Mixture


def problem(seed, n_components, dimension):
    """A mixture, a map that is far from orthogonal, and samples in the mapped space."""
    rng = np.random.default_rng(seed)
    shape = (1, n_components, dimension + 3)
    weights = rng.dirichlet(np.ones(n_components), 1)
    mixture = Mixture(weights, rng.normal(0, 9, shape), rng.uniform(2, 200, shape))
    return mixture, rng.normal(size=(dimension, dimension + 3)), rng.normal(0, 30, (dimension, 20))


@given(st.integers(0, 999), st.integers(1, 8), st.integers(1, 20))
def test_every_dimension_agrees_with_scipy_on_explicit_marginals(seed, n_components, dimension):
    mixture, matrix, samples = problem(seed, n_components, dimension)
    (scores,) = EmbeddedMixtures.from_diagonal(mixture, matrix).mean_log_likelihoods(samples)
    for d in range(1, dimension + 1):
        rows = matrix[:d]
        joint = [
            np.log(w)
            + multivariate_normal(rows @ m, rows @ np.diag(v) @ rows.T).logpdf(samples[:d].T)
            for w, m, v in zip(
                mixture.weights[0], mixture.means[0], mixture.variances[0], strict=True
            )
        ]
        assert scores[d - 1] == pytest.approx(logsumexp(joint, axis=0).mean(), rel=1e-4)


def recursion(covariance, difference):
    """Equations 23 to 27 of the paper: the log-density in the first 1, 2, ... coordinates."""
    determinant = covariance[0, 0]
    inverse, distance = np.array([[1 / determinant]]), difference[0] ** 2 / determinant
    yield -(distance + np.log(2 * np.pi * determinant)) / 2
    for j in range(1, len(difference)):
        u = covariance[:j, j]
        psi = np.append(u @ inverse, -1)
        p = -np.append(u, covariance[j, j]) @ psi
        inverse = np.pad(inverse, (0, 1)) + np.outer(psi, psi) / p
        distance += (psi @ difference[: j + 1]) ** 2 / p
        determinant *= p
        yield -(distance + np.log(determinant) + (j + 1) * np.log(2 * np.pi)) / 2


def test_all_64_dimensions_agree_with_the_papers_recursion():
    mixture, matrix, samples = problem(0, 3, 64)
    joint = [
        [
            np.log(w) + np.array(list(recursion(matrix @ np.diag(v) @ matrix.T, x - matrix @ m)))
            for x in samples.T
        ]
        for w, m, v in zip(mixture.weights[0], mixture.means[0], mixture.variances[0], strict=True)
    ]
    (scores,) = EmbeddedMixtures.from_diagonal(mixture, matrix).mean_log_likelihoods(samples)
    np.testing.assert_allclose(scores, logsumexp(joint, axis=0).mean(axis=0), rtol=1e-4)
