"""The picture that is painted on."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen

from lookalike.images import Array
from lookalike.io import PALETTE
from lookalike.items import Dab, Field, Frame, brushed
from lookalike.segmentation import Piece
from lookalike_gui.segment.layers import Layers
from lookalike_gui.widgets.scale_bar import paint_scale_bar
from lookalike_gui.widgets.zoom import ARROWS, ZoomView


def class_colour(number: int) -> QColor:
    return QColor(*PALETTE[number].tolist())


class Canvas(ZoomView):
    """The left button paints, and the others pan. Shift+arrows move the brush, and Enter dabs."""

    painted = Signal(object, int)
    """A `Dab`, and its class's number, which is 0 for the eraser."""

    def __init__(self) -> None:
        super().__init__("The image to paint on")
        self.field: Field | None = None
        self.number: int | None = None
        self.brush = 12
        """Its width on the screen, so that zooming in makes it finer."""
        self.showing = {"doubt": False, "outlines": True, "paint": True}
        self._frame = Frame(np.zeros((1, 1), np.uint8), (0, 0, 0, 0))
        self._paint = np.zeros((1, 1), np.uint8)
        self.layers = Layers(self._paint)
        self._path: list[tuple[float, float]] = []
        self._pointer: QPointF | None = None
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setToolTip("")

    @property
    def shape(self) -> tuple[int, int]:
        """The field's, with its margin."""
        return self._frame.shape

    def show_field(self, field: Field, frame: Frame, levels: list[QImage]) -> None:
        if self.field is None or field.key != self.field.key:
            self._frame, self._path = frame, []
            self._paint = np.zeros(frame.shape, np.uint8)
            self.layers = Layers(frame.inner(self._paint))
            self.fit()
        self.field = field
        self.set_levels(levels)

    def show_paint(self, numbers: Array | int) -> None:
        self._paint[:] = numbers
        if self._path:
            self._dab(self._path).paint(self._paint, self.number or 0)
        self._redraw("paint")

    def show_piece(self, piece: Piece | None) -> None:
        """Show the outlines and the doubt in a part of the picture, or else clear them all."""
        place = piece.place if piece else np.s_[:, :]
        self.layers.arrays["outlines"][place] = piece.numbers if piece else 0
        self.layers.arrays["doubt"][place] = piece.doubts if piece else 0
        self._redraw("outlines", "doubt")

    def show_layer(self, name: str, shown: bool) -> None:
        self.showing[name] = shown
        self.update()

    def set_brush(self, width: int) -> None:
        self.brush = width
        self.update()

    def _redraw(self, *names: str) -> None:
        self.layers.outdate(*names)
        self.update()

    def _dab(self, path: list[tuple[float, float]]) -> Dab:
        assert self.field is not None
        width = max(round(self.brush * self.image.width() / self.area().width()), 1)
        return brushed(self.field, self.shape, path, width)

    def _stroke_to(self, point: QPointF) -> None:
        if self.field is not None and self.number is not None:
            share, (top, _, _, left) = self.share_at(point), self._frame.margin
            x, y = share.x() * self.image.width(), share.y() * self.image.height()
            self._path.append((left + x, top + y))
            self._dab(self._path[-2:]).paint(self._paint, self.number)
            self._redraw("paint")

    def _lift(self) -> None:
        path, self._path = self._path, []
        if path and (dab := self._dab(path)).covered.any():
            self.painted.emit(dab, self.number or 0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._stroke_to(event.position())
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._path:
            self._stroke_to(event.position())
        else:
            super().mouseMoveEvent(event)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._lift()
        super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)  # two quick dabs

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        pointer = QRectF(self.rect()).center() if self._pointer is None else self._pointer
        direction = ARROWS.get(Qt.Key(event.key()))
        if direction is not None and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._pointer = pointer + direction * max(self.brush / 2, 4)
            self.update()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._stroke_to(pointer)
            self._lift()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        seen = self.area() & QRectF(self.rect())
        if self.field is None or seen.isEmpty():
            return
        part = QRectF(self.share_at(seen.topLeft()), self.share_at(seen.bottomRight()))
        with QPainter(self) as painter:
            for name in filter(self.showing.get, self.showing):
                size = seen.size().toSize().expandedTo(QSize(1, 1))
                painter.drawImage(seen, self.layers.image(name, part, size))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if metres := self.field.item.pixel_size:
                paint_scale_bar(painter, seen, metres * self.image.width() / self.area().width())
            if self._pointer is not None and self.number is not None:
                painter.setBrush(Qt.BrushStyle.NoBrush)
                own = class_colour(self.number) if self.number else QColor("white")
                for colour, width in ((QColor(0, 0, 0, 160), 3.5), (own, 1.5)):
                    painter.setPen(QPen(colour, width))
                    painter.drawEllipse(self._pointer, self.brush / 2, self.brush / 2)
