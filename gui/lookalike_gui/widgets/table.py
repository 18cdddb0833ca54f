"""A read-only table of plain text that exports to CSV."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView, QWidget

from lookalike.tables import write_csv
from lookalike_gui.state import State
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.export import save_as
from lookalike_gui.widgets.layout import button, row
from lookalike_gui.widgets.text import displayable, plain_tip

_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _Model(QAbstractTableModel):
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    tips: Sequence[Sequence[str]] = ()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.header)

    def data(self, index: _Index, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return displayable(self.rows[index.row()][index.column()])
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip((self.tips or self.rows)[index.row()][index.column()])
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        named = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.header[section] if named else None


class TableView(QTableView):
    def __init__(self, state: State, name: str, header: Sequence[str]) -> None:
        super().__init__()
        self._state, self._model = state, _Model(self)
        self._model.header = header
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)

    @property
    def rows(self) -> Sequence[Sequence[str]]:
        return self._model.rows

    def set_rows(
        self,
        rows: Sequence[Sequence[str]],
        header: Sequence[str] | None = None,
        tips: Sequence[Sequence[str]] = (),
    ) -> None:
        """Show rows, and any tooltips for their cells. With the same shape, the selection stays."""
        model, header = self._model, header or self._model.header
        model.tips = tips
        if rows and len(rows) == len(model.rows) and header == model.header:
            model.rows = rows
            model.dataChanged.emit(model.index(0, 0), model.index(len(rows) - 1, len(header) - 1))
        else:
            model.beginResetModel()
            model.rows, model.header = rows, header
            model.endResetModel()

    def fit_rows(self, count: int, least: int | None = None) -> None:
        """Make room for all of a small table's rows, or in a short window for the `least`."""
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        step = self.verticalHeader().defaultSectionSize()
        self.setFixedHeight((count + 1) * step + 10)
        self.setMinimumHeight((min(count, least or count) + 1) * step + 10)

    def export(self) -> None:
        rows = [self._model.header, *self.rows]
        save_as(self, self._state, self.accessibleName(), "csv", lambda to: write_csv(to, rows))


def show_table(
    parent: QWidget, state: State, title: str, header: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    dialog, table = Dialog(parent, title), TableView(state, title, header)
    table.set_rows(rows)
    table.setColumnWidth(0, 300)
    dialog.arrange(table, row(button("Export CSV…", table.export, "quiet"), None))
    dialog.resize(600, 420)
    dialog.open()
