"""Curves against dimension, under their hull, with the best point marked."""

import pyqtgraph as pg

from lookalike.methods.settings import MAX_DIMENSION
from lookalike.studies.curves import Chart
from lookalike.transforms import TRANSFORMS
from lookalike_gui.state import State
from lookalike_gui.widgets.plot import Plot, Series

_DIMENSIONS = range(1, MAX_DIMENSION + 1)


class CurvesPlot(Plot):
    def __init__(self, state: State) -> None:
        labels = ("Features kept (dimension)", "Precision (%)")
        super().__init__(state, "Precision against dimension", *labels, zoomable=True)
        self.chart: Chart | None = None
        self.add_key((-10, -10))
        self._best = pg.ScatterPlotItem(size=17, symbol="star", pen=None)
        self._best.setZValue(2)
        self.item.addItem(self._best)

    def restyle(self) -> None:
        super().restyle()
        if self.chart is not None:
            self.show_chart(self.chart)

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        curves = [
            Series(
                TRANSFORMS[name].title,
                _DIMENSIONS,
                100 * curve.mean,
                style=list(TRANSFORMS).index(name),
                band=(100 * curve.low, 100 * curve.high),
            )
            for name, curve in chart.curves.items()
        ]
        hull = Series("Hull", chart.hull[0], 100 * chart.hull[1], role="text", width=1)
        self.set_series([*curves, hull])
        best = [(chart.best.dimension, 100 * chart.best.value)]
        self._best.setData(pos=best, brush=self.state.theme.colour("text"))
