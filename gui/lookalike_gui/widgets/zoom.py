"""A picture that can be zoomed and panned, and the scale bar that is drawn over one."""

import math
from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QWheelEvent,
)

from lookalike.collection import Collection
from lookalike.images import Box
from lookalike.items import Source
from lookalike.lengths import format_length
from lookalike_gui.widgets.pictures import CORNER_RADIUS, Picture, load_picture, paint_box

ARROWS = {
    Qt.Key.Key_Left: QPointF(-1, 0),
    Qt.Key.Key_Right: QPointF(1, 0),
    Qt.Key.Key_Up: QPointF(0, -1),
    Qt.Key.Key_Down: QPointF(0, 1),
}
ZOOM_STEP = 1.25
_MOST_MAGNIFIED, _SQUARE_PIXELS = 32, 4
_SMALLEST_LEVEL = 128
_MOST_WIDTH, _THICKNESS, _PADDING = 180, 4, 8


def pyramid(image: QImage) -> list[QImage]:
    """Return an image and its repeated halves, of which painting takes the one that fits."""
    levels = [image]
    while (size := levels[-1].size()).width() > _SMALLEST_LEVEL and size.height() > 1:
        levels.append(levels[-1].scaled(size / 2, mode=Qt.TransformationMode.SmoothTransformation))
    return levels


def load_pyramid(
    source: Source, collection: Collection | None, side: int, contrast: float
) -> Iterator[list[QImage]]:
    """Load a picture and halve it in a job, since it may be too large for the GUI thread."""
    return map(pyramid, load_picture(source, collection, side, contrast))


class ZoomView(Picture):
    """A picture that zooms.

    The wheel or + and - zoom, dragging or the arrow keys pan, and a double click or 0 fits.
    """

    moved = Signal()

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.zoom = 1.0
        """Relative to the fitted picture."""
        self.centre = QPointF(0.5, 0.5)
        """The place in the picture, as shares of its sides, that is in the middle of the view."""
        self.full_size = QSize()
        """The file's own size, if it is known before all of its pixels are here."""
        self.zoomable = True
        self.found: Box | None = None
        self._levels, self._overlay_levels = [self.image], [self.overlay]
        self._grip: QPointF | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setToolTip("Scroll to zoom, drag to move, double-click to fit")

    def set_image(self, image: QImage | None) -> None:
        self.set_levels(pyramid(QImage() if image is None else image))
        self.fit()

    def set_levels(self, levels: list[QImage]) -> None:
        """Show a `pyramid`, at the present zoom."""
        self._levels = levels
        super().set_image(levels[0])

    def outline_box(self, box: Box | None) -> None:
        """Outline the part where a search found its region."""
        if box != self.found:
            self.found = box
            self.update()

    def set_overlay(self, overlay: QImage | None) -> None:
        super().set_overlay(overlay)
        self._overlay_levels = pyramid(self.overlay)

    @property
    def magnification(self) -> float:
        """The screen's pixels for each of the file's."""
        width = max(self.full_size.width(), self.image.width(), 1)
        return self.area().width() * self.devicePixelRatioF() / width

    def area(self) -> QRectF:
        size = super().area().size() * self.zoom

        def edge(room: int, side: float, middle: float) -> float:
            if side <= room:
                return (room - side) // 2
            return min(max(room / 2 - middle * side, room - side), 0)

        left = edge(self.width(), size.width(), self.centre.x())
        return QRectF(QPointF(left, edge(self.height(), size.height(), self.centre.y())), size)

    def look_at(self, zoom: float, centre: QPointF) -> None:
        self.zoom, self.centre = zoom, centre
        self.update()

    def fit(self) -> None:
        self.look_at(1, QPointF(0.5, 0.5))
        self.moved.emit()

    def actual_pixels(self) -> None:
        self._zoom_to(self.zoom / self.magnification)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Zoom, keeping what is under a point of the widget there."""
        actual = self.zoom / self.magnification
        most = max(_MOST_MAGNIFIED * actual, 4)
        self._zoom_to(min(max(self.zoom * factor, min(actual, 1)), most), about)

    def _zoom_to(self, zoom: float, about: QPointF | None = None) -> None:
        point = QRectF(self.rect()).center() if about is None else about
        held, self.zoom = self.share_at(point), zoom
        self._put(held, point)

    def _put(self, place: QPointF, point: QPointF) -> None:
        """Move a place in the picture to a point of the widget, as far as the edges allow."""
        middle = QRectF(self.rect()).center()
        self.centre = place + self.share_at(middle) - self.share_at(point)
        self.look_at(self.zoom, self.share_at(middle))
        self.moved.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.zoomable:
            self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = self.share_at(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self._put(self._grip, event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grip = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.zoomable:
            super().keyPressEvent(event)
        elif (direction := ARROWS.get(Qt.Key(event.key()))) is not None:
            middle = QRectF(self.rect()).center()
            self._put(self.share_at(middle + direction * self.width() / 8), middle)
        elif event.key() in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.zoom_by(1 / ZOOM_STEP if event.key() == Qt.Key.Key_Minus else ZOOM_STEP)
        elif event.key() == Qt.Key.Key_0:
            self.fit()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        area, outline = self.area(), QPainterPath()
        outline.addRoundedRect(area & QRectF(self.rect()), CORNER_RADIUS, CORNER_RADIUS)
        needed = area.width() * self.devicePixelRatioF()
        level, overlay = (
            next((one for one in levels[::-1] if one.width() >= needed), levels[0])
            for levels in (self._levels, self._overlay_levels)
        )
        hints = QPainter.RenderHint
        with QPainter(self) as painter:
            painter.setRenderHint(hints.Antialiasing)
            painter.setClipPath(outline)
            if level.isNull():
                painter.fillRect(area, self.palette().mid())
            # Close up, people want to see the pixels themselves.
            is_close_up = self.zoom > 1 and self.magnification > _SQUARE_PIXELS
            painter.setRenderHint(hints.SmoothPixmapTransform, not is_close_up)
            self._draw(painter, level)
            painter.setRenderHint(hints.SmoothPixmapTransform)
            self._draw(painter, overlay)
            if self.found is not None:
                paint_box(painter, area, self.found)

    def _draw(self, painter: QPainter, image: QImage) -> None:
        """Draw only the part in view: Qt's coordinates overflow on a large picture close up."""
        seen = self.area() & QRectF(self.rect())
        corners = (self.share_at(seen.topLeft()), self.share_at(seen.bottomRight()))
        first, last = (QPointF(c.x() * image.width(), c.y() * image.height()) for c in corners)
        painter.drawImage(seen, image, QRectF(first, last))


def round_length(most: float) -> float:
    """Return the greatest of 1, 2 and 5 times a power of ten that is at most `most`."""
    power = 10.0 ** math.floor(math.log10(most) + 1e-9)
    return max(step for step in (1, 2, 5) if step * power <= most * (1 + 1e-6)) * power


def paint_scale_bar(painter: QPainter, seen: QRectF, metres_per_point: float) -> None:
    """Draw a bar of a round physical length, at the bottom left of what is `seen` of a picture."""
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
