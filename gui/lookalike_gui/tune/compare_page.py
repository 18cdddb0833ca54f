"""Every method's precision and recall, and two methods' results side by side (Figs. 6 to 8)."""

from functools import partial

from PySide6.QtGui import QShowEvent

from lookalike.search import (
    DEFAULT_METHOD,
    PAPERS_METHOD,
    Query,
    available_methods,
    find_method,
    search_methods,
)
from lookalike.tuning import Contender, Evaluation, evaluating
from lookalike_gui.state import State
from lookalike_gui.tune.results import NO_QUERY, ResultGrid
from lookalike_gui.widgets.layout import (
    Workspace,
    button,
    column,
    frame,
    heading,
    labelled,
    panel,
    row,
)
from lookalike_gui.widgets.methods import bins_control, method_choice
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.subject import SubjectCard
from lookalike_gui.widgets.table import TableView
from lookalike_gui.widgets.text import Text

_ABOUT = "Every labelled image searches for the others with its label, under each method."


class ComparePage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.sides = (method_choice(DEFAULT_METHOD), method_choice(PAPERS_METHOD))
        self.results = [ResultGrid(state, f"{side} results") for side in ("Left", "Right")]
        self.plot = Plot(state, "Precision against recall", "Recall (%)", "Precision (%)")
        self.plot.add_legend(4)
        self.plot.item.setRange(xRange=(0, 100), yRange=(0, 100))
        self.view = Placeholder(self.plot)
        self.button = RunButton(state, "compare", "Compare all methods", self._start, self.view)
        self.button.invite("Which method finds more?", _ABOUT)
        self.table = TableView(state, "Methods compared", ["Method", "Nearest", "Re-ranked"])
        self.table.fit_rows(len(search_methods()))
        footnote = (
            "Mean average precision, with the nearest first, and after re-ranking among "
            "neighbours. The plot shows each method as Search runs it."
        )
        self._export = button("Export CSV…", self.table.export)
        middle = column(self.view, row(*self.results), margin=12)
        self.plot.view.setMinimumHeight(230)
        for index, share in enumerate((3, 2)):
            middle.setStretch(index, share)
        left = panel(
            self.button,
            bins_control(state),
            6,
            heading("Side by side"),
            SubjectCard(state),
            *(labelled(name, box) for name, box in zip(("Left", "Right"), self.sides, strict=True)),
            None,
        )
        right = panel(heading("Overall"), self.table, Text(footnote, "muted"), self._export, None)
        self.arrange(left, frame(middle, "canvas"), right)
        for index, box in enumerate(self.sides):
            box.currentIndexChanged.connect(lambda _, index=index: self._search(index))
        state.subject_changed.connect(self._search_both)
        state.settings_changed.connect(self._outdate)
        state.contents_changed.connect(self._follow_contents)
        self._outdate()

    def showEvent(self, event: QShowEvent) -> None:
        self._search_both()

    def _outdate(self) -> None:
        self._state.jobs.cancel("compare")
        self._show({})
        self._search_both()

    def _follow_contents(self) -> None:
        if not self.button.running:  # one that runs has waited for the indexer
            self._outdate()

    def _start(self) -> None:
        if (collection := self._state.collection) is not None:
            methods, settings = available_methods().items(), self._state.settings.now
            contenders = {
                (name, rerank): Contender(name, one.title, settings, rerank)
                for is_usual in (True, False)  # what the plot shows comes first
                for name, one in methods
                for rerank in [one.reranks == is_usual]
            }
            self.button.run(partial(evaluating, collection, contenders, None), self._show)

    def _show(self, results: dict[tuple[str, bool], Evaluation]) -> None:
        def cell(name: str, rerank: bool) -> str:
            return f"{results[name, rerank].map:.1%}" if (name, rerank) in results else ""

        methods = {name: find_method(name) for name, _ in results}
        self.table.set_rows(
            [(one.title, cell(name, False), cell(name, True)) for name, one in methods.items()]
        )
        titled = {one.title: results[name, one.reranks] for name, one in methods.items()}
        self._export.setEnabled(bool(results))
        self.plot.set_series(
            [
                Series(title, [100 * x for x in r.recall], [100 * y for y in r.precision], style)
                for style, (title, r) in enumerate(titled.items())
            ]
        )
        self.button.set_empty(not results)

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
