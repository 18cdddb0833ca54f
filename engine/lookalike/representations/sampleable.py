"""What a representation must also have for a sampler to draw images with a given code."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.colour import MID_GREY
from lookalike.images.pixels import Array, Pixels
from lookalike.representations.representation import Representation
from lookalike.subspaces.subspace import Subspace, TrainingVectors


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Sampleable(Representation):
    """Liu, Srivastava and Wang's f: a picture's `measurements`, and any projection of them."""

    subspace: Subspace | None = field(default=None, repr=False)
    """What `fit` has learned."""

    # Within half the way to a neighbour, no real image is nearer to the sample than the original.
    match_share: ClassVar[float] = 0.5
    """A sample has matched once its distance is at most this share of real neighbours'."""
    is_linear: ClassVar[bool] = False
    """Whether its code is linear in the pixels, so that all pictures must have one shape."""

    @abstractmethod
    def measurements(self, pixels: Pixels) -> Array:
        """Return a picture's code before any subspace is applied."""

    def encode(self, pixels: Pixels) -> Array:
        vector = self.measurements(pixels)
        return self.subspace.project(vector) if self.subspace else vector

    def fit(self, training: TrainingVectors) -> Self:
        """Learn the subspace from some pictures' `measurements`."""
        assert self.learn is not None
        return replace(self, subspace=self.learn(training))

    @property
    def sampleable(self) -> "Sampleable":
        return self

    @property
    def n_layers(self) -> int:
        """How many layers its code can be taken from, if it is a network's."""
        return 0

    @property
    def usual_side(self) -> int | None:
        """The longer side that it brings every picture to by default, if it resizes them."""
        return None

    @property
    def largest_side(self) -> int:
        return 512

    def for_pictures(self, channels: int, side: int, layer: int | None) -> "Sampleable":
        """Return it for pictures of these channels and this longer side, at a network's layer."""
        return self

    def sized(self, pixels: Pixels) -> Pixels:
        """Stretch a picture as the representation would, before it is sampled."""
        return pixels

    def pairwise(self, these: Array, those: Array) -> Array:
        """Return the (n_these, n_those) distances between two stacks of codes."""
        return np.asarray(scipy.spatial.distance.cdist(these, those))

    def reconstruct(self, pixels: Pixels) -> Pixels | None:
        """Return the image that a picture's code alone gives back, if there is one."""
        return None

    def marginals(self, pixels: Pixels) -> list[Marginal]:
        """List the histograms that a picture's code is made of, if any."""
        return []
