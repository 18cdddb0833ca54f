"""The minimum probability of error classifier: a Gauss mixture of each class's patches.

A sample is a bag of an image's patches, (n_dimensions, n_patches), or else one patch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.classifiers.classifier import Prediction, Training, squared_distances
from lookalike.images.pixels import Array
from lookalike.mixtures.em import fit_mixture
from lookalike.mixtures.mixture import Mixture, log_likelihoods, mean_log_likelihoods

_N_SCORED, _MOST_PATCHES = 256, 8000
_BAG_COMPONENTS = 16
_PATCHES_PER_COMPONENT, _MOST_PATCH_COMPONENTS = 120, 8
_LEAST_LOG_ODDS = -20  # so that no one patch outvotes all its neighbours


def _moments(bags: Array) -> Array:
    """Return each bag's means and log spreads, by which a like training image is found."""
    patches = bags[..., :_N_SCORED].astype(np.float32)
    return np.hstack([patches.mean(axis=2) / 100, np.log(patches.std(axis=2) + 1)])


@dataclass(frozen=True)
class ClassMixtures:
    """Scores a sample by its patches' mean log-likelihood (Vasconcelos, equation 5)."""

    mixtures: Sequence[Mixture | None]
    """None for a class that had no samples."""
    moments: Array
    """Those of the training images, if the samples were bags."""
    classes: Array

    def predict(self, features: Array) -> Prediction:
        if features.ndim == 2:
            return Prediction(self._log_odds(features.T).T)
        table = np.stack([one.coefficients() for one in self.mixtures if one])
        bags = features[..., :_N_SCORED]
        scores = np.array([mean_log_likelihoods(bag.astype(np.float32), table) for bag in bags])
        distances = squared_distances(_moments(features), self.moments)
        return Prediction.of(scores, distances, self.classes)

    def _log_odds(self, patches: Array) -> Array:
        scores = np.full((len(self.mixtures), patches.shape[1]), -np.inf, np.float32)
        for out, mixture in zip(scores, self.mixtures, strict=True):
            if mixture:
                out[:] = log_likelihoods(patches[: mixture.means.shape[1]], mixture)
        return np.asarray((scores - scores.max(axis=0)).clip(_LEAST_LOG_ODDS))


def _fit_class(samples: Array) -> Mixture:
    """Fit one class's samples. EM starts from the first patches, which must be typical of all."""
    dimension = samples.shape[1]
    if samples.ndim == 2:  # painted patches are few, and come stroke by stroke
        count = min(len(samples) // _PATCHES_PER_COMPONENT + 1, _MOST_PATCH_COMPONENTS)
        mixed = np.random.default_rng(0).permutation(samples.T, axis=1)
        return fit_mixture(mixed, n_components=count, n_leading=dimension, n_steps=10)
    in_turn = samples.transpose(1, 2, 0).reshape(dimension, -1)[:, :_MOST_PATCHES]
    steps = {"n_steps": 4, "n_rough_steps": 8}
    return fit_mixture(
        in_turn.astype(np.float32), n_components=_BAG_COMPONENTS, n_leading=dimension, **steps
    )


def fit_class_mixtures(training: Training, dimension: int | None = None) -> ClassMixtures:
    """Fit a mixture to each class, in all of the patches' dimensions or only the leading ones."""
    mixtures, moments = [], []
    for number in range(training.n_classes):
        training.check()
        own = training.features[training.classes == number, :dimension]
        mixtures.append(_fit_class(own) if len(own) else None)
        moments.append(_moments(own) if own.ndim == 3 else np.empty(0))
    return ClassMixtures(mixtures, np.concatenate(moments), training.classes)
