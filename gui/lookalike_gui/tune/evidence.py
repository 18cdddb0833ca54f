"""Why a run chose what it did: its final, and its test on images that took no part."""

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from lookalike.representations import LEARNED
from lookalike.tuning import Finalist, Measure, Place, Run, curve_title, victor
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column, frame, heading
from lookalike_gui.widgets.table import Table
from lookalike_gui.widgets.text import Text

_FINAL_TIP = (
    "Refitted as Search would run them. Gains are in points of precision over the first,\n"
    "± one standard error. It takes more than two standard errors to win."
)


def place_title(place: Place) -> str:
    return f"{curve_title(place[0])} {place[1]}"


class Final(QWidget):
    """The finalists, which can be clicked."""

    picked = Signal(str, int)

    def __init__(self, state: State) -> None:
        super().__init__()
        self._finalists: list[Finalist] = []
        self.table = Table(state, "Finalists", ["Finalist", "Gain"])
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.clicked.connect(self._pick)
        self.table.activated.connect(self._pick)
        self.table.horizontalHeader().setToolTip(_FINAL_TIP)
        self.setLayout(column(self.table))
        self.hide()

    def show_run(self, run: Run | None) -> None:
        finalists = run.finalists if run else []
        self.setVisible(bool(finalists))
        if finalists and finalists != self._finalists:
            self.table.set_rows([_row(one, finalists) for one in finalists])
            self.table.fit_rows(len(finalists))
        self._finalists = finalists

    def select(self, place: Place) -> None:
        self.table.clearSelection()
        for row, one in enumerate(self._finalists):
            if one.place == place:
                self.table.selectRow(row)

    def _pick(self, index: QModelIndex) -> None:
        self.picked.emit(*self._finalists[index.row()].place)


def _points(share: float) -> str:
    return f"{100 * share:+.1f}".replace("-", "−")


def _row(one: Finalist, finalists: list[Finalist]) -> list[str]:
    gain = f"{_points(one.gain.mean)} ± {100 * one.gain.error:.1f}"
    sign = "✓ " if one is victor(finalists) else "✗ " if one.harms_best_match else ""
    return [sign + place_title(one.place), "" if one is finalists[0] else gain]


def fate(run: Run, place: Place) -> str:
    """Say how a point did in the final, if it challenged the incumbent there."""
    for one in run.finalists[1:]:
        if one.place == place:
            text = (
                f"Refitted, it differs from {place_title(run.finalists[0].place)} by "
                f"{_points(one.gain.mean)} on {one.gain.n_queries} searches"
            )
            if one.best_match_gain is not None and one.harms_best_match:
                return f"{text}, but Best match loses {-100 * one.best_match_gain.mean:.1f}."
            return f"{text}." if one.gain.sign else f"{text}, which is within chance."
    return ""


class Evidence(QWidget):
    """The choice beside the default, under the paper's rule and under Best match."""

    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.note = Text(role="strong"), Text(role="muted")
        self.cells = [[Text(wrap=False) for _ in range(3)] for _ in range(3)]
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(0, 1)
        for row, cells in enumerate(self.cells):
            for place, cell in enumerate(cells):
                cell.set_role("" if row and place else "muted")
                align = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
                grid.addWidget(cell, row, place, align)
        self._grid = frame(grid)
        self.setLayout(column(heading("Evidence"), self.verdict, self._grid, self.note, spacing=5))

    def show_run(self, run: Run, measure: Measure, recall: float, *, running: bool) -> None:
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
        rows = [
            ["", *("Choice" if side == "chosen" else "Default" for side in sides)],
            ["Paper's rule", *(f"{run.held_out_value(s, measure, recall)[0]:.1%}" for s in sides)],
            ["Best match", *(f"{one:.1%}" for one in maps if one is not None)]
            * bool(run.best_match),
        ]
        for cells, texts in zip(self.cells, rows, strict=True):
            for place, cell in enumerate(cells):
                cell.setVisible(place < len(texts))
                cell.setText(texts[place] if place < len(texts) else "")
        self.verdict.setText(run.verdict(measure, recall))
        measures = f"{measure.capitalize()}{' and mAP' * bool(run.best_match)}"
        blend = " Best match blends in the network already." * (
            LEARNED.name in run.ranks and bool(run.reference.blend.learned)
        )
        lacking = " Testing Best match takes labels." * run.census.by_parts
        self.note.setText(
            f"The run chose {run.choice.title}. {measures}, on {run.census.n_queries} searches "
            f"that took no part.{lacking}{blend}"
        )
