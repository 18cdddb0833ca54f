"""A figure's panels in their rows, and the views of those that are plots."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QSizePolicy, QWidget

from lookalike.papers import Density, LinePlot, Panel, Pictures, PlotLine, RateTable
from lookalike_gui.papers.rates import RatesView
from lookalike_gui.papers.strips import StripsView
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column, row
from lookalike_gui.widgets.plot import DensityPlot, Plot, Series

_SYMBOLS = {"points": ("o", 9, "series1"), "mark": ("star", 19, "accent")}


def _series(curves: Sequence[PlotLine]) -> Iterator[Series]:
    """Give each plain line a style of its own. Points are drawn apart."""
    style = 0
    for curve in curves:
        line = Series(curve.name, curve.x, curve.y)
        if curve.kind == "line":
            yield replace(line, style=style)
            style += 1
        elif curve.kind == "subject":
            yield replace(line, role="text", width=3.5)
        elif curve.kind == "guide":
            yield replace(line, role="muted", width=1, in_key=False)
        elif curve.kind == "area":
            band = np.zeros(len(curve.y)), np.asarray(curve.y)
            yield replace(line, role="muted", width=1, band=band, in_key=len(curves) > 1)


class LinePlotView(Plot):
    def __init__(self, state: State, panel: LinePlot) -> None:
        super().__init__(state, panel.title, *panel.labels)
        self.panel = panel
        self._points = {
            kind: pg.ScatterPlotItem(symbol=symbol, size=size, pen=None)
            for kind, (symbol, size, _) in _SYMBOLS.items()
        }
        for points in self._points.values():
            points.setZValue(2)
            self.item.addItem(points, ignoreBounds=True)
        self.item.setAspectLocked(panel.is_square)
        self.add_legend(3)
        if panel.is_log:
            self.use_log_scale()

    def show_panel(self, panel: LinePlot) -> None:
        self.panel = panel
        self.title.setText(panel.title)
        self.set_series(list(_series(panel.curves)))
        for kind, points in self._points.items():
            own = [curve for curve in panel.curves if curve.kind == kind]
            points.setData([x for c in own for x in c.x], [y for c in own for y in c.y])
        if panel.x_limits or panel.y_limits:
            self.item.setRange(xRange=panel.x_limits, yRange=panel.y_limits, padding=0.02)

    def restyle(self) -> None:
        super().restyle()
        for kind, points in self._points.items():
            points.setBrush(self.state.theme.colour(_SYMBOLS[kind][2]))

    def table(self) -> Iterator[Sequence[object]]:
        return self.panel.rows()


class DensityView(DensityPlot):
    def __init__(self, state: State, panel: Density) -> None:
        super().__init__(state)
        self.title.setText(panel.title)
        self.set_labels(*panel.labels)

    def show_panel(self, panel: Density) -> None:
        self.show_density(panel.x, panel.y, panel.values)


_VIEWS: dict[type, Any] = {
    LinePlot: LinePlotView,
    Density: DensityView,
    RateTable: RatesView,
    Pictures: StripsView,
}


class Panels(QWidget):
    """It is built once for a figure, since every result of one figure has the same layout."""

    def __init__(self, state: State, panels: Sequence[Sequence[Panel]]) -> None:
        super().__init__()
        rows = [[_VIEWS[type(panel)](state, panel) for panel in some] for some in panels]
        self.views = [view for some in rows for view in some]
        if isinstance(alone := self.views[0], Plot) and len(self.views) == 1:
            alone.export_button.hide()  # the figure's own button is just above it
        self.setLayout(layout := column())
        for some in rows:
            layout.addLayout(across := row(spacing=12), 1)
            for view in some:
                view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
                across.addWidget(view, 1)

    def show_panels(self, panels: Sequence[Sequence[Panel]]) -> None:
        for view, panel in zip(self.views, (one for some in panels for one in some), strict=True):
            view.show_panel(panel)
