"""Curves of retrieval quality against dimension, their hull, and its best point."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from lookalike.images.pixels import Array
from lookalike.tuning.hull import upper_hull
from lookalike.validation.metrics import hits_needed

Measure: TypeAlias = Literal["precision", "error"]
Place: TypeAlias = tuple[str, int]
"""A curve and a dimension."""

_TIE = 1e-9
_CLIMBED = 0.9  # the share of the hull's rise after which the curves are worth comparing
_LOW_QUANTILE = 0.05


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

    @property
    def place(self) -> Place:
        return self.transform, self.dimension


@dataclass(frozen=True)
class Chart:
    curves: dict[str, Curve]
    hull: tuple[Array, Array]
    best: Point
    envelope: Array
    """The best of the curves at each dimension."""
    sign: int
    """1 if higher is better, and -1 if lower is."""

    @classmethod
    def of(cls, ranks: Mapping[str, Ranks], measure: Measure, recall: float) -> "Chart":
        """The hull lies above precision curves, and below error curves."""
        curves = {name: Curve.of(r.values(measure, recall)) for name, r in ranks.items()}
        sign = 1 if measure == "precision" else -1
        gains = sign * np.array([curve.mean for curve in curves.values()])
        dimensions, heights = upper_hull(gains)
        # Easy collections tie at many points. The whole ranking decides, and then fewest features.
        tied = gains >= gains.max() - _TIE
        merits = np.where(tied, 0.0, -1.0)
        for row, found in enumerate(ranks.values()):
            if tied.sum() > 1 and tied[row].any():
                merits[row] += tied[row] * found.mean_average_precision
        column, row = divmod(int(merits.T.round(6).argmax()), len(curves))
        best = Point(list(curves)[row], column + 1, float(sign * gains[row, column]))
        return cls(curves, (dimensions, sign * heights), best, sign * gains.max(axis=0), sign)

    def owners(self, dimension: int) -> list[str]:
        """Name the curves that are best at a dimension, such as a vertex of the hull."""
        top, at = self.envelope[dimension - 1], dimension - 1
        return [name for name, curve in self.curves.items() if abs(curve.mean[at] - top) <= _TIE]

    @property
    def span(self) -> tuple[float, float]:
        """The least and greatest values of the part where the curves differ.

        It leaves out the steep climb of the first few dimensions, and a slow curve's lateness.
        Every curve's peak and end are within it.
        """
        gains = self.sign * np.array([curve.mean for curve in self.curves.values()])
        top = gains.max(axis=0)
        knee = int(np.argmax(top >= top[0] + _CLIMBED * (top.max() - top[0]) - _TIE))
        worst = min(np.quantile(gains[:, knee:], _LOW_QUANTILE), gains[:, -1].min())
        low, high = sorted((self.sign * float(worst), self.best.value))
        return low, high
