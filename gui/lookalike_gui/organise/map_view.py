"""The map: a dot for every picture, and as many thumbnails as there is room for."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from lookalike.images import Array
from lookalike.items import Item
from lookalike_gui.state import State
from lookalike_gui.widgets.pictures import from_qimage
from lookalike_gui.widgets.thumbnails import ThumbnailLoader
from lookalike_gui.widgets.zoom import ARROWS, ZOOM_STEP

_SIDE, _LARGE_SIDE, _MARGIN = 32, 80, 36
_SIDES = (*range(8, 40, 2), *range(40, 129, 8))  # few, since thumbnails are cached by their size
_ROOM = 1.15  # around each thumbnail, as a share of its side
_MOST_ZOOM, _CLICK = 2000, 4


class MapView(QWidget):
    """Dragging pans and the wheel zooms. With Shift or `lassoing`, dragging selects."""

    picked = Signal(object)
    """The rows that were clicked or lassoed."""
    chosen = Signal(int)

    def __init__(self, state: State) -> None:
        super().__init__()
        self._theme, self._thumbnails = state.theme, ThumbnailLoader(state, self)
        self.places: Array = np.zeros((0, 2), np.float32)
        self.colours: Array = np.zeros(0, np.uint32)
        self.items: Sequence[Item] = ()
        self.selection: Array = np.zeros(0, int)
        self.query: int | None = None
        self.results: Sequence[int] = ()
        self.lassoing, self.shows_pictures, self._is_grid = False, True, False
        self.zoom, self._shift = 1.0, np.zeros(2)
        self._middle, self._extent = np.zeros(2), np.ones(2)
        self._thumbnail_cells: dict[int, tuple[Array, Array]] = {}
        self._lasso: list[QPointF] = []
        self._pressed = self._last = QPointF()
        self.setAccessibleName("Map. Arrows pan, + and - zoom, and Enter selects what is in view")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(200, 140)
        self._thumbnails.loaded.connect(self.update)

    def show_places(self, places: Array, *, is_grid: bool = False) -> None:
        """Place the rows. On a grid each has a cell of its own, and all show as thumbnails."""
        self._is_grid = is_grid
        if not np.array_equal(places, self.places):
            low, high = places.min(axis=0), places.max(axis=0)
            self._middle, self._extent = (low + high) / 2, np.maximum(high - low, 1)
            self.places, self._thumbnail_cells = places, {}
        self.update()

    def fit(self) -> None:
        self.zoom, self._shift = 1, np.zeros(2)
        self.update()

    @property
    def _scale(self) -> float:
        size = np.array([self.width(), self.height()])
        if self._is_grid:
            return float(self.zoom * (size / (self._extent + 1.3)).min())
        return float(self.zoom * ((size - 2 * _MARGIN) / self._extent).min())

    @property
    def _grid_side(self) -> int:
        return int(max((side for side in _SIDES if side + 4 <= self._scale), default=_SIDES[0]))

    def on_screen(self, places: Array | None = None) -> Array:
        """Say where some places, or those of all the rows, lie in the widget."""
        scale, middle = self._scale, np.array([self.width(), self.height()]) / 2
        origin = (middle - (self._middle + self._shift) * scale).astype(np.float32)
        return np.asarray((self.places if places is None else places) * np.float32(scale) + origin)

    def _in_view(self, points: Array, margin: float = 0) -> Array:
        x, y = points.T
        return np.asarray(
            (x >= -margin)
            & (x < self.width() + margin)
            & (y >= -margin)
            & (y < self.height() + margin)
        )

    def _one_row_per_cell(self, side: int) -> tuple[Array, Array]:
        """Choose a row for each cell of a grid that panning does not move, and give its middle."""
        level = math.ceil(4 * math.log2(_ROOM * side / self._scale))
        if level not in self._thumbnail_cells:
            cells, within = np.divmod(self.places / (step := 2 ** (level / 4)), 1)
            names = cells[:, 0].astype(np.int64) * 2**31 + cells[:, 1].astype(np.int64)
            order = np.argsort(np.abs(within - 0.5).max(axis=1), kind="stable")
            rows = order[np.unique(names[order], return_index=True)[1]]
            self._thumbnail_cells[level] = rows, (cells[rows] + 0.5) * step
        return self._thumbnail_cells[level]

    def pictured(self) -> tuple[Array, Array, int]:
        """Return the rows in view that show as thumbnails, where those are, and their size."""
        if not self.shows_pictures or not len(self.places):
            return np.zeros(0, int), np.zeros((0, 2)), _SIDE
        if self._is_grid:
            rows, middles, side = np.arange(len(self.places)), self.places, self._grid_side
        else:
            has_room = len(self._one_row_per_cell(_LARGE_SIDE)[0]) > 0.6 * len(self.places)
            rows, middles = self._one_row_per_cell(side := _LARGE_SIDE if has_room else _SIDE)
        seen = self._in_view(points := self.on_screen(middles), side)
        return rows[seen], points[seen], side

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._theme.colour("canvas"))
            if len(self.places):
                self._paint_dots(painter)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint_pictures(painter)
                self._paint_query(painter)
            painter.setPen(QPen(self._theme.colour("accent"), 2))
            painter.setBrush(self._theme.colour("accent", 40))
            painter.drawPolygon(QPolygonF(self._lasso))

    def _paint_dots(self, painter: QPainter) -> None:
        """Set the pixels directly: a hundred thousand calls of the painter would take a second."""
        points, colours = self.on_screen(), self.colours.copy()
        if len(self.selection) > 1:
            colours[:] = self._theme.colour("border").rgb()
            colours[self.selection] = self.colours[self.selection]
        seen = np.flatnonzero(self._in_view(points))
        size = 2 if len(seen) > 20_000 else 3 if len(seen) > 3000 else 4
        pixels = np.zeros((self.height() + size, self.width() + size), np.uint32)
        x, y = points[seen].astype(np.int32).T
        corners, flat, colours = y * pixels.shape[1] + x, pixels.ravel(), colours[seen]
        for down, across in np.ndindex(size, size):
            flat[corners + down * pixels.shape[1] + across] = colours
        image = QImage(pixels.data, *pixels.shape[::-1], QImage.Format.Format_ARGB32_Premultiplied)
        painter.drawImage(-size // 2, -size // 2, image)

    def _paint_pictures(self, painter: QPainter) -> None:
        (rows, points, side), ratio = self.pictured(), self.devicePixelRatioF()
        is_faint = ~np.isin(rows, self.selection) & (len(self.selection) > 1)
        painter.setPen(Qt.PenStyle.NoPen)
        rim = 1 if side < _SIDE else 2
        for row, (x, y), faint in zip(rows.tolist(), points.tolist(), is_faint, strict=True):
            if (
                pixmap := self._thumbnails.get(self.items[row], QSize(side, side), ratio)
            ) is not None:
                size = pixmap.size().scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio)
                area = QRectF(
                    round(x - size.width() / 2), round(y - size.height() / 2), *size.toTuple()
                )
                painter.setOpacity(0.25 if faint else 1)
                painter.setBrush(QColor(int(self.colours[row])))
                painter.drawRoundedRect(area.adjusted(-rim, -rim, rim, rim), 5 + rim, 5 + rim)
                painter.drawPixmap(area.toRect(), pixmap)
        painter.setOpacity(1)

    def _paint_query(self, painter: QPainter) -> None:
        ink, ground = self._theme.colour("text"), self._theme.colour("canvas")
        painter.setPen(QPen(ground, 1.5))
        painter.setBrush(ink)
        half = self._grid_side / 2 if self._is_grid else 0  # to keep clear of the thumbnails
        for x, y in (self.on_screen(self.places[list(self.results)]) - 0.8 * half).tolist():
            painter.drawEllipse(QPointF(x, y), 3.5, 3.5)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for x, y in (
            [] if self.query is None else self.on_screen(self.places[[self.query]]).tolist()
        ):
            for colour, width in ((ground, 6), (ink, 3)):
                painter.setPen(QPen(colour, width))
                painter.drawEllipse(QPointF(x, y), *[max(1.45 * half, 11)] * 2)

    def row_at(self, point: QPointF) -> int | None:
        """Find the thumbnail under a point, or else a dot beside it."""
        pictured, middles, side = self.pictured()
        dots = np.arange(len(self.places)), self.on_screen(), 2 * _CLICK
        for rows, points, reach in ((pictured, middles, side / 2), dots):
            gaps = np.abs(points - point.toTuple()).max(axis=1)
            if gaps.min(initial=np.inf) <= reach:
                return int(rows[gaps.argmin()])
        return None

    def pan(self, by: QPointF) -> None:
        self._shift = (self._shift - np.array(by.toTuple()) / self._scale).clip(
            -self._extent, self._extent
        )
        self.update()

    def zoom_by(self, factor: float, about: QPointF) -> None:
        offset = about - QRectF(self.rect()).center()
        self.pan(-offset)
        self.zoom = min(max(self.zoom * factor, 0.5), _MOST_ZOOM)
        self.pan(offset)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = event.position()
        is_lasso = self.lassoing or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        self._lasso = [event.position()] if is_lasso else []

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._lasso:
            self._lasso.append(event.position())
            self.update()
        else:
            self.pan(event.position() - self._last)
        self._last = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        lasso, self._lasso = self._lasso, []
        if len(lasso) > 2:
            self.picked.emit(self._inside(QPolygonF(lasso)))
        elif (event.position() - self._pressed).manhattanLength() <= _CLICK:
            row = self.row_at(event.position())
            self.picked.emit(np.zeros(0, int))
            if row is not None:
                self.chosen.emit(row)
        self.update()

    def _inside(self, outline: QPolygonF) -> Array:
        (mask := QImage(self.size(), QImage.Format.Format_RGB32)).fill(Qt.GlobalColor.black)
        with QPainter(mask) as painter:
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawPolygon(outline, Qt.FillRule.WindingFill)
        seen = np.flatnonzero(self._in_view(points := self.on_screen()))
        x, y = points[seen].astype(int).T
        return np.asarray(seen[from_qimage(mask)[y, x, 0] > 0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, middle = Qt.Key(event.key()), QRectF(self.rect()).center()
        if key in ARROWS:
            self.pan(-ARROWS[key] * self.width() / 8)
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.zoom_by(ZOOM_STEP ** (-2 if key == Qt.Key.Key_Minus else 2), middle)
        elif key == Qt.Key.Key_0:
            self.fit()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.picked.emit(np.flatnonzero(self._in_view(self.on_screen())))
        else:
            super().keyPressEvent(event)
