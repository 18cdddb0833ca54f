"""Cues on pictures' Gauss mixtures: the paper's likelihood, and a divergence in both directions."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from lookalike.features.mixtures import QUERY_PATCHES, Mixtures, stack_mixtures
from lookalike.images.patches import PATCH_SIDE, in_colour, patches_at
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box
from lookalike.mixtures import pairs
from lookalike.mixtures.lloyd import nearest_codewords, split_codebook
from lookalike.mixtures.mixture import Mixture, log_likelihoods, mean_log_likelihoods, statistics
from lookalike.ranking.cue import Cue
from lookalike.ranking.evidence import Evidence, Part

N_EXACT, _N_GROUPS = 400, 16
_TOTAL_SHARE = 0.7
_KNEE = 10  # nats
_MOST_PATCHES = 4000
_MOST_NATS = 20  # that one patch can count for, either way


def shortlisted_likelihoods(samples: Array, table: Array) -> Array:
    """Score every mixture. In a large table, all but the likeliest get only a lower bound.

    The bound gives each group of similar patches to one component, by their mean statistics.
    """
    if len(table) <= 5 * N_EXACT:
        return mean_log_likelihoods(samples, table)
    groups = nearest_codewords(samples, split_codebook(samples, _N_GROUPS))
    sums = groups @ statistics(samples).T / samples.shape[1]
    joint = (sums @ table.reshape(-1, table.shape[2]).T).reshape(len(sums), len(table), -1)
    scores = reduce(np.maximum, np.moveaxis(joint, 2, 0)).sum(axis=0, dtype=np.float64)
    rows = np.argpartition(-scores, N_EXACT)[:N_EXACT]
    scores[rows] = mean_log_likelihoods(samples, table[rows])
    return np.asarray(scores)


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

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        return -shortlisted_likelihoods(descriptor, matrix)

    def evidence(self, sought: Part, picture: Part, channels: int) -> Evidence:
        return Divergence(self.extractor).evidence(sought, picture, channels)


class OneGaussian(Likelihood):
    """The same under one Gaussian in place of each mixture, which is a single dot product."""

    key, is_short, shortlist = f"one Gaussian/{_TOTAL_SHARE}", True, 5000

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        stack = self.extractor.leading(features, channels)
        weights = stack.weights[..., None]
        mean = (weights * stack.means).sum(axis=1, keepdims=True)
        total = (weights * (stack.variances + (stack.means - mean) ** 2)).sum(1, keepdims=True)
        # The total variance alone would hide the narrow components, where the density is highest.
        within = np.exp((weights * np.log(stack.variances)).sum(axis=1, keepdims=True))
        variances = total**_TOTAL_SHARE * within ** (1 - _TOTAL_SHARE)
        return Mixture(np.ones((len(mean), 1)), mean, variances).coefficients()[:, 0]

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        return np.asarray(matrix @ -statistics(descriptor).mean(axis=1))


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

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        return np.asarray(pairs.losses(descriptor, matrix, self._knee).sum(axis=0))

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
