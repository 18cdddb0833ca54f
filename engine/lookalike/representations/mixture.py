"""What Search sees of an image: the Gauss mixture of its patches."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lookalike.features.mixtures import Mixtures
from lookalike.images.patches import PATCH_SIDE, spread_corners
from lookalike.images.pixels import Array, Pixels
from lookalike.mixtures.mixture import mean_log_likelihoods
from lookalike.representations.representation import Marginal, Representation
from lookalike.spectral.histograms import LEVEL_EDGES, SIGNED_EDGES

_N_PATCHES = 4000


@dataclass(frozen=True)
class MixtureRepresentation(Representation):
    """A code is one record: the image's mixture, and the patches that it would search with."""

    channels: int
    mixtures: Mixtures
    subspace = None
    # EM's fits of one picture and of the same, cropped a little, can differ as real neighbours do.
    match_share = 1.5

    @cached_property
    def _unstretched(self) -> Mixtures:
        basis, dimension, recipe = (
            self.mixtures.basis,
            self.mixtures.dimension,
            self.mixtures.recipe,
        )
        return Mixtures(basis, dimension, replace(recipe, fixed_size=False))

    def sized(self, pixels: Pixels) -> Pixels:
        return self.mixtures.recipe.sized(pixels)

    def coefficients(self, pixels: Pixels) -> Array:
        """Fit a picture's mixture, and return it as `Mixture.coefficients` does."""
        fitted = self._unstretched.extract(pixels)
        return np.asarray(self.mixtures.leading([fitted], self.channels).coefficients()[0])

    def vector(self, pixels: Pixels) -> Array:
        code = np.empty(2, object)
        code[0] = self.coefficients(pixels)
        code[1] = self._unstretched.query_samples(pixels, self.channels)
        return code

    def _losses(self, queries: Array, others: Array) -> Array:
        """How much less likely each query's patches are under the others than under its own."""
        table = np.stack(list(others[:, 0]))
        score = mean_log_likelihoods
        return np.array([score(probe, own[None]) - score(probe, table) for own, probe in queries])

    def distances(self, these: Array, those: Array) -> Array:
        """An estimate of the symmetric Kullback-Leibler divergence, in nats a patch."""
        return np.asarray(self._losses(these, those) + self._losses(those, these).T).clip(0)

    @property
    def filters(self) -> Array:
        """(dimension, channels, 8, 8)"""
        return self.mixtures.filters(self.channels)

    def marginals(self, pixels: Pixels) -> list[Marginal]:
        windows = sliding_window_view(np.atleast_3d(pixels), (PATCH_SIDE,) * 2, axis=(0, 1))
        patches = windows[tuple(spread_corners(*pixels.shape[:2], _N_PATCHES))]
        result = []
        for number, taps in enumerate(self.filters, 1):
            gain = max(taps.clip(0).sum(), -taps.clip(max=0).sum())
            edges = LEVEL_EDGES if taps.min() >= 0 else SIGNED_EDGES
            bins = np.searchsorted(edges, np.tensordot(patches, taps / gain, 3))
            shares = np.bincount(bins, minlength=len(edges) + 1) / len(bins)
            result.append(Marginal(f"Feature {number}", taps.transpose(1, 2, 0), edges, shares))
        return result
