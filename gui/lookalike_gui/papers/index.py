"""The list of both papers' figures and tables."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QPainter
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
_MARGIN = 5
_WRAPPED = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap


class _FigureDelegate(QStyledItemDelegate):
    """Draws a paper's name, or a figure's number and title in two columns. Long ones wrap."""

    def __init__(self, index: "FigureList", state: State) -> None:
        super().__init__(index)
        self._list, self._theme = index, state.theme

    def _text(self, option: QStyleOptionViewItem, index: _Index) -> tuple[str, QFont, int]:
        """Return a row's title, its font and its indent."""
        figure, font = FIGURES.get(index.data(_KEY)), QFont(option.font)
        font.setBold(figure is None)
        if figure is None:
            return index.data(), font, _MARGIN
        return (
            figure.title,
            font,
            _MARGIN + option.fontMetrics.horizontalAdvance(_WIDEST_NUMBER) + 8,
        )

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        text, font, indent = self._text(option, index)
        room = QRect(0, 0, self._list.viewport().width() - indent, 0)
        height = QFontMetrics(font).boundingRect(room, _WRAPPED, text).height()
        return QSize(1, height + (7 if index.data(_KEY) else 14))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        colour, figure = self._theme.colour, FIGURES.get(index.data(_KEY))
        text, font, indent = self._text(option, index)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for flag, role in (("State_MouseOver", "hover"), ("State_Selected", "selected")):
            if figure and option.state & QStyle.StateFlag[flag]:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour(role))
                painter.drawRoundedRect(option.rect, 4, 4)
        painter.setFont(font)
        painter.setPen(colour("muted"))
        if figure is not None:
            number = figure.number.partition(",")[0]
            painter.drawText(
                option.rect.adjusted(_MARGIN, 3, 0, 0), Qt.AlignmentFlag.AlignTop, number
            )
            painter.setPen(colour("text"))
        painter.drawText(option.rect.adjusted(indent, 0, 0, 0), _WRAPPED, text)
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
        self.setWordWrap(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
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
