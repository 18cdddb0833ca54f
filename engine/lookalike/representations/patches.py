"""The forms of Vasconcelos's representation that need a picture's patches themselves."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lookalike.images.patches import PATCH_SIDE, patches_at, spread_corners, spread_patches
from lookalike.images.pixels import Array, Pixels
from lookalike.mixtures.mixture import mean_log_likelihoods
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
class MixtureAndPatches(Sampleable):
    """A code is one record: the image's mixture, and the patches that it would search with."""

    mixtures: Mixtures
    channels: int = 3

    # EM's fits of one picture and of the same, cropped a little, can differ as real neighbours do.
    match_share = 1.5

    @property
    def key(self) -> str:
        return f"{self.mixtures.key}/patches"

    @cached_property
    def _unstretched(self) -> Mixtures:
        return replace(self.mixtures, recipe=replace(self.mixtures.recipe, fixed_size=False))

    def for_pictures(self, channels: int, side: int, layer: int | None) -> "MixtureAndPatches":
        return replace(self, channels=channels)

    def sized(self, pixels: Pixels) -> Pixels:
        return self.mixtures.recipe.sized(pixels)

    def coefficients(self, pixels: Pixels) -> Array:
        """Fit a picture's mixture, and return it as `Mixture.coefficients` does."""
        fitted = self._unstretched.encode(pixels)
        return np.asarray(self.mixtures.leading([fitted], self.channels).coefficients()[0])

    def measurements(self, pixels: Pixels) -> Array:
        code = np.empty(2, object)
        code[0] = self.coefficients(pixels)
        code[1] = self._unstretched.query_samples(pixels, self.channels)
        return code

    def _losses(self, queries: Array, others: Array) -> Array:
        """How much less likely each query's patches are under the others than under its own."""
        table = np.stack(list(others[:, 0]))
        score = mean_log_likelihoods
        return np.array([score(probe, own[None]) - score(probe, table) for own, probe in queries])

    def pairwise(self, these: Array, those: Array) -> Array:
        """An estimate of the symmetric Kullback-Leibler divergence, in nats a patch."""
        return np.asarray(self._losses(these, those) + self._losses(those, these).T).clip(0)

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
