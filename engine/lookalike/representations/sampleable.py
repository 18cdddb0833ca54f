"""What a representation must also have for a sampler to draw images with a given code."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.colour import MID_GREY
from lookalike.images.pixels import Array, Pixels
from lookalike.representations.representation import Representation
from lookalike.spectral.filters import FilterTags
from lookalike.subspaces.subspace import Subspace, TrainingVectors, learn_pca


@dataclass(frozen=True)
class Marginal:
    """The histogram of one filter's responses to an image."""

    name: str
    kernel: Array  # (height, width, n_channels)
    edges: Array
    """Between the bins; the outermost bins are open."""
    shares: Array

    @cached_property
    def picture(self) -> Pixels:
        """The kernel on a square of mid grey, all filters to one scale unless they are larger."""
        margins = [(max(0, 9 - side) // 2,) * 2 for side in self.kernel.shape[:2]]
        sees_brightness = abs(np.sign(self.kernel).sum(axis=2)).max() == 3
        kernel = self.kernel.sum(axis=2, keepdims=True) if sees_brightness else self.kernel
        padded = np.pad(kernel / (np.abs(kernel).max() or 1), [*margins, (0, 0)])
        return np.asarray(MID_GREY + 127 * padded).squeeze()


@dataclass(frozen=True, eq=False, kw_only=True)
class Sampleable(Representation):
    """Liu, Srivastava and Wang's f: a picture's `measurements`, and any projection of them.

    It is the code that Search and Recognise use, for pictures of one size and one kind of colour.
    """

    subspace: Subspace | None = field(default=None, repr=False)
    """What `fit` has learned."""
    regression: Array | None = field(default=None, repr=False)
    """(n_components, n_values): how the training measurements vary with their codes."""
    without: frozenset[str] = frozenset()
    """The families and scales of filters that are switched off. Their part of a code is zero."""

    # Within half the way to a neighbour, no real image is nearer to the sample than the original.
    match_share: ClassVar[float] = 0.5
    """A sample has matched once its distance is at most this share of real neighbours'."""
    is_linear: ClassVar[bool] = False
    """Whether its code is linear in the pixels, so that all pictures must have one shape."""
    values_per_filter: ClassVar[int] = 0
    takes_components: ClassVar[bool] = False
    """Whether it can be reduced to principal components on request."""

    @abstractmethod
    def measurements(self, pixels: Pixels) -> Array:
        """Return a picture's (n_values,) code before any subspace is applied."""

    def encode(self, pixels: Pixels) -> Array:
        return self.project(self.measurements(pixels))

    def project(self, measurements: Array) -> Array:
        """Turn (..., n_values) measurements into codes."""
        return self.subspace.project(measurements) if self.subspace else self.masked(measurements)

    def masked(self, codes: Array) -> Array:
        """Zero the values of the filters that are off, in (..., n_values or more) codes."""
        if not self.without:
            return codes
        kept = self.kept_filters.repeat(self.values_per_filter)
        return np.asarray(codes * np.pad(kept, (0, codes.shape[-1] - len(kept))))

    def fit(self, training: TrainingVectors) -> Self:
        """Learn the subspace from some pictures' `measurements`."""
        subspace = (self.learn or learn_pca)(training)
        if self.is_linear:
            return replace(self, subspace=subspace)
        centred = (training.vectors - subspace.mean).astype(np.float64)
        regression = np.linalg.lstsq(centred @ subspace.basis.T, centred)[0]
        return replace(self, subspace=subspace, regression=regression)

    def expected_measurements(self, code: Array) -> Array:
        """Return measurements that have this code, and are otherwise like the training images'."""
        if self.subspace is None:
            return code
        guess = self.subspace.mean + (0 if self.regression is None else code @ self.regression)
        missing = code - self.subspace.project(guess)
        return np.asarray(guess + np.linalg.lstsq(self.subspace.basis, missing)[0])

    @property
    def sampleable(self) -> "Sampleable":
        return self

    @property
    def filter_tags(self) -> list[FilterTags]:
        """Each filter's family and scale, if its measurements are a block for each filter."""
        return []

    @property
    def kept_filters(self) -> Array:
        """A mask of the filters that are switched on."""
        return np.array([self.without.isdisjoint(tags) for tags in self.filter_tags], bool)

    @property
    def n_layers(self) -> int:
        """How many layers its code can be taken from instead, if it is a network's."""
        return 0

    @property
    def largest_side(self) -> int:
        return 512

    def for_pictures(self, channels: int, side: int | None, layer: int | None) -> "Sampleable":
        """Return it for pictures of these channels, and for any other side or layer than usual."""
        return self

    def sized(self, pixels: Pixels) -> Pixels:
        """Bring a picture to the form in which the representation sees it."""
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
