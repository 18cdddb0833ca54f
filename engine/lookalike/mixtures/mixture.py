"""Diagonal Gauss mixtures (Vasconcelos, equation 18) and their log-likelihoods."""

from dataclasses import dataclass

import numpy as np

from lookalike.images.pixels import Array
from lookalike.mixtures import kernels

# Joint log-densities in one block, chosen to stay in a core's cache.
_BLOCK_ELEMENTS = 2**16


def for_kernel(array: Array) -> Array:
    """Bring an array to the one layout that the kernels are compiled for, copying if it must."""
    return np.require(array, np.float32, ["C", "W"])


@dataclass(frozen=True)
class Mixture:
    """One mixture, or a stack of them along leading axes."""

    weights: Array  # (..., n_components)
    means: Array  # (..., n_components, n_dimensions)
    variances: Array  # (..., n_components, n_dimensions)

    def marginal(self, coordinates: slice) -> "Mixture":
        """Return the density of some coordinates alone (equation 22)."""
        return Mixture(self.weights, self.means[..., coordinates], self.variances[..., coordinates])

    def moved(self, offset: Array) -> "Mixture":
        return Mixture(self.weights, self.means + offset, self.variances)

    def coefficients(self) -> Array:
        """Return the (..., n_components, n_statistics) factors of `statistics` in log-densities."""
        parameters = self.to_array()
        rows = parameters.reshape(-1, parameters.shape[-1])
        coefficients = np.empty_like(rows)
        kernels.fill_coefficients(rows, coefficients)
        return coefficients.reshape(parameters.shape)

    def draw(self, n_samples: int, *, rng: np.random.Generator) -> Array:
        """Draw (n_dimensions, n_samples) from a single mixture."""
        weights = self.weights.astype(np.float64)
        chosen = rng.choice(len(weights), n_samples, p=weights / weights.sum())
        return rng.normal(self.means[chosen], np.sqrt(self.variances[chosen])).T

    def to_array(self) -> Array:
        """Return rows of `[weight, means, variances]`."""
        parts = [self.weights[..., None], self.means, self.variances]
        return for_kernel(np.concatenate(parts, axis=-1))

    @classmethod
    def from_array(cls, array: Array) -> "Mixture":
        middle = array.shape[-1] // 2 + 1
        return cls(array[..., 0], array[..., 1:middle], array[..., middle:])


def statistics(samples: Array, centre: Array | float = 0.0) -> Array:
    """Stack `[x, x*x, 1]` of each centred sample, as (2 * n_dimensions + 1, n_samples)."""
    n_dimensions, n_samples = samples.shape
    rows = np.empty((2 * n_dimensions + 1, n_samples), np.float32)
    np.subtract(samples, centre, out=rows[:n_dimensions])
    np.square(rows[:n_dimensions], out=rows[n_dimensions:-1])
    rows[-1] = 1
    return rows


def log_likelihoods(samples: Array, mixture: Mixture) -> Array:
    """Return the log-likelihood of each of (n_dimensions, n_samples) under one mixture."""
    joint = mixture.coefficients() @ statistics(samples)
    peaks = joint.max(axis=0)
    totals = np.exp((joint - peaks).clip(kernels.LEAST_EXPONENT)).sum(axis=0)
    return np.asarray(peaks + np.log(totals))


def mean_log_likelihoods(samples: Array, coefficients: Array) -> Array:
    """Find the samples' mean log-likelihood under each of a stack of mixtures (equation 5)."""
    n_mixtures, n_components, n_statistics = coefficients.shape
    rows = statistics(samples)
    step = max(1, _BLOCK_ELEMENTS // (n_components * rows.shape[1]))
    scores, scratch = np.empty(n_mixtures), np.empty((2, rows.shape[1]), np.float32)
    for start in range(0, n_mixtures, step):
        joint = coefficients[start : start + step].reshape(-1, n_statistics) @ rows
        joint = joint.reshape(-1, n_components, rows.shape[1])
        kernels.mean_log_sums(joint, scratch, scores[start:])
    return scores
