"""Where in a picture a cue finds what is sought."""

import math
from dataclasses import dataclass

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array

_MAP_SIDE = 512


@dataclass(frozen=True)
class Evidence:
    """How much each window of a picture, on a lattice, is like something that is sought."""

    nats: Array
    """(n_rows, n_columns): about 0 for a match, and below -10 for none."""
    stride: int
    shape: tuple[int, ...]  # the picture's
    side: int = PATCH_SIDE  # a window's

    def heat(self, window: float) -> Array:
        """Make a map from 0 to 1 in the picture's proportions, smoothed over `window` pixels."""
        smooth = scipy.ndimage.gaussian_filter(self.nats, window / 3.5 / self.stride)
        shape = [math.ceil(side * min(1, _MAP_SIDE / max(self.shape))) for side in self.shape]
        # The lattice covers the patches' middles, which stop short of the picture's edges.
        places = [
            ((np.arange(n) + 0.5) * side / n - self.side / 2) / self.stride
            for n, side in zip(shape, self.shape, strict=True)
        ]
        grid = np.meshgrid(*places, indexing="ij")
        nats = scipy.ndimage.map_coordinates(smooth, grid, order=1, mode="nearest")
        return np.asarray(1 / (1 + np.exp(-(nats + 5) / 2.5)), np.float32)

    def best_window(self, height: float, width: float) -> tuple[float, tuple[slice, ...]]:
        """Find the greatest mean over a window of about this size, and where it is."""
        spans = [
            min(max(round((side - self.side) / self.stride) + 1, 1), n)
            for side, n in zip((height, width), self.nats.shape, strict=True)
        ]
        whole = tuple(
            slice(span // 2, n - (span - 1) // 2)
            for span, n in zip(spans, self.nats.shape, strict=True)
        )
        means = scipy.ndimage.uniform_filter(self.nats, spans)[whole]
        corner = np.unravel_index(means.argmax(), means.shape)
        window = tuple(
            slice(at * self.stride, (at + span - 1) * self.stride + self.side)
            for at, span in zip(corner, spans, strict=True)
        )
        return float(means.max()), window
