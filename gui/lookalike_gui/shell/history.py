"""The history of label changes, any of which can be undone."""

from collections.abc import Iterator

from PySide6.QtWidgets import QWidget

from lookalike import Change
from lookalike.jobs import Progress
from lookalike_gui.state import State
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.layout import button, row
from lookalike_gui.widgets.table import TableView
from lookalike_gui.widgets.text import Line

_SHOWN_CHANGES, _SHOWN_EDITS = 500, 1000


class HistoryDialog(Dialog):
    def __init__(self, parent: QWidget, state: State) -> None:
        super().__init__(parent, "History")
        self._state = state
        self._changes: list[Change] = []
        self.table = TableView(state, "Changes", ["When", "What", "From"])
        self.edits = TableView(state, "Changed images", ["Image", "Field", "Before", "After"])
        for table, widths in ((self.table, (150, 400)), (self.edits, (330, 70, 150))):
            for place, width in enumerate(widths):
                table.setColumnWidth(place, width)
        self.undo = button("Undo this change", self._undo)
        self.note = Line(role="muted")
        self.arrange(self.table, self.edits, row(self.undo, self.note))
        self.resize(820, 520)
        self.table.selectionModel().currentChanged.connect(self._show_edits)
        self.finished.connect(lambda: state.jobs.cancel("history"))
        state.contents_changed.connect(self._load)
        self._load()

    def _load(self) -> None:
        if (collection := self._state.collection) is not None:
            saved = self._state.jobs.saved_so_far()

            def work(_: Progress) -> Iterator[list[Change]]:
                saved.result()
                yield collection.history(_SHOWN_CHANGES)

            self._state.jobs.start("history", work, self._list)

    def _list(self, changes: list[Change]) -> None:
        self._changes = changes
        self.table.set_rows(
            [(f"{c.time:%Y-%m-%d %H:%M}", c.summary, c.source_and_state) for c in changes]
        )
        self.table.selectRow(0)
        self._show_edits()

    @property
    def _chosen(self) -> Change | None:
        place = self.table.currentIndex().row()
        return self._changes[place] if 0 <= place < len(self._changes) else None

    def _show_edits(self) -> None:
        change = self._chosen
        edits = change.edits[:_SHOWN_EDITS] if change else []
        self.edits.set_rows([(e.id, e.field, *e.words) for e in edits])
        self.undo.setEnabled(change is not None and not change.undone)
        self.note.setText("Later changes are kept." if change else "No label has been changed.")

    def _undo(self) -> None:
        if change := self._chosen:
            self._state.change_work("undoing a change", lambda one: one.undo(change))
            self._load()
