"""One button, the curves as they form, and the best features applied."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter

from lookalike.studies.tuning.feature_design import tuning
from lookalike_gui.state import State
from lookalike_gui.tune.chart import CurvesPlot
from lookalike_gui.tune.controls import Controls
from lookalike_gui.tune.point_panel import PointPanel
from lookalike_gui.tune.preview import Preview
from lookalike_gui.tune.run_list import RunList
from lookalike_gui.widgets.layout import Workspace, column, frame, heading, panel
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.starter import Starter

_ABOUT = (
    "Lookalike searches with some of your images, measuring each patch in five ways and keeping "
    "from 1 to 64 features. Too few cannot tell images apart; too many cannot be learned."
)
_LIVE_REDRAW_MS = 200


class CurvesPage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._picked: tuple[str, int] | None = None  # None follows the best point
        self.controls, self.runs = Controls(self), RunList(state)
        self.plot, self.preview = CurvesPlot(state), Preview(state)
        self.point = PointPanel(state, self)
        halves = QSplitter(Qt.Orientation.Vertical)
        for part in (self.plot, self.preview):
            halves.addWidget(frame(column(part, margin=12)))
        halves.setHandleWidth(1)
        halves.setStretchFactor(0, 1)
        halves.setSizes([400, 180])
        self.view = Placeholder(halves)
        self.button = Starter(state, "tune", "Find the best features", self._start, self.view)
        self.button.invite("Which features suit this collection?", _ABOUT)
        shown = (heading("Show"), self.controls.view, self.runs)
        left = panel(self.button, self.controls.settings, 2, *shown, None)
        self.arrange(left, self.view, self.point.widget)
        self._redraw = QTimer(self, singleShot=True, interval=_LIVE_REDRAW_MS)
        self._redraw.timeout.connect(self._draw)
        self._point_due = QTimer(self, singleShot=True, interval=_LIVE_REDRAW_MS // 4)
        self._point_due.timeout.connect(self._show_point)
        self.plot.picked.connect(self._pick)
        self.controls.view_changed.connect(self._draw)
        self.runs.changed.connect(self._draw_soon)
        state.collection_changed.connect(self._forget)
        state.collection_changed.connect(self.controls.reset)
        state.models_changed.connect(self.controls.offer_available)
        state.subject_changed.connect(self._draw)
        state.contents_changed.connect(self._draw_soon)
        state.jobs.changed.connect(self._follow_job)

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def _forget(self) -> None:
        self._picked = None
        self.preview.clear("")

    def _start(self) -> None:
        if (collection := self._state.collection) is not None:
            self._forget()
            work = partial(tuning, collection, self.controls.options())
            self.button.run(work, self.runs.put_newest)

    def _follow_job(self, kind: str) -> None:
        if kind == "tune" and self.runs.current is not None:
            self._draw()

    def _pick(self, transform: str, dimension: int) -> None:
        if self._picked != (transform, dimension):
            self._picked = (transform, dimension)
            self._show_point()

    def _draw_soon(self) -> None:
        if not self.button.running or not self.view.showing_content:
            self._draw()
        elif not self._redraw.isActive():
            self._redraw.start()

    def _draw(self) -> None:
        if not self.isVisible():
            return
        run, running = self.runs.current, self.button.running
        measure, recall, shown = self.controls.measure, self.controls.recall, self.controls.shown
        chart = run.chart(measure, recall, shown) if run else None
        self.button.set_empty(chart is None)
        if run is None or chart is None:
            self.point.clear()
            self.plot.chart = None
            if run is not None and not running:
                self.view.say("Every curve is hidden", "Tick a transform on the left.")
            return
        others = {
            other.name: overlay
            for other in self.runs.ticked
            if other is not run and (overlay := other.chart(measure, recall, shown))
        }
        self.plot.show_chart(chart, measure, recall, others)
        self.point.show_evidence(run, measure, recall, running=running)
        if running:  # after the plot has painted: with both cores busy, the two together stall
            self._point_due.start()
        else:
            self._show_point()

    def _show_point(self) -> None:
        run, chart = self.runs.current, self.plot.chart
        if run is None or chart is None:
            return
        if self._picked is not None and self._picked[0] not in chart.curves:
            self._picked = None
        point = self._picked or (chart.best.transform, chart.best.dimension)
        if point[0] not in run.ranks:  # another run has come to the front, and is not drawn yet
            return
        self.plot.mark(*point)
        self.point.show_point(run, chart, *point, self.controls.measure)
        if self._picked is None and run.number is None and self.button.running:
            self.preview.clear("Click a curve, or wait for the end of the run.")
        else:
            self.preview.show_point(run, *point)
