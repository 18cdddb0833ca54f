"""Lookalike's own recogniser: two kernel ridge machines, one of them in Fisher's subspace.

How much the layout counts, the kernel's width, and then how much the network counts if it is
installed, are chosen by leaving out each training image.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy.linalg
from scipy.special import expit

from lookalike.classifiers.classifier import Prediction, Training, class_starts, squared_distances
from lookalike.classifiers.ridge import indicators, left_out_scores, solve, standardised
from lookalike.images.pixels import Array
from lookalike.representations.filter_statistics import blocks
from lookalike.subspaces.fda import discriminants

# The first is taken if nothing can be validated.
_LAYOUTS = (
    {"whole": 1, "bands": 1, "grid": 1},
    {"whole": 1, "bands": 0, "grid": 0},
    {"whole": 1, "bands": 6, "grid": 1},
    {"whole": 1, "bands": 1, "grid": 6},
)
_GAMMAS = (0.15, 1.0)
_SHARES = (0.75, 0.5, 0.25, 0.0)
_RIDGE, _FISHER_RIDGE, _FISHER_GAMMA, _SHRINKAGE = 1e-3, 0.1, 3, 0.5
_MOST_VALIDATED = 640


def _distances(gram: Array) -> Array:
    return np.asarray(np.maximum(np.diag(gram)[:, None] + np.diag(gram) - 2 * gram, 0))


def _validation_subset(classes: Array) -> Array:
    """Pick the images to validate on: fewer of each label, down to eight, then fewer labels."""
    sizes = np.bincount(classes)
    places = np.arange(len(classes)) - class_starts(classes)[classes]
    share = np.minimum(max(_MOST_VALIDATED // len(sizes), 8) / sizes[classes], 1)
    spaced = np.flatnonzero(np.floor((places + 1) * share) > np.floor(places * share))
    return spaced[sizes[classes[spaced]] > 1][:_MOST_VALIDATED]


def _soft_accuracies(apart: Array, gamma: float, targets: Array) -> Array:
    """Return how surely each image is named when it is left out, given squared distances."""
    scores = left_out_scores(np.exp(-gamma * apart), _RIDGE * gamma, targets)
    margins = (scores * targets).sum(axis=1) - np.where(targets, -np.inf, scores).max(axis=1)
    return np.asarray(expit(margins / 0.1))  # a count of errors would be too coarse


def _choose_layout(centred: Array, spreads: list[float], training: Training) -> tuple[Array, float]:
    """Choose a weight for each block of the filters' statistics, and the kernel's gamma."""
    parts, some = blocks(centred.shape[1]), _validation_subset(training.classes)
    weighings = [np.array([layout[name] for name, _ in parts], float) for layout in _LAYOUTS]
    weighings = [weights / weights.sum() / spreads for weights in weighings]
    targets = indicators(training.classes[some])
    if targets.shape[1] < 2:
        return weighings[0], _GAMMAS[0]
    rows = [centred[some, part].astype(float) for _, part in parts]
    apart = np.array([_distances(block @ block.T) for block in rows])

    def accuracy(choice: tuple[Array, float]) -> float:
        training.check()
        return float(_soft_accuracies(np.tensordot(choice[0], apart, 1), choice[1], targets).mean())

    choices: list[tuple[Array, float]] = list(product(weighings, _GAMMAS))
    return max(choices, key=accuracy)


def _weigh_filters(features: Array, training: Training) -> tuple[Array, Array, float]:
    """Return the statistics' mean, a gain for each of their values, and the kernel's gamma."""
    mean = features.mean(axis=0, dtype=np.float32)
    centred, parts = features - mean, blocks(len(mean))
    # Each block is scaled so that two training images are 1 apart in it, on average.
    spreads = [
        2 * float(np.square(centred[:, part]).sum(axis=1).mean()) + 1e-6 for _, part in parts
    ]
    weights, gamma = _choose_layout(centred, spreads, training)
    gains = np.repeat(weights**0.5, [part.stop - part.start for _, part in parts])
    return mean, gains.astype(np.float32), gamma


def _choose_share(mean: Array, gains: Array, gamma: float, training: Training) -> float:
    """How much of the squared distance is the network's.

    It is the largest share within a standard error of the best. The filters' accuracy is flattered,
    since their layout was chosen on the same images.
    """
    some = _validation_subset(training.classes)
    targets = indicators(training.classes[some])
    if targets.shape[1] < 2:
        return _SHARES[0]
    vectors = ((training.features[some] - mean) * gains).astype(float)
    own, network = (_distances(v @ v.T) for v in np.split(vectors, [-training.n_embedded], axis=1))
    training.check()
    accuracies = np.array(
        [_soft_accuracies((1 - s) * own + s * network, gamma, targets) for s in _SHARES]
    )
    losses = accuracies[accuracies.mean(axis=1).argmax()] - accuracies
    as_good = losses.mean(axis=1) <= losses.std(axis=1) / len(some) ** 0.5
    return _SHARES[as_good.argmax()]


def _weigh(training: Training) -> tuple[Array, Array, float]:
    """Return the mean of all the features, a gain for each, and the kernel's gamma."""
    n_own = training.features.shape[1] - training.n_embedded
    mean, gains, gamma = _weigh_filters(training.features[:, :n_own], training)
    if training.n_embedded:
        its_mean, its_gains = standardised(training.features[:, n_own:])
        # A variance of a half puts two images 1 apart, as they are by the filters.
        mean, gains = np.append(mean, its_mean), np.append(gains, its_gains * 0.5**0.5)
        share = _choose_share(mean, gains, gamma, training)
        gains[:n_own] *= (1 - share) ** 0.5
        gains[n_own:] *= share**0.5
    return mean, gains, gamma


@dataclass(frozen=True)
class KernelMachines:
    mean: Array
    gains: Array
    vectors: Array
    gamma: float
    weights: Array
    to_fisher: Array
    """From products with the training vectors to Fisher's coordinates."""
    codes: Array
    fisher_weights: Array
    classes: Array

    def predict(self, features: Array) -> Prediction:
        vectors = ((features - self.mean) * self.gains).astype(float)
        products = vectors @ self.vectors.T
        squares = np.vecdot(vectors, vectors)[:, None] + np.vecdot(self.vectors, self.vectors)
        distances = np.maximum(squares - 2 * products, 0)
        in_fisher = squared_distances(products @ self.to_fisher, self.codes)
        scores = np.exp(-self.gamma * distances) @ self.weights
        scores += np.exp(-in_fisher) @ self.fisher_weights
        return Prediction.of(scores, distances, self.classes)


def fit_kernel_machines(training: Training) -> KernelMachines:
    classes, targets = training.classes, indicators(training.classes)
    mean, gains, gamma = _weigh(training)
    vectors = ((training.features - mean) * gains).astype(float)
    gram = vectors @ vectors.T
    training.check()
    direct = solve(np.exp(-gamma * _distances(gram)), _RIDGE * gamma, targets)
    # The Gram matrix's Cholesky factor is the images' coordinates in their own span.
    factor = scipy.linalg.cholesky(gram + 1e-6 * np.eye(len(gram)), lower=True)
    training.check()
    axes = discriminants(factor, classes, shrinkage=_SHRINKAGE).T
    axes *= (_FISHER_GAMMA / (2 * (factor @ axes).var(axis=0).sum())) ** 0.5
    codes, to_fisher = factor @ axes, scipy.linalg.solve_triangular(factor.T, axes)
    training.check()
    in_fisher = solve(np.exp(-squared_distances(codes, codes)), _FISHER_RIDGE, targets)
    return KernelMachines(mean, gains, vectors, gamma, direct, to_fisher, codes, in_fisher, classes)
