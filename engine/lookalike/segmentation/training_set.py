"""What is learned from: pixels drawn from the strokes, and the ways of leaving some out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from lookalike.images.pixels import Array
from lookalike.images.planes import Shape
from lookalike.representations.representation import Representation
from lookalike.segmentation.exposure import ClassLevels
from lookalike.segmentation.windows import SlidingWindow

LATTICE_STEP = 4
"""The working pixels between the places at which a painted window is segmented in training."""
_MOST_OF_A_STROKE, _MOST_IN_A_WINDOW, _MOST_SAMPLES = 400, 2400, 3600
_MOST_FOLDS, _STROKE_FOLDS, _MOST_SURVEYED = 4, 3, 8


@dataclass(frozen=True)
class PaintedPixels:
    """Some of the painted pixels of one window."""

    places: Array
    """(2, n_pixels), as shares of its height and width."""
    numbers: Array
    """Their classes, as they were painted."""
    strokes: Array
    """Which connected stroke each is from."""


def draw_pixels(painted: Array, window: SlidingWindow) -> PaintedPixels:
    """Draw from the strokes in a window's core. A small stroke gets more than its share."""
    part, (height, width) = painted[window.source], window.shape
    down, across = (np.arange(n) * m // n for n, m in zip(window.shape, part.shape, strict=True))
    small = part[np.ix_(down, across)]
    if small.size < part.size:  # a thin stroke must not vanish
        rows, columns = np.nonzero(part)
        small[rows * height // len(part), columns * width // part.shape[1]] = part[rows, columns]
    small = small[window.rows.core, window.columns.core]
    rows, columns = np.nonzero(small)
    numbers = small[rows, columns]
    strokes = np.zeros(len(rows), np.int64)
    for number in np.unique(numbers):
        joined = ndimage.label(small == number, np.ones((3, 3)))[0][rows, columns]
        strokes = np.where(joined > 0, joined + strokes.max(), strokes)
    kept = _stratified(strokes, min(_MOST_IN_A_WINDOW, _MOST_OF_A_STROKE * strokes.max(initial=0)))
    places = np.array([rows + window.rows.core.start, columns + window.columns.core.start]) + 0.5
    return PaintedPixels(places[:, kept] / [[height], [width]], numbers[kept], strokes[kept])


def _stratified(groups: Array, count: int) -> Array:
    """Choose up to `count` members, from each group in turn."""
    mixed = np.random.default_rng(0).permutation(len(groups))
    order = mixed[np.argsort(groups[mixed], kind="stable")]
    turns = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return np.sort(order[np.argsort(turns, kind="stable")[:count]])


@dataclass(frozen=True)
class PaintedWindow:
    image: int
    """Which of the painted images it lies on."""
    shape: Shape
    pixels: PaintedPixels
    samples: Mapping[Representation, Array]
    """(n_features, n_pixels)"""
    planes: Mapping[Representation, Array]
    """The features of the whole window, at most every `LATTICE_STEP` pixels."""
    real: Array
    """Which places of its lattice are on real pixels."""
    levels: Array
    """The painted pixels' grey levels, less mid-grey, once the image is evened out."""
    gain: float
    """That of evening it out."""

    @property
    def lattice(self) -> Shape:
        return len(self.real), self.real.shape[1]


class TrainingSet:
    """The pixels of all painted windows, thinned. `classes` count from 0 along `numbers`."""

    def __init__(
        self, windows: Sequence[PaintedWindow], numbers: Sequence[int], channels: int
    ) -> None:
        self.windows, self.numbers, self.channels = windows, numbers, channels
        self.surveyed = dict(list(enumerate(windows))[:: -(-len(windows) // _MOST_SURVEYED)])
        """By their places, the few windows that are segmented whole in training."""
        owners = np.repeat(np.arange(len(windows)), [len(w.pixels.numbers) for w in windows])
        classes = np.searchsorted(numbers, np.concatenate([w.pixels.numbers for w in windows]))
        strokes = np.concatenate([w.pixels.strokes for w in windows]) + (owners << 32)
        each = (np.flatnonzero(classes == n) for n in range(len(numbers)))
        quota = _MOST_SAMPLES // len(numbers)
        self._kept = kept = np.concatenate([own[_stratified(strokes[own], quota)] for own in each])
        self.owners, self.classes, self.strokes = owners[kept], classes[kept], strokes[kept]
        self.places = np.hstack([w.pixels.places for w in windows])[:, kept]

    @cached_property
    def weights(self) -> Array:
        """(n_pixels,) which add up to 1. Every class counts alike, and within it every stroke."""
        _, stroke, sizes = np.unique(self.strokes, return_inverse=True, return_counts=True)
        shares = 1 / sizes[stroke]
        return np.asarray(
            shares / np.bincount(self.classes, shares)[self.classes] / len(self.numbers)
        )

    def class_levels(self) -> ClassLevels:
        levels = np.concatenate([w.levels for w in self.windows])[self._kept]
        return ClassLevels.of(
            levels, self.classes, float(np.median([w.gain for w in self.windows]))
        )

    def samples(self, representation: Representation) -> Array:
        """Return the pixels' (n_features, n_pixels)."""
        return np.take(
            np.hstack([w.samples[representation] for w in self.windows]), self._kept, axis=1
        )

    def folds(self) -> tuple[Array, str]:
        """Give each pixel a fold, and say what is left out at a time.

        Pixels of one stroke are not independent, so only a class's sole stroke is ever cut up.
        """
        images = np.array([window.image for window in self.windows])[self.owners]
        folds = np.unique(images, return_inverse=True)[1] % _MOST_FOLDS
        members = [self.classes == n for n in np.unique(self.classes)]
        if all(len(np.unique(folds[own])) > 1 for own in members):
            return folds, "images"
        for own in members:
            ranks = np.unique(self.strokes[own], return_inverse=True)[1]
            folds[own] = (
                ranks % _STROKE_FOLDS if ranks.any() else _cut_lengthwise(self.places[:, own])
            )
        return folds, "strokes"


def _cut_lengthwise(places: Array) -> Array:
    """Cut a stroke into equal parts along its length."""
    centred = places - places.mean(axis=1, keepdims=True)
    lengthwise = np.linalg.eigh(centred @ centred.T)[1][:, -1] @ centred
    return np.asarray(np.argsort(np.argsort(lengthwise)) * _STROKE_FOLDS // len(lengthwise))
