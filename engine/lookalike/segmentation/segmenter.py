"""A trained segmenter: experts whose log-odds are added, with priors and smoothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lookalike.images.pixels import Array
from lookalike.images.planes import (
    Shape,
    all_stretched,
    at_places,
    blurred,
    reduced,
    snapped,
    softmax,
)
from lookalike.jobs import Progress, run_tasks
from lookalike.representations.representation import Representation
from lookalike.segmentation.classifiers import Classifier
from lookalike.segmentation.examples import STEP, Examples, PaintedWindow
from lookalike.segmentation.experts import expert

MOST_JUDGED = 8
"""The painted windows that are segmented whole while learning."""
# The first guess at the shares is too even, and the odds too timid, to apply a prior in full.
_PRIOR_POWER = 0.65
_BROAD, _N_ROUNDS, _N_GUESSED, _SUREST = 16, 2, 2400, 0.8


@dataclass(frozen=True)
class Choice:
    """The options that cross-validation chooses."""

    weights: Mapping[str, float]
    """By the expert's name."""
    scale: float = 1
    """How many of an image's pixels lie across a working pixel."""
    levelled: bool = False
    """Whether every image is brought to one exposure."""
    smoothing: int = 0
    """In working pixels."""
    accuracy: float | None = field(default=None, compare=False)
    """On what was left out, with every class counting alike."""
    left_out: str = field(default="", compare=False)

    @property
    def banks(self) -> list[Representation]:
        return list(dict.fromkeys(expert(name).bank for name in self.weights))

    @property
    def summary(self) -> str:
        *others, last = self.weights
        size = f"{1 / self.scale:g} times" if self.scale < 1 else f"1/{self.scale:g} of"
        parts = [
            f"It uses {', '.join(others)}{' and ' * bool(others)}{last}",
            f"at {size} full size" * (self.scale != 1),
            "with exposures evened out" * self.levelled,
            f"smoothed over {self.smoothing * self.scale:g} pixels" * bool(self.smoothing),
        ]
        text = f"{', '.join(filter(None, parts))}."
        if self.accuracy is None:
            return text
        return f"{text} It gets {self.accuracy:.0%} of the paint right on {self.left_out} left out."


@dataclass(frozen=True)
class Segmenter:
    choice: Choice
    classifiers: Mapping[str, Classifier]
    log_priors: Array

    def scores(self, features: Callable[[Representation], Array], shape: Shape) -> Array:
        """Add up the log-odds, as (n_classes, *shape)."""
        total = (
            np.zeros((len(self.log_priors), *shape), np.float32) + self.log_priors[:, None, None]
        )
        for name, weight in self.choice.weights.items():
            planes = features(expert(name).bank)
            own = np.float32(weight) * self.classifiers[name](planes.reshape(len(planes), -1))
            total += all_stretched(own.reshape(-1, *planes.shape[1:]), shape)
        return total

    def probabilities(self, features: Callable[[Representation], Array], grey: Array) -> Array:
        """Return (n_classes, height, width) for a window, given its features and its luminance."""
        found = softmax(self.scores(features, grey.shape))
        if not self.choice.smoothing:
            return snapped(found, grey)
        cells = np.array([reduced(plane, STEP) for plane in found])
        return all_stretched(blurred(cells, self.choice.smoothing / STEP), grey.shape)

    def judge(self, window: PaintedWindow) -> Array:
        """Do the same roughly, on a window's lattice."""
        found = softmax(self.scores(window.planes.__getitem__, window.lattice))
        return blurred(found, self.choice.smoothing / STEP)


def fit_segmenter(examples: Examples, choice: Choice, progress: Progress) -> Segmenter:
    """Fit the experts, and take the classes' priors from the painted windows."""
    n_classes = examples.n_classes
    judged = examples.windows[:: -(-len(examples.windows) // MOST_JUDGED)]
    painted = {bank: examples.samples(bank) for bank in choice.banks}

    def fit(samples: Mapping[Representation, Array], classes: Array) -> Segmenter:
        experts = (expert(name) for name in choice.weights)
        fitted = run_tasks(lambda e: e.fit(samples[e.bank], classes, n_classes), experts, progress)
        even = np.zeros(n_classes, np.float32)
        return Segmenter(choice, dict(zip(choice.weights, fitted, strict=True)), even)

    segmenter = fit(painted, examples.classes)
    if choice.smoothing < _BROAD:
        named = np.concatenate([segmenter.judge(w).argmax(axis=0).ravel() for w in judged])
        shares = np.bincount(named, minlength=n_classes) / len(named) + 1e-3
        return replace(segmenter, log_priors=(_PRIOR_POWER * np.log(shares)).astype(np.float32))
    # Broad regions show more of their variety than a stroke crosses, so they teach too.
    for _ in range(_N_ROUNDS):
        guesses = [(w, *_surest(segmenter.judge(w), _N_GUESSED // len(judged))) for w in judged]
        samples = {
            bank: np.hstack([own, *(at_places(w.planes[bank], at) for w, at, _ in guesses)])
            for bank, own in painted.items()
        }
        segmenter = fit(samples, np.concatenate([examples.classes, *(c for *_, c in guesses)]))
    return segmenter


def _surest(probabilities: Array, count: int) -> tuple[Array, Array]:
    """Draw places from the surer part of each class's region. Return them, and their classes."""
    named, sureness = probabilities.argmax(axis=0).ravel(), probabilities.max(axis=0).ravel()
    rng, chosen = np.random.default_rng(0), []
    for number in np.unique(named):
        own = np.flatnonzero(named == number)
        own = own[sureness[own] >= np.quantile(sureness[own], 1 - _SUREST)]
        chosen.append(rng.permutation(own)[: count // len(probabilities)])
    shape, cells = probabilities.shape[1:], np.concatenate(chosen)
    return (np.array(np.unravel_index(cells, shape)) + 0.5) / np.array(shape)[:, None], named[cells]
