"""Minimum probability of error retrieval: rank by the likelihood of the query's patches."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from lookalike.images.colour import RGB_TO_YBR
from lookalike.images.patches import PATCH_SIDE, PATCH_SIZE
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box
from lookalike.methods.settings import SearchSettings
from lookalike.mixtures.em import fit_mixture
from lookalike.mixtures.kernels import VARIANCE_FLOOR
from lookalike.mixtures.mixture import Mixture, mean_log_likelihoods

QUERY_PATCHES = 256
ROUNDS = ((8, 6000), (64, 1000))  # patches, and how many mixtures go on


def stack_mixtures(features: Sequence[Array], channels: int) -> Mixture:
    """Stored mixtures as one stack, over all the coordinates of `channels` channels.

    A colour mixture is marginalised to grey; a grey one has no chroma but the variance floor.
    """
    shape = (len(features), len(features[0]), channels * PATCH_SIZE)
    weights = np.empty(shape[:2], np.float32)
    means, variances = np.zeros(shape, np.float32), np.full(shape, VARIANCE_FLOOR, np.float32)
    for index, mixture in enumerate(map(Mixture.from_array, features)):
        own = mixture.means.shape[1] // PATCH_SIZE
        to, source = (1, 1) if own == channels else (channels, own)
        weights[index] = mixture.weights
        means[index, :, ::to] = mixture.means[:, ::source]
        variances[index, :, ::to] = mixture.variances[:, ::source]
    return Mixture(weights, means, variances)


def shortlisted_likelihoods(samples: Array, table: Array) -> Array:
    """In a large table, a few patches sort out the mixtures that are worth all of them."""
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


@dataclass(frozen=True)
class Mpe:
    settings: SearchSettings

    @property
    def key(self) -> str:
        recipe = "/".join(map(str, astuple(self.settings.recipe)))
        return f"mpe/{self.settings.basis.key}/{self.settings.dimension}/{recipe}"

    def describe(self, pixels: Pixels, box: Box | None = None) -> Array:
        return self.fit(self.settings.recipe.model_patches(pixels, box))

    def fit(self, patches: Array) -> Array:
        settings, recipe = self.settings, self.settings.recipe
        return fit_mixture(
            settings.basis.coordinates(patches),
            n_components=recipe.components,
            n_steps=recipe.em_steps,
            n_rough_steps=recipe.rough_steps,
            n_leading=settings.dimension,
        ).to_array()

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        leading = slice(self.settings.dimension)
        return stack_mixtures(features, channels).marginal(leading).coefficients()

    def probe(self, pixels: Pixels, channels: int, box: Box | None = None) -> Array:
        patches = self.settings.recipe.query_patches(pixels, box, QUERY_PATCHES)[:channels]
        return self.settings.basis.coordinates(patches, self.settings.dimension)

    def probe_features(self, features: Array, channels: int) -> Array:
        mixture = Mixture.from_array(stack_mixtures([features], channels).to_array()[0])
        leading = mixture.marginal(slice(self.settings.dimension))
        return leading.draw(QUERY_PATCHES, rng=np.random.default_rng(0))

    def filters(self, channels: int) -> Array:
        """(dimension, channels, 8, 8): the coordinates that it ranks in, on grey or RGB pixels."""
        places, axes = np.divmod(np.arange(self.settings.dimension), channels)
        colours = RGB_TO_YBR[axes] if channels == 3 else np.ones((len(axes), 1))
        taps = colours[..., None] * self.settings.basis.filters[axes, places][:, None]
        return np.reshape(taps, (-1, channels, PATCH_SIDE, PATCH_SIDE))

    def score(self, probe: Array, table: Array) -> Array:
        return shortlisted_likelihoods(probe, table)
