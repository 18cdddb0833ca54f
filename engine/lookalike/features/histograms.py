"""Histograms of a picture's colours, of pairs of colours, and of filters' responses."""

from abc import abstractmethod

import numpy as np

from lookalike.features.extractor import Extractor
from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.images.regions import central
from lookalike.spectral.banks import COLOUR_BANK, TEXTURE_BANK, for_channels
from lookalike.spectral.histograms import N_BINS, spectral_vector

DISTANCES = (1, 3, 5, 7)
N_COLOURS = 64
_GREY_LENGTH = len(TEXTURE_BANK) * N_BINS


class PixelCounts(Extractor):
    """Gives two rows of equal length: the picture's vector in grey, and its vector in colour."""

    @abstractmethod
    def count(self, pixels: Pixels) -> Array:
        """Return the vector of 8-bit pixels, grey or colour."""

    def vector(self, pixels: Pixels, channels: int) -> Array:
        return self.count(to_bytes(with_channels(central(pixels), channels))).astype(np.float32)

    def extract(self, pixels: Pixels) -> Array:
        return np.stack([self.vector(pixels, 1), self.vector(pixels, 3)])


def quantise(pixels: Pixels, n_levels: int) -> Array:
    """Return each pixel's cell, with each axis of grey or of RGB cut into `n_levels`."""
    levels = (pixels.astype(np.uint16) * n_levels) >> 8
    if pixels.ndim == 2:
        return levels
    cells: Array = (levels[..., 0] * n_levels + levels[..., 1]) * n_levels + levels[..., 2]
    return cells


class Histogram(PixelCounts):
    """The bins are shared out over the RGB cube's three axes, or over up to 256 grey levels."""

    def __init__(self, bins: int) -> None:
        self._grey_levels = min(bins, 256)
        self._colour_levels: int = round(bins ** (1 / 3))
        self.key = f"histogram/{self._grey_levels}/{self._colour_levels}"

    def n_bins(self, *, colour: bool) -> int:
        """Return how many bins it really has: a cube for colour, and at most 256 for grey."""
        return self._colour_levels**3 if colour else self._grey_levels

    def count(self, pixels: Pixels) -> Array:
        cells = quantise(pixels, self._grey_levels if pixels.ndim == 2 else self._colour_levels)
        length = max(self._grey_levels, self._colour_levels**3)
        return np.bincount(cells.ravel(), minlength=length) / cells.size


class Correlogram(PixelCounts):
    """The colour autocorrelogram (Huang, Kumar, Mitra, Zhu and Zabih, 1997).

    For each colour and distance, it holds the chance that a pixel that far from one has it too.
    """

    key = "correlogram"

    def count(self, pixels: Pixels) -> Array:
        cells = quantise(pixels, N_COLOURS if pixels.ndim == 2 else 4).astype(np.uint8)
        (height, width), margin = cells.shape, max(DISTANCES)
        padded = np.pad(cells, margin, constant_values=N_COLOURS)
        counts = np.maximum(np.bincount(cells.ravel(), minlength=N_COLOURS), 1)
        chances = []
        for k in DISTANCES:
            # Half of the square ring: the other half holds the same pairs the other way round.
            ring = [(k, x) for x in range(-k, k + 1)] + [(y, k) for y in range(1 - k, k)]
            alike = np.zeros(cells.shape, np.uint8)
            for y, x in ring:
                alike += padded[margin + y :, margin + x :][:height, :width] == cells
            chances.append(np.bincount(cells.ravel(), alike.ravel(), N_COLOURS) / (4 * k * counts))
        return np.concatenate(chances)


class SpectralHistograms(PixelCounts):
    """The square roots of spectral histograms, so that Euclidean distance is Hellinger's."""

    key = "spectral/1"

    def count(self, pixels: Pixels) -> Array:
        if pixels.ndim == 3:
            return spectral_vector(pixels, for_channels(TEXTURE_BANK, 3))
        return np.pad(spectral_vector(pixels, TEXTURE_BANK), (0, len(COLOUR_BANK) * N_BINS))

    def vector(self, pixels: Pixels, channels: int) -> Array:
        if channels == 1 and pixels.ndim == 3:
            return np.asarray(self.extract(pixels)[0])
        return super().vector(pixels, channels)

    def extract(self, pixels: Pixels) -> Array:
        # The colour vector begins with the grey one, so one pass gives both.
        rows = np.tile(self.vector(pixels, 3), (2, 1))
        rows[0, _GREY_LENGTH:] = 0
        return rows
