"""A table of rates that fills as trials finish, with its plot."""

from collections.abc import Iterator
from dataclasses import replace

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QHeaderView

from lookalike.errors import LookalikeError
from lookalike.exporting import COLLECTION, Call, options_of
from lookalike.images import Move
from lookalike.jobs import Progress
from lookalike.recognition import (
    RateComparison,
    keep_comparison,
    kept_comparisons,
    recognisers,
    recognising,
    row_cache,
)
from lookalike_gui.recognise.controls import N_PAIRED, VARIATIONS, RecogniseControls, Variation
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import (
    Workspace,
    button,
    choice,
    column,
    frame,
    heading,
    labelled,
    panel,
)
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.plot import Series
from lookalike_gui.widgets.studies import STALE, InputWatch, MethodsPlot
from lookalike_gui.widgets.table import TableView
from lookalike_gui.widgets.text import Text

_ABOUT = (
    "Each method learns from a few images of every label, and names the rest. PCA, ICA, FDA and "
    "RCA see pixels; their SH twins see histograms of filters, which a shift cannot change."
)
_RATES = {
    "mean": "Mean of the trials",
    "best": "Best trial",
    "worst": "Worst trial",
    "top3": "Among the first three",
}
_REDRAW_MS = 200
_WIDEST_TITLE = "Gauss mixtures (MPE)" + " " * 12  # with room for a sample of its line
_LOADING = "kept comparisons"


def _series(name: str, points: dict[float, float]) -> Series:
    """Make a method's line. Twins share a colour, and the one on pixels is dashed."""
    place, recogniser = list(recognisers()).index(name), recognisers()[name]
    line, half = Series(recogniser.title, list(points), list(points.values())), N_PAIRED // 2
    if recogniser.is_own:
        return replace(line, role="text", width=3)
    if place < N_PAIRED:
        return replace(line, role=f"series{place % half}", style=int(place < half))
    return replace(line, role=f"series{(place - half) % 6}", style=2 + (place - N_PAIRED) // 6)


class RatesPage(Workspace):
    changed = Signal()
    mistakes_wanted = Signal()

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._rows = state, row_cache()
        self._comparisons: dict[str, RateComparison] = {}
        self.controls, self.rate = (
            RecogniseControls(state),
            choice((n, t, "") for n, t in _RATES.items()),
        )
        self.table = TableView(state, "Recognition rates", ["Method"])
        self.table.setSelectionBehavior(TableView.SelectionBehavior.SelectItems)
        self.table.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.table.verticalHeader().setMinimumSectionSize(1)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.plot = MethodsPlot(state, self.table, "Test images named rightly", ("", "Rate (%)"))
        self.outdated = frame(column(Text(f"{STALE} Compare again."), margin=8), "note")
        self.outdated.hide()
        self.plot.view.setMinimumHeight(170)
        middle = column(self.outdated, self.table, self.plot, margin=12)
        middle.setStretchFactor(self.table, 100)  # until all its rows show
        middle.setStretchFactor(self.plot, 1)
        self.view = Placeholder(frame(middle))
        self.button = RunButton(state, "recognise", "Compare the methods", self._start, self.view)
        self.button.invite("Which representation names your images best?", _ABOUT)
        self.title, self.about, self.figures, self.summary = (
            Text(role="title"),
            Text(role="muted"),
            Text(),
            Text(role="muted"),
        )
        self.mistakes = button("See its mistakes", self.mistakes_wanted.emit)
        self.export = button("Export the table…", self.table.export)
        cell = (
            heading("Selected"),
            self.title,
            self.about,
            self.figures,
            self.summary,
            self.mistakes,
        )
        self._details = frame(column(labelled("Show", self.rate), self.export, 6, *cell))
        self.arrange(panel(self.button, self.controls, None), self.view, panel(self._details, None))
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._redraw.timeout.connect(self._draw)
        self.rate.currentIndexChanged.connect(self._draw)
        self.controls.vary.currentIndexChanged.connect(self._vary)
        self.table.selectionModel().currentChanged.connect(self._show_cell)
        state.collection_changed.connect(self._forget)
        state.models_changed.connect(self._follow_models)
        self._inputs = InputWatch(state, self)
        self._inputs.changed.connect(self._outdate)
        state.jobs.changed.connect(self._follow_job)
        self._draw()
        self._load()

    @property
    def variation(self) -> Variation:
        return VARIATIONS[self.controls.vary.currentData()]

    @property
    def comparison(self) -> RateComparison | None:
        return self._comparisons.get(self.controls.vary.currentData())

    @property
    def selected(self) -> tuple[str, float] | None:
        """A method, and a value on the axis."""
        index, shown = self.table.currentIndex(), self.comparison
        if shown is None or not index.isValid():
            return None
        return shown.names[index.row()], list(shown.conditions)[max(index.column() - 1, 0)]

    def _forget(self) -> None:
        self._comparisons, self._rows = {}, row_cache()
        self._draw()

    def _outdate(self) -> None:
        self.outdated.setVisible(bool(self._comparisons) or self.button.running)

    def _vary(self) -> None:
        """Once one comparison has been made, another variation runs as soon as it is chosen."""
        if self._comparisons and self.comparison is None:
            self._start()
        self._draw()

    def _start(self) -> None:
        collection, options = self._state.collection, self.controls.options()
        key = self.controls.vary.currentData()
        if collection is None:
            return
        if not options.methods:
            self._state.jobs.failed.emit("Tick at least one method to compare.")
            return
        if not self.outdated.isHidden():
            self._comparisons = {}
            self.outdated.hide()
        blank = RateComparison(key, options.names, VARIATIONS[key].conditions(options.train))
        blank = replace(blank, options=options_of(options))
        conditions, rows = list(blank.conditions.values()), self._rows

        def work(progress: Progress) -> Iterator[RateComparison]:
            for results in recognising(collection, options, conditions, progress, rows):
                yield (found := replace(blank, results=results))
            keep_comparison(collection, found)

        def show(found: RateComparison) -> None:
            self._comparisons[key] = found
            if not self._redraw.isActive():
                self._redraw.start()

        self._comparisons.pop(key, None)
        self._draw()
        self._state.jobs.cancel(_LOADING)
        self._inputs.begin()
        self.button.run(work, show)

    def _follow_job(self, kind: str) -> None:
        if kind == "recognise" and self.comparison is not None:
            self._draw()
        elif kind == "index":
            self._load()

    def _load(self) -> None:
        """Load the kept tables, once it is known that the images are still the same."""
        state = self._state
        collection, contents = state.collection, state.contents
        if collection is None or not state.up_to_date or self._comparisons or self.button.running:
            return

        def show(kept: dict[str, RateComparison]) -> None:
            if kept and contents is state.contents:
                self._comparisons = kept
                self.outdated.hide()
                if self.comparison is None:
                    self.controls.vary.setCurrentIndex(self.controls.vary.findData(min(kept)))
                self._draw()

        state.jobs.start(_LOADING, lambda _: [kept_comparisons(collection, contents.items)], show)

    def _draw(self) -> None:
        shown, rate = self.comparison, self.rate.currentData()
        self.button.set_empty(shown is None)
        self._details.setVisible(shown is not None)
        if shown is None:
            self.table.set_rows([])
            self.changed.emit()
            return
        rows, series = [], []
        for name in shown.names:
            found = {value: shown.at(name, value) for value in shown.conditions}
            points = {value: 100 * getattr(one, rate) for value, one in found.items() if one}
            cells = (f"{points[value]:.1f}%" if value in points else "" for value in found)
            rows.append([recognisers()[name].title, *cells])
            if points:
                series.append(_series(name, points))
        header = ["Method", *map(self.variation.heading.format, shown.conditions)]
        self.table.set_rows(rows, header)
        self.table.fit_rows(len(rows), least=4)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.table.setColumnWidth(0, self.fontMetrics().horizontalAdvance(_WIDEST_TITLE))
        if self.plot.labels[0] != self.variation.axis:
            self.plot.set_labels(self.variation.axis, self.plot.labels[1])
        self.plot.item.getAxis("bottom").setTicks([[(v, f"{v:g}") for v in shown.conditions]])
        self.plot.set_series(series)
        if not self.table.currentIndex().isValid():
            column_ = len(header) - 1 if shown.axis == "size" else 1
            self.table.setCurrentIndex(self.table.model().index(len(rows) - 1, column_))
        self._show_cell()

    def _show_cell(self) -> None:
        shown, selected = self.comparison, self.selected
        if shown is not None and selected is not None:
            method, found = recognisers()[selected[0]], shown.at(*selected)
            self.title.setText(f"{method.title}, {self.variation.heading.format(selected[1])}")
            self.about.setText(f"{method.summary}.")
            lines = [
                f"{title}: {getattr(found, rate):.1%}" for rate, title in _RATES.items() if found
            ]
            self.figures.setText("\n".join(lines) or "Not measured yet.")
            summary = found.summary if found else ""
            if found and found.filters:
                summary += f" The first trial's filters: {', '.join(found.filters)}."
            self.summary.setText(summary)
            self.mistakes.setEnabled(found is not None)
        self.changed.emit()

    def select(self, name: str) -> None:
        if (shown := self.comparison) is not None and name in shown.names:
            self.table.setCurrentIndex(
                self.table.currentIndex().siblingAtRow(shown.names.index(name))
            )

    def _follow_models(self) -> None:
        """Show only what was kept of the methods that are still there, and are the same."""
        self._state.jobs.cancel("recognise")
        self._forget()
        self._load()

    def as_python(self) -> object:
        if (shown := self.comparison) is None:
            return None
        if not shown.options:
            raise LookalikeError("This table was kept without its settings. Compare again.")
        options = shown.options | {"methods": shown.names}
        if all(one.move == Move() for one in shown.conditions.values()):
            return {
                value: Call("lookalike.recognise", COLLECTION, **options | {"train": one.train})
                for value, one in shown.conditions.items()
            }
        # Moved pictures all get the border that the widest move needs, so they make one job.
        conditions = [
            Call("lookalike.recognition.Condition", *c) for c in shown.conditions.values()
        ]
        chosen = Call("lookalike.recognition.RecogniseOptions", **options)
        asked = COLLECTION, chosen, conditions, Call("lookalike.Progress")
        return Call("lookalike.jobs.final", Call("lookalike.recognition.recognising", *asked))
