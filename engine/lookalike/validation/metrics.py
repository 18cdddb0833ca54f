"""Retrieval quality, from the ranks (1 is first) at which a query's relevant items stand."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from lookalike.images.pixels import Array

Criterion: TypeAlias = Literal["precision", "error"]
"""Precision at some recall, or the probability that the first result is wrong."""

FEWEST_TO_JUDGE = 10


def relevant_ranks(scores: Array, relevant: Array) -> Array:
    """Return (..., n_relevant) rising ranks, from (..., n_items) scores. Ties keep their order."""
    in_rank_order = relevant[np.argsort(-scores, axis=-1, kind="stable")]
    return np.nonzero(in_rank_order)[-1].reshape(*scores.shape[:-1], -1) + 1


def average_precision(ranks: Array) -> Array:
    """Average the precision at each of (..., n_relevant) rising ranks."""
    return np.asarray(np.mean(np.arange(1, ranks.shape[-1] + 1) / ranks, axis=-1))


def standard_error(values: Array) -> Array:
    """Estimate the standard error of the mean of (n_queries, ...) values."""
    return np.asarray(values.std(axis=0) / np.sqrt(max(len(values) - 1, 1)))


@dataclass(frozen=True)
class Ranks:
    """Where each query's relevant items stood, at each point of a curve or at just one."""

    ranks: Array  # (n_queries, n_points, most relevant), padded with zeros

    @classmethod
    def stack(cls, each: Sequence[Array]) -> "Ranks":
        """Join the queries' (n_points, n_relevant) ranks."""
        kind = np.min_scalar_type(max(found.max() for found in each))
        ranks = np.zeros((len(each), len(each[0]), max(found.shape[1] for found in each)), kind)
        for row, found in zip(ranks, each, strict=True):
            row[:, : found.shape[1]] = found
        return cls(ranks)

    @classmethod
    def join(cls, parts: Sequence["Ranks"]) -> "Ranks":
        """Pool the queries of several folds."""
        return cls.stack([row for part in parts for row in part.ranks])

    @cached_property
    def _n_relevant(self) -> Array:
        return np.asarray(np.count_nonzero(self.ranks[:, 0], axis=-1))

    @cached_property
    def average_precisions(self) -> Array:
        """(n_queries, n_points)"""
        rows = zip(self.ranks, self._n_relevant, strict=True)
        return np.array([average_precision(row[:, :count]) for row, count in rows])

    @property
    def r_precisions(self) -> Array:
        """(n_queries, n_points): the precision among as many results as there are relevant items.

        Merely sorting the results by label raises the other measures. It leaves this one at chance.
        """
        count = self._n_relevant[:, None]
        return np.asarray(((self.ranks > 0) & (self.ranks <= count[..., None])).sum(axis=2) / count)

    def values(self, criterion: Criterion, recall: float) -> Array:
        """Return (n_queries, n_points). Precision is taken where the recall is first reached."""
        if criterion == "error":
            return (self.ranks[..., 0] > 1).astype(np.float64)
        # Rounded first, because 0.28 * 25 is a hair over 7 in floating point.
        needed = np.ceil(np.round(recall * self._n_relevant, 9)).clip(1).astype(int)
        return np.asarray(needed[:, None] / self.ranks[np.arange(len(needed)), :, needed - 1])


class Gain(NamedTuple):
    """The mean of paired differences, and its standard error."""

    mean: float
    error: float
    n_queries: int

    @classmethod
    def of(cls, differences: Array) -> "Gain":
        each = differences.ravel()
        return cls(float(each.mean()), float(standard_error(each)), len(each))

    @property
    def sign(self) -> int:
        """1 for a real gain, -1 for a real loss, and 0 for what chance could explain."""
        is_real = self.n_queries >= FEWEST_TO_JUDGE and abs(self.mean) > 2 * self.error
        return int(np.sign(self.mean)) if is_real else 0

    @property
    def verdict(self) -> str:
        """Say whether a choice with this gain over the default is worth making."""
        if self.n_queries < FEWEST_TO_JUDGE:
            return "There are too few images to trust this choice; the default is safer."
        return {
            1: "That is a real gain.",
            0: "That is within chance: the default serves about as well.",
            -1: "The default is better: keep it.",
        }[self.sign]
