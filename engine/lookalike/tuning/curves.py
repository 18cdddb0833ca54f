"""Curves of retrieval quality against dimension, their hull, and its best point."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.spatial import ConvexHull

from lookalike.images.pixels import Array
from lookalike.validation.metrics import Criterion, Ranks, standard_error

Place: TypeAlias = tuple[str, int]
"""A curve and a dimension."""

_TIE = 1e-9
_CLIMBED = 0.9  # the share of the hull's rise after which the curves are worth comparing
_LOW_QUANTILE = 0.05


def upper_hull(curves: Array) -> tuple[Array, Array]:
    """Find the corners of the least concave curve above (n_curves, n_dimensions) (Fig. 1).

    It returns their dimensions, from 1, and their values.
    """
    top = curves.max(axis=0)
    dimensions = np.arange(1, len(top) + 1)
    # Two feet below the ends leave only the upper side open, and give a flat curve an area.
    feet = [(1, top.min() - 1), (len(top), top.min() - 1)]
    vertices = ConvexHull(np.vstack([np.column_stack([dimensions, top]), feet])).vertices
    corners = np.sort(vertices[vertices < len(top)])
    return dimensions[corners], top[corners]


@dataclass(frozen=True)
class Curve:
    """The mean over the queries at dimensions 1, 2, ..., and its standard error."""

    mean: Array
    error: Array
    n_queries: int

    @classmethod
    def of(cls, values: Array) -> "Curve":
        return cls(values.mean(axis=0), standard_error(values), len(values))

    @property
    def band(self) -> tuple[Array, Array]:
        return (self.mean - self.error).clip(0, 1), (self.mean + self.error).clip(0, 1)


@dataclass(frozen=True)
class Point:
    curve: str
    dimension: int
    value: float

    @property
    def place(self) -> Place:
        return self.curve, self.dimension


@dataclass(frozen=True)
class Chart:
    """Some curves, by name, with their hull and their best point."""

    curves: dict[str, Curve]
    hull: tuple[Array, Array]
    best: Point
    envelope: Array
    """The best of the curves at each dimension."""
    sign: int
    """1 if higher is better, and -1 if lower is."""

    @classmethod
    def of(cls, ranks: Mapping[str, Ranks], criterion: Criterion, recall: float) -> "Chart":
        """Chart some ranks. The hull lies above precision curves, and below error curves."""
        curves = {name: Curve.of(r.values(criterion, recall)) for name, r in ranks.items()}
        sign = 1 if criterion == "precision" else -1
        gains = sign * np.array([curve.mean for curve in curves.values()])
        dimensions, heights = upper_hull(gains)
        # Easy collections tie at many points. The whole ranking decides, and then fewest features.
        tied = gains >= gains.max() - _TIE
        merits = np.where(tied, 0.0, -1.0)
        for row, found in enumerate(ranks.values()):
            if tied.sum() > 1 and tied[row].any():
                merits[row] += tied[row] * found.average_precisions.mean(axis=0)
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
