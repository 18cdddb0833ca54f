"""The files that were skipped, and why."""

from PySide6.QtWidgets import QFrame

from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, column, heading, row
from lookalike_gui.widgets.table import Table


class SkippedFiles(QFrame):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.setProperty("role", "status")
        self.table = Table(state, "Skipped files", ["File", "Why"])
        self.table.setColumnWidth(0, 360)
        tools = row(
            heading("Skipped files"),
            None,
            button("Try again", state.update, "quiet"),
            button("Export CSV…", self.table.export, "quiet"),
        )
        self.setLayout(column(tools, self.table, margin=10, spacing=4))
        self.setFixedHeight(190)
        self.hide()
        state.contents_changed.connect(self._list)

    def _list(self) -> None:
        self.table.set_rows([(p.path, p.reason) for p in self._state.contents.problems])
