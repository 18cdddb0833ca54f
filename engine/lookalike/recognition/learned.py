"""Ridge regression on the network's features."""

from dataclasses import dataclass

import numpy as np

from lookalike.images.pixels import Array
from lookalike.recognition.model import Judgement, Training, squared_distances
from lookalike.recognition.ridge import indicators, solve

_N_BLOCKS, _RIDGE = 3, 0.01


def balanced(features: Array) -> tuple[Array, Array]:
    """A mean and gains, under which the network's blocks share a total variance of 1 equally."""
    mean = features.mean(axis=0, dtype=np.float32)
    variances = np.square(features - mean).mean(axis=0).reshape(_N_BLOCKS, -1).sum(axis=1)
    return mean, np.repeat((_N_BLOCKS * variances + 1) ** -0.5, len(mean) // _N_BLOCKS)


@dataclass(frozen=True)
class Regression:
    mean: Array
    gains: Array
    vectors: Array
    weights: Array
    """(n_features, n_classes)"""
    classes: Array

    def judge(self, features: Array) -> Judgement:
        vectors = ((features - self.mean) * self.gains).astype(float)
        distances = squared_distances(vectors, self.vectors)
        return Judgement.of(vectors @ self.weights, distances, self.classes)


def fit_learned(training: Training) -> Regression:
    mean, gains = balanced(training.features)
    vectors = ((training.features - mean) * gains).astype(float)
    targets = indicators(training.classes)
    if len(vectors) < len(mean):  # both give the same weights, and the smaller system is quicker
        weights = vectors.T @ solve(vectors @ vectors.T, _RIDGE, targets)
    else:
        weights = solve(vectors.T @ vectors, _RIDGE, vectors.T @ targets)
    return Regression(mean, gains, vectors, weights, training.classes)
