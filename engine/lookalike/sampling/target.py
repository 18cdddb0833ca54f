"""The image that samples are drawn for, and the verdict on them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.representations.sampleable import Marginal, Sampleable


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    """The name that the representation is registered under."""
    representation: Sampleable
    original: Pixels  # 8-bit, at the working size
    neighbour_distance: float
    """How far real images typically are from their nearest neighbour."""
    neighbours: str
    """Which images those are."""

    @cached_property
    def code(self) -> Array:
        return self.representation.encode(self.original)

    @cached_property
    def reconstruction(self) -> Pixels | None:
        return self.reconstruct(self.original)

    @cached_property
    def marginals(self) -> list[Marginal]:
        return self.representation.marginals(self.original)

    @property
    def tolerance(self) -> float:
        """The greatest distance at which a sample has matched."""
        return self.representation.match_share * self.neighbour_distance

    def reconstruct(self, pixels: Pixels) -> Pixels | None:
        found = self.representation.reconstruct(pixels)
        return None if found is None else to_bytes(found)

    def distance(self, pixels: Pixels) -> float:
        code = self.representation.encode(pixels)
        return float(self.representation.pairwise(code[None], self.code[None])[0, 0])

    def for_image(self, original: Pixels) -> "Target":
        return replace(self, original=original)


def neighbour_distance(distances: Array) -> float:
    """From all the distances among some images, the median one to the nearest different image."""
    apart = np.where(distances > 1e-5 * distances.max(), distances, np.inf).min(axis=1)
    return float(np.median(apart)) if np.isfinite(apart).all() else 0.0
