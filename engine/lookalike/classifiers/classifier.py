"""The protocol: a `Fit` learns from some `Training`, and returns a `Classifier` that predicts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from lookalike.images.pixels import Array
from lookalike.subspaces.subspace import TrainingVectors


@dataclass(frozen=True)
class Training:
    """Labelled samples, with the options that some classifiers take."""

    features: Array
    """(n_samples, n_features), or (n_samples, n_dimensions, n_patches) for bags of patches."""
    classes: Array
    """(n_samples,), numbered from zero. Those of images are in rising order, with none empty."""
    components: int | None = None
    """A subspace's dimension. `ratio` chooses it by PCA's eigenvalues instead."""
    ratio: float | None = None
    seed: int = 0
    check: Callable[[], object] = lambda: None
    """Called now and then during a long fit, which it can stop by raising."""
    n_embedded: int = 0
    """How many of the features, at the end, are a network's."""
    least_classes: int = 0
    """How many classes to score, if the last ones may have no samples."""

    @property
    def n_classes(self) -> int:
        return max(self.least_classes, int(self.classes.max()) + 1)

    @cached_property
    def shared_vectors(self) -> TrainingVectors:
        """What the subspaces learn from. They share it, and so they share PCA's K."""
        vectors = self.features.astype(np.float32)
        return TrainingVectors(
            vectors, self.classes, self.components, self.ratio, self.seed, self.check
        )


class Prediction(NamedTuple):
    scores: Array
    """(n_samples, n_classes). The highest wins."""
    nearest: Array = np.empty(0, int)
    """Each one's nearest training sample of the winning class, if the classifier keeps those."""
    decisive: Array | None = None
    """Whether the label would be another without that one (equation 5), where that is known."""

    @classmethod
    def of(cls, scores: Array, distances: Array, classes: Array) -> "Prediction":
        """Predict by scores, given the distances to the training images and their classes."""
        won = classes == scores.argmax(axis=1)[:, None]
        return cls(scores, np.where(won, distances, np.inf).argmin(axis=1))


class Classifier(Protocol):
    def predict(self, features: Array) -> Prediction: ...


Fit: TypeAlias = Callable[[Training], Classifier]


def squared_distances(these: Array, those: Array) -> Array:
    """Measure from each of (m, n_features) to each of (n, n_features), as (m, n)."""
    squares = np.vecdot(these, these)[:, None] + np.vecdot(those, those)
    return np.asarray(np.maximum(squares - 2 * (these @ those.T), 0))


def concatenate_features(codes: Sequence[Array]) -> tuple[Array, int]:
    """Join some images' codes with any network's, and count the columns that the network gave."""
    own, *embeddings = codes
    if not embeddings:
        return own, 0
    return np.hstack([own, *embeddings]), sum(one.shape[1] for one in embeddings)


def class_starts(classes: Array) -> Array:
    """Return where each class begins, among classes in rising order."""
    return np.flatnonzero(np.diff(classes, prepend=-1))
