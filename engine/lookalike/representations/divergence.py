"""A symmetric distance between two pictures' Gauss mixtures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.images.patches import PATCH_SIDE, in_colour, patches_at
from lookalike.images.pixels import Array, Pixels
from lookalike.mixtures import pairs
from lookalike.mixtures.mixture import log_likelihoods
from lookalike.representations.evidence import Evidence, Subimage
from lookalike.representations.mixtures import MixtureRepresentation, stack_mixtures

_KNEE = 10  # nats
_MOST_PATCHES = 4000
_MOST_NATS = 20  # that one patch can count for, either way


@dataclass(frozen=True, eq=False)
class Divergence(MixtureRepresentation):
    """The Kullback-Leibler divergences from the query's mixture to a picture's and back, added."""

    aspect: str = "both"
    robust: bool = True
    """Whether a part that the other mixture cannot explain costs only logarithmically."""

    cue_title = "Fine texture"

    @property
    def distance_key(self) -> str:
        return f"divergence/{self.aspect}/{_KNEE * self.robust}"

    def _kept(self, channels: int) -> slice:
        """Select the aspect's coordinates. Each channel's first one is its patch's mean."""
        if self.aspect == "texture":
            return slice(1, max(self.mixtures.dimension, 2))
        return slice(channels if self.aspect == "colour" else self.mixtures.dimension)

    def coordinates(self, patches: Array, channels: int) -> Array:
        kept = self._kept(channels)
        planes = in_colour(patches) if channels == 3 else patches[:1]
        return self.mixtures.basis.coordinates(planes, kept.stop)[kept]

    def pack(self, codes: Sequence[Array], channels: int) -> Array:
        return pairs.pack(stack_mixtures(codes, channels).marginal(self._kept(channels)))

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        return np.asarray(pairs.losses(descriptor, matrix, _KNEE * self.robust).sum(axis=0))

    def evidence(self, sought: Subimage, picture: Subimage, channels: int) -> Evidence:
        other, own = self.pack([p.code(self) for p in (sought, picture)], channels)
        return self.likelihood_ratios(picture.pixels, other, own, channels)

    def likelihood_ratios(
        self, pixels: Pixels, other: Array, own: Array, channels: int
    ) -> Evidence:
        """Map how much likelier patches are under another packed mixture than under their own."""
        height, width = pixels.shape[:2]
        stride = max(2, math.ceil(math.sqrt(height * width / _MOST_PATCHES)))
        lattice = np.indices([(side - PATCH_SIDE) // stride + 1 for side in (height, width)])
        samples = self.coordinates(patches_at(pixels, stride * lattice.reshape(2, -1)), channels)
        under_other, under_own = (log_likelihoods(samples, pairs.unpack(m)) for m in (other, own))
        nats = (under_other - under_own).clip(-_MOST_NATS, _MOST_NATS)
        return Evidence(nats.reshape(lattice.shape[1:]), stride, (height, width))
