"""Linear subspaces of the pixels."""

from dataclasses import dataclass

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.representations.linear import Subspace
from lookalike.representations.representation import Representation


@dataclass(frozen=True)
class PixelRepresentation(Representation):
    """For images of the one shape that its subspace was learned on."""

    subspace: Subspace | None = None
    match_share = 0.05

    def vector(self, pixels: Pixels) -> Array:
        return pixels.astype(np.float32).ravel()

    def reconstruct(self, pixels: Pixels) -> Pixels | None:
        if self.subspace is None:
            return None
        return self.subspace.reconstruct(self.vector(pixels)).reshape(pixels.shape)
