from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression

from lookalike.classifiers.class_mixtures import fit_class_mixtures
from lookalike.classifiers.classifier import Training
from lookalike.classifiers.perceptron import Perceptron, balanced_weights, fit_perceptron
from lookalike.images.planes import softmax


def blobs(seed=0):
    rng = np.random.default_rng(seed)
    classes = np.repeat([0, 1, 2], [300, 100, 200])
    return (rng.normal(size=(4, 600)) + np.eye(4)[:, classes]).astype(np.float32), classes


def test_one_layer_is_scikit_learns_logistic_regression():
    samples, classes = blobs()
    standard = (samples - samples.mean(1, keepdims=True)) / (samples.std(1, keepdims=True) + 0.01)
    oracle = LogisticRegression(C=10, tol=1e-8).fit(standard.T, classes, balanced_weights(classes))
    ours = softmax(
        fit_perceptron(Training(samples.T, classes), n_hidden=0, decay=0.1)
        .predict(samples.T)
        .scores.T
    )
    assert pytest.approx(oracle.predict_proba(standard.T), abs=3e-3) == ours.T


def test_the_gradient_of_two_layers_is_that_of_finite_differences():
    samples, classes = blobs()

    def loss(flat):
        layers = [flat[:25].reshape(5, 5), flat[25:].reshape(3, 6)]
        return Perceptron(layers).loss(samples, classes, balanced_weights(classes), 0.05)

    start = np.random.default_rng(1).normal(0, 0.4, 43)
    assert loss(start)[1] == pytest.approx(approx_fprime(start, lambda p: loss(p)[0]), abs=1e-4)


def test_the_papers_rule_comes_near_the_bayes_rule():
    rng, spreads, classes = np.random.default_rng(0), np.array([10, 40]), np.arange(6000) % 2
    samples = (rng.normal(size=(3, 6000)) * spreads[classes]).astype(np.float32)
    bayes = np.argmax([-3 * np.log(s) - np.square(samples / s).sum(0) / 2 for s in spreads], axis=0)
    scores = fit_class_mixtures(Training(samples.T, classes)).predict(samples.T).scores
    assert (scores.argmax(axis=1) == bayes).mean() > 0.97


@pytest.mark.parametrize(
    "fit", [fit_class_mixtures, partial(fit_perceptron, n_hidden=0, decay=0.01)]
)
def test_a_class_without_samples_is_scored_and_never_wins(fit):
    samples, classes = blobs()
    scores = fit(Training(samples.T, classes, least_classes=4)).predict(samples.T).scores
    assert (scores.shape, set(scores.argmax(axis=1))) == ((600, 4), {0, 1, 2})
