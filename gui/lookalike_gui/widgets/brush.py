"""The brush with which any picture in the window is painted on."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from lookalike.images import Array
from lookalike.items import stroke
from lookalike_gui.widgets.pictures import Picture, with_alpha

BLANK_MASK = np.zeros((256, 256), bool)
"""It is stretched over a picture of any shape."""
MASK_RADIUS = 0.07
"""Of the brush that paints such a mask, as a share of the picture's side."""
_LEAST_NUDGE = 4  # pixels of the screen
_LEFT, _RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


def mask_overlay(mask: Array) -> QImage:
    return with_alpha(mask[..., None] * np.array([70, 170, 255, 128], np.uint8))


class Brush(QObject):
    """While `in_hand`, it takes a widget's left button to paint, and its right one to erase.

    `area` says where the picture lies in the widget, and `radius` is in the screen's pixels.
    """

    moved = Signal()
    """The stroke has begun, or has grown by a point."""
    lifted = Signal()

    def __init__(
        self,
        widget: QWidget,
        area: Callable[[], QRectF],
        radius: Callable[[], float],
        *,
        can_erase: bool = True,
    ) -> None:
        super().__init__(widget)
        self._widget, self._area, self._radius = widget, area, radius
        self._buttons = _LEFT | _RIGHT if can_erase else _LEFT
        self.in_hand = self.erasing = False
        self.path: list[tuple[float, float]] = []
        """The stroke that is being made, in shares of the picture's width and height."""
        self._pointer: QPointF | None = None
        widget.setMouseTracking(True)
        widget.installEventFilter(self)

    def in_pixels(self, height: int, width: int) -> tuple[Array, Array]:
        """Return the (n_points, 2) path, and the radius across and down, on an array's pixels."""
        size, on_screen = np.array([width, height]), self._area().size().toTuple()
        return np.multiply(self.path, size), self._radius() * size / on_screen

    def newest(self, height: int, width: int) -> Array:
        """Return a mask of what the stroke's newest piece covers."""
        path, radii = self.in_pixels(height, width)
        return stroke((height, width), path[-2:], radii)

    def applied_to(self, mask: Array) -> Array:
        piece = self.newest(*mask.shape)
        return np.asarray(mask & ~piece if self.erasing else mask | piece)

    def nudge(self, direction: QPointF) -> None:
        """Move it a step without painting, as an arrow key does."""
        area = self._area() & QRectF(self._widget.rect())
        at = self._place() + direction * max(self._radius() / 2, _LEAST_NUDGE)
        x, y = np.clip(at.toTuple(), area.topLeft().toTuple(), area.bottomRight().toTuple())
        self._hover(QPointF(x, y))

    def dab(self) -> None:
        """Paint once where it is."""
        self._stroke_to(self._place(), erasing=False)
        self._lift()

    def paint_ring(self, painter: QPainter, colour: QColor | str = "white") -> None:
        if self.in_hand and self._pointer is not None:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for pen in (QPen(QColor(0, 0, 0, 160), 3.5), QPen(QColor(colour), 1.5)):
                painter.setPen(pen)
                painter.drawEllipse(self._pointer, self._radius(), self._radius())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._hover(None)
        if not (isinstance(event, QMouseEvent) and self.in_hand and self._widget.isEnabled()):
            return False
        self._hover(event.position())
        if event.buttons() & self._buttons:
            self._stroke_to(event.position(), erasing=bool(event.buttons() & _RIGHT))
        elif self.path:
            self._lift()
        else:
            return False
        return True

    def _place(self) -> QPointF:
        middle = (self._area() & QRectF(self._widget.rect())).center()
        return middle if self._pointer is None else self._pointer

    def _hover(self, point: QPointF | None) -> None:
        self._pointer = point
        self._widget.update()

    def _stroke_to(self, point: QPointF, *, erasing: bool) -> None:
        if self.in_hand and not (area := self._area()).isEmpty():
            offset, self.erasing = point - area.topLeft(), erasing
            self.path.append((offset.x() / area.width(), offset.y() / area.height()))
            self.moved.emit()

    def _lift(self) -> None:
        if self.path:
            self.lifted.emit()
        self.path = []


class MaskPainter(Picture):
    """A picture with a mask that is painted over it."""

    painted = Signal()

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.painted_mask = BLANK_MASK
        self._brush = Brush(self, self.area, lambda: MASK_RADIUS * self.area().height())
        self._brush.in_hand = True
        self._brush.moved.connect(lambda: self._show(self._brush.applied_to(self.painted_mask)))
        self._brush.lifted.connect(self.painted)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def fill_middle(self) -> None:
        side = len(BLANK_MASK)
        self._show(self.painted_mask | stroke((side, side), [(side / 2, side / 2)], 0.27 * side))
        self.painted.emit()

    def clear(self) -> None:
        self._show(BLANK_MASK)
        self.painted.emit()

    def _show(self, mask: Array) -> None:
        self.painted_mask = mask
        self.set_overlay(mask_overlay(mask))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            self._brush.paint_ring(painter)
