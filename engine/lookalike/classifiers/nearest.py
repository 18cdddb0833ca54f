"""The nearest neighbour in a subspace (Liu, Srivastava and Wang, section IV)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lookalike.classifiers.classifier import Prediction, Training, class_starts, squared_distances
from lookalike.images.pixels import Array
from lookalike.subspaces.subspace import Subspace, TrainingVectors


@dataclass(frozen=True)
class NearestNeighbour:
    project: Callable[[Array], Array]
    codes: Array
    classes: Array

    def predict(self, features: Array) -> Prediction:
        distances = squared_distances(self.project(features).astype(float), self.codes)
        # Logarithms, so that what counts is how many times nearer one label is than another.
        floor = 1e-9 * np.square(self.codes).sum(axis=1).mean() + 1e-30
        scores = -np.log(np.minimum.reduceat(distances, class_starts(self.classes), axis=1) + floor)
        nearest = Prediction.of(scores, distances, self.classes).nearest
        distances[np.arange(len(nearest)), nearest] = np.inf
        decisive = self.classes[distances.argmin(axis=1)] != self.classes[nearest]
        return Prediction(scores, nearest, decisive)


def fit_nearest(
    learn: Callable[[TrainingVectors], Subspace], training: Training
) -> NearestNeighbour:
    subspace = learn(training.shared_vectors)
    codes = subspace.project(training.shared_vectors.vectors).astype(float)
    return NearestNeighbour(subspace.project, codes, training.classes)
