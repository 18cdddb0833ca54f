"""The few shapes in which figures give their results: curves, a density, a table and pictures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.items.item import Item
from lookalike.papers.published import Published, PublishedTable
from lookalike.recognition.recogniser import recognisers

Row: TypeAlias = Sequence[object]
Limits: TypeAlias = tuple[float, float] | None

_OTHER_METHODS = {"snow": "SNoW"}


class PlotLine(NamedTuple):
    """A line in a plot. The "subject" is bold, a "guide" is faint, and "points" are not joined."""

    name: str
    x: Sequence[float] | Array
    y: Sequence[float] | Array
    kind: Literal["line", "subject", "guide", "area", "points", "mark"] = "line"


@dataclass(frozen=True)
class LinePlot:
    """Some lines on one pair of axes."""

    title: str
    labels: tuple[str, str]
    curves: Sequence[PlotLine]
    x_limits: Limits = None
    y_limits: Limits = None
    is_log: bool = False
    is_square: bool = False
    """Whether both axes have one scale, so that a right angle looks like one."""

    def rows(self) -> Iterator[Row]:
        yield ["Series", *self.labels]
        for curve in self.curves:
            for x, y in zip(curve.x, curve.y, strict=True):
                yield [curve.name, float(x), float(y)]


@dataclass(frozen=True)
class Density:
    """A density over two features, on a grid."""

    title: str
    labels: tuple[str, str]
    x: Array
    y: Array
    values: Array  # (len(y), len(x))

    def rows(self) -> Iterator[Row]:
        yield [*self.labels, "Density"]
        for (up, across), value in np.ndenumerate(self.values):
            yield [float(self.x[across]), float(self.y[up]), float(value)]


class Rate(NamedTuple):
    """A cell of a table, in per cent. Ours is None until it is measured."""

    ours: float | None
    printed: str | None


@dataclass(frozen=True)
class RateTable:
    """One of a paper's tables of recognition rates, with as many of ours as are measured."""

    published: PublishedTable
    headings: Sequence[str] = ()
    """What our columns are, which follows from the collection. It is empty before a run."""
    rates: Mapping[str, Sequence[float | None]] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.published.title

    @property
    def columns(self) -> list[tuple[str, str]]:
        """Our heading and the paper's, for each column."""
        theirs = self.published.columns
        return list(zip(self.headings or theirs, theirs, strict=True))

    @property
    def cells(self) -> dict[str, list[Rate]]:
        """The rows, by the methods' titles: the paper's in its order, and then any others."""
        cells, blank = {}, [None] * len(self.published.columns)
        for name in dict.fromkeys([*self.published.rates, *self.rates]):
            title = recognisers()[name].title if name in recognisers() else _OTHER_METHODS[name]
            both = self.rates.get(name, blank), self.published.rates.get(name, blank)
            cells[title] = list(map(Rate, *both))
        return cells

    def rows(self) -> Iterator[Row]:
        pairs = ((f"Here: {ours} (%)", f"Paper: {theirs} (%)") for ours, theirs in self.columns)
        yield ["Method", *(heading for pair in pairs for heading in pair)]
        for title, rates in self.cells.items():
            both = ((r.ours and round(r.ours, 2), r.printed) for r in rates)
            yield [title, *(value for pair in both for value in pair)]


class Tile(NamedTuple):
    """A picture in a figure. `item` is the collection's image that it shows, if it shows one."""

    pixels: Pixels
    caption: str = ""
    verdict: Literal["good", "bad"] | None = None
    item: Item | None = None


class Strip(NamedTuple):
    """A row of pictures, with a title above it."""

    title: str
    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Pictures:
    """A panel of pictures, in rows."""

    strips: Sequence[Strip]


Panel: TypeAlias = LinePlot | Density | RateTable | Pictures


@dataclass(frozen=True)
class FigureResult:
    """A figure, as far as it has come."""

    panels: Sequence[Sequence[Panel]]
    """Row by row, as they are laid out."""
    method: str = ""
    """How it was made from this collection, in a sentence or two."""
    measured: Mapping[str, str] = field(default_factory=dict)
    """Our value for each of the paper's facts, under the same key."""
    caveat: str = ""
    """Whether our numbers can be compared with the paper's."""

    @classmethod
    def before_running(cls, published: Published) -> "FigureResult":
        """Make a result that holds only the paper's tables, if it has any."""
        return cls([[RateTable(table)] for table in published.tables])

    @property
    def numbers(self) -> list[LinePlot | Density | RateTable]:
        """The panels that hold numbers."""
        return [panel for row in self.panels for panel in row if not isinstance(panel, Pictures)]
