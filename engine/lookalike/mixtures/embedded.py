"""Embedded mixtures: one fit, scored in every dimension of any basis (Theorem 6 and Lemma 1).

The lemma's recursion is a Cholesky factorisation. With `S = L L'` and `y = inv(L) (x - mu)`, the
distance in the first j coordinates is `sum(y[:j] ** 2)`, and the log-determinant is
`2 * sum(log(diag(L)[:j]))`.
"""

import math
from dataclasses import dataclass

import numpy as np

from lookalike.images.pixels import Array
from lookalike.mixtures import kernels
from lookalike.mixtures.mixture import Mixture, for_kernel


def map_mixture(mixture: Mixture, matrix: Array) -> tuple[Array, Array]:
    """The means and full covariances of `matrix @ x`, for x from the mixture (equation 21)."""
    covariances = (matrix * mixture.variances[..., None, :]) @ matrix.T
    return mixture.means @ matrix.T, covariances


@dataclass(frozen=True)
class EmbeddedMixtures:
    """A stack of mixtures, factorised so that all their leading marginals score in one pass."""

    whiteners: Array  # (n_mixtures, n_components, n_dimensions, n_dimensions + 1), for [x, 1]
    constants: Array  # (n_mixtures, n_components, n_dimensions)

    @classmethod
    def from_diagonal(cls, mixtures: Mixture, matrix: Array) -> "EmbeddedMixtures":
        """Map a stack of diagonal mixtures by (n_dimensions, n_reference) `matrix`."""
        means, covariances = map_mixture(mixtures, matrix.astype(np.float64))
        factors = np.linalg.cholesky(covariances)
        inverses = np.zeros_like(factors)
        square = (-1, *factors.shape[-2:])
        kernels.invert_lower(factors.reshape(square), inverses.reshape(square))
        whiteners = np.concatenate([inverses, -inverses @ means[..., None]], axis=-1)
        constants = -np.log(np.diagonal(factors, axis1=-2, axis2=-1) * math.sqrt(2 * math.pi))
        constants[..., 0] += np.log(mixtures.weights)
        return cls(for_kernel(whiteners * math.sqrt(0.5)), for_kernel(constants))

    def mean_log_likelihoods(self, samples: Array) -> Array:
        """(n_mixtures, n_dimensions): column j is in the first j + 1 coordinates of the samples."""
        n_mixtures, n_components, n_dimensions = self.constants.shape
        scores = np.empty((n_mixtures, n_dimensions))
        rows = for_kernel(np.vstack([samples, np.ones_like(samples[0])]))
        whiteners = self.whiteners.reshape(n_mixtures, n_components * n_dimensions, -1)
        kernels.embedded_log_likelihoods(whiteners, self.constants, rows, scores)
        return scores
