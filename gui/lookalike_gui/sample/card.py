"""One picture of a run, with its caption and the outline of what is frozen in it."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QTransform,
)
from PySide6.QtWidgets import QAbstractButton, QWidget

from lookalike.images import Array, Pixels
from lookalike.items import outline
from lookalike_gui.theme import Theme
from lookalike_gui.widgets.pictures import CORNER_RADIUS, paint_rounded, tinted, to_qimage

MARGIN = 4
"""Around the picture, for the ring of the selected one."""
# On a picture, whatever the theme.
ICE, SHADOW = QColor(120, 215, 255), QColor(0, 20, 45, 190)


def caption_height(widget: QWidget) -> int:
    return widget.fontMetrics().height() + 2


class Card(QAbstractButton):
    """Its parent gives it the shape of its picture, with room below if it is `captioned`."""

    opened = Signal()
    """By a double click."""

    def __init__(self, theme: Theme, name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme, self._role = theme, "muted"
        self._pixels: Pixels | None = None
        self._frozen: Array | None = None
        self.image, self._frost, self.outline = QImage(), QImage(), QPainterPath()
        self.captioned, self.ringed = True, False
        self.setAccessibleName(name)
        self.setText(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # its parent takes the keys

    def show_pixels(self, pixels: Pixels | None, frozen: Array | None = None) -> None:
        if pixels is not self._pixels:
            self.image, self._pixels = QImage() if pixels is None else to_qimage(pixels), pixels
            self.update()
        if frozen is not self._frozen:
            self._frozen, self.outline = frozen, QPainterPath()
            if frozen is not None and frozen.any():
                x, y = outline(frozen).reshape(-1, 2).T.astype(np.float64)
                self.outline, self._frost = pg.arrayToQPath(x, y, "pairs"), tinted(frozen, ICE)
            self.update()

    def set_caption(self, text: str, role: str = "muted") -> None:
        self._role = role
        self.setText(text)

    def set_ringed(self, ringed: bool) -> None:
        if ringed != self.ringed:
            self.ringed = ringed
            self.update()

    def area(self) -> QRectF:
        """Where the picture lies in the widget."""
        below = MARGIN + caption_height(self) * self.captioned
        return QRectF(self.rect().adjusted(MARGIN, MARGIN, -MARGIN, -below))

    def sizeHint(self) -> QSize:
        return self.size()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        super().mouseDoubleClickEvent(event)
        self.opened.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, colour = self.area(), self._theme.colour
        if area.isEmpty():
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.image.isNull():
                painter.setPen(QPen(colour("border"), 1, Qt.PenStyle.DashLine))
                painter.drawRoundedRect(area, CORNER_RADIUS, CORNER_RADIUS)
            else:
                # Square pixels show a sample's grain, but only at a size where all are alike.
                paint_rounded(
                    painter, area, self.image, smooth=area.width() < 6 * self.image.width()
                )
            painter.setBrush(Qt.BrushStyle.NoBrush)
            if self.ringed:
                painter.setPen(QPen(colour("accent"), 2))
                painter.drawRoundedRect(area.adjusted(-3, -3, 3, 3), 8, 8)
            if self.captioned:
                elide = Qt.TextElideMode.ElideRight
                text = self.fontMetrics().elidedText(self.text(), elide, self.width())
                place = QRectF(0, area.bottom() + MARGIN, self.width(), caption_height(self))
                painter.setPen(colour(self._role))
                painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
            if not self.outline.isEmpty():
                self._paint_frozen(painter, area)

    def _paint_frozen(self, painter: QPainter, area: QRectF) -> None:
        scale = area.width() / self._frost.width(), area.height() / self._frost.height()
        path = QTransform(scale[0], 0, 0, scale[1], area.x(), area.y()).map(self.outline)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        width = 2 if area.width() > 150 else 1
        painter.strokePath(path, QPen(SHADOW, width + 2))
        painter.strokePath(path, QPen(ICE, width))
        painter.setOpacity(0.08)
        painter.drawImage(area, self._frost)
