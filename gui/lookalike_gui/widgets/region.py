"""A picture on which a box can be drawn and moved, or a part painted."""

import math
from typing import Literal

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
)

from lookalike.images import Area
from lookalike_gui.widgets.brush import BLANK_MASK, MASK_RADIUS, Brush, mask_overlay
from lookalike_gui.widgets.zoom import ARROWS, ZoomView

_GRIP = 9  # pixels
_STEP = 0.04  # of the picture, for an arrow key

RegionTool = Literal["box", "brush"] | None


def _corners(box: QRectF) -> list[QPointF]:
    return [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]


class RegionPicture(ZoomView):
    """A zoomable picture with a box or a painted part on it.

    The box is held in shares of the picture. With no tool, or the middle button, a drag pans.
    """

    changed = Signal(object, bool)
    """The `Area` or None, and whether this is the first change of a gesture."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.tool: RegionTool = None
        self.region: Area | None = None
        self.box: QRectF | None = None
        self._painted, self._anchor, self._moving, self._begun = QImage(), QPointF(), False, False
        self._brush = Brush(self, self.area, self._brush_radius)
        self._brush.moved.connect(self._paint)

    def take_tool(self, tool: RegionTool) -> None:
        self.tool, self._brush.in_hand = tool, tool == "brush"
        self.setCursor(Qt.CursorShape.CrossCursor if tool else Qt.CursorShape.OpenHandCursor)

    def _draws_box(self, event: QMouseEvent) -> bool:
        return self.tool == "box" and not event.buttons() & Qt.MouseButton.MiddleButton

    def _brush_radius(self) -> float:
        """It keeps its size on the screen, so that zooming in makes it finer."""
        area = self.area()
        return MASK_RADIUS * math.sqrt(area.width() * area.height()) / max(self.zoom, 1)

    def _paint(self) -> None:
        before = self.region.mask if self.region else None
        mask = self._brush.applied_to(BLANK_MASK if before is None else before)
        self._begun = len(self._brush.path) > 1
        self._announce(Area.painted(mask) if mask.any() else None)

    def show_area(self, area: Area | None) -> None:
        self.region, self.box, self._painted = area, None, QImage()
        if area is not None and area.mask is not None:
            self._painted = mask_overlay(area.mask)
        elif area is not None:
            self.box = QRectF(QPointF(*area.box[:2]), QPointF(*area.box[2:]))
        self.update()

    def _on_screen(self, box: QRectF) -> QRectF:
        area = self.area()
        corner = area.topLeft() + QPointF(box.x() * area.width(), box.y() * area.height())
        return QRectF(
            corner.x(), corner.y(), box.width() * area.width(), box.height() * area.height()
        )

    def _put_box(self, box: QRectF) -> None:
        """Set the box, keeping it inside the picture and no smaller than about a patch."""
        width, height = (
            min(max(side, 0.06, 12 / max(pixels, 1)), 1)
            for side, pixels in (
                (box.width(), self.image.width()),
                (box.height(), self.image.height()),
            )
        )
        left, top = min(max(box.left(), 0), 1 - width), min(max(box.top(), 0), 1 - height)
        self._announce(Area((left, top, left + width, top + height)))

    def _announce(self, area: Area | None) -> None:
        first, self._begun = not self._begun, True
        self.changed.emit(area, first)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, box = event.position(), self.box
        self._anchor, self._moving, self._begun = self.share_at(point), False, False
        if not self._draws_box(event):
            super().mousePressEvent(event)
        elif box is not None:
            gaps = [(corner - point).manhattanLength() for corner in _corners(self._on_screen(box))]
            if min(gaps) < _GRIP:
                self._anchor = _corners(box)[(gaps.index(min(gaps)) + 2) % 4]
            elif box.contains(self._anchor):
                self._anchor, self._moving = self._anchor - box.topLeft(), True

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self.share_at(event.position())
        if not self._draws_box(event):
            super().mouseMoveEvent(event)
        elif self._moving and self.box is not None:
            self._put_box(QRectF(point - self._anchor, self.box.size()))
        elif self._begun or (point - self._anchor).manhattanLength() * self.zoom > 0.03:
            self._put_box(QRectF(self._anchor, point).normalized() & QRectF(0, 0, 1, 1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._begun = event.isAutoRepeat()
        direction = ARROWS.get(Qt.Key(event.key()))
        erasers = (Qt.Key.Key_Escape, Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
        if event.key() in erasers and self.region is not None:
            self._announce(None)
        elif direction is None or self.tool is None:
            super().keyPressEvent(event)
        elif self.box is None:
            self._put_box(QRectF(0.3, 0.3, 0.4, 0.4))
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._put_box(self.box.adjusted(0, 0, _STEP * direction.x(), _STEP * direction.y()))
        else:
            self._put_box(self.box.translated(direction * _STEP))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.box is not None:
                box, outside = self._on_screen(self.box), QPainterPath()
                outside.addRoundedRect(self.area(), 6, 6)
                outside.addRect(box)
                painter.fillPath(outside, QColor(0, 0, 0, 120))
                painter.setPen(QPen(Qt.GlobalColor.white, 1.5))
                painter.drawRect(box)
                painter.setBrush(self.palette().accent())
                for corner in _corners(box):
                    painter.drawEllipse(corner, 3.5, 3.5)
            if self.hasFocus() and not self.zoomable:
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.setPen(QPen(self.palette().accent(), 2))
                painter.drawRoundedRect(self.area().adjusted(1, 1, -1, -1), 6, 6)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            self._draw(painter, self._painted)
            self._brush.paint_ring(painter)
