"""The answer to a query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookalike.collection.items import Hit, Item
from lookalike.images.pixels import Array

AGAINST = 0.5
"""The weight of the examples marked less, beside those marked more."""
_HALF_MERIT_RANK = 20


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
    provisional: bool = False
    """Whether it would be better once indexing has ended."""

    @classmethod
    def of(cls, items: Sequence[Item], scores: Array, left_out: Sequence[int]) -> "Ranking":
        """From scores in the items' order, which equal scores keep."""
        order = np.argsort(-scores, kind="stable")
        order = order[~np.isin(order, left_out)] if left_out else order
        return cls(items, order, scores[order], np.arange(1, len(order) + 1))

    def only(self, wanted: Array) -> "Ranking":
        """`wanted` is in the items' order."""
        kept = wanted[self.order]
        return replace(
            self, order=self.order[kept], scores=self.scores[kept], ranks=self.ranks[kept]
        )

    def __len__(self) -> int:
        return len(self.order)

    def __iter__(self) -> Iterator[Hit]:
        for index, score in zip(self.order, self.scores, strict=True):
            yield Hit(self.items[index], float(score))


def fused(own: Array, more: Sequence[Array], less: Sequence[Array]) -> Array:
    """Several examples' scores as one."""
    if not more and not less:
        return own
    liked = np.mean([_merits(scores) for scores in (own, *more)], axis=0)
    return np.asarray(liked - AGAINST * np.mean([_merits(s) for s in less] or [0 * own], axis=0))


def _merits(scores: Array) -> Array:
    """Examples share no scale, so each gets 1 at its runner-up and a half at its twentieth."""
    ordered = np.sort(scores)[::-1]
    top, middling = (ordered[min(rank, len(scores) - 1)] for rank in (1, _HALF_MERIT_RANK))
    gaps = (top - scores) / (top - middling + 1e-9)
    return np.asarray(1 / (1 + gaps.clip(-0.1)))
