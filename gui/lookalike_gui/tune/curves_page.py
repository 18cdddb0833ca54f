"""One button, the curves as they form, and the best features applied."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter

from lookalike.errors import LookalikeError
from lookalike.exporting import COLLECTION, Call, options_of
from lookalike.images import Array
from lookalike.tuning import (
    Place,
    TuningRun,
    bytes_per_image,
    milliseconds_per_image,
    tuning,
    verdict,
)
from lookalike_gui.state import State
from lookalike_gui.tune.chart import CurvesPlot
from lookalike_gui.tune.choice import FinalistTable, place_title
from lookalike_gui.tune.controls import TuneControls
from lookalike_gui.tune.placed_curves import AXES
from lookalike_gui.tune.point_panel import PointPanel
from lookalike_gui.tune.results import PointResults, PreviewedPoint
from lookalike_gui.tune.run_list import RunList
from lookalike_gui.widgets.layout import Workspace, column, frame, panel
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.text import Text

_ABOUT = (
    "Lookalike searches with some of your images, under each transform and representation, keeping "
    "from 1 to 64 features. Too few cannot tell images apart; too many cannot be learned."
)
_LIVE_REDRAW_MS = 200
_PIN_NAMES = "AB"


class CurvesPage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._picked: Place | None = None  # None follows the run's choice
        self._pins: list[Place] = []
        self._pinned_in: object = None  # the options of the run that they belong to
        self._timed: tuple[TuningRun | None, dict[str, Array] | None] = None, None
        self._visited: object = None  # the last collection whose kept runs were on show
        self.controls, self.runs = TuneControls(state, self), RunList(state)
        self.plot, self.preview = CurvesPlot(state), PointResults(state)
        self.finalists, self.summary = FinalistTable(state), Text(role="muted")
        halves = QSplitter(Qt.Orientation.Vertical)
        for place, part in enumerate((self.plot, self.preview)):
            halves.addWidget(half := frame(column(part)))
            half.setContentsMargins(10, 4, 6, 2)
            halves.setStretchFactor(place, 1)
        halves.setHandleWidth(1)
        halves.setSizes([7600, 2400])
        self.view = Placeholder(halves)
        self.button = RunButton(state, "tune", "Find the best features", self._start, self.view)
        self.button.invite("Which features suit this collection?", _ABOUT)
        self.point = PointPanel(state, self.button, self)
        shown = (self.controls.view, self.finalists, self.runs, self.summary)
        left = panel(self.button, self.controls.supervised, self.controls.settings, *shown, None)
        self.arrange(left, self.view, self.point.widget)
        self.setSizes([220, 740, 240])
        self._redraw = QTimer(self, singleShot=True, interval=_LIVE_REDRAW_MS)
        self._redraw.timeout.connect(self._draw)
        self._point_due = QTimer(self, singleShot=True, interval=_LIVE_REDRAW_MS // 4)
        self._point_due.timeout.connect(self._show_point)
        self.plot.picked.connect(self._pick)
        self.finalists.picked.connect(self._pick_finalist)
        self.plot.pin_wanted.connect(self._pin_point)
        self.preview.pin_toggled.connect(self._toggle_pin)
        self.plot.curves_toggled.connect(self._draw)
        self.fold_changed.connect(self._draw)
        self.controls.view_changed.connect(self._draw)
        self.runs.changed.connect(self._draw_soon)
        self.runs.changed.connect(self._start_on_demo)
        self.point.inputs_checked.connect(self._draw_soon)
        state.collection_changed.connect(self._forget)
        state.collection_changed.connect(self.controls.reset)
        state.subject_changed.connect(self._draw)
        state.settings_changed.connect(self._draw)
        state.contents_changed.connect(self._draw_soon)
        state.jobs.changed.connect(self._follow_job)

    def showEvent(self, event: QShowEvent) -> None:
        self.controls.curves.refresh()
        self._draw()
        self._start_on_demo()

    def _start_on_demo(self) -> None:
        """Run unasked on arrival, if it is the demo and has no run. A user's own may take long."""
        collection = self._state.collection
        if not (self.runs.is_loaded and self.isVisible()) or collection is self._visited:
            return
        self._visited = collection
        if self._state.is_demo and not (self.runs.runs or self.button.running):
            self._start()

    def _forget(self) -> None:
        self._picked, self._pins = None, []
        self.preview.clear("")

    def _start(self) -> None:
        if not self.controls.curves.ticked():
            self._state.jobs.failed.emit(
                "Tick at least one curve, in the settings for the next run."
            )
        elif (collection := self._state.collection) is not None:
            try:
                options = self.controls.options()
            except LookalikeError as error:
                self._state.jobs.failed.emit(str(error))
                return
            self._forget()
            self.button.run(partial(tuning, collection, options), self.runs.put_newest)

    def _follow_job(self, kind: str) -> None:
        if kind == "tune" and self.runs.current is not None:
            self._draw()

    def _pick(self, curve: str, dimension: int) -> None:
        if self._picked != (curve, dimension):
            self._picked = (curve, dimension)
            self._show_point()

    def _pick_finalist(self, curve: str, dimension: int) -> None:
        if entry := self.plot.legend.entries.get(curve):  # the baseline may have no curve
            entry.setChecked(True)
            self._picked = (curve, dimension)
            self._draw()

    def _pin_point(self) -> None:
        if (place := self._place()) is not None:
            self._toggle_pin(place)

    def _toggle_pin(self, place: Place) -> None:
        """A third pin takes the place of the second, so that the first stays as a yardstick."""
        others = [pin for pin in self._pins if pin != place]
        self._pins = others if place in self._pins else [*others[:1], place]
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
        criterion, recall = self.controls.criterion, self.controls.recall
        self.button.set_empty(run is None)
        self.finalists.show_run(run)
        self.summary.setText(run.sizes.describe() if run else "")
        if run is None:
            self.point.clear()
            self.plot.placed = None
            return
        if run.options is not self._pinned_in:
            self._pins, self._pinned_in = [], run.options
        others = [other for other in self.runs.ticked if other is not run]
        axis = AXES[self.controls.axis.currentData()]
        if (costs := self._costs(run)) is None:
            axis, costs = AXES["dimension"], {}
        self.plot.show_run(run, criterion, recall, [] if axis.unit else others, axis, costs)
        self.plot.subtitle.setText(self._summary(run) if self.folded else "")
        self.point.evidence.show_run(run, criterion, recall, running=running)
        if running:  # after the plot has painted: with both cores busy, the two together stall
            self._point_due.start()
        else:
            self._show_point()

    def _costs(self, run: TuningRun) -> dict[str, Array] | None:
        """Return the costs on the chosen axis. Times are measured once the run has let go."""
        axis = self.controls.axis.currentData()
        collection, jobs = self._state.collection, self._state.jobs
        if axis != "time":
            return bytes_per_image(run) if axis == "bytes" else None
        if run is not self._timed[0] and collection is not None and not self.button.running:
            self._timed = run, None

            def show(times: dict[str, Array]) -> None:
                self._timed = run, times
                self._draw()

            jobs.start("timing", lambda p: [milliseconds_per_image(collection, run, p)], show)
        return self._timed[1] if run is self._timed[0] else None

    def _summary(self, run: TuningRun) -> str:
        """Say what the panels would, while they are folded."""
        words = verdict(run, self.controls.criterion, self.controls.recall) if run.held_out else ""
        return f"{run.title}. {words}"

    def _place(self) -> Place | None:
        """Return the point that was picked; or else the run's choice, or else the hull's peak."""
        run, chart = self.runs.current, self.plot.chart
        if run is None or chart is None:
            return None
        is_decided = run.held_out and not (run.keeps_default and run.network_leads)
        places = (self._picked, run.chosen if is_decided else None, chart.best.place)
        place = next(one for one in places if one is not None and one[0] in chart.curves)
        # Another run may have come to the front, and not be drawn yet.
        return place if place[0] in run.ranks else None

    def _show_point(self) -> None:
        run, chart, place = self.runs.current, self.plot.chart, self._place()
        if run is None or chart is None or place is None:
            return
        self._pins = [pin for pin in self._pins if pin[0] in chart.curves.keys() & run.ranks]
        names = dict(zip(self._pins, _PIN_NAMES, strict=False))
        tags = {run.chosen: "Default" if run.keeps_default else "Chosen"} if run.held_out else {}
        tags |= {
            pin: f"{name}, {tags[pin].lower()}" if pin in tags else name
            for pin, name in names.items()
        }
        self.plot.mark(place, tags)
        self.finalists.select(place)
        self.point.show_point(run, chart, place, self.controls.criterion, self.controls.recall)
        if self._picked is None and not names and run.number is None and self.button.running:
            self.preview.clear("Click a curve, or wait for the end of the run.")
            return
        sides = [
            PreviewedPoint(pin, f"{name} · {place_title(pin)}", True) for pin, name in names.items()
        ]
        if place not in names:
            sides.append(PreviewedPoint(place, place_title(place), False))
        self.preview.show_sides(run, sides[: len(_PIN_NAMES)])

    def as_python(self) -> object:
        run = self.runs.current
        return run and Call("lookalike.tune", COLLECTION, **options_of(run.options))
