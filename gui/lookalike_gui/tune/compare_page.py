"""Every method's precision and recall, and two methods' results side by side (Figs. 6 to 8)."""

from functools import partial

import numpy as np
from PySide6.QtGui import QShowEvent

from lookalike.exporting import (
    COLLECTION,
    Call,
    Expression,
)
from lookalike.search import (
    DEFAULT_METHOD,
    PAPERS_METHOD,
    Query,
    available_methods,
    find_method,
)
from lookalike.tables import write_csv
from lookalike.tuning import Contender, Evaluation, evaluating
from lookalike_gui.state import State
from lookalike_gui.tune.results import NO_QUERY, ResultGrid
from lookalike_gui.widgets.export import save_as
from lookalike_gui.widgets.layout import (
    Workspace,
    choice,
    column,
    frame,
    heading,
    icon_button,
    labelled,
    panel,
    row,
)
from lookalike_gui.widgets.methods import MethodChoice, bins_control
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.plot import Series
from lookalike_gui.widgets.studies import InputWatch, MethodsPlot
from lookalike_gui.widgets.subject import SubjectCard
from lookalike_gui.widgets.table import TableView

_ABOUT = "Every labelled image searches for the others with its label, under each method."
_RANKINGS = {False: "Nearest first", True: "Re-ranked"}
_FIGURES = {"map": "Mean average precision", "top1": "First result right"}
_TIP = "With the nearest first, and after re-ranking among neighbours"
_WIDEST_ROW = "Gauss mixtures (MPE) Nearest Re-ranked" + " " * 21


def _tip(found: Evaluation) -> str:
    return "\n".join(f"{title}: {getattr(found, name):.1%}" for name, title in _FIGURES.items())


class ComparePage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.sides = (MethodChoice(DEFAULT_METHOD), MethodChoice(PAPERS_METHOD))
        self.results = [ResultGrid(state, f"{side} results") for side in ("Left", "Right")]
        self.table = TableView(state, "Methods compared", ["Method", "Nearest", "Re-ranked"])
        self.table.horizontalHeader().setToolTip(_TIP)
        labels = ("Recall (%)", "Precision (%)")
        self.plot = MethodsPlot(state, self.table, "Precision against recall", labels)
        self.plot.item.setRange(xRange=(0, 100), yRange=(0, 100))
        self.figure = choice((name, title, "") for name, title in _FIGURES.items())
        self.figure.setAccessibleName("Measure in the table")
        self.export = icon_button("tray-arrow-down", "Export the table as CSV", self._export)
        overall = frame(lines := column(row(self.figure, self.export), self.table, None, spacing=4))
        lines.setStretchFactor(self.table, 100)  # until all its rows show
        overall.setFixedWidth(self.fontMetrics().horizontalAdvance(_WIDEST_ROW))
        self.view = Placeholder(frame(top := row(self.plot, overall, spacing=12)))
        top.setStretch(0, 1)
        self.button = RunButton(state, "compare", "Compare all methods", self._start, self.view)
        self.button.invite("Which method finds more?", _ABOUT)
        self._results: dict[tuple[str, bool], Evaluation] = {}
        usual = ("usual", "As Search ranks", "All but the papers' methods are re-ranked")
        self.plotted = choice([usual, *((title, title, "") for title in _RANKINGS.values())])
        middle = column(self.view, row(*self.results), margin=12)
        self.plot.view.setMinimumHeight(230)
        for index, share in enumerate((3, 2)):
            middle.setStretch(index, share)
        left = panel(
            self.button,
            labelled("Plot", self.plotted),
            bins_control(state),
            6,
            heading("Side by side"),
            SubjectCard(state),
            *(labelled(name, box) for name, box in zip(("Left", "Right"), self.sides, strict=True)),
            None,
        )
        self.arrange(left, frame(middle, "canvas"))
        for index, box in enumerate(self.sides):
            box.currentIndexChanged.connect(lambda _, index=index: self._search(index))
        state.subject_changed.connect(self._search_both)
        state.settings_changed.connect(self._outdate)
        state.settings_changed.connect(self._search_both)
        state.contents_changed.connect(self._search_both)
        self._inputs = InputWatch(state, self)
        self._inputs.changed.connect(self._outdate)
        for chooser in (self.figure, self.plotted):
            chooser.currentIndexChanged.connect(lambda: self._show(self._results))
        self._outdate()

    def showEvent(self, event: QShowEvent) -> None:
        self._search_both()

    def _outdate(self) -> None:
        self._state.jobs.cancel("compare")
        self._show({})

    def _start(self) -> None:
        if (collection := self._state.collection) is not None:
            settings, contenders = self._state.settings.now, {}
            for is_plotted in (True, False):
                for name, method in available_methods().items():
                    rerank = self._plots_reranked(name) == is_plotted
                    contenders[name, rerank] = Contender(name, method.title, settings, rerank)
            self._inputs.begin()
            self.button.run(partial(evaluating, collection, contenders, None), self._show)

    def _plots_reranked(self, name: str) -> bool:
        if self.plotted.currentData() == "usual":
            return find_method(name).reranks
        return bool(self.plotted.currentData() == _RANKINGS[True])

    def _show(self, results: dict[tuple[str, bool], Evaluation]) -> None:
        self._results, rows, tips, series = results, [], [], []
        for style, name in enumerate(dict.fromkeys(name for name, _ in results)):
            title, both = find_method(name).title, [results.get((name, r)) for r in _RANKINGS]
            shown = self.figure.currentData()
            rows.append([title, *(f"{getattr(one, shown):.1%}" if one else "" for one in both)])
            tips.append([title, *(_tip(one) if one else "Not measured yet" for one in both)])
            if found := results.get((name, self._plots_reranked(name))):
                x, y = 100 * np.array([found.recall, found.precision])
                series.append(Series(title, x, y, style))
        self.table.set_rows(rows, tips=tips)
        self.table.fit_rows(len(available_methods()), least=4)
        self.export.setEnabled(bool(results))
        self.plot.set_series(series)
        self.button.set_empty(not results)

    def _export(self) -> None:
        rows: list[list[object]] = [["Method", "Ranking", *(f"{t} (%)" for t in _FIGURES.values())]]
        for name in dict.fromkeys(name for name, _ in self._results):
            for rerank, ranking in _RANKINGS.items():
                if found := self._results.get((name, rerank)):
                    figures = (round(100 * getattr(found, one), 2) for one in _FIGURES)
                    rows.append([find_method(name).title, ranking, *figures])
        save_as(self, self._state, "Methods compared", "csv", lambda path: write_csv(path, rows))

    def _search_both(self) -> None:
        for index in (0, 1):
            self._search(index)

    def _search(self, index: int) -> None:
        state, results, kind = self._state, self.results[index], f"side {index}"
        collection, subject, settings = state.collection, state.subject, state.settings.now
        name, title = self.sides[index].currentData(), self.sides[index].currentText()
        state.jobs.cancel(kind)
        results.say(title, "Searching…" if subject else NO_QUERY)
        if collection is not None and subject is not None and self.isVisible():
            state.jobs.start(
                kind,
                lambda progress: [
                    collection.rank(Query(subject.source, method=name), progress, settings)
                ],
                partial(results.show_ranking, title),
                on_error=partial(results.say, title),
            )

    def as_python(self) -> object:
        if not (names := list(dict.fromkeys(name for name, _ in self._results))):
            return None
        bins = self._state.settings.now.histogram_bins
        settings = Expression("dataclasses.replace(collection.settings, histogram_bins={})", bins)
        call = partial(Call, "lookalike.evaluate", COLLECTION, methods=names, settings=settings)
        return {title: call(rerank=rerank) for rerank, title in _RANKINGS.items()}
