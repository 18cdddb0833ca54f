"""Curves of retrieval quality against dimension, their hull, and its best point."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from lookalike.images.pixels import Array
from lookalike.studies.metrics import hits_needed
from lookalike.studies.tuning.hull import upper_hull

Measure: TypeAlias = Literal["precision", "error"]


@dataclass(frozen=True)
class Ranks:
    """Where each query's relevant items stood, in each dimension. Any recall follows from it."""

    ranks: Array  # (n_queries, n_dimensions, most relevant), padded with zeros

    @classmethod
    def stack(cls, each: Sequence[Array]) -> "Ranks":
        ranks = np.zeros((len(each), len(each[0]), max(r.shape[1] for r in each)), np.uint16)
        for row, found in zip(ranks, each, strict=True):
            row[:, : found.shape[1]] = found
        return cls(ranks)

    @classmethod
    def at_one_point(cls, each: Sequence[Array]) -> "Ranks":
        return cls.stack([ranks[None] for ranks in each])

    @property
    def average_precisions(self) -> Array:
        """(n_queries, n_dimensions)"""
        found = np.arange(1, self.ranks.shape[2] + 1, dtype=np.float32) * (self.ranks[:, :1] > 0)
        sums = (found / np.maximum(self.ranks, 1)).sum(axis=2, dtype=np.float64)
        return np.asarray(sums / found.max(axis=2))

    @cached_property
    def mean_average_precision(self) -> Array:
        """(n_dimensions,)"""
        return np.asarray(self.average_precisions.mean(axis=0))

    def values(self, measure: Measure, recall: float) -> Array:
        """(n_queries, n_dimensions). The probability of error is that of a wrong first hit."""
        if measure == "error":
            return (self.ranks[..., 0] > 1).astype(np.float64)
        needed = hits_needed(recall, np.count_nonzero(self.ranks[:, 0], axis=-1))
        precision: Array = needed[:, None] / self.ranks[np.arange(len(needed)), :, needed - 1]
        return precision


@dataclass(frozen=True)
class Curve:
    """The mean over the queries at dimensions 1, 2, ..., and its standard error."""

    mean: Array
    error: Array
    n_queries: int

    @classmethod
    def of(cls, values: Array) -> "Curve":
        error = values.std(axis=0) / np.sqrt(max(len(values) - 1, 1))
        return cls(values.mean(axis=0), error, len(values))

    @property
    def band(self) -> tuple[Array, Array]:
        return (self.mean - self.error).clip(0, 1), (self.mean + self.error).clip(0, 1)


@dataclass(frozen=True)
class Point:
    transform: str
    dimension: int
    value: float


@dataclass(frozen=True)
class Chart:
    curves: dict[str, Curve]
    hull: tuple[Array, Array]
    best: Point
    envelope: Array
    """The best of the curves at each dimension."""

    @classmethod
    def of(cls, ranks: Mapping[str, Ranks], measure: Measure, recall: float) -> "Chart":
        """The hull lies above precision curves, and below error curves."""
        curves = {name: Curve.of(r.values(measure, recall)) for name, r in ranks.items()}
        sign = 1 if measure == "precision" else -1
        gains = sign * np.array([curve.mean for curve in curves.values()])
        dimensions, heights = upper_hull(gains)
        # Easy collections tie at many points. The whole ranking decides, and then fewest features.
        tied = gains >= gains.max() - 1e-9
        merits = np.where(tied, 0.0, -1.0)
        for row, found in enumerate(ranks.values()):
            if tied.sum() > 1 and tied[row].any():
                merits[row] += tied[row] * found.mean_average_precision
        column, row = divmod(int(merits.T.round(6).argmax()), len(curves))
        best = Point(list(curves)[row], column + 1, float(sign * gains[row, column]))
        return cls(curves, (dimensions, sign * heights), best, sign * gains.max(axis=0))
