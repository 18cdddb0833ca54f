"""A trained segmenter: experts whose log-odds are added, with priors and smoothing."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lookalike.classifiers.classifier import Classifier, Training
from lookalike.images.pixels import Array
from lookalike.images.planes import (
    Shape,
    block_mean,
    blurred,
    guided_filter,
    interpolated,
    sampled_at,
    softmax,
)
from lookalike.jobs import Progress, run_tasks
from lookalike.representations.representation import Representation
from lookalike.segmentation.experts import expert
from lookalike.segmentation.features import FieldFeatures
from lookalike.segmentation.training_set import LATTICE_STEP, PaintedWindow, TrainingSet
from lookalike.segmentation.windows import SlidingWindow, blended
from lookalike.wording import listed

# The first guess at the shares is too even, and the odds too timid, to apply a prior in full.
_PRIOR_POWER = 0.65
_BROAD_SMOOTHING, _N_ROUNDS, _N_PSEUDO_LABELS, _SURER_SHARE = 16, 2, 2400, 0.8
_N_CACHED_WINDOWS = 9  # of one pass, since keeping the later ones would push out the earlier


@dataclass(frozen=True)
class SegmentOptions:
    """The options that cross-validation chooses."""

    weights: Mapping[str, float]
    """By the expert's name."""
    scale: float = 1
    """How many of an image's pixels lie across a working pixel."""
    normalised: bool = False
    """Whether every image is brought to one exposure."""
    smoothing: int = 0
    """In working pixels."""
    accuracy: float | None = field(default=None, compare=False)
    """On what was left out, with every class counting alike."""
    left_out: str = field(default="", compare=False)

    @property
    def representations(self) -> list[Representation]:
        return list(dict.fromkeys(expert(name).representation for name in self.weights))

    @property
    def summary(self) -> str:
        parts = [f"It uses {listed(self.weights)}"]
        if self.scale != 1:
            size = f"{1 / self.scale:g} times" if self.scale < 1 else f"1/{self.scale:g} of"
            parts.append(f"at {size} full size")
        if self.normalised:
            parts.append("with exposures evened out")
        if self.smoothing:
            parts.append(f"smoothed over {self.smoothing * self.scale:g} pixels")
        text = f"{', '.join(parts)}."
        if self.accuracy is None:
            return text
        return f"{text} It gets {self.accuracy:.0%} of the paint right on {self.left_out} left out."


class Piece(NamedTuple):
    """A segmented part of a field. `place` is within its margin."""

    place: tuple[slice, slice]
    numbers: Array
    """0 where a pixel is not real."""
    doubts: Array
    """From 0 where a pixel's class is certain, to 255 where its probability is a half or less."""


@dataclass(frozen=True)
class Segmenter:
    """All that it takes to segment any field."""

    options: SegmentOptions
    classifiers: Mapping[str, Classifier]
    """By the expert's name."""
    numbers: Sequence[int]
    """Those of the classes, as they were painted."""
    channels: int
    log_priors: Array | float = 0.0
    """(n_classes, 1, 1)"""

    def _softmax(self, planes_of: Callable[[Representation], Array], shape: Shape) -> Array:
        """Add up the experts' log-odds, and return (n_classes, *shape) probabilities."""
        total = np.zeros((len(self.numbers), *shape), np.float32) + self.log_priors
        for name, weight in self.options.weights.items():
            planes = planes_of(expert(name).representation)
            scores = self.classifiers[name].predict(planes.reshape(len(planes), -1).T).scores.T
            total += interpolated(np.float32(weight) * scores.reshape(-1, *planes.shape[1:]), shape)
        return softmax(total)

    def probabilities(self, features: FieldFeatures, window: SlidingWindow, *, keep: bool) -> Array:
        """Return a window's (n_classes, height, width). `keep` says whether to cache features."""
        planes_of = partial(features.planes, window, self.options.normalised, keep=keep)
        found = self._softmax(planes_of, window.shape)
        if not self.options.smoothing:
            return guided_filter(found, features.grey(window))
        cells = np.array([block_mean(plane, LATTICE_STEP) for plane in found])
        return interpolated(blurred(cells, self.options.smoothing / LATTICE_STEP), window.shape)

    def lattice_probabilities(self, window: PaintedWindow) -> Array:
        """Return (n_classes, *lattice) for a painted window, which is quicker than every pixel."""
        found = self._softmax(window.planes.__getitem__, window.lattice)
        return blurred(found, self.options.smoothing / LATTICE_STEP)

    def pieces(
        self, features: FieldFeatures, windows: Iterable[SlidingWindow], progress: Progress
    ) -> Iterator[Piece]:
        """Segment a field's windows, and yield each part at full size once it is complete."""

        def work(task: tuple[int, SlidingWindow]) -> tuple[SlidingWindow, Array]:
            place, window = task
            return window, self.probabilities(features, window, keep=place < _N_CACHED_WINDOWS)

        for part, planes in blended(run_tasks(work, enumerate(windows), progress)):
            rows, columns = part.source
            if min(shape := (rows.stop - rows.start, columns.stop - columns.start)):
                numbers, best = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
                for number, plane in zip(self.numbers, planes, strict=True):
                    own = interpolated(plane, shape)
                    numbers[own > best] = number
                    np.maximum(best, own, out=best)
                if (real := features.image.real) is not None:
                    numbers, best = (
                        numbers * real[part.source],
                        np.where(real[part.source], best, 1),
                    )
                yield Piece(part.source, numbers, doubt(best))


def doubt(best: Array) -> Array:
    """Turn the likeliest class's probability into 0 where it is certain, and 255 from a half."""
    return np.asarray((510 * (1 - best)).clip(0, 255), np.uint8)


def fit_segmenter(painted: TrainingSet, options: SegmentOptions, progress: Progress) -> Segmenter:
    """Fit the experts, and take the classes' priors from the painted windows."""
    n_classes, windows = len(painted.numbers), list(painted.surveyed.values())
    own = {one: painted.samples(one) for one in options.representations}

    def fit(samples: Mapping[Representation, Array], classes: Array) -> Segmenter:
        def fit_expert(name: str) -> Classifier:
            features = samples[expert(name).representation].T
            return expert(name).fit(Training(features, classes, least_classes=n_classes))

        fitted = zip(options.weights, run_tasks(fit_expert, options.weights, progress), strict=True)
        return Segmenter(options, dict(fitted), painted.numbers, painted.channels)

    segmenter = fit(own, painted.classes)
    if options.smoothing < _BROAD_SMOOTHING:
        named = [segmenter.lattice_probabilities(one).argmax(axis=0)[one.real] for one in windows]
        counts = np.bincount(np.concatenate(named), minlength=n_classes)
        log_priors = _PRIOR_POWER * np.log(counts / max(counts.sum(), 1) + 1e-3)
        return replace(segmenter, log_priors=log_priors.astype(np.float32)[:, None, None])
    # Self-training: broad regions show more of their variety than a stroke crosses.
    count = _N_PSEUDO_LABELS // len(windows)
    for _ in range(_N_ROUNDS):
        drawn = [
            (w, *_pseudo_labels(segmenter.lattice_probabilities(w), w.real, count)) for w in windows
        ]
        samples = {
            one: np.hstack([own[one], *(sampled_at(w.planes[one], at) for w, at, _ in drawn)])
            for one in own
        }
        segmenter = fit(samples, np.concatenate([painted.classes, *(c for *_, c in drawn)]))
    return segmenter


def _pseudo_labels(probabilities: Array, real: Array, count: int) -> tuple[Array, Array]:
    """Draw (2, n) places from the surer part of each class's region, with their (n,) classes."""
    named, best = probabilities.argmax(axis=0).ravel(), probabilities.max(axis=0).ravel()
    rng, chosen = np.random.default_rng(0), [np.empty(0, int)]
    for number in np.unique(named[real.ravel()]):
        own = np.flatnonzero((named == number) & real.ravel())
        own = own[best[own] >= np.quantile(best[own], 1 - _SURER_SHARE)]
        chosen.append(rng.permutation(own)[: count // len(probabilities)])
    shape, cells = probabilities.shape[1:], np.concatenate(chosen)
    return (np.array(np.unravel_index(cells, shape)) + 0.5) / np.array(shape)[:, None], named[cells]
