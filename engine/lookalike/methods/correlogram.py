"""The colour autocorrelogram (Huang, Kumar, Mitra, Zhu and Zabih, 1997)."""

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.methods.vectors import VectorMethod, quantise

DISTANCES = (1, 3, 5, 7)
N_COLOURS = 64


class Correlogram(VectorMethod):
    """For each colour and distance, the chance that a pixel that far from one has it too."""

    key = "correlogram"

    def vector(self, pixels: Pixels) -> Array:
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

    def score(self, probe: Array, table: Array) -> Array:
        """Minus their relative L1 distance."""
        distances: Array = (np.abs(table - probe) / (1 + table + probe)).sum(
            axis=1, dtype=np.float64
        )
        return -distances
