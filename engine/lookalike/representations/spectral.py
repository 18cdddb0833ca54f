"""Spectral histograms, whole or in a subspace (Liu, Srivastava and Wang, section III).

A code holds the square roots of the histograms, so that Euclidean distance is Hellinger's.
"""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from lookalike.images.colour import n_channels, with_channels
from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.images.regions import Box, central, crop
from lookalike.representations.representation import Representation
from lookalike.representations.sampleable import Marginal, Sampleable
from lookalike.spectral.banks import COLOUR_BANK, TEXTURE_BANK
from lookalike.spectral.filters import Filter, FilterTags
from lookalike.spectral.histograms import N_BINS, bin_shares, edges, spectral_vector


@dataclass(frozen=True, eq=False)
class FilterHistograms(Sampleable):
    """The histograms of any bank of filters."""

    filters: tuple[Filter, ...] = field(repr=False)
    colour_filters: tuple[Filter, ...] = field(default=(), repr=False)
    """Those that are added for a colour picture."""

    values_per_filter = N_BINS

    @cached_property
    def key(self) -> str:
        return "filters/" + ",".join(one.title for one in self.filters_for(3))

    def filters_for(self, channels: int) -> tuple[Filter, ...]:
        return self.filters + self.colour_filters if channels == 3 else self.filters

    def measurements(self, pixels: Pixels) -> Array:
        return spectral_vector(pixels, self.filters_for(n_channels(pixels)))

    def for_pictures(
        self, channels: int, side: int | None, layer: int | None
    ) -> "FilterHistograms":
        return replace(self, filters=self.filters_for(channels), colour_filters=())

    @property
    def filter_tags(self) -> list[FilterTags]:
        return [one.tags for one in self.filters_for(3)]

    def kept_histograms(self, code: Array) -> tuple[tuple[Filter, ...], Array]:
        """Return the filters that are on, and a code's (n_kept, N_BINS) root shares for them."""
        roots, kept = self.expected_measurements(code).reshape(-1, N_BINS), self.kept_filters
        return tuple(compress(self.filters_for(3), kept)), roots[kept]

    def marginals(self, pixels: Pixels) -> list[Marginal]:
        filters = self.filters_for(n_channels(pixels))
        return [
            Marginal(one.title, one.kernel(n_channels(pixels)), edges(one), shares)
            for one, shares in zip(filters, bin_shares(pixels, filters), strict=True)
        ]


class PixelCounts(Representation):
    """A histogram of any kind, as two rows of equal length: in grey, and in colour."""

    @abstractmethod
    def count(self, pixels: Pixels) -> Array:
        """Return the vector of 8-bit pixels, grey or colour."""

    def _row(self, pixels: Pixels, channels: int) -> Array:
        return self.count(to_bytes(with_channels(central(pixels), channels))).astype(np.float32)

    def encode(self, pixels: Pixels) -> Array:
        return np.stack([self._row(pixels, 1), self._row(pixels, 3)])

    def describe(self, pixels: Pixels, channels: int, box: Box | None = None) -> Array:
        return self._row(crop(pixels, box), channels)


class SpectralHistograms(PixelCounts):
    """The texture bank's histograms, followed by the colour bank's."""

    key = "spectral/1"

    def count(self, pixels: Pixels) -> Array:
        vector = self.sampleable.encode(pixels)
        return vector if pixels.ndim == 3 else np.pad(vector, (0, len(COLOUR_BANK) * N_BINS))

    def _row(self, pixels: Pixels, channels: int) -> Array:
        if channels == 1 and pixels.ndim == 3:
            return self.vector(self.encode(pixels), channels)
        return super()._row(pixels, channels)

    def encode(self, pixels: Pixels) -> Array:
        # The colour vector begins with the grey one, so one pass gives both.
        rows = np.tile(self._row(pixels, 3), (2, 1))
        rows[0, len(TEXTURE_BANK) * N_BINS :] = 0
        return rows

    @property
    def sampleable(self) -> Sampleable:
        return FilterHistograms(TEXTURE_BANK, COLOUR_BANK, title=self.title, summary=self.summary)
