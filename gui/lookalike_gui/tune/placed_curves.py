"""Where a chart's points lie against the horizontal axis, and which of them get a name."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lookalike.images import Array
from lookalike.tuning import DIMENSIONS, Chart, Place, Vertex, curve_title
from lookalike_gui.tune.overlay import PointMark


class HorizontalAxis(NamedTuple):
    title: str
    label: str
    unit: str = ""
    """A cost has one, and a logarithmic scale."""


AXES = {
    "dimension": HorizontalAxis("dimension", "Features kept (dimension)"),
    "bytes": HorizontalAxis("bytes an image", "What is compared of each image (bytes)", "B"),
    "time": HorizontalAxis("time an image", "Time to encode an image, on this machine (ms)", "ms"),
}


@dataclass(frozen=True)
class PlacedCurves:
    """A chart in the plot's coordinates. Heights are in per cent."""

    chart: Chart
    axis: HorizontalAxis
    x: Mapping[str, Array]
    """Where each curve's dimensions are drawn."""
    styles: Mapping[str, int]

    @cached_property
    def vertices(self) -> list[Vertex]:
        """The hull's corners. Against a cost it ends at its peak, since none would pay for less."""
        vertices = self.chart.vertices(self.x)
        peak = int(np.argmax([self.chart.sign * vertex.value for vertex in vertices]))
        return vertices[: peak + 1] if self.axis.unit else vertices

    def mark(
        self, curve: str, dimension: int, text: str = "", is_strong: bool = False
    ) -> PointMark:
        x, y = self.x[curve][dimension - 1], 100 * self.chart.curves[curve].mean[dimension - 1]
        return PointMark(curve, dimension, float(x), float(y), self.styles[curve], text, is_strong)

    def named_marks(self, tags: Mapping[Place, str], *, with_hull: bool) -> list[PointMark]:
        """List the tagged points, the vertices where the hull changes hands, and the other ones."""
        best, curves = self.chart.best.place, self.chart.curves
        tags = {best: "", **{place: tag for place, tag in tags.items() if place[0] in curves}}
        marks = []
        for (curve, dimension), tag in tags.items():
            star = "★ " if (curve, dimension) == best else ""
            text = f"{star}{curve_title(curve)} {dimension}"
            marks.append(self.mark(curve, dimension, f"{tag}: {text}" if tag else text, True))
        changes, others, before = list[PointMark](), list[PointMark](), None
        for _, _, owners in self.vertices if with_hull else ():
            names = [name for name, _ in owners]
            if not any(owner in tags for owner in owners):
                text = f"{_owners_title(names, len(curves))} {owners[0][1]}"
                (others if names == before else changes).append(self.mark(*owners[0], text))
            before = names
        return marks + changes + others

    def nearest(
        self, at: tuple[float, float], pixel_size: tuple[float, float], names: Iterable[str]
    ) -> Place:
        """Find some curves' point in a position's dimension, or else the nearest on the screen."""
        marks = (self.mark(name, dimension) for name in names for dimension in DIMENSIONS.tolist())
        gaps = {
            (one.curve, one.dimension): math.hypot(
                (one.x - at[0]) / pixel_size[0], (one.height - at[1]) / pixel_size[1]
            )
            for one in marks
            if self.axis.unit or one.x == at[0]
        }
        return min(gaps, key=gaps.__getitem__)


def _owners_title(owners: Sequence[str], n_curves: int) -> str:
    if len(owners) > 2:
        return "All at" if len(owners) == n_curves else f"{len(owners)} tie at"
    return " = ".join(map(curve_title, owners))
