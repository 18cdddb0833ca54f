"""A large picture of Sample's that can be painted on."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lookalike_gui.sample.card import Card
from lookalike_gui.theme import Theme
from lookalike_gui.widgets.brush import Brush

_RADIUS, _LEAST_RADIUS, _MOST_RADIUS = 0.1, 0.02, 0.4  # shares of the picture's shorter side


class PaintableCard(Card):
    """Without a brush it is a button, like any card."""

    painted = Signal(object, bool)
    """A mask of the picture's pixels, and whether it was made with the right button."""

    def __init__(self, theme: Theme, name: str, parent: QWidget) -> None:
        super().__init__(theme, name, parent)
        self._radius = _RADIUS
        self.brush = Brush(self, self.area, self._brush_radius)
        self.brush.moved.connect(self._paint)

    def set_brush(self, in_hand: bool) -> None:
        self.brush.in_hand = in_hand
        self.setCursor(Qt.CursorShape.CrossCursor if in_hand else Qt.CursorShape.ArrowCursor)
        self.update()

    def scale_brush(self, factor: float) -> None:
        self._radius = min(max(self._radius * factor, _LEAST_RADIUS), _MOST_RADIUS)
        self.update()

    def _brush_radius(self) -> float:
        return self._radius * min(self.area().width(), self.area().height())

    def _paint(self) -> None:
        if (mask := self.brush.newest(self.image.height(), self.image.width())).any():
            self.painted.emit(mask, self.brush.erasing)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setClipRect(self.area())
            self.brush.paint_ring(painter)
