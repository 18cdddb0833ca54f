"""The middle of the workspace: one figure, with the paper's numbers and their credit."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QGridLayout, QStackedWidget, QWidget

from lookalike.papers import FIGURES, FigureResult, PaperFigure
from lookalike.tables import write_csv
from lookalike_gui.papers.panels import Panels
from lookalike_gui.state import State
from lookalike_gui.widgets.export import export_button, save_as
from lookalike_gui.widgets.layout import button, column, frame, icon_button, row
from lookalike_gui.widgets.placeholder import NextStep, Placeholder
from lookalike_gui.widgets.text import Line, Text

_MOST_FACTS = max(len(figure.published.facts) for figure in FIGURES.values())


class FactsGrid(QWidget):
    """What a paper's text says about a plot, beside what was measured here."""

    def __init__(self) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(1)
        self.rows = [(Text(role="muted"), Text(role="strong"), Text()) for _ in range(_MOST_FACTS)]
        headings = Line(), Line("Here", "muted"), Line("In the paper", "muted")
        for down, cells in enumerate([headings, *self.rows]):
            for across, cell in enumerate(cells):
                grid.addWidget(cell, down, across)
                grid.setColumnStretch(across, 1)

    def show_facts(self, figure: PaperFigure, result: FigureResult) -> None:
        facts = figure.published.facts
        texts = [
            (f.title, result.measured.get(key, "not measured yet"), f.value)
            for key, f in facts.items()
        ]
        for place, cells in enumerate(self.rows):
            for across, cell in enumerate(cells):
                cell.setText(texts[place][across] if place < len(texts) else "")
                cell.setVisible(place < len(texts))
        self.setVisible(bool(facts))


class FigureSheet(QFrame):
    def __init__(self, state: State, step: Callable[[int], object]) -> None:
        super().__init__()
        self._state = state
        self._figure, self._result = next(iter(FIGURES.values())), FigureResult([])
        self._built: dict[str, Panels] = {}
        self._stack = QStackedWidget()
        self._act: Callable[[], object] = lambda: None
        self.setProperty("role", "canvas")
        self.title, self.paper = Text(role="title"), Text(role="muted")
        self.previous = icon_button("chevron-left", "Previous figure (Page Up)", lambda: step(-1))
        self.next = icon_button("chevron-right", "Next figure (Page Down)", lambda: step(1))
        self.export_button = export_button(state, self, self._file_name)
        self._csv = self.export_button.menu().addAction("Export the numbers as CSV…", self._export)
        self.note, self.remedy = Text(), button("", lambda: self._act(), "quiet")
        self._notice = frame(notice := row(self.note, self.remedy, margin=6), "note")
        notice.setStretch(0, 1)
        self.view, self.facts = Placeholder(self._stack), FactsGrid()
        self.view.button.setProperty("role", "")
        self.caption, self.credit = Text(), Text(role="muted")
        tools = column(row(self.previous, self.next, self.export_button, spacing=2), None)
        top = row(column(self.title, self.paper, spacing=0), tools)
        top.setStretch(0, 1)
        parts = top, self.view, self._notice, self.facts, self.caption, self.credit
        layout = column(*parts, margin=12, spacing=6)
        layout.setStretchFactor(self.view, 1)
        self.setLayout(layout)

    @property
    def panels(self) -> Panels:
        """The panels of the figure that is showing."""
        return self._built[self._figure.key]

    def show_figure(self, figure: PaperFigure, result: FigureResult | None) -> None:
        """Show a result, or else whatever the paper gives."""
        shown = result or FigureResult.before_running(figure.published)
        is_new = figure is not self._figure or shown is not self._result
        self._figure, self._result = figure, shown
        self.title.setText(figure.heading)
        self.paper.setText(figure.paper.name)
        self.facts.show_facts(figure, shown)
        self.credit.setText(figure.attribution(shown))
        self.credit.setVisible(bool(self.credit.text()))
        self._csv.setEnabled(bool(shown.numbers or figure.published.facts))
        if shown.panels and is_new:
            if figure.key not in self._built:
                self._built[figure.key] = Panels(self._state, shown.panels)
                self._stack.addWidget(self.panels)
                self._state.theme.dress(self.panels)
            self.panels.show_panels(shown.panels)
            self._stack.setCurrentWidget(self.panels)

    def say(self, title: str = "", detail: str = "", step: NextStep | None = None) -> None:
        """Say how things stand: in the empty view, or else in a note under the figure."""
        has_panels = bool(self._result.panels)
        self._notice.setVisible(has_panels and step is not None)
        if not has_panels:
            self.view.say(title, detail, step)
            return
        self.view.show_content()
        if step is not None:
            self.note.setText(detail)
            self.remedy.setText(step[0])
            self._act = step[1]

    def _file_name(self) -> str:
        return self._figure.key

    def _export(self) -> None:
        rows = list(self._figure.rows(self._result))
        save_as(self, self._state, self._file_name(), "csv", lambda to: write_csv(to, rows))
