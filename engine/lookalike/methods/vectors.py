"""What the methods share that describe a picture, query or not, by one vector."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.images.regions import Box, central, crop


class VectorMethod(ABC):
    """Features are two rows of one length: the picture in grey, and in colour."""

    @abstractmethod
    def vector(self, pixels: Pixels) -> Array:
        """Of 8-bit pixels, grey or colour."""

    def describe(self, pixels: Pixels, box: Box | None = None) -> Array:
        return np.stack([self.probe(pixels, 1, box), self.probe(pixels, 3, box)])

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        return np.stack([self.probe_features(one, channels) for one in features])

    def probe(self, pixels: Pixels, channels: int, box: Box | None = None) -> Array:
        return self.vector(to_bytes(with_channels(central(crop(pixels, box)), channels))).astype(
            np.float32
        )

    def probe_features(self, features: Array, channels: int) -> Array:
        row: Array = features[int(channels == 3)]
        return row


def quantise(pixels: Pixels, n_levels: int) -> Array:
    """Each pixel's cell, with every axis of grey or of the RGB cube cut into `n_levels`."""
    levels = (pixels.astype(np.uint16) * n_levels) >> 8
    if pixels.ndim == 2:
        return levels
    cells: Array = (levels[..., 0] * n_levels + levels[..., 1]) * n_levels + levels[..., 2]
    return cells
