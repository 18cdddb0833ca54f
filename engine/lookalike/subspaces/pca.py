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
    """Find a whole orthonormal basis as rows, by falling variance, whatever the samples' rank."""
    centred = samples - samples.mean(axis=0, dtype=np.float64)
    return fix_signs(_eigenvectors(centred.T @ centred)[1])


def principal_components(centred: Array) -> tuple[Array, Array]:
    """Find the variances and axes (as rows) along which centred (n_samples, n_values) vary."""
    few = len(centred) < centred.shape[1]  # then the samples' Gram matrix is the smaller
    values, vectors = _eigenvectors(centred @ centred.T if few else centred.T @ centred)
    kept = values > max(values[0] * _NEGLIGIBLE, 0)
    values, rows = values[kept], vectors[kept]
    if few:
        rows = (rows / np.sqrt(values[:, None])).astype(centred.dtype) @ centred
    return values / len(centred), fix_signs(rows.astype(centred.dtype, copy=False))
