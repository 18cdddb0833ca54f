"""Cues weighed into one distance, and a collection's matrices under it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from lookalike.features.extractor import Extractor
from lookalike.features.views import evened, evenly_lit, reduced
from lookalike.images.pixels import Array, Pixels
from lookalike.ranking.cue import Cue, shared_channels

SHORTLIST = 3000
# Added to the two sides of a fusion, so that neither one's zero silences the other.
SUM_FLOOR, NETWORK_FLOOR = 0.5, 0.05

Descriptors: TypeAlias = Mapping[Cue, Array]
"""What each cue needs of one picture."""


@dataclass(frozen=True, eq=False)
class Distance:
    """A weighted sum of cues, perhaps fused with a network's distance by a geometric mean."""

    weights: Mapping[Cue, float]
    shortlister: Cue | None = None
    """The cue, of int8 vectors, that picks the rows worth scoring in a large collection."""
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


@dataclass(frozen=True)
class Gallery:
    """Each cue's matrix, with a row for each of a collection's pictures."""

    distance: Distance
    matrices: Mapping[Cue, Array]
    channels: int

    def __len__(self) -> int:
        return len(next(iter(self.matrices.values())))

    def __getitem__(self, row: int) -> Descriptors:
        return {cue: matrix[row] for cue, matrix in self.matrices.items()}

    def distances(self, one: Descriptors, rows: Array | None = None) -> Array:
        parts = {c: c.distances(one[c], self.matrices[c], rows) for c in self.distance.cues}
        return self.distance.combine(parts)

    def rough_distances(self, one: Descriptors) -> Array:
        cue = self.distance.shortlister
        return cue.distances(one[cue], self.matrices[cue], None) if cue else self.distances(one)

    def nearest_view(
        self, views: Sequence[Descriptors], among: Array | None = None
    ) -> tuple[Array, Array]:
        """Return each row's distance to the nearest view, and the rows that were scored in full.

        In a large gallery those are the shortlist, and the others follow in its cue's order.
        Rows outside the mask `among` are infinitely far.
        """
        rows = np.arange(len(self)) if among is None else np.flatnonzero(among)
        found = np.full(len(self), np.inf, np.float32)
        if self.distance.shortlister is None or len(rows) <= 2 * SHORTLIST:
            some = None if among is None else rows
            exact = np.min([self.distances(view, some) for view in views], axis=0)
            found = found.astype(exact.dtype)
            found[rows] = exact
            return found, rows
        found[rows] = np.min([self.rough_distances(view) for view in views], axis=0)[rows]
        rows = np.sort(np.argpartition(found, SHORTLIST)[:SHORTLIST])
        exact = np.min([self.distances(view, rows) for view in views], axis=0)
        found += exact.max()
        found[rows] = exact
        return found, rows
