"""One of Liu's tables, with our rate and the paper's in each cell."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from lookalike.papers import Rate, RateTable
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column
from lookalike_gui.widgets.table import TableView
from lookalike_gui.widgets.text import Line

_WIDEST = "100.0 (88.88) "
_MOST_ENLARGED = 1.4


def _text(rate: Rate) -> str:
    ours = "·" if rate.ours is None else f"{rate.ours:.1f}"
    return f"{ours} ({rate.printed})" if rate.printed else ours


class _RateDelegate(QStyledItemDelegate):
    """Draws our rate strongly and the paper's faintly, as large as the cells allow."""

    def __init__(self, table: TableView, state: State) -> None:
        super().__init__(table)
        self._table, self._theme = table, state.theme

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        font, area, colour = QFont(option.font), QRect(option.rect), self._theme.colour
        metrics, flags = QFontMetrics(font), Qt.AlignmentFlag
        across = self._table.columnWidth(1) / metrics.horizontalAdvance(_WIDEST)
        down = self._table.rowHeight(len(self._table.rows) - 1) / (metrics.height() + 2)
        font.setPointSizeF(font.pointSizeF() * min(across, down, _MOST_ENLARGED))
        ours, bracket, theirs = index.data().partition(" (")
        painter.save()
        if index.row() % 2:
            painter.fillRect(area, colour("panel"))
        painter.setFont(font)
        painter.setPen(colour("muted"))
        if index.column() == 0:
            area.adjust(4, 0, 0, 0)
        else:
            split = area.left() + round(0.46 * area.width())
            painter.drawText(
                area.adjusted(split - area.left(), 0, 0, 0), flags.AlignVCenter, bracket + theirs
            )
            area.setRight(split)
            font.setWeight(QFont.Weight.DemiBold)
            painter.setFont(font)
        painter.setPen(colour("text"))
        side = flags.AlignRight if index.column() else flags.AlignLeft
        painter.drawText(area, flags.AlignVCenter | side, ours)
        painter.restore()


class RatesView(QWidget):
    def __init__(self, state: State, panel: RateTable) -> None:
        super().__init__()
        self.title, self.table = Line(role="heading"), TableView(state, panel.title, [])
        self.table.setItemDelegate(_RateDelegate(self.table, state))
        self.table.setSelectionMode(TableView.SelectionMode.NoSelection)
        self.table.setMinimumHeight(80)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)
        for header in (self.table.horizontalHeader(), self.table.verticalHeader()):
            header.setMinimumSectionSize(1)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.setLayout(column(self.title, self.table, spacing=2))

    def show_panel(self, panel: RateTable) -> None:
        self.title.setText(f"{panel.title} (%), by {panel.published.axis}")
        headings = [
            ours if ours == theirs else f"{ours}\n({theirs})" for ours, theirs in panel.columns
        ]
        rows = [[title, *map(_text, rates)] for title, rates in panel.cells.items()]
        self.table.set_rows(rows, ["", *headings])
