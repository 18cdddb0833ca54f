"""Principal components."""

import numpy as np

from lookalike.images.pixels import Array

# Eigenvalues below this share of the largest are rounding error.
_NEGLIGIBLE = 1e-6


def _eigenvectors(symmetric: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(symmetric.astype(np.float64))
    return values[::-1], vectors.T[::-1]


def fix_signs(rows: Array) -> Array:
    """Make each row's largest entry positive, as solvers differ in the signs that they give."""
    largest = np.take_along_axis(rows, np.abs(rows).argmax(axis=1)[:, None], axis=1)
    return np.where(largest < 0, -rows, rows)


def principal_axes(samples: Array) -> Array:
    """A whole orthonormal basis as rows, by falling variance, whatever the samples' rank."""
    centred = samples - samples.mean(axis=0, dtype=np.float64)
    return fix_signs(_eigenvectors(centred.T @ centred)[1])


def leading_components(samples: Array, n_components: int) -> Array:
    """Up to `n_components` orthonormal rows, for few samples with many features.

    Directions in which the samples do not vary are left out.
    """
    centred = samples - samples.mean(axis=0)
    values, vectors = _eigenvectors(centred @ centred.T)
    kept = min(n_components, int((values > max(values[0] * _NEGLIGIBLE, 0)).sum()))
    weights = vectors[:kept] / np.sqrt(values[:kept, None])
    return fix_signs(weights.astype(centred.dtype) @ centred)
