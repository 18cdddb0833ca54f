"""Ridge regression on one vector for each image."""

from dataclasses import dataclass

import numpy as np

from lookalike.classifiers.classifier import Prediction, Training, squared_distances
from lookalike.classifiers.ridge import indicators, solve
from lookalike.images.pixels import Array

_RIDGE = 0.01


def balanced(features: Array, n_blocks: int) -> tuple[Array, Array]:
    """A mean and gains, under which a vector's blocks share a total variance of 1 equally."""
    mean = features.mean(axis=0, dtype=np.float32)
    variances = np.square(features - mean).mean(axis=0).reshape(n_blocks, -1).sum(axis=1)
    return mean, np.repeat(
        (n_blocks * np.where(variances > 0, variances, 1)) ** -0.5, len(mean) // n_blocks
    )


@dataclass(frozen=True)
class Regression:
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


def fit_linear_ridge(n_blocks: int, training: Training) -> Regression:
    mean, gains = balanced(training.features, n_blocks)
    vectors = ((training.features - mean) * gains).astype(float)
    targets = indicators(training.classes)
    if len(vectors) < len(mean):  # both give the same weights, and the smaller system is quicker
        weights = vectors.T @ solve(vectors @ vectors.T, _RIDGE, targets)
    else:
        weights = solve(vectors.T @ vectors, _RIDGE, vectors.T @ targets)
    return Regression(mean, gains, vectors, weights, training.classes)
