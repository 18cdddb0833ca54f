"""A run's choice: the finalists, the test on held-out images, and the buttons that apply it."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from lookalike.settings import SearchSettings
from lookalike.tuning import Finalist, Place, TuningRun, curve_title, verdict, winner
from lookalike.validation import Criterion
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, column, frame, heading, row
from lookalike_gui.widgets.table import TableView
from lookalike_gui.widgets.text import Text, plain_tip

_FINAL_TIP = (
    "Refitted as Search would run them. Gains are in points of precision over the first,\n"
    "± one standard error. It takes more than two standard errors to win."
)


def place_title(place: Place) -> str:
    return f"{curve_title(place[0])} {place[1]}"


class FinalistTable(QWidget):
    """The finalists, which can be clicked."""

    picked = Signal(str, int)

    def __init__(self, state: State) -> None:
        super().__init__()
        self._finalists: list[Finalist] = []
        self.table = TableView(state, "Finalists", ["Finalist", "Gain"])
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setWordWrap(True)
        self.table.horizontalHeader().sectionResized.connect(self._fit_wrapped_names)
        self.table.clicked.connect(self._pick)
        self.table.activated.connect(self._pick)
        self.table.horizontalHeader().setToolTip(_FINAL_TIP)
        self.setLayout(column(self.table))
        self.hide()

    def show_run(self, run: TuningRun | None) -> None:
        finalists = run.finalists if run else []
        self.setVisible(bool(finalists))
        if finalists and finalists != self._finalists:
            self.table.set_rows([_row(one, finalists) for one in finalists])
            self.table.fit_rows(len(finalists))
            self._fit_wrapped_names()
        self._finalists = finalists

    def _fit_wrapped_names(self) -> None:
        table = self.table
        table.resizeRowsToContents()
        header_height = table.horizontalHeader().sizeHint().height()
        table.setFixedHeight(header_height + table.verticalHeader().length() + 4)

    def select(self, place: Place) -> None:
        self.table.clearSelection()
        for number, one in enumerate(self._finalists):
            if one.place == place:
                self.table.selectRow(number)

    def _pick(self, index: QModelIndex) -> None:
        self.picked.emit(*self._finalists[index.row()].place)


def _points(share: float) -> str:
    return f"{100 * share:+.1f}".replace("-", "−")


def _row(one: Finalist, finalists: list[Finalist]) -> list[str]:
    gain = f"{_points(one.gain.mean)} ± {100 * one.gain.error:.1f}"
    sign = "✓ " if one is winner(finalists) else "✗ " if one.fails_best_match else ""
    return [sign + place_title(one.place), "" if one is finalists[0] else gain]


def outcome_in_final(run: TuningRun, place: Place) -> str:
    """Say how a point did in the final, if it challenged the baseline there."""
    for one in run.finalists[1:]:
        if one.place == place:
            text = (
                f"In the final, it differs from {place_title(run.finalists[0].place)} by "
                f"{_points(one.gain.mean)} on {one.gain.n_queries} searches"
            )
            if (gain := one.best_match_gain) is None:
                return f"{text}." if one.gain.sign else f"{text}, which is within chance."
            chance = "" if gain.sign else ", which is within chance"
            return f"{text}. Best match changes by {_points(gain.mean)}{chance}."
    return ""


class HeldOutEvidence(QWidget):
    """The choice beside the default, under the paper's rule and under Best match."""

    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.note = Text(role="strong"), Text(role="muted")
        self.cells = [[Text(wrap=False) for _ in range(3)] for _ in range(3)]
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(0, 1)
        for down, cells in enumerate(self.cells):
            for place, cell in enumerate(cells):
                cell.set_role("" if down and place else "muted")
                align = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
                grid.addWidget(cell, down, place, align)
        self._grid = frame(grid)
        self.setLayout(column(heading("Evidence"), self.verdict, self._grid, self.note, spacing=5))

    def show_run(
        self, run: TuningRun, criterion: Criterion, recall: float, *, running: bool
    ) -> None:
        for part in (self._grid, self.verdict):
            part.setVisible(bool(run.held_out))
        if not run.held_out:
            self.note.setText(
                "At the end, the best points are refitted and tested."
                if running
                else "This run was stopped, so it was neither tested nor kept."
            )
            return
        sides = ["default"] if run.keeps_default else ["chosen", "default"]
        maps = [run.best_match_map(side) for side in sides]
        first = [run.held_out_value(side, criterion, recall) for side in sides]
        if is_vector := "vector" in run.held_out:
            first[0] = run.held_out_value("vector", criterion, recall)
        rows = [
            ["", *("Choice" if side == "chosen" else "Default" for side in sides)],
            ["Alone" if is_vector else "Paper's rule", *(f"{one:.1%}" for one in first)],
            ["Best match", *(f"{one:.1%}" for one in maps)] if run.best_match else [],
        ]
        for cells, texts in zip(self.cells, rows, strict=True):
            for place, cell in enumerate(cells):
                cell.setVisible(place < len(texts))
                cell.setText(texts[place] if place < len(texts) else "")
        self.verdict.setText(verdict(run, criterion, recall))
        measures = criterion.capitalize() + (" and mAP" if run.best_match else "")
        note = f"{measures}, on {run.sizes.n_queries} searches that took no part."
        if not run.keeps_default:
            note = f"The run chose {run.choice.title}. {note}"
        if run.sizes.by_parts:
            note += " Testing Best match takes labels."
        self.note.setText(note)


class ApplyButtons(QWidget):
    """Use this, and Undo. Of Use this and the study's own button, one is the primary one."""

    def __init__(
        self, state: State, starter: QPushButton, in_use: Callable[[SearchSettings], str]
    ) -> None:
        """`in_use` names the part of some settings that this study chooses."""
        super().__init__()
        self._state, self._starter, self._name = state, starter, in_use
        self.settings: SearchSettings | None = None
        self._is_supported = False
        self.use, self.undo = button("Use this", self._use), button("Undo", state.settings.undo)
        self.in_use = Text(role="muted")
        self.setLayout(column(row(self.use, self.undo), self.in_use))
        state.settings_changed.connect(self._show)
        state.jobs.changed.connect(self._show)

    def offer(self, settings: SearchSettings | None, *, is_supported: bool = False) -> None:
        """Let these settings be applied, and recommend that if the evidence supports it."""
        self.settings, self._is_supported = settings, is_supported
        self._show()

    def _use(self) -> None:
        if self.settings is not None:
            self._state.settings.apply(self.settings)

    def _show(self) -> None:
        collection, busy = self._state.collection, "apply" in self._state.jobs.running
        current = collection and collection.settings
        previous = collection and collection.indexer.previous_settings
        self.use.setEnabled(self.settings not in (None, current) and not busy)
        is_next = self._is_supported and self.use.isEnabled()
        _set_primary(self.use, is_next)
        if self.settings is not None:
            _set_primary(self._starter, not is_next)
        self.undo.setEnabled(previous is not None and not busy)
        self.undo.setToolTip(plain_tip(f"Go back to {previous.title}") if previous else "")
        in_use = f"Search uses {self._name(current)}." if current else ""
        self.in_use.setText("Refitting the models…" if busy else in_use)


def _set_primary(widget: QPushButton, is_primary: bool) -> None:
    if (role := "primary" if is_primary else "") != widget.property("role"):
        widget.setProperty("role", role)
        widget.style().polish(widget)
