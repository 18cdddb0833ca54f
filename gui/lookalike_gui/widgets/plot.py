"""A themed plot with a title, a legend, and export as a picture or a table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QGraphicsPathItem, QSizePolicy, QWidget

from lookalike.images import Array
from lookalike.tables import write_csv
from lookalike_gui.state import State
from lookalike_gui.widgets.export import export_button, save_as
from lookalike_gui.widgets.layout import column, icon_button, row
from lookalike_gui.widgets.text import Line

# Each series differs in dash as well as in colour.
_DASHES: list[list[float]] = [[], [5, 2], [1, 1.5], [6, 2, 1, 2], [3, 2, 1, 2, 1, 2], [9, 3]]
_FADED = 50  # opacity, of 255
_LINE, _GAP, _MARGIN = 24, 6, 14
DENSITY = "Density over two features (log scale)"
_DECADES = 4  # of density, from the darkest colour to the brightest


@dataclass(frozen=True)
class Series:
    """`style` is a place in the table of colours and dashes; `role` overrides its colour."""

    name: str
    x: Sequence[float] | Array
    y: Sequence[float] | Array
    style: int = 0
    role: str | None = None
    width: float = 2
    band: tuple[Array, Array] | None = None
    in_key: bool = True
    faded: bool = False
    behind: bool = False
    """Whether it lies under the others, whatever its place in the list."""
    shows_band: bool = True
    """A band that is not drawn is still exported."""


class _Legend(pg.GraphicsWidget):  # type: ignore[misc]
    """pyqtgraph's own legend makes a rich-text item of each entry, which stalls the window."""

    def __init__(self, columns: int) -> None:
        super().__init__()
        self._columns, self._room = columns, math.inf
        self._entries: list[tuple[QPointF, str, QPen]] = []
        self._ink = QColor()

    def set_entries(self, entries: Sequence[tuple[str, QPen]], ink: QColor) -> None:
        self._entries = [(QPointF(), name, pen) for name, pen in entries]
        self._ink = ink
        self.wrap_within(self._room)

    def wrap_within(self, room: float) -> None:
        """Lay the entries out in as many of the columns as fit this width."""
        self._room, metrics = room, QFontMetricsF(self.font())
        widths = [metrics.horizontalAdvance(name) for _, name, _ in self._entries]
        for count in range(self._columns, 0, -1):
            edges = [float(_GAP)]
            for place in range(min(count, len(widths))):
                edges.append(edges[-1] + _LINE + _GAP + max(widths[place::count]) + _MARGIN)
            if edges[-1] - _MARGIN <= room:
                break
        step = metrics.height() + 4
        self._entries = [
            (QPointF(edges[index % count], step * (index // count + 0.5)), name, pen)
            for index, (_, name, pen) in enumerate(self._entries)
        ]
        size = QSizeF(edges[-1], step * -(-len(widths) // count))
        self.setFixedHeight(size.height())
        self.resize(size)
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setFont(self.font())
        for at, name, pen in self._entries:
            painter.setPen(pen)
            painter.drawLine(at, at + QPointF(_LINE, 0))
            painter.setPen(self._ink)
            area = QRectF(at.x() + _LINE + _GAP, at.y() - 20, 400, 40)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, name)


class Plot(QWidget):
    """Lines and their bands. `item` is the pyqtgraph plot, for whatever else is to be drawn."""

    def __init__(
        self, state: State, title: str, x_label: str, y_label: str, *, zoomable: bool = False
    ) -> None:
        super().__init__()
        self.state, self.title = state, Line(title, "heading")
        self.series: list[Series] = []
        self.labels = (x_label, y_label)
        self._lines: dict[str, Any] = {}
        self._bands: dict[str, Any] = {}
        self._legend: _Legend | None = None
        self._is_log = False
        self._looks: list[object] = []
        self.view = pg.PlotWidget(background=None, enableMenu=False)
        self.view.setAccessibleName(title)
        self.view.setAcceptDrops(False)
        self.view.setMinimumHeight(100)
        # Its own wish, for 600x480, would make side panels scroll.
        self.view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.item = self.view.getPlotItem()
        self.item.setMouseEnabled(zoomable, zoomable)
        self.item.hideButtons()
        for side in ("bottom", "left"):  # once: on an axis with a label, this call rescales it
            self.item.getAxis(side).enableAutoSIPrefix(False)
        self.item.layout.setContentsMargins(0, 8, 10, 2)
        self.tools = row(self.title, None, spacing=2)
        if zoomable:
            self.tools.addWidget(icon_button("fit-to-screen-outline", "Undo the zoom", self.fit))
        self.export_button = export_button(state, self, self.title.text)
        self.export_button.menu().addAction("Export the numbers as CSV…", self._export_numbers)
        self.tools.addWidget(self.export_button)
        self.body = column(self.tools, self.view, spacing=0)
        self.body.setStretchFactor(self.view, 1)
        self.setLayout(self.body)
        state.theme.changed.connect(self.restyle)

    def fit(self) -> None:
        self.item.enableAutoRange()

    def use_log_scale(self) -> None:
        """Make the vertical axis logarithmic, with labels only at powers of ten."""
        self._is_log = True
        powers = [(power, f"{10.0**power:,.{max(0, -power)}f}") for power in range(-6, 10)]
        self.item.getAxis("left").setTicks([powers[::2], powers[1::2]])

    def add_legend(self, columns: int) -> None:
        """Add a legend above the plot, where it can cover no data. It wraps if it must."""
        self._legend = _Legend(columns)
        self.item.getViewBox().sigResized.connect(self._wrap_legend)
        self.item.layout.removeItem(self.item.titleLabel)
        self.item.layout.addItem(self._legend, 0, 1)
        self.item.layout.setRowMaximumHeight(0, 1000)

    def _wrap_legend(self) -> None:
        if self._legend is not None:
            self._legend.wrap_within(self.item.getViewBox().width())

    def set_labels(self, x_label: str, y_label: str) -> None:
        self.labels = (x_label, y_label)
        theme = self.state.theme
        for side, label in zip(("bottom", "left"), self.labels, strict=True):
            axis = self.item.getAxis(side)
            axis.setPen(theme.colour("disabled"))
            axis.setTextPen(theme.colour("muted"))
            axis.setStyle(maxTickLevel=1, tickLength=4, tickFont=theme.font())
            axis.label.setFont(theme.font())
            axis.setLabel(label, color=theme.colour("muted").name())

    def restyle(self) -> None:
        self.set_labels(*self.labels)
        self._looks = []
        self.set_series(self.series)

    def pen(self, series: Series, ratio: float) -> QPen:
        """A plot's pens are measured in device pixels, so they must follow the device's ratio."""
        colour = self.state.theme.colour(_role(series), _FADED if series.faded else 255)
        pen: QPen = pg.mkPen(colour, width=series.width * ratio)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        # When the colours come round again, each has another dash.
        if dashes := _DASHES[sum(divmod(series.style, len(_DASHES))) % len(_DASHES)]:
            pen.setDashPattern(dashes)
        return pen

    def set_series(self, series: Sequence[Series]) -> None:
        """A series keeps its items for as long as it keeps its name, so live plots stay quick."""
        self.series = list(series)
        looks: list[object] = [(replace(s, x=(), y=(), band=None), s.band is None) for s in series]
        if looks != self._looks:
            self._looks = looks
            self._style_items(self.state.theme.pen_ratio(self))
        for one in series:
            x, y = np.asarray(one.x, float), np.asarray(one.y, float)
            self._lines[one.name].setData(x, np.log10(y.clip(1e-9)) if self._is_log else y)
            if one.band is not None and one.shows_band:
                outline = np.concatenate([one.band[0], one.band[1][::-1]])
                self._bands[one.name].setPath(pg.arrayToQPath(np.append(x, x[::-1]), outline))

    def _style_items(self, ratio: float) -> None:
        theme, box = self.state.theme, self.item.getViewBox()
        banded = [one for one in self.series if one.band is not None and one.shows_band]
        for items, wanted in ((self._lines, self.series), (self._bands, banded)):
            for name in items.keys() - {one.name for one in wanted}:
                box.removeItem(items.pop(name))
        for place, one in enumerate(self.series):
            if one.name not in self._lines:
                self._lines[one.name] = pg.PlotCurveItem(antialias=True)
                box.addItem(self._lines[one.name])
            self._lines[one.name].setPen(self.pen(one, ratio))
            self._lines[one.name].setZValue(-0.5 if one.behind else place / len(self.series))
        for one in banded:
            if one.name not in self._bands:
                self._bands[one.name] = QGraphicsPathItem()
                self._bands[one.name].setPen(Qt.PenStyle.NoPen)
                box.addItem(self._bands[one.name], ignoreBounds=True)
                self._bands[one.name].setZValue(-1)
            # The more bands, the fainter each, or they would add up to mud.
            self._bands[one.name].setBrush(theme.colour(_role(one), 6 + 44 // len(banded)))
        if self._legend is not None:
            entries = [(one.name, self.pen(one, ratio)) for one in self.series if one.in_key]
            self._legend.setFont(theme.font())
            self._legend.set_entries(entries, theme.colour("text"))

    def table(self) -> Iterator[Sequence[object]]:
        """The plotted numbers, one point to a row."""
        banded = any(one.band is not None for one in self.series)
        yield ["Series", *self.labels, *(["Low", "High"] if banded else [])]
        for one in self.series:
            for values in zip(one.x, one.y, *(one.band or ()), strict=True):
                yield [one.name, *map(float, values)]

    def _export_numbers(self) -> None:
        save_as(self, self.state, self.title.text(), "csv", lambda to: write_csv(to, self.table()))


class DensityPlot(Plot):
    """A density over two features, as an image."""

    def __init__(self, state: State) -> None:
        super().__init__(state, DENSITY, "", "")
        self.grid: tuple[Array, Array, Array] | None = None
        self._image = pg.ImageItem(axisOrder="row-major", colorMap=pg.colormap.get("magma"))
        self.item.addItem(self._image)

    def show_density(self, x: Array, y: Array, density: Array) -> None:
        self.grid = (x, y, density)
        shades = np.log10(np.maximum(density / max(density.max(), 1e-300), 10.0**-_DECADES))
        area = QRectF(x[0], y[0], x[-1] - x[0], y[-1] - y[0])
        self._image.setImage(shades, levels=(-_DECADES, 0), rect=area)
        self.item.setRange(area, padding=0)

    def table(self) -> Iterator[Sequence[object]]:
        yield [*self.labels, "Density"]
        if self.grid is not None:
            x, y, density = self.grid
            for (up, across), value in np.ndenumerate(density):
                yield [float(x[across]), float(y[up]), float(value)]


def _role(series: Series) -> str:
    return series.role or f"series{series.style % len(_DASHES)}"
