"""The answer to a query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.images.regions import Box
from lookalike.items.item import Item
from lookalike.representations.representation import Representation


@dataclass(frozen=True, slots=True)
class Hit:
    """An item and its score. Higher is better, and scores compare only within one query."""

    item: Item
    score: float


class TopRanks(NamedTuple):
    """Some of a ranking, best first."""

    places: Array
    """Among its items."""
    ranks: Array
    """From 1. They skip where a filter has left items out."""
    scores: Array


@dataclass(frozen=True)
class Ranking:
    """Items with their scores. They are sorted only as far as they are asked for."""

    items: Sequence[Item]
    values: Array
    """The scores, in the items' order. Equal scores keep that order."""
    left_out: Sequence[int] = ()
    """The places of the query's own items, which have no rank."""
    wanted: Array | None = None
    """A mask of those that pass the query's filters, if it has any."""
    close: bool = True
    """False if even the best is farther than the collection's images are from their own."""
    close_rank: int | None = None
    """The rank at which the look-alikes end, or None if the method cannot tell."""
    copy_rank: int = 0
    """The rank at which the query's copies end, once a full comparison has confirmed them."""
    near_copy_rank: int = 0
    """The rank at which what may be a retouched copy ends."""
    provisional: bool = False
    """Whether it would be better once indexing has ended."""
    cues: Sequence[Representation] = ()
    """The representations by which pictures were compared. Words alone have none."""
    boxes: Mapping[int, Box] = field(default_factory=dict)
    """Where a region was found, by place among the items, in those that were looked into."""

    def best(self, count: int | None = None, among: Array | None = None) -> TopRanks:
        """Sort the best few, or all. `among` is a further mask."""
        is_ranked = np.ones(len(self.values), bool)
        is_ranked[list(self.left_out)] = False
        passes = is_ranked.copy()
        for mask in (self.wanted, among):
            passes &= True if mask is None else mask
        if count is not None and count < len(passing := self.values[passes]):
            is_ranked &= ~(self.values < -np.partition(-passing, count)[count])
        order = np.flatnonzero(is_ranked)
        order = order[np.argsort(-self.values[order], kind="stable")]
        kept = np.flatnonzero(passes[order])[:count]
        return TopRanks(order[kept], kept + 1, self.values[order[kept]])

    @cached_property
    def order(self) -> Array:
        return self.best().places

    def hits(self, count: int | None = None) -> list[Hit]:
        places, _, scores = self.best(count)
        return [
            Hit(self.items[n], s) for n, s in zip(places.tolist(), scores.tolist(), strict=True)
        ]
