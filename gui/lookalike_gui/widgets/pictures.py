"""Pixels to and from Qt, and the views that show one picture."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView, QSizePolicy, QWidget

from lookalike.collection.collection import Collection
from lookalike.errors import ImageError
from lookalike.images.items import Item
from lookalike.images.pixels import Array, Pixels, fit_within, more_contrast, to_bytes
from lookalike.images.sources import Source, read_source

CORNER_RADIUS = 6
_HEAT = np.array([(8, 10, 40, 205), (70, 20, 110, 165), (215, 70, 60, 125), (255, 215, 70, 105)])


def to_qimage(pixels: Pixels) -> QImage:
    """A copy, in the format that paints fastest. Any thread may call this."""
    data = np.ascontiguousarray(to_bytes(pixels))
    kind = QImage.Format.Format_Grayscale8 if data.ndim == 2 else QImage.Format.Format_RGB888
    view = QImage(data.data, data.shape[1], data.shape[0], data.strides[0], kind)
    return view.convertToFormat(QImage.Format.Format_RGB32)


def from_qimage(image: QImage) -> Pixels:
    rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(rgba.constBits(), np.uint8).reshape(rgba.height(), rgba.width(), 4)


def _with_alpha(rgba: Array) -> QImage:
    data = np.ascontiguousarray(rgba, np.uint8)
    view = QImage(data.data, data.shape[1], data.shape[0], QImage.Format.Format_RGBA8888)
    return view.convertToFormat(QImage.Format.Format_ARGB32)


def tinted(mask: Array, colour: QColor) -> QImage:
    return _with_alpha(
        mask[..., None] * np.array([colour.red(), colour.green(), colour.blue(), 255])
    )


def heat_overlay(heat: Array) -> QImage:
    """To lay over a picture: dark where the heat is 0, and glowing where it is 1."""
    stops = np.linspace(0, 1, len(_HEAT))
    return _with_alpha(np.dstack([np.interp(heat, stops, band) for band in _HEAT.T]))


def load_picture(
    source: Source, collection: Collection | None, side: int, contrast: float
) -> Iterator[QImage]:
    """A job: an item's thumbnail at once, and then the picture itself if its file is in reach."""
    has_thumbnail = False
    if isinstance(source, Item) and collection is not None:
        for _, thumbnail in collection.thumbnails([source]):
            has_thumbnail = True
            yield to_qimage(more_contrast(thumbnail, contrast))
    try:
        enough = side * side // 2
        pixels = (
            collection.read(source, enough) if collection else read_source(source, enough).pixels
        )
        yield to_qimage(more_contrast(fit_within(pixels, side), contrast))
    except ImageError:
        if not has_thumbnail:
            raise


def paint_rounded(painter: QPainter, target: QRectF, image: QImage, *, smooth: bool = True) -> None:
    size = (target.size() * painter.device().devicePixelRatioF()).toSize().expandedTo(QSize(1, 1))
    modes = Qt.TransformationMode
    mode = modes.SmoothTransformation if smooth else modes.FastTransformation
    scaled = image.scaled(size, Qt.AspectRatioMode.IgnoreAspectRatio, mode)
    scaled.setDevicePixelRatio(painter.device().devicePixelRatioF())
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(scaled)
    painter.setBrushOrigin(target.topLeft())
    painter.drawRoundedRect(target, CORNER_RADIUS, CORNER_RADIUS)


class Picture(QWidget):
    """A picture fitted to the widget. With `smooth` off, its pixels stay square when enlarged."""

    def __init__(self, name: str, *, smooth: bool = True) -> None:
        super().__init__()
        self.image, self.overlay = QImage(), QImage()
        self._smooth = smooth
        self.setAccessibleName(name)
        self.setMinimumSize(48, 48)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_image(self, image: QImage | None) -> None:
        self.image = QImage() if image is None else image
        self.update()

    def set_overlay(self, overlay: QImage | None) -> None:
        self.overlay = QImage() if overlay is None else overlay
        self.update()

    def share_at(self, point: QPointF) -> QPointF:
        """A point of the widget, in shares of the picture's width and height."""
        area = self.area()
        return QPointF(
            (point.x() - area.x()) / area.width(), (point.y() - area.y()) / area.height()
        )

    def area(self) -> QRectF:
        """Where the picture lies in the widget."""
        shape = QSize(1, 1) if self.image.isNull() else self.image.size()
        size = shape.scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        corner = QPointF((self.width() - size.width()) // 2, (self.height() - size.height()) // 2)
        return QRectF(corner, QSizeF(size))

    def paintEvent(self, event: QPaintEvent) -> None:
        image, area = self.image, self.area()
        if image.isNull():
            image = QImage(1, 1, QImage.Format.Format_RGB32)
            image.fill(self.palette().mid().color())
        with QPainter(self) as painter:
            smooth = self._smooth or area.width() < image.width()
            paint_rounded(painter, area, image, smooth=smooth)
            if not self.overlay.isNull():
                paint_rounded(painter, area, self.overlay)


class ZoomView(QGraphicsView):
    """The wheel or + and - zoom, dragging pans, and a double click or 0 fits."""

    _MAX_SCALE = 32

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self._item = self.scene().addPixmap(QPixmap())
        self._overlay = self.scene().addPixmap(QPixmap())
        self._overlay.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self.zoom = 1.0  # relative to the fitted picture
        self.setAccessibleName(name)
        self.setToolTip("Scroll to zoom, drag to move, double-click to fit")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAcceptDrops(False)

    def sizeHint(self) -> QSize:
        return self.minimumSize()  # Qt's grows with the zoom, and would push its neighbours away

    @property
    def image_size(self) -> QSize:
        return self._item.pixmap().size()

    def set_image(self, image: QImage | None) -> None:
        self._item.setPixmap(QPixmap() if image is None else QPixmap.fromImage(image))
        self.setSceneRect(self._item.pixmap().rect())
        self._fit_overlay()
        self.set_zoom(1)

    def set_overlay(self, overlay: QImage | None) -> None:
        self._overlay.setPixmap(QPixmap() if overlay is None else QPixmap.fromImage(overlay))
        self._fit_overlay()

    def _fit_overlay(self) -> None:
        size, own = self.image_size, self._overlay.pixmap().size().expandedTo(QSize(1, 1))
        across, down = size.width() / own.width(), size.height() / own.height()
        self._overlay.setTransform(QTransform.fromScale(across, down))

    def set_zoom(self, zoom: float) -> None:
        if self.image_size.isEmpty():
            return
        size, room = self.image_size, self.viewport().size()
        fit = max(min(room.width() / size.width(), room.height() / size.height()), 1e-3)
        self.zoom = max(1, min(zoom, self._MAX_SCALE / fit))
        scale, modes = fit * self.zoom, Qt.TransformationMode
        # Close up, people want to see the pixels themselves.
        close_up = self.zoom > 1 and scale > 4
        mode = modes.FastTransformation if close_up else modes.SmoothTransformation
        self._item.setTransformationMode(mode)
        factor = scale / self.transform().m11()
        self.scale(factor, factor)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.set_zoom(self.zoom * 1.25 ** (event.angleDelta().y() / 120))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.set_zoom(1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if factor := {"+": 1.25, "=": 1.25, "-": 0.8, "0": 1e-9}.get(event.text()):
            self.set_zoom(self.zoom * factor)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.set_zoom(self.zoom)
