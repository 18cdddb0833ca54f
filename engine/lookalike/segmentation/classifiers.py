"""Classifiers of pixels. Each is fitted to (n_features, n_samples), with classes from 0."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.pixels import Array
from lookalike.images.planes import softmax
from lookalike.mixtures.em import fit_mixture
from lookalike.mixtures.mixture import Mixture, log_likelihoods

Classifier: TypeAlias = Callable[[Array], Array]
"""From (n_features, n_samples) to (n_classes, n_samples) log-odds, under equal priors."""

_BLOCK = 4096  # samples at a time, which stay in a core's cache
_N_STEPS = 60
_SAMPLES_PER_GAUSSIAN, _MOST_GAUSSIANS = 120, 8
_UNSEEN = -1e4


def balance(classes: Array) -> Array:
    """Weigh samples so that every class counts alike, and all add up to 1."""
    weights = 1 / np.bincount(classes)[classes]
    return np.asarray(weights / weights.sum(), np.float32)


def log_loss(probabilities: Array, classes: Array, weights: Array) -> float:
    return float(-weights @ np.log(probabilities[classes, np.arange(len(classes))] + 1e-6))


@dataclass(frozen=True)
class Perceptron:
    """Affine layers with rectifiers between them. With one layer, it is logistic regression."""

    layers: Sequence[Array]
    """(n_outputs, n_inputs + 1), with the biases last."""

    def activations(self, samples: Array) -> list[Array]:
        found = [samples]
        for layer in self.layers:
            sums = layer[:, :-1] @ found[-1]
            sums += layer[:, -1:]
            found.append(sums if layer is self.layers[-1] else np.maximum(sums, 0, out=sums))
        return found

    def __call__(self, samples: Array) -> Array:
        starts = range(0, max(samples.shape[1], 1), _BLOCK)
        return np.hstack([self.activations(samples[:, n : n + _BLOCK])[-1] for n in starts])

    def loss(
        self, samples: Array, classes: Array, weights: Array, decay: float
    ) -> tuple[float, Array]:
        """Return the penalised log loss, and its gradient by every parameter in order."""
        *inputs, scores = self.activations(samples)
        errors = softmax(scores)
        loss = log_loss(errors, classes, weights)
        errors[classes, np.arange(len(classes))] -= 1
        errors *= weights
        gradients: list[Array] = []
        for layer, given in zip(self.layers[::-1], inputs[::-1], strict=True):
            gains = layer[:, :-1]
            loss += decay / 2 * float(np.square(gains).sum())
            gradients.insert(0, np.column_stack([errors @ given.T + decay * gains, errors.sum(1)]))
            if given is not samples:
                errors = gains.T @ errors * (given > 0)
        return loss, np.concatenate([one.ravel() for one in gradients], dtype=np.float64)


def fit_perceptron(
    samples: Array, classes: Array, n_classes: int, *, n_hidden: int, decay: float
) -> Perceptron:
    """Fit by L-BFGS, on standardised features."""
    centre, spread = samples.mean(axis=1), samples.std(axis=1) + np.float32(1e-2)
    standard, weights = (samples - centre[:, None]) / spread[:, None], balance(classes)
    widths = [len(samples), *[n_hidden] * bool(n_hidden), n_classes]
    sizes = [(n_in + 1) * n_out for n_in, n_out in pairwise(widths)]

    def unpacked(parameters: Array) -> Perceptron:
        parts = np.split(parameters.astype(np.float32), np.cumsum(sizes)[:-1])
        return Perceptron([part.reshape(n, -1) for part, n in zip(parts, widths[1:], strict=True)])

    def loss(parameters: Array) -> tuple[float, Array]:
        return unpacked(parameters).loss(standard, classes, weights, decay)

    start = np.random.default_rng(0).normal(0, 0.15 * bool(n_hidden), sum(sizes))
    found = scipy.optimize.minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _N_STEPS}
    )
    first = (fitted := unpacked(found.x)).layers[0]
    first[:, :-1] /= spread
    first[:, -1] -= first[:, :-1] @ centre
    return fitted


@dataclass(frozen=True)
class ClassMixtures:
    """Vasconcelos's rule: a patch's log-likelihood under each class's mixture (equation 5)."""

    mixtures: Sequence[Mixture | None]
    dimension: int

    def __call__(self, samples: Array) -> Array:
        scores = np.full((len(self.mixtures), samples.shape[1]), _UNSEEN, np.float32)
        for out, mixture in zip(scores, self.mixtures, strict=True):
            if mixture is not None:
                out[:] = log_likelihoods(samples[: self.dimension], mixture)
        # No one patch may outvote all its neighbours.
        return np.asarray((scores - scores.max(axis=0)).clip(-20))


def fit_mixtures(samples: Array, classes: Array, n_classes: int, *, dimension: int) -> Classifier:
    def fit(own: Array) -> Mixture | None:
        if not own.size:
            return None
        count = min(own.shape[1] // _SAMPLES_PER_GAUSSIAN + 1, _MOST_GAUSSIANS)
        mixed = np.random.default_rng(0).permutation(own, axis=1)
        return fit_mixture(mixed, n_components=count, n_leading=dimension, n_steps=10)

    each = (samples[:dimension, classes == number] for number in range(n_classes))
    return ClassMixtures(list(map(fit, each)), dimension)
