"""A bar of a round physical length, drawn over a picture."""

import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from lookalike.lengths import format_length

_MOST_WIDTH, _THICKNESS, _PADDING = 180, 4, 8


def round_length(most: float) -> float:
    """Return the greatest of 1, 2 and 5 times a power of ten that is at most `most`."""
    power = 10.0 ** math.floor(math.log10(most) + 1e-9)
    return max(step for step in (1, 2, 5) if step * power <= most * (1 + 1e-6)) * power


def paint_scale_bar(painter: QPainter, seen: QRectF, metres_per_point: float) -> None:
    """Draw it in the bottom left corner of the part of a picture that is `seen`."""
    length = round_length(min(_MOST_WIDTH, max(seen.width(), 1) / 3) * metres_per_point)
    text, width, metrics = format_length(length), length / metres_per_point, painter.fontMetrics()
    inner = QRectF(
        0, 0, max(width, metrics.horizontalAdvance(text)), metrics.height() + 2 * _THICKNESS
    )
    inner.moveBottomLeft(seen.adjusted(2 * _PADDING, 0, 0, -2 * _PADDING).bottomLeft())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 170))
    painter.drawRoundedRect(inner.adjusted(-_PADDING, -_PADDING / 2, _PADDING, _PADDING), 4, 4)
    bar = QRectF(inner.center().x() - width / 2, inner.bottom() - _THICKNESS, width, _THICKNESS)
    painter.fillRect(bar, Qt.GlobalColor.white)
    painter.setPen(Qt.GlobalColor.white)
    painter.drawText(inner, Qt.AlignmentFlag.AlignHCenter, text)
