"""Choosing a segmenter's options by how well it names the paint that it was not shown."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from lookalike.classifiers.classifier import Classifier, Training
from lookalike.classifiers.perceptron import log_loss
from lookalike.errors import LookalikeError, look_up
from lookalike.images.pixels import Array
from lookalike.images.planes import blurred, sampled_at, softmax
from lookalike.jobs import Progress, run_tasks
from lookalike.segmentation.experts import expert
from lookalike.segmentation.segmenter import BROAD_SMOOTHING, Segmenter, SegmentOptions
from lookalike.segmentation.training_set import LATTICE_STEP, TrainingSet

SMOOTHINGS = (0, 4, 8, 16, BROAD_SMOOTHING)
_FEW_STROKES = 3  # for each class, on average; set on the demo, and checked on Brodatz mosaics
_HARMLESS = 1.25  # times the errors without smoothing
# The log loss that an option must save, since the plainer one is the safer on other images.
_PER_OCTAVE, _FOR_NORMALISING, _FOR_LEVELS = 0.06, 0.02, 0.1
_AS_GOOD, _FLAWLESS = 0.01, 0.04  # of the paint
_USUAL_WEIGHT, _WEIGHT_DECAY, _LEAST_PROBABILITY = 0.6, 0.02, 0.03
_LEAST_WEIGHT, _NEGLIGIBLE = 0.3, 0.02  # the first expert is the sharpest, and is never dropped
_LEAST_SIDE, _AMPLE_SIDE, _MOST_SCALE = 256, 360, 8


def scales_for(side: float) -> list[float]:
    """List the working scales worth trying on images of about this side, the finest first."""
    if side < _AMPLE_SIDE:  # enlarged, a small image gets enough tokens
        return [0.5 if side > _LEAST_SIDE / 2 else 0.25]
    return [2.0**n for n in range(_MOST_SCALE.bit_length()) if side / 2**n >= _LEAST_SIDE]


class LockedOptions(NamedTuple):
    """The options that the user has set. Cross-validation chooses the others."""

    experts: Mapping[str, float | None] = {}
    """The weight of each expert that is to be used, or None to choose it."""
    scale: float | None = None
    normalised: bool | None = None
    smoothing: int | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "LockedOptions":
        """Check options as `segment` takes them."""
        for name in given:
            look_up(cls._field_defaults, name, "option")
        experts = given.get("experts") or {}
        experts = experts if isinstance(experts, Mapping) else dict.fromkeys(experts)
        found = cls(**{**given, "experts": experts})
        if found.normalised not in (None, False, True):
            raise LookalikeError(f"normalised is true or false, not {found.normalised!r}.")
        limits = [("scale", found.scale, 0.25, 16), ("smoothing", found.smoothing, 0, 64)]
        for name, value, least, most in limits + [
            ("weight", w, 0.001, 10) for w in experts.values()
        ]:
            if value is not None and not (
                isinstance(value, int | float) and least <= value <= most
            ):
                raise LookalikeError(f"The {name} must be from {least} to {most}, not {value!r}.")
        return found

    @property
    def is_complete(self) -> bool:
        return bool(self.experts) and None not in (*self, *self.experts.values())


def _error(scores: Array, painted: TrainingSet) -> float:
    """Return the weighted share of the paint that (n_classes, n_pixels) scores name wrongly."""
    return float((scores.argmax(axis=0) != painted.classes) @ painted.weights)


def _log_loss(probabilities: Array, painted: TrainingSet) -> float:
    """Return a bounded log loss.

    A stroke is often painted just where the present options fail. If its loss had no bound, it
    could overturn them alone.
    """
    return log_loss(probabilities + _LEAST_PROBABILITY, painted.classes, painted.weights)


def _stack(
    scores: Mapping[str, Array], painted: TrainingSet, locks: LockedOptions
) -> tuple[float, dict[str, float]]:
    """Weigh each expert's (n_classes, n_pixels) log-odds. Return the penalised log loss too.

    An expert pays its penalty in proportion to its weight, as in the lasso. So weights move
    gradually as strokes are added, and an expert fades before it is dropped.
    """
    stack, names = np.array(list(scores.values())), list(scores)
    truth = np.eye(stack.shape[1])[painted.classes].T
    costs = np.array([expert(name).penalty for name in names]) / _USUAL_WEIGHT

    def loss(mix: Array) -> tuple[float, Array]:
        found = softmax(np.tensordot(mix, stack, 1))
        right = (found * truth).sum(axis=0)
        pulls = painted.weights * right / (right + _LEAST_PROBABILITY)
        slopes = np.tensordot(stack, (found - truth) * pulls, 2)
        penalty = float(costs @ mix + _WEIGHT_DECAY / 2 * mix @ mix)
        return _log_loss(found, painted) + penalty, slopes + costs + _WEIGHT_DECAY * mix

    def bounds(name: str) -> tuple[float, float]:
        if fixed := locks.experts.get(name):
            return fixed, fixed
        return _LEAST_WEIGHT if name == names[0] or name in locks.experts else 0, 3

    start = np.full(len(names), _USUAL_WEIGHT)
    best = minimize(loss, start, jac=True, bounds=list(map(bounds, names)), method="L-BFGS-B")
    kept = zip(names, best.x.round(3).tolist(), strict=True)
    return float(best.fun), {
        name: w for name, w in kept if w > _NEGLIGIBLE or name in locks.experts
    }


def cross_validate(
    painted: TrainingSet,
    ensembles: Sequence[Sequence[str]],
    start: SegmentOptions,
    locks: LockedOptions,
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

    tried = (_stack({name: scores[name] for name in some}, painted, locks) for some in ensembles)
    loss, weights = min(tried, key=lambda pair: pair[0])
    plain = softmax(np.sum([weight * scores[name] for name, weight in weights.items()], axis=0))
    options = replace(start, weights=weights)
    unsmoothed = Segmenter(replace(options, smoothing=0), {}, painted.numbers, painted.channels)
    by_fold = {f: replace(unsmoothed, classifiers={n: fitted[n, f] for n in weights}) for f in held}
    smoothed = _smoothed(painted, folds, by_fold, plain, progress)
    errors = np.array([_error(one, painted) for one in smoothed])
    alone = {name: _error(one, painted) for name, one in scores.items()}
    for_regions = 16 if start.scale <= 2 else 8  # at a coarser scale, the experts pool more
    if locks.smoothing is None:
        blurry = _broad_expert(weights, alone) if errors[-1] <= _FLAWLESS else None
        # The broadest brings self-training, which pays only where the strokes show little variety.
        is_sparse = len(np.unique(painted.strokes)) <= _FEW_STROKES * n_classes
        broad = BROAD_SMOOTHING if left_out == "strokes" and is_sparse else for_regions
        place = SMOOTHINGS.index(broad) if blurry else _best_smoothing(errors, for_regions)
        before, after = (_log_loss(smoothed[n], painted) for n in (0, place))
        loss, options = loss + min(after - before, 0), replace(options, smoothing=SMOOTHINGS[place])
        # One expert that suffices leads: with nothing left to explain, the others add only bias.
        if left_out == "strokes" and not is_sparse:
            blurry = None  # a class of so many strokes is varied, and needs every expert
        leader = blurry or ("brightness" if alone.get("brightness", 1) <= _AS_GOOD else None)
        if leader and not locks.experts:
            sharpest = dict.fromkeys(list(weights)[:1], _LEAST_WEIGHT / 2)
            options = replace(options, weights=sharpest | {leader: max(weights.get(leader, 0), 1)})
    # Between equals, take the exposure under which each class has one brightness in all images.
    loss += _FOR_LEVELS * alone.get("brightness", 0)
    per_octave = _PER_OCTAVE / (2 if options.smoothing == for_regions else 1)  # no detail to lose
    return loss + per_octave * math.log2(start.scale) + _FOR_NORMALISING * start.normalised, options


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


def _broad_expert(weights: Mapping[str, float], errors: Mapping[str, float]) -> str | None:
    """Name the blurry expert that counts most, if it names the paint better than any sharp one.

    The classes are then textures or subjects, which have no fine detail for smoothing to lose.
    """
    name = max(weights, key=lambda one: (not expert(one).is_sharp, weights[one]))
    sharp = min((error for one, error in errors.items() if expert(one).is_sharp), default=1)
    return name if errors[name] < sharp - 2 * _AS_GOOD else None


def _best_smoothing(errors: Array, for_regions: int) -> int:
    """Choose a place in `SMOOTHINGS`, given the share of the left-out paint that each gets wrong.

    Smoothing multiplies the errors on fine classes. Where it does not, and single pixels are often
    wrong, the classes are regions, and it removes more false patches than the paint can show.
    """
    regional = SMOOTHINGS.index(for_regions)
    if errors[0] > 2 * _AS_GOOD and errors[regional] < _HARMLESS * errors[0]:
        return regional
    return int(np.argmax(errors <= errors[: regional + 1].min() + _AS_GOOD))
