"""Choosing a segmenter's options by how well it names the paint that it was not shown."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.optimize import minimize

from lookalike.classifiers.classifier import Classifier, Training
from lookalike.classifiers.perceptron import balanced_weights, log_loss
from lookalike.images.pixels import Array
from lookalike.images.planes import blurred, sampled_at, softmax
from lookalike.jobs import Progress, run_tasks
from lookalike.segmentation.experts import expert
from lookalike.segmentation.segmenter import Segmenter, SegmentOptions
from lookalike.segmentation.training_set import LATTICE_STEP, TrainingSet

SMOOTHINGS = (0, 4, 8, 16, 24)
# The log loss that an option must save, since the plainer one is the safer on other images.
_PER_OCTAVE, _FOR_NORMALISING = 0.06, 0.02
_AS_GOOD = 0.01  # of the paint
_USUAL_WEIGHT, _WEIGHT_DECAY = 0.6, 0.02
_LEAST_SIDE, _AMPLE_SIDE, _MOST_SCALE = 256, 360, 8


def scales_for(side: float) -> list[float]:
    """List the working scales worth trying on images of about this side, the finest first."""
    if side < _AMPLE_SIDE:  # enlarged, a small image gets enough tokens
        return [0.5 if side > _LEAST_SIDE / 2 else 0.25]
    return [2.0**n for n in range(_MOST_SCALE.bit_length()) if side / 2**n >= _LEAST_SIDE]


def _stacking_weights(scores: Array, classes: Array) -> tuple[Array, float]:
    """Weigh (n_experts, n_classes, n_pixels) log-odds. Return the weights and their log loss."""
    weights, truth = balanced_weights(classes), np.eye(scores.shape[1])[classes].T

    def loss(mix: Array) -> tuple[float, Array]:
        found, excess = softmax(np.tensordot(mix, scores, 1)), mix - _USUAL_WEIGHT
        slopes = np.tensordot(scores, (found - truth) * weights, 2)
        penalty = _WEIGHT_DECAY / 2 * float(excess @ excess)
        return log_loss(found, classes, weights) + penalty, slopes + _WEIGHT_DECAY * excess

    start, bounds = np.full(len(scores), _USUAL_WEIGHT), [(0.05, 3)] * len(scores)
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B")
    return best.x, float(best.fun)


def cross_validate(
    painted: TrainingSet,
    ensembles: Sequence[Sequence[str]],
    start: SegmentOptions,
    progress: Progress,
) -> tuple[float, SegmentOptions]:
    """Choose the ensemble, its weights and the smoothing, at the scale and exposure of `start`.

    Returns:
        The penalised log loss, by which other scales can be compared with it; and the options.
    """
    (folds, left_out), classes, n_classes = painted.folds(), painted.classes, len(painted.numbers)
    if len(held := np.unique(folds).tolist()) < 2:
        return math.inf, start
    names = list(dict.fromkeys(name for ensemble in ensembles for name in ensemble))
    samples = {name: painted.samples(expert(name).representation) for name in names}

    def fit(task: tuple[str, int]) -> Classifier:
        name, shown = task[0], folds != task[1]
        return expert(name).fit(
            Training(samples[name][:, shown].T, classes[shown], least_classes=n_classes)
        )

    tasks = list(product(names, held))
    fitted = dict(zip(tasks, run_tasks(fit, tasks, progress), strict=True))
    scores = {name: np.empty((n_classes, len(classes))) for name in names}
    for (name, fold), classifier in fitted.items():
        scores[name][:, folds == fold] = classifier.predict(
            samples[name][:, folds == fold].T
        ).scores.T

    def weigh(ensemble: Sequence[str]) -> tuple[float, dict[str, float]]:
        mix, loss = _stacking_weights(np.array([scores[name] for name in ensemble]), classes)
        loss += sum(expert(name).penalty for name in ensemble)
        return loss, dict(zip(ensemble, mix.tolist(), strict=True))

    loss, weights = min(map(weigh, ensembles), key=lambda pair: pair[0])
    plain = softmax(np.sum([weight * scores[name] for name, weight in weights.items()], axis=0))
    options = replace(start, weights=weights)
    by_fold = {
        f: Segmenter(options, {n: fitted[n, f] for n in weights}, painted.numbers, painted.channels)
        for f in held
    }
    smoothed = _smoothed(painted, folds, by_fold, plain, progress)
    errors = (smoothed.argmax(axis=1) != classes) @ balanced_weights(classes)
    place = _choose_smoothing(errors, any(expert(name).is_sharp for name in weights))
    before, after = (log_loss(smoothed[n], classes, balanced_weights(classes)) for n in (0, place))
    loss += min(after - before, 0)
    loss += _PER_OCTAVE * math.log2(start.scale) + _FOR_NORMALISING * start.normalised
    accuracy = 1 - float(errors[place])
    return loss, replace(options, smoothing=SMOOTHINGS[place], accuracy=accuracy, left_out=left_out)


def _smoothed(
    painted: TrainingSet,
    folds: Array,
    by_fold: Mapping[int, Segmenter],
    plain: Array,
    progress: Progress,
) -> Array:
    """Return (n_smoothings, n_classes, n_pixels) probabilities, of pixels that were left out."""
    found = np.array([plain] * len(SMOOTHINGS))
    for place, fold in product(painted.surveyed, by_fold):
        progress.check()
        if (own := (painted.owners == place) & (folds == fold)).any():
            whole = by_fold[fold].lattice_probabilities(painted.windows[place])
            for out, sigma in zip(found[1:], SMOOTHINGS[1:], strict=True):
                out[:, own] = sampled_at(
                    blurred(whole, sigma / LATTICE_STEP), painted.places[:, own]
                )
    return found


def _choose_smoothing(errors: Array, is_sharp: bool) -> int:
    """Of those that do about as well as any, take the least if there is detail to lose."""
    good = np.flatnonzero(errors <= errors.min() + _AS_GOOD)
    return int(good[0 if is_sharp else -1])
