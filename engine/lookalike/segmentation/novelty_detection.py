"""Telling how much of a picture is unlike everything that a segmenter learned from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.classifiers.classifier import squared_distances
from lookalike.images.pixels import Array

_N_KEPT, _N_TRIED = 600, 200
_USUAL_QUANTILE = 0.9
UNFAMILIAR_SHARE = 0.5
"""A picture is unfamiliar if more of it than this is novel. A tenth of a painted one is."""


def _drawn(planes: Array, real: Array, count: int) -> Array:
    """Draw (n_samples, n_features) from the real part of (n_features, n_rows, n_columns)."""
    places = np.random.default_rng(0).random((2, count))
    places = places[:, real[*(places * np.reshape(real.shape, (2, 1))).astype(int)]]
    return np.asarray(planes[:, *(places * np.reshape(planes.shape[1:], (2, 1))).astype(int)].T)


class Prototypes(NamedTuple):
    """Local features drawn from all over the painted windows, painted there or not."""

    samples: Array
    """(n_samples, n_features), times the gains."""
    gains: Array
    reach: Array
    """(1,): the squared distance within which most of them have a neighbour."""

    @classmethod
    def of(cls, windows: Sequence[tuple[Array, Array]]) -> "Prototypes":
        """Learn from each window's planes, and which places in it are real."""
        samples = np.vstack([_drawn(*one, _N_KEPT // len(windows)) for one in windows])
        samples = np.unique(samples, axis=0) if len(samples) else windows[0][0][:, 0].T
        gains = 1 / (samples.std(axis=0) + np.float32(1e-2))
        apart = squared_distances(samples := samples * gains, samples)
        # The second nearest, since the nearest is often from the same spot of the same picture.
        second = np.sort(apart, axis=1)[:, min(2, len(samples) - 1)]
        return cls(samples, gains, np.quantile(second, [_USUAL_QUANTILE]))

    def are_novel(self, planes: Array, real: Array) -> Array:
        """Say, for some of a window's real places, whether no prototype is near."""
        apart = squared_distances(_drawn(planes, real, _N_TRIED) * self.gains, self.samples)
        return np.asarray(apart.min(axis=1) > self.reach)
