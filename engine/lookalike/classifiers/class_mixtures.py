"""The minimum probability of error classifier: one mixture for all of a label's patches."""

from dataclasses import dataclass

import numpy as np

from lookalike.classifiers.classifier import Prediction, Training, class_starts, squared_distances
from lookalike.images.pixels import Array
from lookalike.mixtures.em import fit_mixture
from lookalike.mixtures.mixture import mean_log_likelihoods

_N_SCORED = 256
_N_COMPONENTS, _MOST_PATCHES = 16, 8000


def _spreads(features: Array) -> Array:
    """A rough likeness, only to find a training image to show beside an answer."""
    samples = features[..., :_N_SCORED].astype(np.float32)
    return np.hstack([samples.mean(axis=2) / 100, np.log(samples.std(axis=2) + 1)])


@dataclass(frozen=True)
class ClassMixtures:
    coefficients: Array
    spreads: Array
    classes: Array

    def predict(self, features: Array) -> Prediction:
        scores = [
            mean_log_likelihoods(one[:, :_N_SCORED].astype(np.float32), self.coefficients)
            for one in features
        ]
        distances = squared_distances(_spreads(features), self.spreads)
        return Prediction.of(np.array(scores), distances, self.classes)


def fit_class_mixtures(training: Training) -> ClassMixtures:
    coefficients, spreads = [], []
    for members in np.split(training.features, class_starts(training.classes)[1:]):
        training.check()
        # The images take turns, so that the first patches are typical of them all.
        pooled = members.transpose(1, 2, 0).reshape(members.shape[1], -1)[:, :_MOST_PATCHES]
        mixture = fit_mixture(
            pooled.astype(np.float32),
            n_components=_N_COMPONENTS,
            n_leading=len(pooled),
            n_steps=4,
            n_rough_steps=8,
        )
        coefficients.append(mixture.coefficients())
        spreads.append(_spreads(members))
    return ClassMixtures(np.stack(coefficients), np.concatenate(spreads), training.classes)
