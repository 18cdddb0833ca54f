"""The paper's outside baseline: a linear support vector machine for each pair of labels."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from lookalike.classifiers.classifier import Prediction, Training
from lookalike.images.pixels import Array

_HARDNESS = 100  # for pixels scaled to a mean squared length of 1

# One training image for each label is a fair thing to try.
warnings.filterwarnings("ignore", "The number of unique classes")


@dataclass(frozen=True)
class Svm:
    machine: Any
    mean: Array
    scale: float
    vectors: Array
    classes: Array

    def predict(self, features: Array) -> Prediction:
        products = ((features - self.mean) / np.float32(self.scale)) @ self.vectors.T
        scores = self.machine.decision_function(products)
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        return Prediction.of(
            scores, np.vecdot(self.vectors, self.vectors) - 2 * products, self.classes
        )


def fit_svm(training: Training) -> Svm:
    from sklearn.svm import SVC  # a second to import, and only needed here

    shared = training.shared_vectors
    centred = shared.vectors - shared.mean
    scale = float(np.vecdot(centred, centred).mean()) ** 0.5 or 1.0
    centred /= np.float32(scale)
    machine = SVC(C=_HARDNESS, kernel="precomputed").fit(centred @ centred.T, training.classes)
    return Svm(machine, shared.mean, scale, centred, training.classes)
