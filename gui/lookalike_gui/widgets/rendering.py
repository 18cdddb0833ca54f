"""Rendering a plot or a panel as an image, an SVG or a PDF, at any size."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRect, QSize, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QGraphicsView, QToolButton, QWidget

from lookalike_gui.theme import Theme

_LEAST_AREA = 640 * 360  # that a small plot is laid out in, so that its text is not gigantic
_POINTS_PER_PIXEL = 72 / 96


class ExportFormat(NamedTuple):
    """How a picture is exported. In a PDF, 96 pixels make an inch."""

    width: int
    height: int
    theme: str = "light"


def as_image(theme: Theme, widget: QWidget, look: ExportFormat) -> QImage:
    image = QImage(look.width, look.height, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale := _magnification(widget, look))
    _draw(theme, widget, look, image, 1, scale)
    image.setDevicePixelRatio(1)
    return image


def as_bytes(
    theme: Theme, widget: QWidget, look: ExportFormat, suffix: str, record: str = ""
) -> bytes:
    """Draw a png, svg or pdf in memory, because Qt would not say why a file cannot be written.

    A PDF gets the `record` of how it was made here, since nothing can be added to it later.
    """
    buffer, scale = QBuffer(), _magnification(widget, look)
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if suffix == "png":
        as_image(theme, widget, look).save(buffer, "PNG")  # type: ignore[call-overload]
    elif suffix == "svg":
        svg = QSvgGenerator()
        svg.setOutputDevice(buffer)
        svg.setResolution(widget.logicalDpiX())
        svg.setViewBox(QRect(0, 0, look.width, look.height))
        _draw(theme, widget, look, svg, scale, scale)
    else:
        pdf, points = QPdfWriter(buffer), QSizeF(look.width, look.height) * _POINTS_PER_PIXEL
        exactly = QPageSize.SizeMatchPolicy.ExactMatch
        pdf.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", exactly))
        pdf.setCreator(record)
        pdf.setPageMargins(QMarginsF())
        pdf.setResolution(widget.logicalDpiX())
        scale *= pdf.width() / look.width
        _draw(theme, widget, look, pdf, scale, scale)
    return bytes(buffer.data().data())


def _magnification(widget: QWidget, look: ExportFormat) -> float:
    """Choose how much to enlarge, so that the widget is laid out about as large as on screen."""
    area = max(widget.width() * widget.height(), _LEAST_AREA)
    least = widget.minimumSizeHint().expandedTo(QSize(1, 1))
    wanted = max(math.sqrt(look.width * look.height / area), 1)
    return min(wanted, look.width / least.width(), look.height / least.height())


def _draw(
    theme: Theme,
    widget: QWidget,
    look: ExportFormat,
    device: QPaintDevice,
    scale: float,
    pens: float,
) -> None:
    magnification = _magnification(widget, look)
    size = QSize(math.ceil(look.width / magnification), math.ceil(look.height / magnification))
    with (
        theme.exporting(look.theme, pens),
        _without_buttons(widget),
        _resized(widget, size),
        _as_vectors(widget),
        QPainter(device) as painter,
    ):
        painter.scale(scale, scale)
        painter.fillRect(QRect(QPoint(), size), theme.colour("canvas"))
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)


@contextmanager
def _without_buttons(widget: QWidget) -> Iterator[None]:
    focus = QApplication.focusWidget()
    buttons = [b for b in widget.findChildren(QToolButton) if b.isVisible() and not b.text()]
    for button in buttons:
        button.hide()
    try:
        yield
    finally:
        for button in buttons:
            button.show()
        if focus is not None:
            focus.setFocus()


@contextmanager
def _resized(widget: QWidget, size: QSize) -> Iterator[None]:
    before, least, most = widget.geometry(), widget.minimumSize(), widget.maximumSize()
    widget.setFixedSize(size)
    if layout := widget.layout():
        layout.activate()
    try:
        yield
    finally:
        widget.setMinimumSize(least)
        widget.setMaximumSize(most)
        widget.setGeometry(before)


@contextmanager
def _as_vectors(widget: QWidget) -> Iterator[None]:
    """Stop pyqtgraph from drawing its markers from pixmaps that were made for the screen."""
    items = [item for view in widget.findChildren(QGraphicsView) for item in view.items()]
    switches = [item.setExportMode for item in items if hasattr(item, "setExportMode")]
    for switch in switches:
        switch(True, {"antialias": True})
    try:
        yield
    finally:
        for switch in switches:
            switch(False)
