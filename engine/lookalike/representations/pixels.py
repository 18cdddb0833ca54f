"""The pixels themselves as a vector, whole or in a subspace (Liu et al., section II-C)."""

from dataclasses import dataclass

import numpy as np

from lookalike.images.pixels import Array, Pixels, resize
from lookalike.representations.sampleable import Sampleable


@dataclass(frozen=True, eq=False)
class PixelVector(Sampleable):
    shape: tuple[int, int] | None = None
    """The height and width that every picture is stretched to, unless they all have one."""

    match_share, is_linear = 0.05, True
    is_comparable = False  # pictures differ in size
    largest_side = 256  # a basis holds the picture many times over

    @property
    def key(self) -> str:
        return f"pixels/{self.shape}"

    def measurements(self, pixels: Pixels) -> Array:
        return np.ravel(resize(pixels, *self.shape) if self.shape else pixels.astype(np.float32))

    def reconstruct(self, pixels: Pixels) -> Pixels | None:
        if self.subspace is None:
            return None
        return self.subspace.reconstruct(self.measurements(pixels)).reshape(pixels.shape)
