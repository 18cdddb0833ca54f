"""Search by spectral histograms, under the Hellinger distance."""

import numpy as np

from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.images.regions import Box, central, crop
from lookalike.methods.vectors import VectorMethod
from lookalike.representations.spectral import spectral_vector
from lookalike.spectral.banks import COLOUR_BANK, TEXTURE_BANK, for_channels
from lookalike.spectral.histograms import N_BINS

_GREY_LENGTH = len(TEXTURE_BANK) * N_BINS


class Spectral(VectorMethod):
    key = "spectral/1"

    def vector(self, pixels: Pixels) -> Array:
        if pixels.ndim == 3:
            return spectral_vector(pixels, for_channels(TEXTURE_BANK, 3))
        return np.pad(spectral_vector(pixels, TEXTURE_BANK), (0, len(COLOUR_BANK) * N_BINS))

    def describe(self, pixels: Pixels, box: Box | None = None) -> Array:
        """The colour vector begins with the grey one, so one pass gives both."""
        rows = np.tile(self.vector(to_bytes(with_channels(central(crop(pixels, box)), 3))), (2, 1))
        rows[0, _GREY_LENGTH:] = 0
        return rows

    def probe(self, pixels: Pixels, channels: int, box: Box | None = None) -> Array:
        if channels == 1 and pixels.ndim == 3:
            return self.probe_features(self.describe(pixels, box), 1)
        return super().probe(pixels, channels, box)

    def score(self, probe: Array, table: Array) -> Array:
        return np.asarray(-np.linalg.norm(table - probe, axis=1), np.float64)
