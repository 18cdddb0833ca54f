"""Several representations' distances, called cues, fused into one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.paged import Matrix
from lookalike.representations.augmentations import evened, evenly_lit, reduced
from lookalike.representations.representation import Representation, shared_channels

# Added to the two sides of a fusion, so that neither one's zero silences the other.
SUM_FLOOR, PRODUCT_FLOOR = 0.5, 0.05
_N_SAMPLED = 64
_TYPICAL_DISTANCE = 1  # between two pictures, in units; about DINOv2's on the public sets

Descriptors: TypeAlias = Mapping[Representation, Array]
"""What each cue needs of one picture."""


@dataclass(frozen=True, eq=False)
class Distance:
    """A weighted geometric mean of a sum of cues, and of one more cue. Either may be missing."""

    summed: Mapping[Representation, float]
    """With their weights."""
    shortlister: Representation | None = None
    """The quick cue that picks the rows worth scoring in a large collection."""
    ignore_lighting: bool = False
    ignore_colour: bool = False
    multiplied: Representation | None = None
    exponent: float = 0
    """The multiplied cue's weight in the mean, from 0 to 1."""
    unit: float = 1
    """What the multiplied cue is divided by: see `calibrated`."""

    @cached_property
    def cues(self) -> list[Representation]:
        return [*self.summed, *([self.multiplied] if self.multiplied else [])]

    @cached_property
    def key(self) -> str:
        weights = {**self.summed, **({self.multiplied: self.exponent} if self.multiplied else {})}
        terms = (f"{w:g} {self.stored(c).key} {c.distance_key}" for c, w in weights.items())
        return " + ".join(terms) + ("" if self.unit == 1 else f" / {self.unit:g}")

    def combine(self, distances: Mapping[Representation, Array]) -> Array:
        total = np.asarray(sum(weight * distances[cue] for cue, weight in self.summed.items()))
        if self.multiplied is None:
            return total
        other = 100 * (distances[self.multiplied].clip(0) / self.unit + PRODUCT_FLOOR)
        mean = (total.clip(0) + SUM_FLOOR) ** (1 - self.exponent) * other**self.exponent
        return np.asarray(mean, np.float32)

    def calibrated(self, matrices: Mapping[Representation, Matrix]) -> "Distance":
        """Take the unit from a collection, so that re-ranking treats vectors of any scale alike.

        It is a power of two, so that it outlasts small changes, and a stored graph with it.
        """
        if (cue := self.multiplied) is None:
            return self
        if cue.distance_unit:
            return replace(self, unit=cue.distance_unit)
        some = matrices[cue][np.arange(min(len(matrices[cue]), _N_SAMPLED))]  # in a random order
        apart = np.concatenate([cue.distances(row, some) for row in some])
        typical = np.median(apart[apart > 0]) if (apart > 0).any() else _TYPICAL_DISTANCE
        return replace(self, unit=float(2 ** np.rint(np.log2(typical / _TYPICAL_DISTANCE))))

    def stored(self, cue: Representation, reduction: float = 1) -> Representation:
        """Say whose stored codes a cue needs, of pictures that are reduced by a factor."""
        lit = evenly_lit(cue) if self.evens(cue) else cue
        return lit if reduction == 1 or cue.ignores_size else reduced(lit, reduction)

    def evens(self, cue: Representation) -> bool:
        """Say whether a cue sees pictures at a standard brightness and contrast."""
        return self.ignore_lighting and cue in self.cues

    def lit(self, pixels: Pixels) -> Pixels:
        return evened(pixels) if self.ignore_lighting else pixels

    def channels(self, query_has_colour: bool, collection_has_colour: bool) -> int:
        return shared_channels(query_has_colour and not self.ignore_colour, collection_has_colour)
