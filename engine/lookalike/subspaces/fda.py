"""Fisher's discriminants, with the within-class scatter shrunk towards a sphere."""

import numpy as np
import scipy.linalg

from lookalike.images.pixels import Array

SHRINKAGE = 0.3
"""The share of its mean eigenvalue that is added: with few samples it is singular, or nearly."""


def class_means(samples: Array, classes: Array) -> Array:
    """Return (n_classes, n_values). `classes` are numbered from zero, and none is empty."""
    members = (classes == np.arange(classes.max() + 1)[:, None]).astype(samples.dtype)
    return np.asarray(members @ samples / members.sum(axis=1, keepdims=True))


def discriminants(samples: Array, classes: Array, *, shrinkage: float = SHRINKAGE) -> Array:
    """Find rows that whiten the shrunk within-class scatter, by falling between-class scatter."""
    centred = samples - samples.mean(axis=0, dtype=np.float64)
    means = class_means(centred, classes)
    within = centred - means[classes]
    scatter = within.T @ within / len(samples)
    # Classes of one sample have no scatter at all, and then every direction counts alike.
    floor = max(shrinkage * np.trace(scatter), 1e-9 * np.square(centred).mean()) / len(scatter)
    factor = scipy.linalg.cholesky(scatter + floor * np.eye(len(scatter)), lower=True)
    weighted = means * np.sqrt(np.bincount(classes))[:, None]
    white = scipy.linalg.solve_triangular(factor, weighted.T, lower=True)
    directions = np.linalg.svd(white, full_matrices=False)[0][:, : len(means) - 1]
    return np.asarray(scipy.linalg.solve_triangular(factor.T, directions).T)
