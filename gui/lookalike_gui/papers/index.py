"""The list of both papers' figures and tables."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from lookalike.papers import FIGURES, PaperFigure
from lookalike_gui.state import State

_Index = QModelIndex | QPersistentModelIndex
_KEY = Qt.ItemDataRole.UserRole
_WIDEST_NUMBER = "Fig. 2(b)"


class _FigureDelegate(QStyledItemDelegate):
    """Draws a paper's name, or a figure's number and title in two columns."""

    def __init__(self, index: "FigureList", state: State) -> None:
        super().__init__(index)
        self._theme = state.theme

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(1, option.fontMetrics.height() + (7 if index.data(_KEY) else 14))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        colour, area, font = self._theme.colour, option.rect.adjusted(5, 0, 0, 0), option.font
        figure = FIGURES.get(index.data(_KEY))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for flag, role in (("State_MouseOver", "hover"), ("State_Selected", "selected")):
            if figure and option.state & QStyle.StateFlag[flag]:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour(role))
                painter.drawRoundedRect(option.rect, 4, 4)
        font.setBold(figure is None)
        painter.setFont(font)
        painter.setPen(colour("muted"))
        if figure is not None:
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, figure.number.partition(",")[0])
            area.adjust(option.fontMetrics.horizontalAdvance(_WIDEST_NUMBER) + 8, 0, 0, 0)
            painter.setPen(colour("text"))
        text = figure.title if figure else index.data()
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)
        painter.restore()


class FigureList(QListWidget):
    """A click or Enter chooses a figure. The arrow keys only look at it."""

    chosen = Signal()

    def __init__(self, state: State) -> None:
        super().__init__()
        self.entries: dict[str, QListWidgetItem] = {}
        for paper in dict.fromkeys(figure.paper for figure in FIGURES.values()):
            name = QListWidgetItem(paper.name, self)
            name.setFlags(Qt.ItemFlag.NoItemFlags)
            name.setToolTip(paper.citation)
            for figure in (one for one in FIGURES.values() if one.paper == paper):
                entry = self.entries[figure.key] = QListWidgetItem(figure.heading, self)
                entry.setData(_KEY, figure.key)
                entry.setToolTip(figure.heading)
        self.setAccessibleName("Figures and tables")
        self.setItemDelegate(_FigureDelegate(self, state))
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setCurrentItem(next(iter(self.entries.values())))
        self.itemClicked.connect(self._click)

    @property
    def figure(self) -> PaperFigure:
        return FIGURES[self.currentItem().data(_KEY)]

    def step(self, by: int) -> None:
        """Choose the next figure or the previous one. After the last comes the first."""
        entries = list(self.entries.values())
        self.setCurrentItem(entries[(list(FIGURES).index(self.figure.key) + by) % len(entries)])
        self.chosen.emit()

    def _click(self, item: QListWidgetItem) -> None:
        if item.data(_KEY):
            self.chosen.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit()
        else:
            super().keyPressEvent(event)
