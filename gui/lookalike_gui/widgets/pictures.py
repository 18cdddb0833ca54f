"""Pixels to and from Qt, and a view of one picture."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from lookalike.collection import Collection
from lookalike.errors import ImageError
from lookalike.images import Array, Box, Pixels, fit_within, more_contrast, resize, to_bytes
from lookalike.items import Item, Source, read_source

CORNER_RADIUS = 6
_HEAT_SIDE, _CONTOUR_WIDTH = 512, 2.4
_HEAT_COLOURS = np.linspace(
    np.linspace([6, 8, 20, 0], [6, 8, 20, 215], 64), [255, 215, 40, 255], 8, axis=1
).astype(np.uint8)
"""RGBA, by 64 degrees of shade and by 8 of the yellow contour."""


def to_qimage(pixels: Pixels) -> QImage:
    """Copy pixels into the format that paints fastest. Any thread may call this."""
    data = np.ascontiguousarray(to_bytes(pixels))
    kind = QImage.Format.Format_Grayscale8 if data.ndim == 2 else QImage.Format.Format_RGB888
    view = QImage(data.data, data.shape[1], data.shape[0], data.strides[0], kind)
    return view.convertToFormat(QImage.Format.Format_RGB32)


def from_qimage(image: QImage) -> Pixels:
    rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(rgba.constBits(), np.uint8).reshape(rgba.height(), rgba.width(), 4)


def with_alpha(rgba: Array) -> QImage:
    """Make an image of a (height, width, 4) array."""
    data = np.ascontiguousarray(rgba, np.uint8)
    view = QImage(data.data, data.shape[1], data.shape[0], QImage.Format.Format_RGBA8888)
    return view.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def tinted(mask: Array, colour: QColor) -> QImage:
    """Make a layer of one colour where a mask is true, which is clear elsewhere."""
    return with_alpha(
        mask[..., None] * np.array([colour.red(), colour.green(), colour.blue(), 255])
    )


def heat_overlay(heat: Array, darkness: float = 1) -> QImage:
    """Make a layer that darkens a picture where the heat is low, and outlines where it is over 1/2.

    What matches keeps its own colours, which a tint would muddy.
    """
    height, width = (max(round(n * _HEAT_SIDE / max(heat.shape)), 8) for n in heat.shape)
    over = resize(heat.astype(np.float32), height, width) - 0.5
    pixels_away = np.abs(over) / (np.hypot(*np.gradient(over)) + 1e-6)
    line = (_CONTOUR_WIDTH - pixels_away).clip(0, 1)
    for edge in (np.s_[:3], np.s_[-3:], np.s_[:, :3], np.s_[:, -3:]):
        line[edge][over[edge] > 0] = 1
    shade = np.where(over > 0, 0, 0.7 - 0.6 * over).clip(0, 1) * darkness
    return with_alpha(_HEAT_COLOURS[(shade * 63).astype(int), (line * 7).astype(int)])


def paint_box(painter: QPainter, picture: QRectF, box: Box) -> None:
    """Outline a part of a picture, so that it shows on any ground."""
    left, top, right, bottom = np.multiply(box, picture.size().toTuple() * 2).tolist()
    outline = QRectF(QPointF(left, top), QPointF(right, bottom)).translated(picture.topLeft())
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor(0, 0, 0, 170), 4), QPen(QColor("white"), 2)):
        painter.setPen(pen)
        painter.drawRect(outline.adjusted(2, 2, -2, -2))


def load_picture(
    source: Source, collection: Collection | None, side: int, contrast: float
) -> Iterator[QImage]:
    """Yield an item's thumbnail at once, and then the picture itself if its file is in reach."""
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
        if self.hasHeightForWidth():
            self.updateGeometry()
        self.update()

    def set_overlay(self, overlay: QImage | None) -> None:
        if overlay is not None or not self.overlay.isNull():
            self.overlay = QImage() if overlay is None else overlay
            self.update()

    def fill_width(self) -> None:
        """Be as tall as the picture's shape asks, rather than take the height that is left."""
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def heightForWidth(self, width: int) -> int:
        shape = 1 if self.image.isNull() else self.image.height() / self.image.width()
        return round(width * min(max(shape, 0.5), 1))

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
