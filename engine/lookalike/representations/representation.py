"""What every representation provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.colour import MID_GREY
from lookalike.images.pixels import Array, Pixels
from lookalike.representations.linear import Subspace


@dataclass(frozen=True)
class Marginal:
    """The histogram of one filter's responses to an image."""

    name: str
    kernel: Array  # (height, width, n_channels)
    edges: Array
    """Between the bins; the outermost bins are open."""
    shares: Array

    @property
    def picture(self) -> Pixels:
        """The kernel on a square of mid grey, all filters to one scale unless they are larger."""
        margins = [(max(0, 9 - side) // 2,) * 2 for side in self.kernel.shape[:2]]
        sees_brightness = abs(np.sign(self.kernel).sum(axis=2)).max() == 3
        kernel = self.kernel.sum(axis=2, keepdims=True) if sees_brightness else self.kernel
        padded = np.pad(kernel / np.abs(kernel).max(), [*margins, (0, 0)])
        return np.asarray(MID_GREY + 127 * padded).squeeze()


class Representation(ABC):
    """The paper's f: an image's `vector`, and then, for a subspace, a projection of it."""

    match_share: ClassVar[float]
    """A sample has matched once its distance is at most this share of real neighbours'."""
    subspace: Subspace | None

    @abstractmethod
    def vector(self, pixels: Pixels) -> Array:
        """Measure an image, before anything that is learned."""

    def sized(self, pixels: Pixels) -> Pixels:
        """Stretch a picture as the representation would, before it is sampled."""
        return pixels

    def project(self, vectors: Array) -> Array:
        return self.subspace.project(vectors) if self.subspace else vectors

    def encode(self, pixels: Pixels) -> Array:
        return self.project(self.vector(pixels))

    def distances(self, these: Array, those: Array) -> Array:
        """Return the (n_these, n_those) distances between two stacks of codes."""
        return np.asarray(scipy.spatial.distance.cdist(these, those))

    def distance(self, this: Array, that: Array) -> float:
        return float(self.distances(this[None], that[None])[0, 0])

    def reconstruct(self, pixels: Pixels) -> Pixels | None:
        """The image that its code alone gives back, if there is one."""
        return None

    def marginals(self, pixels: Pixels) -> list[Marginal]:
        return []
