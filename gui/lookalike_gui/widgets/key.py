"""A plot's key. pyqtgraph's own makes a rich-text item of each entry, which stalls the window."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

_LINE, _GAP, _MARGIN = 24, 6, 14


class Key(pg.GraphicsWidgetAnchor, pg.GraphicsWidget):  # type: ignore[misc]
    def __init__(self, columns: int) -> None:
        pg.GraphicsWidget.__init__(self)
        pg.GraphicsWidgetAnchor.__init__(self)
        self._columns = columns
        self._entries: list[tuple[QPointF, str, QPen]] = []
        self._ink = self._ground = QColor()
        self.setZValue(3)

    def set_entries(self, entries: Sequence[tuple[str, QPen]], ink: QColor, ground: QColor) -> None:
        metrics, count = QFontMetricsF(self.font()), self._columns
        step, edges = metrics.height() + 4, [float(_GAP)]
        for column in range(min(count, len(entries))):
            text = max(metrics.horizontalAdvance(name) for name, _ in entries[column::count])
            edges.append(edges[-1] + _LINE + _GAP + text + _MARGIN)
        self._entries = [
            (QPointF(edges[index % count], step * (index // count + 0.5)), name, pen)
            for index, (name, pen) in enumerate(entries)
        ]
        self._ink, self._ground = ink, ground
        size = QSizeF(edges[-1], step * -(-len(entries) // count))
        self.setFixedHeight(size.height())
        self.resize(size)
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.fillRect(self.rect(), self._ground)
        painter.setFont(self.font())
        for at, name, pen in self._entries:
            painter.setPen(pen)
            painter.drawLine(at, at + QPointF(_LINE, 0))
            painter.setPen(self._ink)
            area = QRectF(at.x() + _LINE + _GAP, at.y() - 20, 400, 40)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, name)
