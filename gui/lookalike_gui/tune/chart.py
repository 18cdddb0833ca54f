"""Curves against dimension or cost, under their hull; pointed at and clicked."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from lookalike.images import Array
from lookalike.settings import MAX_DIMENSION
from lookalike.tuning import DIMENSIONS, Chart, Place, TuningRun, curve_sources, curve_title
from lookalike.validation import Criterion
from lookalike_gui.state import State
from lookalike_gui.tune.legend import Legend
from lookalike_gui.tune.overlay import HullOverlay
from lookalike_gui.tune.placed_curves import HorizontalAxis, PlacedCurves
from lookalike_gui.widgets.layout import icon_button
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import Line
from lookalike_gui.widgets.zoom import ARROWS

HULL = "\thull"  # no curve has this name, since theirs are printable
_LEAST_SPAN, _MARGIN = 5, 0.04  # in points, and as a share of the span


_TICKS = [
    [(math.log10(x), f"{x:g}") for n in range(-3, 6) for x in (m * 10.0**n for m in some)]
    for some in ((1,), (2, 5))
]


class _PercentAxis(pg.AxisItem):  # type: ignore[misc]
    """The lane of names may stand beyond 0 or 100, where a tick would be nonsense."""

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        levels = super().tickValues(low, high, size)
        return [(step, [one for one in ticks if 0 <= one <= 100]) for step, ticks in levels]


class CurvesPlot(Plot):
    picked = Signal(str, int)
    pin_wanted = Signal()
    curves_toggled = Signal()

    def __init__(self, state: State) -> None:
        super().__init__(state, "Precision against dimension", "", "", zoomable=True)
        self.placed: PlacedCurves | None = None
        self._others: Mapping[str, Chart] = {}
        self._all: dict[str, Series] = {}  # the hidden ones too
        self._point: Place | None = None
        self._tags: dict[Place, str] = {}
        self._hovered: float | None = None
        self._highlighted: str | None = None
        self._fitting = True  # until the user zooms
        self.item.setAxisItems({"left": _PercentAxis("left")})
        self.item.getAxis("left").enableAutoSIPrefix(False)
        self.item.layout.setContentsMargins(0, 4, 4, 0)
        self.subtitle, self.legend = Line(role="muted"), Legend(state.theme)
        self.whole = icon_button("arrow-expand-vertical", "Show the whole range", self.fit)
        self.whole.setCheckable(True)
        self.tools.insertSpacing(1, 12)
        self.tools.insertWidget(2, self.subtitle, 100)
        self.tools.insertWidget(4, self.whole)
        self.body.insertWidget(1, self.legend)
        box = self.item.getViewBox()
        self.overlay = HullOverlay(state.theme, box)
        box.setLimits(xMin=-4, xMax=MAX_DIMENSION + 3, yMin=-50, yMax=150)
        box.sigRangeChangedManually.connect(self._stop_fitting)
        box.sigResized.connect(self._refit)
        self.legend.toggled.connect(self._toggle)
        self.legend.highlighted.connect(self._highlight)
        self.view.installEventFilter(self)
        self.view.viewport().installEventFilter(self)

    @property
    def chart(self) -> Chart | None:
        return self.placed.chart if self.placed else None

    def restyle(self) -> None:
        self._hovered = None  # an export shows nothing of the pointer
        super().restyle()
        self._highlight(None)
        self._fill_legend()
        self._refit()

    def show_run(
        self,
        run: TuningRun,
        criterion: Criterion,
        recall: float,
        others: Sequence[TuningRun],
        axis: HorizontalAxis,
        costs: Mapping[str, Array],
    ) -> None:
        """Draw a run's curves against an axis. `others` are overlaid, each as its best curve."""
        shown = run.ranks.keys() - self.legend.hidden
        if not shown:  # those that were left on show are another run's
            for name in run.ranks:
                self.legend.entries[name].setChecked(True)
        chart = run.chart(criterion, recall, shown or None)
        assert chart is not None
        styles = {name: style for style, name in enumerate({**curve_sources(), **run.ranks})}
        x = {name: np.log10(costs[name]) if axis.unit else DIMENSIONS for name in run.ranks}
        self.placed = placed = PlacedCurves(chart, axis, x, styles)
        wanted = {name for other in others for name in other.ranks} - self.legend.hidden
        overlays = {other.name: other.chart(criterion, recall, wanted) for other in others}
        self._others = {name: one for name, one in overlays.items() if one is not None}
        what = f"Precision at {recall:.0%} recall" if chart.sign > 0 else "Probability of error"
        if self.labels != (axis.label, f"{what} (%)"):
            self.title.setText(f"{what.partition(' at')[0]} against {axis.title}")
            self.set_labels(axis.label, f"{what} (%)")
            self.item.getAxis("bottom").setTicks(_TICKS if axis.unit else None)
            self.legend.widest_place = f"0.0188 {axis.unit}" if axis.unit else "64"
            self._fitting, self._hovered = True, None
        self._all = {n: Series(curve_title(n), (), (), styles[n], width=1.6) for n in run.ranks}
        for name, curve in chart.curves.items():
            band = (100 * curve.band[0], 100 * curve.band[1])
            self._all[name] = replace(self._all[name], x=x[name], y=100 * curve.mean, band=band)
        corners, heights = np.array([vertex[:2] for vertex in placed.vertices]).T
        self._all[HULL] = Series("Hull", corners, 100 * heights, role="text", width=5, behind=True)
        for style, (name, other) in enumerate(self._others.items(), 1):
            self._all[name] = Series(name, DIMENSIONS, 100 * other.envelope, style, "muted", 1.2)
        self.overlay.lane_on_top = chart.sign > 0
        self._fill_legend()
        self._draw()
        self._refit()

    def mark(self, point: Place, tags: Mapping[Place, str]) -> None:
        """Ring a point, whose curve comes into focus, and give some others a word in the lane."""
        self._point, self._tags = point, dict(tags)
        self._draw()

    def _fill_legend(self) -> None:
        self.legend.set_entries(
            {
                key: (one.name, self.pen(one, 1), None if one.role else one.style)
                for key, one in self._all.items()
            }
        )

    def _toggle(self, key: str) -> None:
        if self.chart is not None and list(self.chart.curves) == [key]:
            self.legend.entries[key].setChecked(True)
            self.state.told.emit("That is the only curve on show, so it stays.", None)
        self.curves_toggled.emit()

    def _highlight(self, key: str | None) -> None:
        self._highlighted = key
        self._draw()

    def _draw(self) -> None:
        if (placed := self.placed) is None:
            return
        shown = {key: one for key, one in self._all.items() if key not in self.legend.hidden}
        highlighted = self._highlighted if self._highlighted in shown else None
        focus = highlighted or (self._point or placed.chart.best.place)[0]
        self.set_series(
            [
                replace(
                    one,
                    width=max(one.width, 2.6 * (key == focus and key not in self._others)),
                    faded=highlighted not in (None, key),
                    shows_band=key == focus,
                )
                for key, one in shown.items()
            ]
        )
        self.overlay.marks = placed.named_marks(self._tags, with_hull=HULL in shown)
        point = self._point if self._point and self._point[0] in placed.chart.curves else None
        self.overlay.ring = point and placed.mark(*point)
        self._read_out()

    def _read_out(self) -> None:
        """Follow the pointer with the crosshair, or else rest it on the ringed point."""
        if (placed := self.placed) is None:
            return
        chart, unit = placed.chart, placed.axis.unit
        rest = self._point if self._point and self._point[0] in chart.curves else chart.best.place
        x = placed.mark(*rest).x if self._hovered is None else self._hovered
        within = {name: chart.dimension_within(name, placed.x[name], x) for name in chart.curves}
        within |= dict([rest] if self._hovered is None else [])
        self.overlay.crossings = [placed.mark(name, d) for name, d in within.items() if d]
        values = {
            key: float(np.interp(x, one.x, one.y))
            for key, one in self._all.items()
            if key not in self.legend.hidden | within.keys() and len(one.x) and x >= one.x[0]
        }
        values |= {mark.curve: mark.height for mark in self.overlay.crossings}
        cost = f"{10**x:.3g}" if x < 2 else f"{10**x:,.0f}"
        self.legend.read_out(f"{cost} {unit}" if unit else f"{x:g}", values)
        self.overlay.crosshair = x
        self.overlay.update()

    def table(self) -> Iterator[Sequence[object]]:
        """List the plotted numbers, with costs as they are, and not as their logarithms."""
        is_cost = self.placed is not None and bool(self.placed.axis.unit)
        for name, x, *rest in super().table():
            yield [name, 10**x if is_cost and isinstance(x, float) else x, *rest]

    def _stop_fitting(self) -> None:
        self._fitting = False

    def fit(self) -> None:
        self._fitting = True
        self._refit()

    def _refit(self) -> None:
        """Fit the range in round steps, so that the axes hold still while curves move."""
        if (placed := self.placed) is None or not self._fitting:
            return
        chart = placed.chart
        charts = [chart, *(c for key, c in self._others.items() if key not in self.legend.hidden)]
        best = chart.best
        heights = [100 * end for one in charts for end in one.span]
        heights += [100 * edge[best.dimension - 1] for edge in chart.curves[best.curve].band]
        if self.whole.isChecked():
            heights += [end for one in self.series for end in (min(one.y), max(one.y))]
        step = 1 if max(heights) - min(heights) < 20 else 2
        low, high = step * math.floor(min(heights) / step), step * math.ceil(max(heights) / step)
        low = max(min(low, high - _LEAST_SPAN), 0)
        span = max(high - low, _LEAST_SPAN)
        lane = span * min(self.overlay.lane.height() / max(self.overlay.field.height(), 1), 0.4)
        below, above = (0, lane) if chart.sign > 0 else (lane, 0)
        heights = [low - _MARGIN * span - below, low + (1 + _MARGIN) * span + above]
        across = np.concatenate([placed.x[name] for name in chart.curves])
        room = 0.1 if placed.axis.unit else 1
        self.item.setRange(
            xRange=(across.min() - room, across.max() + room), yRange=heights, padding=0
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and self.placed is not None:
            return watched is not self.view and self._follow_mouse(event, self.placed)
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._follow_key(event)
        if event.type() == QEvent.Type.Leave:
            self._hovered = None
            self._read_out()
        return False

    def _follow_mouse(self, event: QMouseEvent, placed: PlacedCurves) -> bool:
        """The left button picks, and pins when it clicks twice. The others pan and zoom."""
        scene, box = self.view.mapToScene(event.position().toPoint()), self.item.getViewBox()
        at = box.mapSceneToView(scene)
        x = at.x() if placed.axis.unit else min(max(round(at.x()), 1), MAX_DIMENSION)
        if x != self._hovered:
            self._hovered = x
            self._read_out()
        nearest = partial(placed.nearest, (x, at.y()), box.viewPixelSize())
        if not event.buttons() & Qt.MouseButton.LeftButton:
            return event.button() == Qt.MouseButton.LeftButton
        if event.type() == QEvent.Type.MouseButtonDblClick:
            self.pin_wanted.emit()
        elif event.type() == QEvent.Type.MouseMove and self._point and self.overlay.ring:
            self.picked.emit(*nearest(self._point[:1]))  # a drag stays on its curve
        elif mark := self.overlay.mark_at(box.mapFromScene(scene)):
            self.picked.emit(mark.curve, mark.dimension)
        else:
            self.picked.emit(*nearest(placed.chart.curves))
        return True

    def _follow_key(self, event: QKeyEvent) -> bool:
        if self.chart is None or self._point is None:
            return False
        if event.key() == Qt.Key.Key_P:
            self.pin_wanted.emit()
            return True
        if (step := ARROWS.get(Qt.Key(event.key()))) is None:
            return False
        names, self._hovered = list(self.chart.curves), None
        curve = names[(names.index(self._point[0]) + round(step.y())) % len(names)]
        self.picked.emit(curve, min(max(self._point[1] + round(step.x()), 1), MAX_DIMENSION))
        return True
