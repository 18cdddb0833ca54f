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

_BAND = 16


def map_mixture(mixture: Mixture, matrix: Array) -> tuple[Array, Array]:
    """Find the means and full covariances of `matrix @ x`, for a mixture's x (equation 21)."""
    covariances = (matrix * mixture.variances[..., None, :]) @ matrix.T
    return mixture.means @ matrix.T, covariances


@dataclass(frozen=True)
class EmbeddedMixtures:
    """A stack of mixtures, factorised so that all their leading marginals score in one pass."""

    whiteners: Array
    """(n_mixtures, n_entries): `inv(L)` in bands of rows, without the zeros either side of each.

    Within a band, rows go by dimension and then by component.
    """
    spans: Array  # (n_bands, 3): a band's first column, its first row, and the end of both
    offsets: Array  # (n_mixtures, n_dimensions, n_components): inv(L) mu
    constants: Array  # the same shape: each coordinate's share of the log-density at the mean

    @classmethod
    def from_diagonal(cls, mixtures: Mixture, matrix: Array) -> "EmbeddedMixtures":
        """Map a stack of diagonal mixtures by (n_dimensions, n_reference) `matrix`."""
        means, covariances = map_mixture(mixtures, matrix.astype(np.float64))
        factors = np.linalg.cholesky(covariances)
        inverses = np.zeros_like(factors)
        square = (-1, *factors.shape[-2:])
        kernels.invert_lower(factors.reshape(square), inverses.reshape(square))
        inverses *= math.sqrt(0.5)
        constants = -np.log(np.diagonal(factors, axis1=-2, axis2=-1) * math.sqrt(2 * math.pi))
        constants[..., 0] += np.log(mixtures.weights)
        # A map that only reorders coordinates leaves the covariances diagonal.
        diagonal = ((np.abs(matrix) > 1e-9).sum(axis=0) <= 1).all()
        starts = range(0, len(matrix), _BAND)
        spans = [(start * diagonal, start, min(start + _BAND, len(matrix))) for start in starts]
        bands = [
            inverses[..., start:stop, first:stop].swapaxes(1, 2) for first, start, stop in spans
        ]
        return cls(
            np.hstack([for_kernel(band).reshape(len(band), -1) for band in bands]),
            np.array(spans, np.int64),
            for_kernel((inverses @ means[..., None])[..., 0].swapaxes(1, 2)),
            for_kernel(constants.swapaxes(1, 2)),
        )

    def mean_log_likelihoods(self, samples: Array) -> Array:
        """Return (n_mixtures, n_dimensions) scores. Column j uses the first j + 1 coordinates."""
        scores, n_components = np.empty(self.constants.shape[:2]), self.constants.shape[2]
        products, joint, two_rows = (
            np.empty((height, samples.shape[1]), np.float32)
            for height in (n_components * _BAND, n_components, 2)
        )
        stack = self.whiteners, self.spans, self.offsets, self.constants
        kernels.embedded_log_likelihoods(
            *stack, for_kernel(samples), (products, joint, two_rows), scores
        )
        return scores
