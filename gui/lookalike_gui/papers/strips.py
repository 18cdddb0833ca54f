"""A figure's rows of pictures, as large as their pane allows."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from lookalike.papers import Pictures, Strip, Tile
from lookalike_gui.state import State
from lookalike_gui.widgets.pictures import paint_rounded, to_qimage
from lookalike_gui.widgets.text import displayable

_GAP = 8


class PlacedTile(NamedTuple):
    """A picture, and the cell that it is fitted into."""

    tile: Tile
    image: QImage
    cell: QRectF


class StripsView(QWidget):
    def __init__(self, state: State, panel: Pictures) -> None:
        super().__init__()
        self._state = state
        self.setAccessibleName("Pictures")
        self.setMinimumSize(80, 80)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.show_panel(panel)

    def show_panel(self, panel: Pictures) -> None:
        self.panel = panel
        self._images = [[to_qimage(tile.pixels) for tile in one.tiles] for one in panel.strips]
        self.update()

    def rows(self) -> Iterator[tuple[Strip, list[PlacedTile]]]:
        """Lay the strips out in one grid, whose cells have the shape of a typical picture."""
        strips, line = self.panel.strips, self.fontMetrics().height() + 4
        shape = median(image.height() / image.width() for row in self._images for image in row)
        n_columns = max(len(strip.tiles) for strip in strips)
        above = [line * bool(strip.title) for strip in strips]
        below = [line * any(tile.caption for tile in strip.tiles) + _GAP for strip in strips]
        text = sum(above) + sum(below) - _GAP
        across = (self.width() + _GAP) / n_columns - _GAP
        width = max(min(across, (self.height() - text) / len(strips) / shape), 8)
        left = (self.width() + _GAP - n_columns * (width + _GAP)) / 2
        top = max(self.height() - text - len(strips) * width * shape, 0) / 2
        for number, strip in enumerate(strips):
            cell = QRectF(left, top + above[number], width, width * shape)
            yield (
                strip,
                [
                    PlacedTile(
                        tile, self._images[number][n], cell.translated(n * (width + _GAP), 0)
                    )
                    for n, tile in enumerate(strip.tiles)
                ],
            )
            top = cell.bottom() + below[number]

    def paintEvent(self, event: QPaintEvent) -> None:
        line = self.fontMetrics().height() + 4
        with QPainter(self) as painter:
            for strip, places in self.rows():
                first = places[0].cell
                title = QRectF(first.left(), first.top() - line, self.width() - first.left(), line)
                self._write(painter, title, strip.title, "text", Qt.AlignmentFlag.AlignLeft)
                for tile, image, cell in places:
                    size = QSizeF(image.size()).scaled(
                        cell.size(), Qt.AspectRatioMode.KeepAspectRatio
                    )
                    area = QRectF(cell.topLeft(), size)
                    area.moveCenter(cell.center())
                    paint_rounded(painter, QRectF(area.toRect()), image)
                    caption = QRectF(cell.left(), cell.bottom(), cell.width(), line)
                    mark = {"good": "✓ ", "bad": "✗ ", None: ""}[tile.verdict]
                    text, role = mark + tile.caption, tile.verdict or "muted"
                    self._write(painter, caption, text, role, Qt.AlignmentFlag.AlignHCenter)

    def _write(
        self, painter: QPainter, area: QRectF, text: str, role: str, side: Qt.AlignmentFlag
    ) -> None:
        middle = Qt.TextElideMode.ElideMiddle
        fitted = self.fontMetrics().elidedText(displayable(text), middle, int(area.width()))
        painter.setPen(self._state.theme.colour(role))
        painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter, fitted)
