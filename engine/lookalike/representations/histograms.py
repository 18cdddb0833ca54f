"""Histograms of a picture's colours, and of pairs of colours."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from lookalike.images.colour import n_channels
from lookalike.images.pixels import Array, Pixels
from lookalike.representations.metrics import INTERSECTION, RELATIVE_L1, Metric
from lookalike.representations.representation import CodeSettings
from lookalike.representations.sampleable import Marginal, Sampleable
from lookalike.representations.spectral import PixelCounts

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

    def under(self, settings: CodeSettings) -> "ColourHistogram":
        return replace(self, bins=settings.histogram_bins)

    @property
    def sampleable(self) -> Sampleable:
        return CellShares(self, title=self.title, summary=self.summary)

    def n_bins(self, *, colour: bool) -> int:
        """Return how many bins it really has: a cube for colour, and at most 256 for grey."""
        return self._colour_levels**3 if colour else self._grey_levels

    def n_levels(self, channels: int) -> int:
        """Return how many parts each axis is cut into."""
        return self._colour_levels if channels == 3 else self._grey_levels

    def count(self, pixels: Pixels) -> Array:
        cells = quantise(pixels, self.n_levels(n_channels(pixels)))
        length = max(self._grey_levels, self._colour_levels**3)
        return np.bincount(cells.ravel(), minlength=length) / cells.size


@dataclass(frozen=True, eq=False)
class CellShares(Sampleable):
    """A `ColourHistogram`'s row for a picture's own channels: the share of it in each cell."""

    histogram: ColourHistogram

    @property
    def key(self) -> str:
        return f"{self.histogram.key}/own row"

    def measurements(self, pixels: Pixels) -> Array:
        channels = n_channels(pixels)
        return self.histogram.count(pixels)[: self.histogram.n_levels(channels) ** channels]

    def pairwise(self, these: Array, those: Array) -> Array:
        """One less the intersection."""
        return np.abs(these[:, None] - those).sum(axis=2) / 2  # type: ignore[no-any-return]

    def marginals(self, pixels: Pixels) -> list[Marginal]:
        """The histogram itself for grey, and its sum along each pair of axes for colour."""
        channels = n_channels(pixels)
        n_levels = self.histogram.n_levels(channels)
        cube, edges = self.measurements(pixels), np.arange(1, n_levels) * 256 / n_levels
        if channels == 1:
            return [Marginal("Grey levels", np.ones((1, 1, 1)), edges, cube)]
        cube = cube.reshape((n_levels,) * 3)
        return [
            Marginal(name, np.eye(3)[None, [axis]], edges, np.moveaxis(cube, axis, 0).sum((1, 2)))
            for axis, name in enumerate(("Red", "Green", "Blue"))
        ]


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
