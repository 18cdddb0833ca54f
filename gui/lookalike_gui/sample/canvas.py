"""A large picture that can be painted on."""

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from lookalike.sampling import Place, stroke
from lookalike_gui.sample.card import SHADOW, Card
from lookalike_gui.theme import Theme

_RADIUS, _LEAST_RADIUS, _MOST_RADIUS = 0.1, 0.02, 0.4  # shares of the picture's shorter side
_NUDGE = 0.05


class Canvas(Card):
    """Without a brush it is a button, like any card."""

    painted = Signal(object, bool)
    """A mask of the picture's pixels, and whether it was made with the right button."""

    def __init__(self, theme: Theme, name: str, parent: QWidget) -> None:
        super().__init__(theme, name, parent)
        self.has_brush, self.radius = False, _RADIUS
        self._brush: QPointF | None = None
        """In shares of the picture's width and height."""
        self.setMouseTracking(True)

    def set_brush(self, has_brush: bool) -> None:
        self.has_brush, self._brush = has_brush, None
        self.setCursor(Qt.CursorShape.CrossCursor if has_brush else Qt.CursorShape.ArrowCursor)
        self.update()

    def scale_brush(self, factor: float) -> None:
        self.radius = min(max(self.radius * factor, _LEAST_RADIUS), _MOST_RADIUS)
        self.update()

    def nudge_brush(self, across: int, down: int) -> None:
        at = (self._brush or QPointF(0.5, 0.5)) + QPointF(_NUDGE * across, _NUDGE * down)
        self._brush = QPointF(min(max(at.x(), 0), 1), min(max(at.y(), 0), 1))
        self.update()

    def dab(self) -> None:
        """Paint where the brush is, or else in the middle."""
        self._paint_to(self._brush or QPointF(0.5, 0.5), erasing=False)

    def _share_at(self, event: QMouseEvent) -> QPointF:
        area = self.area()
        offset = event.position() - area.topLeft()
        return QPointF(offset.x() / area.width(), offset.y() / area.height())

    def _paint_to(self, end: QPointF, *, erasing: bool) -> None:
        shape = height, width = self.image.height(), self.image.width()

        def place(share: QPointF) -> Place:
            return share.x() * width, share.y() * height

        start, self._brush = self._brush or end, end
        mask = stroke(shape, place(start), place(end), max(self.radius * min(shape), 1))
        if mask.any():
            self.painted.emit(mask, erasing)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.has_brush:
            self._brush = None
            self.mouseMoveEvent(event)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.has_brush:
            super().mouseMoveEvent(event)
        elif event.buttons():
            erasing = bool(event.buttons() & Qt.MouseButton.RightButton)
            self._paint_to(self._share_at(event), erasing=erasing)
        else:
            self._brush = self._share_at(event)
            self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._brush = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._brush is None:
            return
        area = self.area()
        offset = QPointF(self._brush.x() * area.width(), self._brush.y() * area.height())
        radius = self.radius * min(area.width(), area.height())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(area)
            for pen in (QPen(SHADOW, 3.5), QPen(QColor("white"), 1.5)):
                painter.setPen(pen)
                painter.drawEllipse(area.topLeft() + offset, radius, radius)
