"""Why the curve bends (Vasconcelos, Fig. 1), on a problem whose truth is known.

Two equally likely classes are Gaussian with unit covariance and means `+CLASS_MEAN` and
`-CLASS_MEAN`. The classifier of equation 5 knows the covariance, and estimates each mean.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from lookalike.images.pixels import Array
from lookalike.settings import MAX_DIMENSION

# Every further coordinate tells the classes apart a little, and less than the one before.
CLASS_MEAN = 0.7 / np.arange(1, MAX_DIMENSION + 1) ** 0.75
N_TRIALS = 400


@dataclass(frozen=True)
class Tradeoff:
    """Probabilities at dimensions 1, 2, ...; the last two are means over the training sets."""

    bayes: Array
    actual: Array
    bound: Array
    """The Bayes error plus Theorem 4's estimation error. It can exceed 1."""

    @property
    def best_dimension(self) -> int:
        return int(self.actual.argmin()) + 1


def tradeoff(n_samples: int, *, seed: int = 0) -> Tradeoff:
    """Compute the errors of a classifier that learns from `n_samples` of each class."""
    # The mean of n samples is itself Gaussian, so it is drawn directly.
    noise = np.random.default_rng(seed).normal(size=(2, N_TRIALS, MAX_DIMENSION))
    estimates = np.array([CLASS_MEAN, -CLASS_MEAN])[:, None] + noise / math.sqrt(n_samples)
    return errors_of(estimates)


def errors_of(estimates: Array) -> Tradeoff:
    """Compute the exact errors of classifiers, from (2, n_trials, n_dimensions) estimated means."""
    truths = np.array([CLASS_MEAN, -CLASS_MEAN])[:, None]
    normal, middle = estimates[0] - estimates[1], estimates.mean(axis=0)
    # How far each true mean lies from the boundary, in the first 1, 2, ... coordinates.
    margins = (normal * (truths - middle)).cumsum(axis=-1) / np.sqrt((normal**2).cumsum(axis=-1))
    actual = (ndtr(-margins[0]) + ndtr(margins[1])) / 2
    bayes = ndtr(-np.sqrt((CLASS_MEAN**2).cumsum()))
    bits = ((estimates - truths) ** 2).cumsum(axis=-1) / (2 * math.log(2))  # equation 9
    estimation = math.sqrt(2 * math.log(2)) * np.sqrt(bits).mean(axis=0)  # equation 8
    return Tradeoff(bayes, actual.mean(axis=0), bayes + estimation.mean(axis=0))
