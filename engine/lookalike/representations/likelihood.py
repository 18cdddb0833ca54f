"""The paper's distance between a picture and a mixture: minus the log-likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box
from lookalike.mixtures.em import nearest_codewords, split_codebook
from lookalike.mixtures.mixture import Mixture, mean_log_likelihoods, statistics
from lookalike.representations.divergence import Divergence
from lookalike.representations.evidence import Evidence, Subimage
from lookalike.representations.mixtures import QUERY_PATCHES, MixtureRepresentation
from lookalike.representations.patches import MixtureCode, PatchSamples, dct_planes
from lookalike.representations.representation import CodeSettings, Representation
from lookalike.representations.sampleable import Sampleable

N_EXACT, _N_GROUPS = 400, 16
_TOTAL_SHARE = 0.7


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


class Likelihood(MixtureRepresentation):
    """Minus the log-likelihood of the query's patches: the paper's rule (equation 5)."""

    distance_key, needs_pixels = "likelihood", True

    has_coordinates = True  # a transform's, in their order

    def under(self, settings: CodeSettings) -> "Likelihood":
        return replace(self, mixtures=settings.mixtures)

    @property
    def shortlister(self) -> Representation:
        return OneGaussian(self.mixtures)

    @property
    def for_graphs(self) -> Representation:
        return Divergence(self.mixtures, robust=False)

    @property
    def for_classifiers(self) -> Representation:
        return PatchSamples()

    @property
    def local_features(self) -> Callable[[Pixels], Array]:
        return dct_planes

    @property
    def sampleable(self) -> Sampleable:
        return MixtureCode(self.mixtures, title=self.title, summary=self.summary)

    def pack(self, codes: Sequence[Array], channels: int) -> Array:
        return self.mixtures.leading(codes, channels).coefficients()

    def descriptor(self, codes: Array, channels: int) -> Array:
        mixture = Mixture.from_array(self.mixtures.leading([codes], channels).to_array()[0])
        return mixture.draw(QUERY_PATCHES, rng=np.random.default_rng(0))

    def describe(self, pixels: Pixels, channels: int, box: Box | None = None) -> Array:
        return self.mixtures.query_samples(pixels, channels, box)

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        return -shortlisted_likelihoods(descriptor, matrix)

    def evidence(self, sought: Subimage, picture: Subimage, channels: int) -> Evidence:
        return Divergence(self.mixtures).evidence(sought, picture, channels)


class OneGaussian(Likelihood):
    """The same under one Gaussian in place of each mixture, which is a single dot product."""

    distance_key, is_short, shortlist = f"one Gaussian/{_TOTAL_SHARE}", True, 5000

    def pack(self, codes: Sequence[Array], channels: int) -> Array:
        stack = self.mixtures.leading(codes, channels)
        weights = stack.weights[..., None]
        mean = (weights * stack.means).sum(axis=1, keepdims=True)
        total = (weights * (stack.variances + (stack.means - mean) ** 2)).sum(1, keepdims=True)
        # The total variance alone would hide the narrow components, where the density is highest.
        within = np.exp((weights * np.log(stack.variances)).sum(axis=1, keepdims=True))
        variances = total**_TOTAL_SHARE * within ** (1 - _TOTAL_SHARE)
        return Mixture(np.ones((len(mean), 1)), mean, variances).coefficients()[:, 0]

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        return np.asarray(matrix @ -statistics(descriptor).mean(axis=1))
