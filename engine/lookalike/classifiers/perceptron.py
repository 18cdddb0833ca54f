"""A perceptron of one or two layers, for classifying pixels.

It stands in for scikit-learn's `MLPClassifier` and `LogisticRegression`, since outlines must follow
a stroke within a second. With a hidden layer, it fits 3,600 pixels 2.5 times as quickly and
predicts a window 6 times as quickly; and scikit-learn takes half a second to import.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy  # its submodules load on first use

from lookalike.classifiers.classifier import Prediction, Training
from lookalike.images.pixels import Array
from lookalike.images.planes import softmax

_BLOCK = 4096  # samples at a time, which stay in a core's cache
_N_STEPS = 60


def balanced_weights(classes: Array) -> Array:
    """Weigh samples so that every class counts alike, and all add up to 1."""
    weights = 1 / np.bincount(classes)[classes]
    return np.asarray(weights / weights.sum(), np.float32)


def log_loss(probabilities: Array, classes: Array, weights: Array) -> float:
    """Return the weighted cross-entropy of (n_classes, n_samples) probabilities."""
    return float(-weights @ np.log(probabilities[classes, np.arange(len(classes))] + 1e-6))


@dataclass(frozen=True)
class Perceptron:
    """Affine layers with rectifiers between them. With one layer, it is logistic regression."""

    layers: Sequence[Array]
    """(n_outputs, n_inputs + 1), with the biases last."""

    def _activations(self, samples: Array) -> list[Array]:
        """Return (n_features, n_samples) themselves, and then each layer's output."""
        found = [samples]
        for layer in self.layers:
            sums = layer[:, :-1] @ found[-1]
            sums += layer[:, -1:]
            found.append(sums if layer is self.layers[-1] else np.maximum(sums, 0, out=sums))
        return found

    def predict(self, features: Array) -> Prediction:
        """Score by log-odds. It is quickest if each feature's values lie together in memory."""
        blocks = (features[start : start + _BLOCK].T for start in range(0, len(features), _BLOCK))
        return Prediction(np.hstack([self._activations(block)[-1] for block in blocks]).T)

    def loss(
        self, samples: Array, classes: Array, weights: Array, decay: float
    ) -> tuple[float, Array]:
        """Return the penalised log loss, and its gradient by every parameter in order."""
        *inputs, scores = self._activations(samples)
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


def fit_perceptron(training: Training, *, n_hidden: int, decay: float) -> Perceptron:
    """Fit by L-BFGS, on standardised features, with every class counting alike."""
    samples, classes, n_classes = training.features.T, training.classes, training.n_classes
    centre, spread = samples.mean(axis=1), samples.std(axis=1) + np.float32(1e-2)
    standard, weights = (samples - centre[:, None]) / spread[:, None], balanced_weights(classes)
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
