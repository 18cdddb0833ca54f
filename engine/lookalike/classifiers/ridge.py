"""Ridge regression towards class indicators, on vectors or on a kernel.

scikit-learn's `KernelRidge` takes 1.5 times as long on 1,800 images, and half a second to import.
"""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from lookalike.classifiers.classifier import Prediction, Training, squared_distances
from lookalike.images.pixels import Array

_RIDGE = 0.01
# Of the mean variance, so that a nearly constant feature is not blown up. It was chosen on the six
# public sets.
_VARIANCE_FLOOR = 0.1


def solve(kernel: Array, ridge: float, right: Array) -> Array:
    """Solve (kernel + ridge I) x = right."""
    regular = kernel + ridge * np.eye(len(kernel))
    return scipy.linalg.cho_solve(scipy.linalg.cho_factor(regular, check_finite=False), right)


def indicators(classes: Array) -> Array:
    """Return (n_images, n_classes): 1 for an image's own class, and 0 for the others."""
    return np.asarray(classes[:, None] == np.unique(classes), float)


def left_out_scores(kernel: Array, ridge: float, targets: Array) -> Array:
    """Score each image as a regression fitted without it would, in closed form."""
    inverse = solve(kernel, ridge, np.eye(len(kernel)))
    return np.asarray(targets - inverse @ targets / np.diag(inverse)[:, None])


def standardised(features: Array) -> tuple[Array, Array]:
    """Return a mean, and gains that give every feature about the same variance, and 1 in all."""
    mean = features.mean(axis=0, dtype=np.float32)
    variances = np.square(features - mean).mean(axis=0)
    if not variances.any():
        return mean, np.ones(len(mean))
    gains = (variances + _VARIANCE_FLOOR * variances.mean()) ** -0.5
    return mean, gains / np.sqrt(np.square(gains) @ variances)


@dataclass(frozen=True)
class LinearRidge:
    """Scores an image by a linear function of its centred and scaled vector."""

    mean: Array
    gains: Array
    vectors: Array
    weights: Array
    """(n_features, n_classes)"""
    classes: Array

    def predict(self, features: Array) -> Prediction:
        vectors = ((features - self.mean) * self.gains).astype(float)
        distances = squared_distances(vectors, self.vectors)
        return Prediction.of(vectors @ self.weights, distances, self.classes)


def fit_linear_ridge(training: Training) -> LinearRidge:
    mean, gains = standardised(training.features)
    vectors = ((training.features - mean) * gains).astype(float)
    targets = indicators(training.classes)
    if len(vectors) < len(mean):  # both give the same weights, and the smaller system is quicker
        weights = vectors.T @ solve(vectors @ vectors.T, _RIDGE, targets)
    else:
        weights = solve(vectors.T @ vectors, _RIDGE, vectors.T @ targets)
    return LinearRidge(mean, gains, vectors, weights, training.classes)
