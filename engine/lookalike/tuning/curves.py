"""Curves of retrieval quality against dimension, their hull, and its best point."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.spatial import ConvexHull

from lookalike.images.pixels import Array
from lookalike.validation.metrics import Criterion, Ranks, standard_error

Place: TypeAlias = tuple[str, int]
"""A curve and a dimension."""

TIE = 1e-9
_CLIMBED = 0.9  # the share of the hull's rise after which the curves are worth comparing
_LOW_QUANTILE = 0.05
# A curve is far behind if its peak is below the median peak by this many times the best one's lead.
_FAR_BEHIND, _LEAST_GAP = 3, 0.05


def upper_hull(curves: Array, x: Array | None = None) -> tuple[Array, Array]:
    """Find the corners of the least concave curve above (n_curves, n_dimensions) (Fig. 1).

    It returns their places on the rising `x`, which by default is the dimension, and their values.
    """
    top = curves.max(axis=0)
    x = np.arange(1, len(top) + 1) if x is None else x
    if len(x) == 1:
        return x, top
    # Two feet below the ends leave only the upper side open, and give a flat curve an area.
    feet = [(x[0], top.min() - 1), (x[-1], top.min() - 1)]
    vertices = ConvexHull(np.vstack([np.column_stack([x, top]), feet])).vertices
    corners = np.sort(vertices[vertices < len(top)])
    return x[corners], top[corners]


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
    """A curve's value at one dimension."""

    curve: str
    dimension: int
    value: float

    @property
    def place(self) -> Place:
        return self.curve, self.dimension


class Vertex(NamedTuple):
    """A corner of the hull, with the points of the curves that lie on it."""

    x: float
    value: float
    owners: list[Place]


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
        tied = gains >= gains.max() - TIE
        merits = np.where(tied, 0.0, -1.0)
        for row, found in enumerate(ranks.values()):
            if tied.sum() > 1 and tied[row].any():
                merits[row] += tied[row] * found.average_precisions.mean(axis=0)
        column, row = divmod(int(merits.T.round(6).argmax()), len(curves))
        best = Point(list(curves)[row], column + 1, float(sign * gains[row, column]))
        return cls(curves, (dimensions, sign * heights), best, sign * gains.max(axis=0), sign)

    def vertices(self, x: Mapping[str, Array]) -> list[Vertex]:
        """Find the hull's corners, if each curve's dimensions lie at some `x`, such as a cost."""
        places = [
            (name, d + 1) for name, curve in self.curves.items() for d in range(len(curve.mean))
        ]
        across = np.concatenate([x[name] for name in self.curves])
        gains = self.sign * np.concatenate([curve.mean for curve in self.curves.values()])
        steps, columns = np.unique(across, return_inverse=True)
        np.maximum.at(top := np.full(len(steps), -np.inf), columns, gains)
        found = []
        for at, gain in zip(*upper_hull(top[None], steps), strict=True):
            there = [places[n] for n in np.flatnonzero((across == at) & (gains >= gain - TIE))]
            owners = sorted(dict(reversed(there)).items(), key=there.index)  # each curve's first
            found.append(Vertex(float(at), float(self.sign * gain), owners))
        return found

    def dimension_within(self, name: str, x: Array, limit: float) -> int | None:
        """Find a curve's last dimension whose `x` is within a limit; of equal ones, the best."""
        if not (within := x <= limit + TIE).any():
            return None
        is_last = x == x[within].max()
        return int(np.where(is_last, self.sign * self.curves[name].mean, -np.inf).argmax()) + 1

    @property
    def span(self) -> tuple[float, float]:
        """The least and greatest values of the part where the curves differ.

        It leaves out the steep climb of the first few dimensions, and a slow curve's lateness.
        Every curve's peak and end are within it, unless that curve is far behind most others.
        """
        gains = self.sign * np.array([curve.mean for curve in self.curves.values()])
        peaks = gains.max(axis=1)
        middle = np.median(peaks)
        gains = gains[peaks >= middle - max(_FAR_BEHIND * (peaks.max() - middle), _LEAST_GAP)]
        top = gains.max(axis=0)
        knee = int(np.argmax(top >= top[0] + _CLIMBED * (top.max() - top[0]) - TIE))
        worst = min(np.quantile(gains[:, knee:], _LOW_QUANTILE), gains[:, -1].min())
        low, high = sorted((self.sign * float(worst), self.best.value))
        return low, high
