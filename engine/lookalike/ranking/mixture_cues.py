"""Cues on pictures' Gauss mixtures: the paper's likelihood, and a divergence in both directions."""

import math
from collections.abc import Sequence

import numpy as np

from lookalike.features.mixtures import QUERY_PATCHES, Mixtures, stack_mixtures
from lookalike.images.patches import PATCH_SIDE, in_colour, patches_at
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box
from lookalike.mixtures import pairs
from lookalike.mixtures.mixture import Mixture, log_likelihoods, mean_log_likelihoods
from lookalike.ranking.cue import Cue
from lookalike.ranking.evidence import Evidence, Part

ROUNDS = ((8, 6000), (64, 1000))  # patches, and how many mixtures go on
_KNEE = 10  # nats
_MOST_PATCHES = 4000
_MOST_NATS = 20  # that one patch can count for, either way


def shortlisted_likelihoods(samples: Array, table: Array) -> Array:
    """Score every mixture. In a large table, a few patches pick those that are worth them all."""
    rows, scores = np.arange(len(table)), np.empty(len(table))
    rounds: list[Array] = []  # the rows that each one dropped
    for n_samples, n_kept in ROUNDS:
        if len(rows) > 2 * n_kept:
            among = table[rows] if rounds else table
            scores[rows] = mean_log_likelihoods(samples[:, :n_samples], among)
            order = np.argpartition(-scores[rows], n_kept)
            rounds.append(rows[order[n_kept:]])
            rows = np.sort(rows[order[:n_kept]])
    scores[rows] = mean_log_likelihoods(samples, table[rows] if rounds else table)
    floor = scores[rows].min()
    for dropped in reversed(rounds):  # a rough score never passes a better-founded one
        scores[dropped] -= max(scores[dropped].max() - floor, 0) + 1e-6
        floor = scores[dropped].min()
    return scores


class Likelihood(Cue):
    """Minus the log-likelihood of the query's patches: the paper's rule (equation 5)."""

    extractor: Mixtures
    key, needs_pixels = "likelihood", True

    def __init__(self, mixtures: Mixtures) -> None:
        self.extractor = mixtures

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        return self.extractor.leading(features, channels).coefficients()

    def descriptor(self, features: Array, channels: int) -> Array:
        mixture = Mixture.from_array(self.extractor.leading([features], channels).to_array()[0])
        return mixture.draw(QUERY_PATCHES, rng=np.random.default_rng(0))

    def describe(self, pixels: Pixels, channels: int, box: Box | None = None) -> Array:
        return self.extractor.query_samples(pixels, channels, box)

    def distances(self, descriptor: Array, matrix: Array, rows: Array | None) -> Array:
        return -shortlisted_likelihoods(descriptor, matrix if rows is None else matrix[rows])

    def evidence(self, sought: Part, picture: Part, channels: int) -> Evidence:
        return Divergence(self.extractor).evidence(sought, picture, channels)


class Divergence(Cue):
    """The Kullback-Leibler divergences from the query's mixture to a picture's and back, added."""

    extractor: Mixtures
    title = "Fine texture"

    def __init__(self, mixtures: Mixtures, aspect: str = "both", *, robust: bool = True) -> None:
        self.extractor, self._aspect, self._knee = mixtures, aspect, _KNEE * robust
        self.key = f"divergence/{aspect}/{self._knee}"

    def _kept(self, channels: int) -> slice:
        """Select the aspect's coordinates. Each channel's first one is its patch's mean."""
        if self._aspect == "texture":
            return slice(1, max(self.extractor.dimension, 2))
        return slice(channels if self._aspect == "colour" else self.extractor.dimension)

    def coordinates(self, patches: Array, channels: int) -> Array:
        kept = self._kept(channels)
        planes = in_colour(patches) if channels == 3 else patches[:1]
        return self.extractor.basis.coordinates(planes, kept.stop)[kept]

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        return pairs.pack(stack_mixtures(features, channels).marginal(self._kept(channels)))

    def distances(self, descriptor: Array, matrix: Array, rows: Array | None) -> Array:
        rows = np.arange(len(matrix)) if rows is None else rows
        return np.asarray(pairs.losses(descriptor, matrix, rows, self._knee).sum(axis=0))

    def evidence(self, sought: Part, picture: Part, channels: int) -> Evidence:
        other, own = self.pack([p.features(self.extractor) for p in (sought, picture)], channels)
        return self.likelihood_ratios(picture.pixels, other, own, channels)

    def likelihood_ratios(
        self, pixels: Pixels, other: Array, own: Array, channels: int
    ) -> Evidence:
        """Map how much likelier patches are under another packed mixture than under their own."""
        height, width = pixels.shape[:2]
        stride = max(2, math.ceil(math.sqrt(height * width / _MOST_PATCHES)))
        lattice = np.indices([(side - PATCH_SIDE) // stride + 1 for side in (height, width)])
        samples = self.coordinates(patches_at(pixels, stride * lattice.reshape(2, -1)), channels)
        under_other, under_own = (log_likelihoods(samples, pairs.unpack(m)) for m in (other, own))
        nats = (under_other - under_own).clip(-_MOST_NATS, _MOST_NATS)
        return Evidence(nats.reshape(lattice.shape[1:]), stride, (height, width))
