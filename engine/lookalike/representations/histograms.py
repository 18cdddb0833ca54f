"""Histograms of a picture's colours, and of pairs of colours."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.representations.metrics import INTERSECTION, RELATIVE_L1, Metric
from lookalike.representations.representation import Settings
from lookalike.representations.sampleable import Sampleable
from lookalike.representations.spectral import FilterHistograms, PixelCounts
from lookalike.spectral.banks import COLOUR_INTENSITIES
from lookalike.spectral.filters import INTENSITY

DISTANCES = (1, 3, 5, 7)
N_COLOURS = 64


def quantise(pixels: Pixels, n_levels: int) -> Array:
    """Return each pixel's cell, with each axis of grey or of RGB cut into `n_levels`."""
    levels = (pixels.astype(np.uint16) * n_levels) >> 8
    if pixels.ndim == 2:
        return levels
    cells: Array = (levels[..., 0] * n_levels + levels[..., 1]) * n_levels + levels[..., 2]
    return cells


@dataclass(frozen=True, eq=False)
class ColourHistogram(PixelCounts):
    """The bins are shared out over the RGB cube's three axes, or over up to 256 grey levels."""

    bins: int = 512
    metric: Metric | None = field(default=INTERSECTION, kw_only=True)

    @property
    def _grey_levels(self) -> int:
        return min(self.bins, 256)

    @property
    def _colour_levels(self) -> int:
        return round(math.cbrt(self.bins))

    @property
    def key(self) -> str:
        return f"histogram/{self._grey_levels}/{self._colour_levels}"

    def under(self, settings: Settings) -> "ColourHistogram":
        return replace(self, bins=settings.histogram_bins)

    @property
    def sampleable(self) -> Sampleable:
        summary = "How often each grey level occurs, or each level along eight axes of colour"
        return FilterHistograms(
            (INTENSITY,), COLOUR_INTENSITIES, title="Plain histogram", summary=summary
        )

    def n_bins(self, *, colour: bool) -> int:
        """Return how many bins it really has: a cube for colour, and at most 256 for grey."""
        return self._colour_levels**3 if colour else self._grey_levels

    def count(self, pixels: Pixels) -> Array:
        cells = quantise(pixels, self._grey_levels if pixels.ndim == 2 else self._colour_levels)
        length = max(self._grey_levels, self._colour_levels**3)
        return np.bincount(cells.ravel(), minlength=length) / cells.size


@dataclass(frozen=True, eq=False)
class Correlogram(PixelCounts):
    """The colour autocorrelogram (Huang, Kumar, Mitra, Zhu and Zabih, 1997).

    For each colour and distance, it holds the chance that a pixel that far from one has it too.
    """

    metric: Metric | None = field(default=RELATIVE_L1, kw_only=True)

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
