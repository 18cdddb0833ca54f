"""Histogram intersection (Swain and Ballard, 1991)."""

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.methods.settings import SearchSettings
from lookalike.methods.vectors import VectorMethod, quantise


class Histogram(VectorMethod):
    """The bins are shared out over the RGB cube's three axes, or over up to 256 grey levels."""

    def __init__(self, settings: SearchSettings) -> None:
        self._grey_levels = min(settings.histogram_bins, 256)
        self._colour_levels: int = round(settings.histogram_bins ** (1 / 3))
        self.key = f"histogram/{self._grey_levels}/{self._colour_levels}"

    def vector(self, pixels: Pixels) -> Array:
        cells = quantise(pixels, self._grey_levels if pixels.ndim == 2 else self._colour_levels)
        length = max(self._grey_levels, self._colour_levels**3)
        return np.bincount(cells.ravel(), minlength=length) / cells.size

    def score(self, probe: Array, table: Array) -> Array:
        filled = np.flatnonzero(probe)
        scores: Array = np.minimum(table[:, filled], probe[filled]).sum(axis=1, dtype=np.float64)
        return scores
