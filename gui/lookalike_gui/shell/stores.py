"""The collections that Lookalike keeps data for, and forgetting one."""

from PySide6.QtWidgets import QWidget

from lookalike.collection import StoredCollection, collections
from lookalike_gui.state import State
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.layout import button, row
from lookalike_gui.widgets.table import TableView
from lookalike_gui.widgets.text import Text


class StoresDialog(Dialog):
    outlasts_collection = True

    def __init__(self, parent: QWidget, state: State) -> None:
        super().__init__(parent, "Disk use")
        self._state = state
        self._stored: list[StoredCollection] = []
        self.table = TableView(state, "Collections", ["Folder", "Disk use", "Holds"])
        self.table.setColumnWidth(0, 400)
        self.forget = button("Forget…", self._ask)
        self.forget.setEnabled(False)  # until the list is there
        self.arrange(self.table, row(self.forget, None))
        self.resize(740, 380)
        self.finished.connect(lambda: state.jobs.cancel("stores"))
        self._load()

    def _load(self) -> None:
        self._state.jobs.start("stores", lambda _: [collections()], self._list)

    def _list(self, stored: list[StoredCollection]) -> None:
        self._stored = stored
        holds = ("Only an index", "Labels, strokes, searches or runs")
        self.table.set_rows(
            [(str(s.folder), f"{s.disk_use / 1e6:,.1f} MB", holds[s.holds_work]) for s in stored]
        )
        self.table.selectRow(0)
        self.forget.setEnabled(bool(stored))

    def _ask(self) -> None:
        stored = self._stored[max(self.table.currentIndex().row(), 0)]
        dialog = Dialog(self, "Forget")
        what = "index, labels, strokes, saved searches and runs" if stored.holds_work else "index"
        text = f"Delete Lookalike's {what} of {stored.folder}? Its images are not touched."
        dialog.arrange(Text(text), action="Delete the data")
        dialog.confirm.setProperty("role", "danger")
        dialog.cancel.setDefault(True)
        dialog.accepted.connect(lambda: self._state.forget(stored.folder, self._load))
        dialog.open()
