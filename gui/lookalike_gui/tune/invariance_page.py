"""What each representation ignores: its precision as the queries are changed more and more."""

from functools import partial

from lookalike.exporting import (
    COLLECTION,
    Call,
    Expression,
)
from lookalike.search import find_method
from lookalike.tuning import DISTORTIONS, N_QUERIES, invariance_candidates, measuring_invariance
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import Workspace, choice, column, frame, heading, labelled, panel
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.studies import Checklist, InputWatch
from lookalike_gui.widgets.text import Text

_ABOUT = (
    f"Up to {N_QUERIES} labelled images are changed, and search for the others with their label. "
    "A curve that stays level belongs to a representation that ignores the change."
)
_Y_LABEL = "Mean average precision (%)"
_KIND = "invariance"


class InvariancePage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._results: dict[str, dict[str, list[float]]] = {}  # by distortion
        self.distortion = choice((name, one.title, one.axis) for name, one in DISTORTIONS.items())
        self.methods = Checklist(state, invariance_candidates, invariance_candidates)
        self.plot = Plot(state, "Precision of changed queries", "", _Y_LABEL)
        self.plot.add_legend(4)
        self.plot.item.setYRange(0, 100)
        self.view = Placeholder(frame(column(self.plot, margin=12)))
        self.button = RunButton(state, _KIND, "Test the invariance", self._start, self.view)
        self.button.invite("What does each representation ignore?", _ABOUT)
        queries = labelled("The queries are", self.distortion)
        parts = queries, 4, heading("Representations"), self.methods, Text(_ABOUT, "muted")
        self.arrange(panel(self.button, *parts, None), self.view)
        self._inputs = InputWatch(state, self)
        self._inputs.changed.connect(self._outdate)
        state.settings_changed.connect(self._outdate)
        self.distortion.currentIndexChanged.connect(self._vary)

    def _outdate(self) -> None:
        self._state.jobs.cancel(_KIND)
        self._results = {}
        self._draw()

    def _vary(self) -> None:
        """Once one change has been tested, another runs as soon as it is chosen."""
        if self._results and self.distortion.currentData() not in self._results:
            self._start()
        self._draw()

    def _start(self) -> None:
        collection, key = self._state.collection, self.distortion.currentData()

        def show(found: dict[str, list[float]]) -> None:
            self._results[key] = found
            self._draw()

        if not (names := self.methods.ticked()):
            self._state.jobs.failed.emit("Tick at least one representation to test.")
        elif collection is not None:
            self._inputs.begin()
            self.button.run(
                partial(measuring_invariance, collection, names, DISTORTIONS[key]), show
            )

    def _draw(self) -> None:
        key, styles = self.distortion.currentData(), list(self.methods.boxes)
        distortion, found = DISTORTIONS[key], self._results.get(key, {})
        self.plot.set_labels(distortion.axis, _Y_LABEL)
        self.plot.item.setXRange(distortion.amounts[0], distortion.amounts[-1])
        self.plot.item.getAxis("bottom").setTicks([[(x, f"{x:g}") for x in distortion.amounts]])
        series = []
        for name, rates in found.items():
            x, y = distortion.amounts[: len(rates)], [100 * rate for rate in rates]
            series.append(Series(find_method(name).title, x, y, styles.index(name)))
        self.plot.set_series(series)
        self.button.set_empty(not found)

    def as_python(self) -> object:
        if not (names := list(self._results.get(key := self.distortion.currentData(), ()))):
            return None
        distortion = Expression("lookalike.tuning.DISTORTIONS[{}]", key)
        asked = COLLECTION, names, distortion, Call("lookalike.Progress")
        return Call("lookalike.jobs.final", Call("lookalike.tuning.measuring_invariance", *asked))
