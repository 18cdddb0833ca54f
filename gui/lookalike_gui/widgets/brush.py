"""Strokes painted over a picture."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from lookalike.images import Array
from lookalike_gui.widgets.pictures import from_qimage, tinted

_SIDE, _WIDTH = 256, 36
_COLOUR = QColor(70, 170, 255)


class Strokes:
    """Places are shares of the picture's width and height."""

    def __init__(self) -> None:
        self._image = QImage(_SIDE, _SIDE, QImage.Format.Format_ARGB32)
        self.clear()

    @property
    def mask(self) -> Array:
        return from_qimage(self._image)[..., 3] > 0

    def clear(self) -> None:
        self._image.fill(0)

    def set_mask(self, mask: Array) -> None:
        self._image = tinted(mask, _COLOUR).scaled(_SIDE, _SIDE)

    def line(self, start: QPointF, end: QPointF, *, erase: bool = False, width: float = 0) -> None:
        with QPainter(self._image) as painter:
            if erase:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
            thickness = width * _SIDE or _WIDTH
            painter.setPen(QPen(_COLOUR, thickness, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
            painter.drawLine(start * _SIDE, end * _SIDE + QPointF(0.1, 0))

    def paint(self, painter: QPainter, area: QRectF) -> None:
        painter.setOpacity(0.5)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(area, self._image)
