"""What is drawn over the curves: the hull's vertices, their names, and the crosshair.

Names stand in a lane of their own along the plot's better edge, where they can cover no data.
"""

from collections.abc import Sequence
from typing import NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QPolygonF

from lookalike_gui.theme import Theme

# Each curve's marker has a shape of its own, for those who cannot tell the colours apart.
_SHAPES: list[list[tuple[float, float]]] = [
    [],  # a disc
    [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    [(0, -1.3), (1.2, 0.9), (-1.2, 0.9)],
    [(0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)],
    [(0, 1.3), (1.2, -0.9), (-1.2, -0.9)],
    [(1.3, 0), (-0.9, 1.2), (-0.9, -1.2)],
]
_PADDING, _REACH = 5, 10
_MOST_SHIFT = 0.14  # of the plot's width, from a name to its point


def series_role(style: int) -> str:
    return f"series{style % len(_SHAPES)}"


def paint_marker(
    painter: QPainter, at: QPointF, style: int, radius: float, fill: QColor, rim: QColor
) -> None:
    painter.setPen(QPen(rim, radius / 4))
    painter.setBrush(fill)
    if corners := _SHAPES[sum(divmod(style, len(_SHAPES))) % len(_SHAPES)]:  # as the dashes go
        painter.drawPolygon(QPolygonF([at + QPointF(*corner) * radius for corner in corners]))
    else:
        painter.drawEllipse(at, radius, radius)


class PointMark(NamedTuple):
    """A point of a curve, with what the lane calls it."""

    curve: str
    dimension: int
    x: float
    height: float
    style: int
    text: str = ""
    is_strong: bool = False


def spread(centres: Sequence[float], widths: Sequence[float], room: float) -> list[float]:
    """Return left edges that keep labels in order and apart, each crowd centred on its points."""
    crowds: list[list[float]] = []  # where each member would like its crowd to start
    ends = [sum(widths[:place]) for place in range(len(widths) + 1)]
    for centre, width, before in zip(centres, widths, ends, strict=False):
        crowd = [centre - width / 2 - before]
        while crowds and sum(crowds[-1]) / len(crowds[-1]) > sum(crowd) / len(crowd):
            crowd = crowds.pop() + crowd
        crowds.append(crowd)
    starts = [sum(crowd) / len(crowd) for crowd in crowds for _ in crowd]
    return [max(min(start, room - ends[-1]), 0) + ends[n] for n, start in enumerate(starts)]


class HullOverlay(pg.GraphicsWidget):  # type: ignore[misc]
    """Lies over a view box, and paints in its pixels."""

    def __init__(self, theme: Theme, box: pg.ViewBox) -> None:
        super().__init__(box)
        self._theme, self._box = theme, box
        self.marks: Sequence[PointMark] = ()
        """The most important first. Those that the lane has no room for go without a name."""
        self.crossings: Sequence[PointMark] = ()
        self.crosshair: float | None = None
        self.ring: PointMark | None = None
        self.lane_on_top = True
        self.setZValue(10)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def boundingRect(self) -> QRectF:
        return QRectF(self._box.rect())

    @property
    def lane(self) -> QRectF:
        whole, height = self.boundingRect(), QFontMetricsF(self._theme.font()).height() + 8
        return QRectF(0, 0 if self.lane_on_top else whole.height() - height, whole.width(), height)

    @property
    def field(self) -> QRectF:
        """Where data can be seen."""
        height = self.lane.height()
        top, bottom = (height, 0) if self.lane_on_top else (0, height)
        return self.boundingRect().adjusted(0, top, 0, -bottom)

    def position(self, mark: PointMark) -> QPointF:
        return QPointF(self._box.mapFromView(QPointF(mark.x, mark.height)))

    def _font(self, mark: PointMark) -> QFont:
        font = self._theme.font()
        font.setWeight(QFont.Weight.Bold if mark.is_strong else QFont.Weight.Normal)
        return font

    def labels(self) -> list[tuple[PointMark, QRectF]]:
        """Place the names of as many marks in view as can stand near them."""
        lane, field = self.lane, self.field
        kept: list[tuple[float, float, PointMark]] = []
        lefts: list[float] = []
        for mark in self.marks:
            at = self.position(mark)
            if not (field.contains(at) or (mark.is_strong and 0 <= at.x() <= field.width())):
                continue
            width = QFontMetricsF(self._font(mark)).horizontalAdvance(mark.text) + 3 * _PADDING
            tried = sorted([*kept, (at.x(), width, mark)])
            centres, widths, _ = zip(*tried, strict=True)
            edges = spread(centres, widths, lane.width())
            shifts = (max(e - c, c - e - w) for e, (c, w, _) in zip(edges, tried, strict=True))
            is_near = mark.is_strong or max(shifts) <= _MOST_SHIFT * lane.width()
            if is_near and sum(widths) <= lane.width():
                kept, lefts = tried, edges
        return [
            (mark, QRectF(left + _PADDING / 2, lane.top() + 2, width - _PADDING, lane.height() - 4))
            for left, (_, width, mark) in zip(lefts, kept, strict=True)
        ]

    def mark_at(self, at: QPointF) -> PointMark | None:
        """Find the mark whose name or marker is at a place."""
        gaps = {mark: (self.position(mark) - at).manhattanLength() for mark in self.marks}
        near = sorted((mark for mark in gaps if gaps[mark] <= _REACH), key=gaps.__getitem__)
        return next(iter([mark for mark, area in self.labels() if area.contains(at)] + near), None)

    def paint(self, painter: QPainter, *_: object) -> None:
        colour, lane, field = self._theme.colour, self.lane, self.field
        unit = lane.height() / 24  # marks grow with the text
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(lane.adjusted(1, 0, 0, -1), colour("canvas"))
        for mark, area in self.labels():
            self._paint_label(painter, mark, area)
        painter.setClipRect(field)
        is_live = not self._theme.is_exporting
        if self.crosshair is not None and is_live:
            x = self._box.mapFromView(QPointF(self.crosshair, 0)).x()
            painter.setPen(QPen(colour("muted", 150), 1))
            painter.drawLine(QPointF(x, field.top()), QPointF(x, field.bottom()))
        for marks, radius in ((self.crossings if is_live else (), 3.5), (self.marks[::-1], 6)):
            for mark in marks:
                at, fill = self.position(mark), colour(series_role(mark.style))
                paint_marker(painter, at, mark.style, radius * unit, fill, colour("canvas"))
        if self.ring is not None:  # a point beyond the range leaves half a ring at the edge
            at = self.position(self.ring)
            at.setY(min(max(at.y(), field.top()), field.bottom()))
            painter.setPen(QPen(colour("accent"), 2.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(at, 11 * unit, 11 * unit)

    def _paint_label(self, painter: QPainter, mark: PointMark, area: QRectF) -> None:
        colour, role, at = self._theme.colour, series_role(mark.style), self.position(mark)
        x = min(max(at.x(), area.left() + _PADDING), area.right() - _PADDING)
        painter.setPen(QPen(colour(role, 130), 1))
        painter.drawLine(QPointF(x, area.bottom() if self.lane_on_top else area.top()), at)
        painter.setBrush(colour(role, 30))
        painter.drawRoundedRect(area, 5, 5)
        painter.setFont(self._font(mark))
        painter.setPen(colour("text"))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, mark.text)
