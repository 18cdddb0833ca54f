"""Suggested labels, which wait apart from the user's own until they are accepted or corrected."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog

from lookalike import Change
from lookalike.images.items import Item
from lookalike.recognition import RECOGNISERS, available_recognisers
from lookalike.studies.recognition.suggestions import (
    Suggestion,
    keep_suggestions,
    suggesting,
    suggestion_rows,
    waiting_suggestions,
)
from lookalike.tables.spreadsheets import write_csv
from lookalike_gui.contents import file_name
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.dialogs import NameBox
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
    slider,
)
from lookalike_gui.widgets.pictures import load_picture
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.starter import Starter
from lookalike_gui.widgets.table import show_table
from lookalike_gui.widgets.text import Line, counted
from lookalike_gui.widgets.zoom import ZoomView

_ABOUT = (
    "Lookalike learns from the labelled images, and suggests a label for each one that has none. "
    "Nothing changes until you accept it."
)


def _percent(confidence: float) -> str:
    return f"{int(100 * confidence)}%"  # rounded down, so that nothing looks certain


class LabelsPage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.waiting: dict[Item, Suggestion] = {}
        self.method = choice()
        self.list_methods()
        self.grid, self.title = (
            ThumbnailGrid(state, "Suggested labels", side=110, searches=False),
            Line(role="strong"),
        )
        self.view = Placeholder(frame(column(self.title, self.grid, margin=10, spacing=4)))
        self.button = Starter(state, "suggest", "Suggest labels", self._start, self.view)
        self.button.invite("Label the images that have none", _ABOUT)
        self.outside = button("Label outside images…", self._label_outside)
        self._least_title = heading("")
        self.least = slider("Least confidence", 90, 0, 99, 1)
        self.accept_sure = button(
            "", lambda: self._accept({i: s.label for i, s in self._sure().items()})
        )
        self.discard, self.export = (
            button("Discard the suggestions", self._discard),
            button("Export CSV…", self._export),
        )
        self._bulk = frame(
            column(6, self._least_title, self.least, self.accept_sure, self.export, self.discard)
        )
        self.preview, self.name, self.label = ZoomView("Preview"), Line(role="strong"), NameBox()
        self.accept = button("Accept", self._accept_selected, "primary")
        tip = "Choose or type another to correct it"
        self._one = frame(
            column(
                heading("Selected"),
                self.preview,
                self.name,
                labelled("Label", self.label, tip),
                self.accept,
            )
        )
        left = panel(self.button, labelled("Method", self.method), self.outside, self._bulk, None)
        self.arrange(left, self.view, panel(self._one))
        self.grid.selected.connect(self._show_selected)
        self.grid.menu.offer("Accept the suggestion", ["A"], self._accept_selected)
        if line := self.label.lineEdit():
            line.returnPressed.connect(self._accept_selected)
            line.returnPressed.connect(self.grid.setFocus)
        self.least.valueChanged.connect(self._count_sure)
        state.collection_changed.connect(lambda: self._show([]))
        state.contents_changed.connect(self._load)
        self._show([])

    def list_methods(self) -> None:
        """Offer those that are available. The choice stays, or falls back on Lookalike's own."""
        chosen = self.method.currentData()
        self.method.clear()
        for place, name in enumerate(names := available_recognisers()):
            recogniser = RECOGNISERS[name]
            self.method.addItem(recogniser.title, name)
            self.method.setItemData(place, recogniser.summary, Qt.ItemDataRole.ToolTipRole)
            if name == chosen or (recogniser.is_own and chosen not in names):
                self.method.setCurrentIndex(place)

    def showEvent(self, event: QShowEvent) -> None:
        self._load()

    def _load(self) -> None:
        if (collection := self._state.collection) is not None and self.isVisible():
            self._state.jobs.start(
                "waiting", lambda _: [waiting_suggestions(collection)], self._show
            )

    def _start(self) -> None:
        if (collection := self._state.collection) is not None:
            self.button.run(
                partial(suggesting, collection, None, self.method.currentData()),
                lambda _: self._load(),  # without those that were accepted meanwhile
            )

    def _show(self, suggestions: Sequence[Suggestion]) -> None:
        ordered = sorted(suggestions, key=lambda one: -one.confidence)
        self.waiting = {one.image: one for one in ordered if isinstance(one.image, Item)}
        place = self.grid.currentIndex().row()
        cells = [
            Cell(item, note=(f"{s.label}?", _percent(s.confidence)))
            for item, s in self.waiting.items()
        ]
        self.grid.set_cells(cells, keep_place=True)
        if self.grid.current is None:
            self.grid.select(min(max(place, 0), len(cells) - 1))
        self.title.setText(f"{counted(len(cells), 'suggestion')}, surest first")
        self.button.set_empty(not cells)
        for part in (self._bulk, self._one):
            part.setVisible(bool(cells))
        self._count_sure()
        self._show_selected()

    def _sure(self) -> dict[Item, Suggestion]:
        return {i: s for i, s in self.waiting.items() if s.confidence >= self.least.value() / 100}

    def _count_sure(self) -> None:
        self.accept_sure.setText(f"Accept these {len(self._sure()):,}")
        self._least_title.setText(f"Those at least {self.least.value()}% sure")
        self.accept_sure.setEnabled(bool(self._sure()))

    def _show_selected(self) -> None:
        state, cell = self._state, self.grid.current
        if cell is not None and cell.item in self.waiting:
            self.name.setText(file_name(cell.item))
            self.label.offer(state.contents.labels, self.waiting[cell.item].label)
            load = partial(load_picture, cell.item, state.collection, 1200, state.contrast)
            state.jobs.start("suggested", lambda _: load(), self.preview.set_image)

    def _accept_selected(self) -> None:
        """Each gets its own suggestion, unless the label was corrected: then all get that."""
        if (cell := self.grid.current) is not None and (name := self.label.name):
            corrected = name != self.waiting[cell.item].label
            picked = self.grid.picked or [cell.item]
            self._accept({item: name if corrected else self.waiting[item].label for item in picked})

    def _accept(self, labels: dict[Item, str]) -> None:
        def tell(change: Change | None) -> None:
            if kept := len(labels) - (len(change.edits) if change else 0):
                note = f"{counted(kept, 'image')} had been labelled meanwhile, and kept that label."
                self._state.told.emit(note, None)

        self._state.change_labels("accepting labels", lambda one: one.accept_labels(labels), tell)

    def _discard(self) -> None:
        if (collection := self._state.collection) is not None:
            before = list(self.waiting.values())

            def keep(suggestions: list[Suggestion]) -> None:
                self._state.jobs.save(partial(keep_suggestions, collection, suggestions))
                self._show(suggestions)

            self._state.undo.record(
                "discarding suggestions", lambda: keep(before), lambda: keep([])
            )
            keep([])

    def _export(self) -> None:
        rows = suggestion_rows(list(self.waiting.values()))
        save_as(self, self._state, "Suggested labels", "csv", lambda path: write_csv(path, rows))

    def _label_outside(self) -> None:
        collection, method = self._state.collection, self.method.currentData()
        if collection is None or not (
            chosen := QFileDialog.getOpenFileNames(self, "Label images")[0]
        ):
            return

        def show(found: list[Suggestion]) -> None:
            rows = [(one.name, one.label, _percent(one.confidence)) for one in found]
            show_table(
                self, self._state, "Labels of outside images", ["File", "Label", "Confidence"], rows
            )

        self._state.jobs.start(
            "outside", partial(suggesting, collection, list(map(Path, chosen)), method), show
        )
