"""A plot's key. pyqtgraph's own makes a rich-text item of each entry, which stalls the window."""

import math
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

_LINE, _GAP, _MARGIN = 24, 6, 14


class Key(pg.GraphicsWidget):  # type: ignore[misc]
    def __init__(self, columns: int) -> None:
        super().__init__()
        self._columns, self._room = columns, math.inf
        self._entries: list[tuple[QPointF, str, QPen]] = []
        self._ink = QColor()

    def set_entries(self, entries: Sequence[tuple[str, QPen]], ink: QColor) -> None:
        self._entries = [(QPointF(), name, pen) for name, pen in entries]
        self._ink = ink
        self.wrap_within(self._room)

    def wrap_within(self, room: float) -> None:
        """Lay the entries out in as many of the columns as fit this width."""
        self._room, metrics = room, QFontMetricsF(self.font())
        widths = [metrics.horizontalAdvance(name) for _, name, _ in self._entries]
        for count in range(self._columns, 0, -1):
            edges = [float(_GAP)]
            for column in range(min(count, len(widths))):
                edges.append(edges[-1] + _LINE + _GAP + max(widths[column::count]) + _MARGIN)
            if edges[-1] - _MARGIN <= room:
                break
        step = metrics.height() + 4
        self._entries = [
            (QPointF(edges[index % count], step * (index // count + 0.5)), name, pen)
            for index, (_, name, pen) in enumerate(self._entries)
        ]
        size = QSizeF(edges[-1], step * -(-len(widths) // count))
        self.setFixedHeight(size.height())
        self.resize(size)
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setFont(self.font())
        for at, name, pen in self._entries:
            painter.setPen(pen)
            painter.drawLine(at, at + QPointF(_LINE, 0))
            painter.setPen(self._ink)
            area = QRectF(at.x() + _LINE + _GAP, at.y() - 20, 400, 40)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, name)
