"""A trained segmenter: experts whose log-odds are added, with priors and smoothing."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from lookalike.classifiers.classifier import Classifier, Training
from lookalike.images.pixels import Array
from lookalike.images.planes import (
    Shape,
    block_mean,
    blurred,
    interpolated,
    sampled_at,
    softmax,
)
from lookalike.items.fields import Field
from lookalike.jobs import Progress, run_tasks
from lookalike.representations.representation import Representation
from lookalike.segmentation.experts import expert
from lookalike.segmentation.exposure import ClassLevels, Exposure
from lookalike.segmentation.features import FieldFeatures
from lookalike.segmentation.novelty_detection import Prototypes
from lookalike.segmentation.objects import ObjectOptions
from lookalike.segmentation.refining import refined, smoothed_within_levels
from lookalike.segmentation.training_set import LATTICE_STEP, PaintedWindow, TrainingSet
from lookalike.segmentation.windows import SlidingWindow, blended, windows
from lookalike.wording import listed

# The first guess at the shares is too even, and the odds too timid, to apply a prior in full.
_PRIOR_POWER, _SMOOTHED_PRIOR_POWER = 0.65, 0.8
BROAD_SMOOTHING = 24
_N_ROUNDS, _N_PSEUDO_LABELS, _SURER_SHARE = 2, 2400, 0.8
_MOST_OCTAVES = 2  # by which a picture of another magnification is resized
_N_CACHED_WINDOWS = 9  # of one pass, since keeping the later ones would push out the earlier


@dataclass(frozen=True)
class SegmentOptions:
    """The options that cross-validation chooses, but for any that the user has locked."""

    weights: Mapping[str, float]
    """By the expert's name."""
    scale: float = 1
    """How many of an image's pixels lie across a working pixel."""
    normalised: bool = False
    """Whether every image is brought to one exposure."""
    smoothing: int = 0
    """In working pixels."""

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
        return f"{', '.join(parts)}."

    @property
    def locks(self) -> dict[str, Any]:
        """All of them, as `segment` takes them."""
        others = {name: getattr(self, name) for name in ("scale", "normalised", "smoothing")}
        return {"experts": dict(self.weights)} | others


class MaskPiece(NamedTuple):
    """A segmented part of a field. `place` is within its margin."""

    place: tuple[slice, slice]
    numbers: Array
    """0 where a pixel is not real."""
    doubts: Array
    """From 0 where a pixel's class is certain, to 255 where its probability is a half or less."""
    novelty: float = 0
    """The share of the field so far that is unlike what the segmenter learned from."""


def scale_ratio(field: Field, pixel_size: float | None) -> float:
    """Say how many of a field's pixels span one of this size, in eighths of an octave."""
    if not (pixel_size and field.item.pixel_size):
        return 1
    octaves = round(8 * math.log2(pixel_size / field.item.pixel_size)) / 8
    return float(2 ** min(max(octaves, -_MOST_OCTAVES), _MOST_OCTAVES))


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
    levels: ClassLevels | None = None
    """If it evens out exposures."""
    prototypes: Mapping[str, Prototypes] = field(default_factory=dict)
    """By the expert's name."""
    pixel_size: float | None = None
    """That of the painted images, in metres, to which others are brought."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The settings of `Layout` that made the painted files' samples into grey levels."""
    objects: ObjectOptions = field(default_factory=ObjectOptions)
    """How objects were measured when it was saved."""

    def windows(self, features: FieldFeatures) -> list[SlidingWindow]:
        scale = self.options.scale * scale_ratio(features.field, self.pixel_size)
        return windows(features.image.pixels.shape, scale)

    def _softmax(self, planes_of: Callable[[Representation], Array], shape: Shape) -> Array:
        """Add up the experts' log-odds, and return (n_classes, *shape) probabilities."""
        total = np.zeros((len(self.numbers), *shape), np.float32) + self.log_priors
        for name, weight in self.options.weights.items():
            planes = planes_of(expert(name).representation)
            scores = self.classifiers[name].predict(planes.reshape(len(planes), -1).T).scores.T
            total += interpolated(np.float32(weight) * scores.reshape(-1, *planes.shape[1:]), shape)
        return softmax(total)

    def _segment_window(
        self, features: FieldFeatures, exposure: Exposure | None, window: SlidingWindow, keep: bool
    ) -> tuple[Array, list[Array]]:
        """Return (n_classes, height, width) probabilities, and which sampled places are novel."""
        planes_of = cache(partial(features.planes, window, exposure, keep=keep))
        found, grey = self._softmax(planes_of, window.shape), features.grey(window)
        if 0 < self.options.smoothing < BROAD_SMOOTHING:
            found = smoothed_within_levels(found, grey, self.options.smoothing)
        elif self.options.smoothing:
            cells = np.array([block_mean(plane, LATTICE_STEP) for plane in found])
            found = interpolated(
                blurred(cells, self.options.smoothing / LATTICE_STEP), window.shape
            )
        else:
            found = refined(found, grey, max(round(window.rows.length / window.rows.full), 1))
        real, known = features.real(window), self.prototypes.items()
        return found, [one.are_novel(planes_of(expert(n).representation), real) for n, one in known]

    def lattice_probabilities(self, window: PaintedWindow) -> Array:
        """Return (n_classes, *lattice) for a painted window, which is quicker than every pixel."""
        found = self._softmax(window.planes.__getitem__, window.lattice)
        return blurred(found, self.options.smoothing / LATTICE_STEP)

    def pieces(
        self,
        features: FieldFeatures,
        windows: Iterable[SlidingWindow],
        progress: Progress,
        keep: bool = True,
    ) -> Iterator[MaskPiece]:
        """Segment a field's windows, and yield each part at full size once it is complete."""

        exposure = self.levels.exposure(features.levels) if self.levels else None
        tallies: list[list[tuple[int, int]]] = []

        def work(task: tuple[int, SlidingWindow]) -> tuple[SlidingWindow, Array]:
            place, window = task
            found, novel = self._segment_window(
                features, exposure, window, keep and place < _N_CACHED_WINDOWS
            )
            tallies.append([(int(one.sum()), len(one)) for one in novel])
            return window, found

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
                totals = np.sum(tallies[:], axis=0).reshape(-1, 2)
                novelty = max((n / max(total, 1) for n, total in totals.tolist()), default=0)
                yield MaskPiece(part.source, numbers, _doubt(best), novelty)


def _doubt(best: Array) -> Array:
    """Turn the likeliest class's probability into 0 where it is certain, and 255 from a half."""
    return np.asarray((510 * (1 - best)).clip(0, 255), np.uint8)


def _prototypes(windows: Sequence[PaintedWindow], options: SegmentOptions) -> dict[str, Prototypes]:
    """Learn what is familiar, by the expert that has the most features."""
    name = max(options.weights, key=lambda n: len(windows[0].planes[expert(n).representation]))
    return {name: Prototypes.of([(w.planes[expert(name).representation], w.real) for w in windows])}


def fit_segmenter(painted: TrainingSet, options: SegmentOptions, progress: Progress) -> Segmenter:
    """Fit the experts, and take the classes' priors from the painted windows."""
    n_classes, windows = len(painted.numbers), list(painted.surveyed.values())
    own = {one: painted.samples(one) for one in options.representations}

    untrained = Segmenter(
        options, {}, painted.numbers, painted.channels, prototypes=_prototypes(windows, options)
    )
    untrained = replace(untrained, levels=painted.class_levels() if options.normalised else None)

    def fit(samples: Mapping[Representation, Array], classes: Array) -> Segmenter:
        def fit_expert(name: str) -> Classifier:
            features = samples[expert(name).representation].T
            return expert(name).fit(Training(features, classes, least_classes=n_classes))

        fitted = zip(options.weights, run_tasks(fit_expert, options.weights, progress), strict=True)
        return replace(untrained, classifiers=dict(fitted))

    segmenter = fit(own, painted.classes)
    if options.smoothing < BROAD_SMOOTHING:
        named = [segmenter.lattice_probabilities(one).argmax(axis=0)[one.real] for one in windows]
        counts = np.bincount(np.concatenate(named), minlength=n_classes)
        power = _SMOOTHED_PRIOR_POWER if options.smoothing else _PRIOR_POWER
        log_priors = power * np.log(counts / max(counts.sum(), 1) + 1e-3)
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
