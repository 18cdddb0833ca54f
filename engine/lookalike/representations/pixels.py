"""Linear subspaces of the pixels."""

from dataclasses import dataclass

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.representations.linear import Subspace
from lookalike.representations.representation import Representation


def pixel_vector(pixels: Pixels) -> Array:
    return pixels.astype(np.float32).ravel()


@dataclass(frozen=True)
class PixelRepresentation(Representation):
    """For images of the one shape that its subspace was learned on."""

    subspace: Subspace
    match_share = 0.05

    def vector(self, pixels: Pixels) -> Array:
        return pixel_vector(pixels)

    def reconstruct(self, pixels: Pixels) -> Pixels:
        return self.subspace.reconstruct(self.vector(pixels)).reshape(pixels.shape)
