"""From scores to probabilities, by one temperature that is fitted on held-back training images."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from lookalike.classifiers.classifier import Fit, Training
from lookalike.images.pixels import Array

_N_FOLDS, _ENOUGH = 4, 200


def fit_temperature(fit: Fit, training: Training, groups: Array) -> float:
    """Cross-validate, with each group in one fold. It is infinite if no label can spare a group."""
    classes, scores = training.classes, []
    truths: list[Array] = []
    folds = np.unique(groups, return_inverse=True)[1] % _N_FOLDS
    for fold in range(_N_FOLDS):
        held = (folds == fold) & np.isin(classes, classes[folds != fold])
        if held.any() and sum(map(len, truths)) < _ENOUGH:
            rest = replace(training, features=training.features[~held], classes=classes[~held])
            scores.append(fit(rest).predict(training.features[held]).scores)
            truths.append(classes[held])
    return temperature_for(np.concatenate(scores), np.concatenate(truths)) if truths else np.inf


def temperature_for(scores: Array, truths: Array) -> float:
    """Minimise the log loss of (n_images, n_classes) scores, with Platt's softened targets."""
    n_images, n_classes = scores.shape
    doubt = 1 / (n_images + 2)
    # The doubt goes to the runner-up: spread over all labels, hopeless ones would set the answer.
    rivals = np.where(np.arange(n_classes) == truths[:, None], -np.inf, scores).argmax(axis=1)
    unit, rows = float(np.abs(np.diff(np.sort(scores)[:, -2:])).mean()) or 1.0, np.arange(n_images)

    def loss(exponent: float) -> float:
        logs = log_softmax(scores * np.exp(exponent) / unit, axis=1)
        return -float(((1 - doubt) * logs[rows, truths] + doubt * logs[rows, rivals]).mean())

    return float(unit / np.exp(minimize_scalar(loss, bounds=(-8, 5)).x))


def confidences(scores: Array, temperature: float) -> Array:
    """Return the probability of each image's winning class."""
    return np.asarray(softmax(scores / temperature, axis=1).max(axis=1))
