"""Cues weighed into one distance."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from lookalike.features.extractor import Extractor
from lookalike.features.views import evened, evenly_lit, reduced
from lookalike.images.pixels import Array, Pixels
from lookalike.ranking.cue import Cue, shared_channels

# Added to the two sides of a fusion, so that neither one's zero silences the other.
SUM_FLOOR, NETWORK_FLOOR = 0.5, 0.05

Descriptors: TypeAlias = Mapping[Cue, Array]
"""What each cue needs of one picture."""


@dataclass(frozen=True, eq=False)
class Distance:
    """A weighted sum of cues, perhaps fused with a network's distance by a geometric mean."""

    weights: Mapping[Cue, float]
    shortlister: Cue | None = None
    """The quick cue that picks the rows worth scoring in a large collection."""
    ignore_lighting: bool = False
    ignore_colour: bool = False
    network: Cue | None = None
    network_weight: float = 0

    @cached_property
    def cues(self) -> list[Cue]:
        return [*self.weights, *([self.network] if self.network else [])]

    def combine(self, distances: Mapping[Cue, Array]) -> Array:
        total = np.asarray(sum(weight * distances[cue] for cue, weight in self.weights.items()))
        if self.network is None:
            return total
        learned, share = 100 * (distances[self.network] + NETWORK_FLOOR), self.network_weight
        return np.asarray((total.clip(0) + SUM_FLOOR) ** (1 - share) * learned**share, np.float32)

    @cached_property
    def key(self) -> str:
        weights = {**self.weights, **({self.network: self.network_weight} if self.network else {})}
        return " + ".join(f"{w:g} {self.extractor(c).key} {c.key}" for c, w in weights.items())

    def extractor(self, cue: Cue, factor: float = 1) -> Extractor:
        """Say what a cue needs stored, of pictures that are reduced by a factor."""
        lit = evenly_lit(cue.extractor) if self.evens(cue) else cue.extractor
        return lit if factor == 1 or cue.ignores_size else reduced(lit, factor)

    def evens(self, cue: Cue) -> bool:
        return self.ignore_lighting and cue in self.cues

    def lit(self, pixels: Pixels) -> Pixels:
        return evened(pixels) if self.ignore_lighting else pixels

    def channels(self, query_has_colour: bool, collection_has_colour: bool) -> int:
        return shared_channels(query_has_colour and not self.ignore_colour, collection_has_colour)
