"""The nearest neighbour in a subspace (Liu, Srivastava and Wang, section IV)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lookalike.images.pixels import Array
from lookalike.recognition.model import Judgement, Training, class_starts, squared_distances
from lookalike.representations.linear import Subspace, TrainingVectors


@dataclass(frozen=True)
class Nearest:
    project: Callable[[Array], Array]
    codes: Array
    classes: Array

    def judge(self, features: Array) -> Judgement:
        distances = squared_distances(self.project(features).astype(float), self.codes)
        # Logarithms, so that what counts is how many times nearer one label is than another.
        floor = 1e-9 * np.square(self.codes).sum(axis=1).mean() + 1e-30
        scores = -np.log(np.minimum.reduceat(distances, class_starts(self.classes), axis=1) + floor)
        nearest = Judgement.of(scores, distances, self.classes).nearest
        distances[np.arange(len(nearest)), nearest] = np.inf
        decisive = self.classes[distances.argmin(axis=1)] != self.classes[nearest]
        return Judgement(scores, nearest, decisive)


def fit_nearest(learn: Callable[[TrainingVectors], Subspace], training: Training) -> Nearest:
    subspace = learn(training.shared_vectors)
    codes = subspace.project(training.shared_vectors.vectors).astype(float)
    return Nearest(subspace.project, codes, training.classes)


def fit_euclidean(training: Training) -> Nearest:
    """Name each image after the nearest training image, by its features as they are."""
    mean = training.features.mean(axis=0, dtype=float)
    codes = (training.features - mean).reshape(len(training.classes), -1)
    return Nearest(lambda rows: (rows - mean).reshape(len(rows), -1), codes, training.classes)
