"""The answer to a query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookalike.images.items import Item
from lookalike.images.pixels import Array


@dataclass(frozen=True, slots=True)
class Hit:
    """An item and its score. Higher is better, and scores compare only within one query."""

    item: Item
    score: float


@dataclass(frozen=True)
class Ranking:
    """Items, best first. Hits are made only as they are asked for."""

    items: Sequence[Item]
    order: Array
    scores: Array  # in rank order
    ranks: Array
    """From 1. They skip where the search was within a label or a folder."""
    close: bool = True
    """False if even the best is farther than the collection's images are from their own."""
    close_rank: int | None = None
    """The rank at which the look-alikes end, or None if the method cannot tell."""
    copy_rank: int = 0
    """The rank at which the query's copies end."""
    near_copy_rank: int = 0
    """The rank at which what may be a retouched copy ends."""
    provisional: bool = False
    """Whether it would be better once indexing has ended."""

    @classmethod
    def of(cls, items: Sequence[Item], scores: Array, left_out: Sequence[int]) -> "Ranking":
        """Rank by scores that are in the items' order. Equal scores keep that order."""
        order = np.argsort(-scores, kind="stable")
        order = order[~np.isin(order, left_out)] if left_out else order
        return cls(items, order, scores[order], np.arange(1, len(order) + 1))

    def only(self, wanted: Array) -> "Ranking":
        """Keep the items that a mask, in the items' order, marks."""
        kept = wanted[self.order]
        return replace(
            self, order=self.order[kept], scores=self.scores[kept], ranks=self.ranks[kept]
        )

    def __len__(self) -> int:
        return len(self.order)

    def __iter__(self) -> Iterator[Hit]:
        for index, score in zip(self.order, self.scores, strict=True):
            yield Hit(self.items[index], float(score))
