"""The forms of Vasconcelos's representation that need a picture's patches themselves."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lookalike.images.patches import PATCH_SIDE, patches_at, spread_corners, spread_patches
from lookalike.images.pixels import Array, Pixels
from lookalike.mixtures.mixture import Mixture, mean_log_likelihoods
from lookalike.representations.metrics import Metric
from lookalike.representations.mixtures import DEFAULT_DIMENSION, Mixtures
from lookalike.representations.representation import Representation
from lookalike.representations.sampleable import Marginal, Sampleable
from lookalike.spectral.histograms import LEVEL_EDGES, SIGNED_EDGES
from lookalike.transforms import DCT

_N_SAMPLES, _N_CHARTED = 512, 4000


def dct_planes(pixels: Pixels) -> Array:
    """The leading DCT coefficients of the 8x8 patch around every second pixel."""
    reach = PATCH_SIDE // 2
    padded = np.pad(pixels, [(reach - 1, reach)] * 2 + [(0, 0)] * (pixels.ndim - 2), "symmetric")
    corners = 2 * np.indices([-(-side // 2) for side in pixels.shape[:2]])
    found = DCT.coordinates(patches_at(padded, corners.reshape(2, -1)), DEFAULT_DIMENSION)
    return found.reshape(-1, *corners.shape[1:])


@dataclass(frozen=True, eq=False)
class PatchSamples(Representation):
    """(48, 512): some patches' DCT coefficients. Any prefix of the patches is typical."""

    metric: Metric | None = field(default=None, kw_only=True)

    key = "patch samples"

    def encode(self, pixels: Pixels) -> Array:
        samples = DCT.coordinates(spread_patches(pixels, _N_SAMPLES), DEFAULT_DIMENSION)
        return samples[:, np.arange(_N_SAMPLES) % samples.shape[1]].astype(np.float16)


@dataclass(frozen=True, eq=False)
class MixtureCode(Sampleable):
    """A picture's mixture over the coordinates that Search uses, as `Mixture.to_array` gives it."""

    mixtures: Mixtures
    channels: int = 3

    # EM's fits of one picture and of the same, cropped a little, can differ as real neighbours do.
    match_share = 1.5

    @property
    def key(self) -> str:
        return f"{self.mixtures.key}/leading {self.channels}"

    def for_pictures(self, channels: int, side: int | None, layer: int | None) -> "MixtureCode":
        recipe = self.mixtures.recipe
        recipe = replace(recipe, fixed_size=recipe.fixed_size and side is None)
        return replace(self, mixtures=replace(self.mixtures, recipe=recipe), channels=channels)

    def sized(self, pixels: Pixels) -> Pixels:
        return self.mixtures.recipe.sized(pixels)

    def measurements(self, pixels: Pixels) -> Array:
        fitted = self.mixtures.leading([self.mixtures.encode(pixels)], self.channels)
        return np.asarray(fitted.to_array()[0])

    def pairwise(self, these: Array, those: Array) -> Array:
        """An estimate of the symmetric Kullback-Leibler divergence, in nats a patch."""
        return np.asarray(_divergences(these, those) + _divergences(those, these).T).clip(0)

    @property
    def filters(self) -> Array:
        """(dimension, channels, 8, 8)"""
        return self.mixtures.filters(self.channels)

    def marginals(self, pixels: Pixels) -> list[Marginal]:
        windows = sliding_window_view(np.atleast_3d(pixels), (PATCH_SIDE,) * 2, axis=(0, 1))
        patches = windows[tuple(spread_corners(*pixels.shape[:2], _N_CHARTED))]
        result = []
        for number, taps in enumerate(self.filters, 1):
            gain = max(taps.clip(0).sum(), -taps.clip(max=0).sum())
            edges = LEVEL_EDGES if taps.min() >= 0 else SIGNED_EDGES
            bins = np.searchsorted(edges, np.tensordot(patches, taps / gain, 3))
            shares = np.bincount(bins, minlength=len(edges) + 1) / len(bins)
            result.append(Marginal(f"Feature {number}", taps.transpose(1, 2, 0), edges, shares))
        return result


def _divergences(these: Array, those: Array) -> Array:
    """Say how much less likely each of these mixtures' patches are under each of those."""
    table, rows = Mixture.from_array(those).coefficients(), []
    for own in map(Mixture.from_array, these):
        patches = own.draw(_N_SAMPLES, rng=np.random.default_rng(0))
        at_home = mean_log_likelihoods(patches, own.coefficients()[None])
        rows.append(at_home - mean_log_likelihoods(patches, table))
    return np.array(rows)
