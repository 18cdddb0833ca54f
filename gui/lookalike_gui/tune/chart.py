"""Curves against dimension, under their hull; hovered for values, and clicked for a point."""

from collections.abc import Mapping

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from lookalike.ranking.settings import MAX_DIMENSION
from lookalike.studies.tuning.curves import Chart, Measure
from lookalike.studies.tuning.vectors import curve_sources, curve_title
from lookalike.transforms import TRANSFORMS
from lookalike_gui.state import State
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import Line

_DIMENSIONS = range(1, MAX_DIMENSION + 1)
_X_LABEL = "Features kept (dimension)"
_HINT = "Click or drag along a curve to try a point. Scroll to zoom."
_ARROWS = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
}


class CurvesPlot(Plot):
    picked = Signal(str, int)

    def __init__(self, state: State) -> None:
        super().__init__(state, "Precision against dimension", _X_LABEL, "", zoomable=True)
        self.chart: Chart | None = None
        self._point: tuple[str, int] | None = None
        self._fitting = True  # until the user zooms
        self._fitted: tuple[int, int] | None = None
        self.readout = Line(_HINT, "muted")
        self.body.addWidget(self.readout)
        self.add_key_above(len(TRANSFORMS) + 2)
        self.view.setToolTip("Bands are one standard error either side")
        self._star = pg.ScatterPlotItem(size=17, symbol="star", pen=None)
        self._ring = pg.ScatterPlotItem(size=20, brush=None)
        self.best_label = pg.TextItem()
        for mark in (self._star, self._ring, self.best_label):
            mark.setZValue(2)
            self.item.addItem(mark, ignoreBounds=True)
        self.item.getViewBox().setLimits(xMin=-2, xMax=MAX_DIMENSION + 3, yMin=-12, yMax=112)
        self.item.getViewBox().sigRangeChangedManually.connect(self._stop_fitting)
        self.view.installEventFilter(self)
        self.view.viewport().installEventFilter(self)

    def restyle(self) -> None:
        super().restyle()
        theme = self.state.theme
        self._star.setBrush(theme.colour("text"))
        self._ring.setPen(pg.mkPen(theme.colour("accent"), width=2))
        self.best_label.setColor(theme.colour("text"))
        self.best_label.fill = pg.mkBrush(theme.colour("canvas", 200))

    def _stop_fitting(self) -> None:
        self._fitting = False

    def fit(self) -> None:
        """Fit the range in steps of five points, so the axes hold still while curves move."""
        heights = [height for one in self.series for height in (min(one.y), max(one.y))] or [0, 100]
        low, high = 5 * int(min(heights) // 5) - 5, 5 * int(max(heights) // 5) + 10
        if not self._fitting or (low, high) != self._fitted:
            self._fitting, self._fitted = True, (low, high)
            self.item.setRange(xRange=(0, MAX_DIMENSION + 1), yRange=(low, high), padding=0)

    def show_chart(
        self, chart: Chart, measure: Measure, recall: float, others: Mapping[str, Chart]
    ) -> None:
        """`others` are overlaid, each as the best of its curves."""
        self.chart, rising = chart, measure == "precision"
        what = f"Precision at {recall:.0%} recall" if rising else "Probability of error"
        if self.labels[1] != f"{what} (%)":
            self.title.setText(f"{what.partition(' at')[0]} against dimension")
            self.set_labels(_X_LABEL, f"{what} (%)")
            self._fitting, self._fitted = True, None
        series = [
            Series(
                curve_title(name),
                _DIMENSIONS,
                100 * curve.mean,
                style=list({**curve_sources(), **chart.curves}).index(name),
                band=(100 * curve.band[0], 100 * curve.band[1]),
            )
            for name, curve in chart.curves.items()
        ]
        series.append(Series("Hull", chart.hull[0], 100 * chart.hull[1], role="text", width=1))
        series += [
            Series(name, _DIMENSIONS, 100 * other.envelope, style=style, role="muted", width=2.5)
            for style, (name, other) in enumerate(others.items())
        ]
        self.set_series(series)
        if self._fitting:
            self.fit()
        best = chart.best
        self._star.setData(pos=[(best.dimension, 100 * best.value)])
        name = curve_title(best.transform)
        self.best_label.setText(f"Best: {name} at {best.dimension}, {best.value:.1%}")
        # The anchor slides with the point, so that the label never leaves the plot sideways.
        self.best_label.setAnchor((best.dimension / MAX_DIMENSION, 1.3 if rising else -0.3))
        self.best_label.setPos(best.dimension, 100 * best.value)

    def mark(self, transform: str, dimension: int) -> None:
        self._point = (transform, dimension)
        if self.chart is not None:
            height = 100 * self.chart.curves[transform].mean[dimension - 1]
            self._ring.setData(pos=[(dimension, height)])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and self.chart is not None:
            return self._follow_mouse(event, self.chart)
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._follow_key(event)
        if event.type() == QEvent.Type.Leave:
            self.readout.setText(_HINT)
        return False

    def _follow_mouse(self, event: QMouseEvent, chart: Chart) -> bool:
        """The left button picks; the others are left to pan and zoom."""
        scene = self.view.mapToScene(event.position().toPoint())
        at = self.item.getViewBox().mapSceneToView(scene)
        dimension = min(max(round(at.x()), 1), MAX_DIMENSION)
        values = {name: curve.mean[dimension - 1] for name, curve in chart.curves.items()}
        readings = (f"{curve_title(name)} {value:.1%}" for name, value in values.items())
        self.readout.setText(f"At {dimension}:  {'   '.join(readings)}")
        if not event.buttons() & Qt.MouseButton.LeftButton:
            return event.button() == Qt.MouseButton.LeftButton
        if event.type() == QEvent.Type.MouseMove and self._point is not None:
            transform = self._point[0]  # a drag stays on its curve
        else:
            transform = min(values, key=lambda name: abs(100 * values[name] - at.y()))
        self.picked.emit(transform, dimension)
        return True

    def _follow_key(self, event: QKeyEvent) -> bool:
        step = _ARROWS.get(Qt.Key(event.key()))
        if step is None or self.chart is None or self._point is None:
            return False
        names = list(self.chart.curves)
        transform = names[(names.index(self._point[0]) + step[0]) % len(names)]
        self.picked.emit(transform, min(max(self._point[1] + step[1], 1), MAX_DIMENSION))
        return True
