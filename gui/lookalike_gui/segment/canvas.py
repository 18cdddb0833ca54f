"""The picture that Segment's strokes are painted on, under its outlines."""

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPaintEvent

from lookalike.images import Array
from lookalike.io import PALETTE
from lookalike.items import Dab, Field, FieldImage, brushed
from lookalike.segmentation import MaskPiece
from lookalike_gui.segment.layers import Layers
from lookalike_gui.widgets.brush import Brush
from lookalike_gui.widgets.zoom import ARROWS, ZoomView, paint_scale_bar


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
        self._frame = FieldImage(np.zeros((1, 1), np.uint8), (0, 0, 0, 0))
        self._paint = np.zeros((1, 1), np.uint8)
        self.layers = Layers(self._paint)
        self._brush = Brush(self, self.area, lambda: self.brush / 2, can_erase=False)
        self._brush.in_hand = True
        self._brush.moved.connect(self._show_stroke)
        self._brush.lifted.connect(self._finish_stroke)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setToolTip("")

    @property
    def shape(self) -> tuple[int, int]:
        """The field's, with its margin."""
        return self._frame.shape

    def show_field(self, field: Field, frame: FieldImage, levels: list[QImage]) -> None:
        if self.field is None or field.key != self.field.key:
            self._frame, self._brush.path = frame, []
            self._paint = np.zeros(frame.shape, np.uint8)
            self.layers = Layers(frame.inner(self._paint))
            self.fit()
        self.field = field
        self.set_levels(levels)

    def show_paint(self, numbers: Array | int) -> None:
        self._paint[:] = numbers
        if dab := self._dab():
            dab.paint(self._paint, self.number or 0)
        self._redraw("paint")

    def show_piece(self, piece: MaskPiece | None) -> None:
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

    def _dab(self, start: int = 0) -> Dab | None:
        """Return what the stroke that is being made covers, from one of its points on."""
        if self.field is None or self.number is None or not self._brush.path:
            return None
        top, _, _, left = self._frame.margin
        path, radii = self._brush.in_pixels(self.image.height(), self.image.width())
        return brushed(self.field, self.shape, np.add(path[start:], (left, top)), 2 * radii[0])

    def _show_stroke(self) -> None:
        if dab := self._dab(-2):
            dab.paint(self._paint, self.number or 0)
            self._redraw("paint")

    def _finish_stroke(self) -> None:
        if (dab := self._dab()) and dab.covered.any():
            self._brush.path = []
            self.painted.emit(dab, self.number or 0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = ARROWS.get(Qt.Key(event.key()))
        if direction is not None and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._brush.nudge(direction)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._brush.dab()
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
            if self.number is not None:
                colour = class_colour(self.number) if self.number else "white"
                self._brush.paint_ring(painter, colour)
