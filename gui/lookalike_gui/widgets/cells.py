"""How one image is drawn in a grid."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QIcon, QPainter, QPen, QPixmap

from lookalike.images.items import Item
from lookalike_gui.contents import file_name
from lookalike_gui.theme import Theme
from lookalike_gui.widgets.pictures import CORNER_RADIUS
from lookalike_gui.widgets.text import displayable

PADDING = 6
_BUTTON = 24
_SHADE = QColor(12, 14, 18, 190)


class Cell(NamedTuple):
    item: Item
    rank: int | None = None
    score: float | None = None
    note: tuple[str, str] | None = None
    """What to write in place of the label and the score."""


def format_score(score: float) -> str:
    digits = 0 if abs(score) >= 1000 else 1 if abs(score) >= 100 else 2 if abs(score) >= 1 else 3
    return f"{score:,.{digits}f}".replace("-", "−")


def caption_height(metrics: QFontMetrics) -> int:
    return 2 * metrics.height() + 4


class Tool(NamedTuple):
    """A button that appears on the cell under the pointer."""

    icon: str
    tip: str
    act: Callable[[Item], object]


def tool_area(cell: QRect, place: int) -> QRect:
    top = cell.top() + PADDING + 3 + place * (_BUTTON + 2)
    return QRect(cell.right() - PADDING - _BUTTON - 2, top, _BUTTON, _BUTTON)


class CellPainter:
    """Holds the theme's colours, which are too slow to look up for every cell."""

    def __init__(self, theme: Theme) -> None:
        roles = ("text", "muted", "selected", "hover", "accent", "border")
        self._colours = {role: theme.colour(role) for role in roles}
        self._icon: Callable[[str], QIcon] = cache(lambda name: theme.icon(name, "text"))

    def paint_ground(self, painter: QPainter, rect: QRect, selected: bool, focused: bool) -> None:
        painter.setPen(QPen(self._colours["accent"], 1.5) if focused else Qt.PenStyle.NoPen)
        painter.setBrush(self._colours["selected" if selected else "hover"])
        painter.drawRoundedRect(QRectF(rect).adjusted(1, 1, -1, -1), 9, 9)

    def paint(
        self, painter: QPainter, rect: QRect, room: QSize, cell: Cell, pixmap: QPixmap | None
    ) -> None:
        """`room` is the space for the picture."""
        side = room.width()
        area = QRect(rect.topLeft() + QPoint(PADDING, PADDING), room)
        picture = area
        painter.setPen(Qt.PenStyle.NoPen)
        if pixmap is None:
            painter.setBrush(self._colours["border"])
            painter.drawRoundedRect(area, CORNER_RADIUS, CORNER_RADIUS)
        else:
            size = pixmap.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
            offset = QPoint((side - size.width()) // 2, room.height() - size.height())
            picture = QRect(area.topLeft() + offset, size)
            painter.drawPixmap(picture, pixmap)
        metrics = painter.fontMetrics()
        if cell.rank is not None:
            width = max(metrics.horizontalAdvance(str(cell.rank)) + 10, metrics.height() + 2)
            top = min(picture.top() + 4, area.bottom() - metrics.height() - 4)
            badge = QRect(picture.left() + 4, top, width, metrics.height() + 2)
            painter.setBrush(_SHADE)
            painter.drawRoundedRect(badge, 4, 4)
            painter.setPen(Qt.GlobalColor.white)
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, str(cell.rank))
        first = area.bottom() + 5 + metrics.ascent()
        name = displayable(file_name(cell.item))
        painter.setPen(self._colours["text"])
        painter.drawText(area.left(), first, _elided(metrics, name, side))
        painter.setPen(self._colours["muted"])
        score = "" if cell.score is None else format_score(cell.score)
        left, right = cell.note or (cell.item.label or "", score)
        second, free = first + metrics.height(), side - metrics.horizontalAdvance(right)
        painter.drawText(area.left() + free, second, right)
        painter.drawText(area.left(), second, _elided(metrics, displayable(left), free - 4))

    def paint_tool(self, painter: QPainter, area: QRect, tool: Tool) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self._colours["hover"])
        painter.drawRoundedRect(area, CORNER_RADIUS, CORNER_RADIUS)
        self._icon(tool.icon).paint(painter, area.adjusted(3, 3, -3, -3))


def _elided(metrics: QFontMetrics, text: str, width: int) -> str:
    return metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, width)
