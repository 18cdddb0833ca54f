"""The confusion matrix, the images behind its cells, and what each training image decides."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView

from lookalike.recognition import NamedImage, Recognition, recognisers
from lookalike.tables import write_csv
from lookalike.wording import counted
from lookalike_gui.contents import Subject, file_name
from lookalike_gui.recognise.matrix import ConfusionMatrix
from lookalike_gui.recognise.rates_page import RatesPage
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.export import save_as
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import (
    Workspace,
    button,
    choice,
    column,
    frame,
    heading,
    labelled,
    panel,
    row,
)
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.table import TableView
from lookalike_gui.widgets.text import Line, Text

_N_LISTED = 50


class MistakesPage(Workspace):
    def __init__(self, state: State, rates: RatesPage, show_rates: Callable[[], object]) -> None:
        super().__init__()
        self._state, self._rates, self._show_rates = state, rates, show_rates
        self._found: Recognition | None = None
        self._cases: list[NamedImage] = []
        self._listed: list[tuple[int, int]] = []
        self.method = choice()
        self.condition, self.matrix = Text(role="muted"), ConfusionMatrix(state)
        self.worst = TableView(state, "Most confused", ["True", "Named", "×"])
        self.worst.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.worst.horizontalHeader().setStretchLastSection(False)
        self.worst.horizontalHeader().setSectionResizeMode(
            2, QHeaderView.ResizeMode.ResizeToContents
        )
        self.pairs = ThumbnailGrid(
            state,
            "Test images, each before its nearest training image",
            side=100,
            columns=2,
            searches=False,
        )
        self.owed, self.owed_title = (
            ThumbnailGrid(state, "Decided by it", side=72, searches=False),
            Text(role="muted"),
        )
        self.owed_title.setToolTip(
            "Its extrinsic generalization, with the basis held fixed (equation 5)"
        )
        self.owed.setFixedHeight(132)
        self.title, self.sample = (
            Text(role="strong"),
            button("Sample from this image", self._sample),
        )
        tools = row(
            Line("True labels down, given labels across", "heading"),
            None,
            button("Export CSV…", self._export, "quiet"),
        )
        self.view = Placeholder(
            frame(column(tools, self.matrix, self.owed_title, self.owed, margin=12, spacing=4))
        )
        self._methods = frame(
            column(
                labelled("Method", self.method),
                self.condition,
                4,
                heading("Most confused"),
                self.worst,
            )
        )
        sides = row(Line("Test image", "muted"), Line("Nearest trained", "muted"))
        self.relabel = button("Give it that label", self._relabel)
        self.relabel.setToolTip("The method was right, and the test image's label is wrong")
        self._examples = frame(column(self.title, sides, self.pairs, self.relabel, self.sample))
        self.arrange(panel(self._methods), self.view, panel(self._examples))
        self.method.activated.connect(lambda: rates.select(self.method.currentData()))
        self.matrix.chosen.connect(self._open)
        self.worst.selectionModel().currentRowChanged.connect(self._open_listed)
        self.pairs.selected.connect(self._show_owed)
        rates.changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        shown, selected = self._rates.comparison, self._rates.selected
        found = shown.at(*selected) if shown and selected else None
        if not self.isVisible() or (found is self._found and found is not None):
            return
        self._found = found
        self._methods.setVisible(shown is not None)
        self._examples.setVisible(found is not None)
        if shown is None or selected is None or found is None:
            detail = "Compare the methods first, and select a rate to see the images behind it."
            self.view.say(
                "Where does a method go wrong?", detail, ("Go to Rates", self._show_rates)
            )
            return
        self.method.clear()
        for name in shown.names:
            self.method.addItem(recognisers()[name].title, name)
        self.method.setCurrentIndex(shown.names.index(selected[0]))
        variation = self._rates.variation
        self.condition.setText(
            f"{variation.title}: {variation.heading.format(selected[1])}. {found.mean:.1%} right."
        )
        counts, labels = found.confusion, found.labels
        errors = [(row, col) for row, col in np.argwhere(counts).tolist() if row != col]
        self._listed = sorted(errors, key=lambda cell: -counts[cell])[:_N_LISTED]
        with QSignalBlocker(self.worst.selectionModel()):
            self.worst.set_rows(
                [(labels[r], labels[c], f"{counts[r, c]:,}") for r, c in self._listed]
            )
        self.view.show_content()
        self._open(*next(iter(self._listed), (0, 0)))

    def _open_listed(self) -> None:
        if 0 <= (place := self.worst.currentIndex().row()) < len(self._listed):
            self._open(*self._listed[place])

    def _open(self, true: int, given: int) -> None:
        if (found := self._found) is None:
            return
        self.matrix.show_counts(found.confusion, found.labels, (true, given))
        self._cases = found.cases(found.labels[true], found.labels[given])
        named = "named rightly" if true == given else f"named {found.labels[given]}"
        self.title.setText(f"{counted(len(self._cases), 'image')} of {found.labels[true]} {named}")
        self.pairs.set_cells(
            [
                cell
                for case in self._cases
                for cell in (
                    Cell(case.item, note=(case.item.label or "", f"{case.times}×")),
                    Cell(case.nearest),
                )
            ]
        )
        self.pairs.select(0)
        self._show_owed()

    def _show_owed(self) -> None:
        place, found = self.pairs.currentIndex().row() // 2, self._found
        case = self._cases[place] if 0 <= place < len(self._cases) else None
        self.sample.setEnabled(case is not None)
        self.relabel.setVisible(case is not None and not case.right)
        if found is None or case is None or found.trials[0].decisive is None:
            self.owed.hide()
            self.owed_title.setText(
                "With a nearest-neighbour method, this also shows what a training image decides."
                if case
                else ""
            )
            return
        owed = found.extrinsic(case.nearest, case.trial)
        self.owed_title.setText(
            f"In trial {case.trial + 1}, {counted(len(owed), 'image')} would not be named "
            f"{case.named} without {file_name(case.nearest)}"
            + (f"; {sum(c.right for c in owed)} of them rightly are." if owed else ".")
        )
        self.owed.set_cells(
            [Cell(c.item, note=(c.item.label or "", "✓" if c.right else "✗")) for c in owed]
        )
        self.owed.setVisible(bool(owed))

    def _relabel(self) -> None:
        case = self._cases[self.pairs.currentIndex().row() // 2]
        news = f"{file_name(case.item)} is now labelled {case.named}."
        self._state.change_work(
            "relabelling",
            lambda collection: collection.set_labels({case.item: case.named}),
            lambda _: self._state.told.emit(news, None),
        )

    def _sample(self) -> None:
        if self.pairs.current is not None:
            self._state.show(Subject.of(self.pairs.current.item))
            self._state.requests.show_workspace.emit("Sample")

    def _export(self) -> None:
        labels, counts = self.matrix.labels, self.matrix.counts.tolist()
        rows = [["True label", *labels], *([x, *n] for x, n in zip(labels, counts, strict=True))]
        save_as(self, self._state, "Confusion", "csv", lambda path: write_csv(path, rows))

    def as_python(self) -> object:
        return self._rates.as_python()
