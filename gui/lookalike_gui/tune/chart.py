"""Curves against dimension, under their hull; hovered for values, and clicked for a point."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from lookalike.settings import MAX_DIMENSION
from lookalike.tuning import Chart, Place, TuningRun, curve_sources, curve_title
from lookalike.validation import Criterion
from lookalike_gui.state import State
from lookalike_gui.tune.legend import Legend
from lookalike_gui.tune.overlay import HullOverlay, Mark
from lookalike_gui.widgets.layout import icon_button
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import Line
from lookalike_gui.widgets.zoom import ARROWS

HULL = "\thull"  # no curve has this name, since theirs are printable
_DIMENSIONS = range(1, MAX_DIMENSION + 1)
_X_LABEL = "Features kept (dimension)"
_LEAST_SPAN, _MARGIN = 5, 0.04  # in points, and as a share of the span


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
        super().__init__(state, "Precision against dimension", _X_LABEL, "", zoomable=True)
        self.chart: Chart | None = None
        self._others: Mapping[str, Chart] = {}
        self._all: dict[str, Series] = {}  # the hidden ones too
        self._point: Place | None = None
        self._tags: dict[Place, str] = {}
        self._hovered: int | None = None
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
        box.setLimits(xMin=-2, xMax=MAX_DIMENSION + 3, yMin=-50, yMax=150)
        box.sigRangeChangedManually.connect(self._stop_fitting)
        box.sigResized.connect(self._refit)
        self.legend.toggled.connect(self._toggle)
        self.legend.highlighted.connect(self._highlight)
        self.view.installEventFilter(self)
        self.view.viewport().installEventFilter(self)

    def restyle(self) -> None:
        super().restyle()
        self._fill_legend()
        self._refit()

    def show_run(
        self, run: TuningRun, criterion: Criterion, recall: float, others: Sequence[TuningRun]
    ) -> None:
        """`others` are overlaid, each as the best of its curves."""
        shown = run.ranks.keys() - self.legend.hidden
        if not shown:  # those that were left on show are another run's
            for name in run.ranks:
                self.legend.entries[name].setChecked(True)
        self.chart = chart = run.chart(criterion, recall, shown or None)
        assert chart is not None
        wanted = curve_sources().keys() - self.legend.hidden
        overlays = {other.name: other.chart(criterion, recall, wanted) for other in others}
        self._others = {name: one for name, one in overlays.items() if one is not None}
        what = f"Precision at {recall:.0%} recall" if chart.sign > 0 else "Probability of error"
        if self.labels[1] != f"{what} (%)":
            self.title.setText(f"{what.partition(' at')[0]} against dimension")
            self.set_labels(_X_LABEL, f"{what} (%)")
            self._fitting = True
        styles = list({**curve_sources(), **run.ranks})
        self._all = {
            n: Series(curve_title(n), (), (), styles.index(n), width=1.6) for n in run.ranks
        }
        for name, curve in chart.curves.items():
            band = (100 * curve.band[0], 100 * curve.band[1])
            self._all[name] = replace(self._all[name], x=_DIMENSIONS, y=100 * curve.mean, band=band)
        corners, heights = chart.hull
        self._all[HULL] = Series("Hull", corners, 100 * heights, role="text", width=5, behind=True)
        for style, (name, other) in enumerate(self._others.items(), 1):
            self._all[name] = Series(name, _DIMENSIONS, 100 * other.envelope, style, "muted", 1.2)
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
        if (chart := self.chart) is None:
            return
        shown = {key: one for key, one in self._all.items() if key not in self.legend.hidden}
        highlighted = self._highlighted if self._highlighted in shown else None
        focus = highlighted or (self._point or [chart.best.curve])[0]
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
        self.overlay.marks = self._named_marks(chart)
        is_ringed = self._point is not None and self._point[0] in chart.curves
        self.overlay.ring = self._mark(*self._point) if self._point and is_ringed else None
        self._read_out()

    def _mark(self, curve: str, dimension: int, text: str = "", is_strong: bool = False) -> Mark:
        one = self._all[curve]
        return Mark(curve, dimension, float(one.y[dimension - 1]), one.style, text, is_strong)

    def _named_marks(self, chart: Chart) -> list[Mark]:
        """List the tagged points, the vertices where the hull changes hands, and the other ones."""
        best = chart.best.place
        tags = {best: "", **{p: tag for p, tag in self._tags.items() if p[0] in chart.curves}}
        marks = []
        for (curve, dimension), tag in tags.items():
            star = "★ " if (curve, dimension) == best else ""
            text = f"{star}{curve_title(curve)} {dimension}"
            marks.append(self._mark(curve, dimension, f"{tag}: {text}" if tag else text, True))
        changes, others, before = list[Mark](), list[Mark](), None
        for dimension in map(int, () if HULL in self.legend.hidden else chart.hull[0]):
            owners = chart.owners(dimension)
            if not any((owner, dimension) in tags for owner in owners):
                text = f"{_owners_title(owners, len(chart.curves))} {dimension}"
                (others if owners == before else changes).append(
                    self._mark(owners[0], dimension, text)
                )
            before = owners
        return marks + changes + others

    def _read_out(self) -> None:
        """Follow the pointer with the crosshair, or else rest it on the ringed point."""
        if (chart := self.chart) is not None:
            dimension = self._hovered or (self._point[1] if self._point else chart.best.dimension)
            values = {
                key: float(np.interp(dimension, one.x, one.y))
                for key, one in self._all.items()
                if key not in self.legend.hidden and len(one.x)
            }
            self.legend.read_out(dimension, values)
            self.overlay.crossings = [self._mark(name, dimension) for name in chart.curves]
            self.overlay.update()

    def _stop_fitting(self) -> None:
        self._fitting = False

    def fit(self) -> None:
        self._fitting = True
        self._refit()

    def _refit(self) -> None:
        """Fit the range in round steps, so that the axes hold still while curves move."""
        if (chart := self.chart) is None or not self._fitting:
            return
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
        self.item.setRange(xRange=(0, MAX_DIMENSION + 1), yRange=heights, padding=0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and self.chart is not None:
            return watched is not self.view and self._follow_mouse(event, self.chart)
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._follow_key(event)
        if event.type() == QEvent.Type.Leave:
            self._hovered = None
            self._read_out()
        return False

    def _follow_mouse(self, event: QMouseEvent, chart: Chart) -> bool:
        """The left button picks, and pins when it clicks twice. The others pan and zoom."""
        scene, box = self.view.mapToScene(event.position().toPoint()), self.item.getViewBox()
        at = box.mapSceneToView(scene)
        dimension = min(max(round(at.x()), 1), MAX_DIMENSION)
        if dimension != self._hovered:
            self._hovered = dimension
            self._read_out()
        if not event.buttons() & Qt.MouseButton.LeftButton:
            return event.button() == Qt.MouseButton.LeftButton
        if event.type() == QEvent.Type.MouseButtonDblClick:
            self.pin_wanted.emit()
        elif event.type() == QEvent.Type.MouseMove and self._point is not None:
            self.picked.emit(self._point[0], dimension)  # a drag stays on its curve
        elif mark := self.overlay.mark_at(box.mapFromScene(scene)):
            self.picked.emit(mark.curve, mark.dimension)
        else:
            gaps = {n: abs(100 * c.mean[dimension - 1] - at.y()) for n, c in chart.curves.items()}
            self.picked.emit(min(gaps, key=gaps.__getitem__), dimension)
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
        transform = names[(names.index(self._point[0]) + round(step.y())) % len(names)]
        self.picked.emit(transform, min(max(self._point[1] + round(step.x()), 1), MAX_DIMENSION))
        return True


def _owners_title(owners: Sequence[str], n_curves: int) -> str:
    if len(owners) > 2:
        return "All at" if len(owners) == n_curves else f"{len(owners)} tie at"
    return " = ".join(map(curve_title, owners))
