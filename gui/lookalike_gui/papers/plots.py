"""A figure's curves, in the window's own plot."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyqtgraph as pg

from lookalike.papers import Curve, Curves, Density
from lookalike_gui.state import State
from lookalike_gui.widgets.density import DensityPlot
from lookalike_gui.widgets.plot import Plot, Series

_SYMBOLS = {"points": ("o", 9, "series1"), "mark": ("star", 19, "accent")}


def _series(curves: Sequence[Curve]) -> Iterator[Series]:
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


class CurvesView(Plot):
    def __init__(self, state: State, panel: Curves) -> None:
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
        self.add_key(3)
        if panel.is_log:
            self.use_log_scale()

    def show_panel(self, panel: Curves) -> None:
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
