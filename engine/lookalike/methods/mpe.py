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


@dataclass(frozen=True)
class Mpe:
    settings: SearchSettings

    @property
    def key(self) -> str:
        recipe = "/".join(map(str, astuple(self.settings.recipe)))
        return f"mpe/{self.settings.basis.key}/{self.settings.dimension}/{recipe}"

    def describe(self, pixels: Pixels, box: Box | None = None) -> Array:
        settings, recipe = self.settings, self.settings.recipe
        return fit_mixture(
            settings.basis.coordinates(recipe.model_patches(pixels, box)),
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
        return mean_log_likelihoods(probe, table)
