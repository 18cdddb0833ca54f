"""A confusion matrix whose cells can be chosen with the mouse or the arrow keys."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from lookalike.images import Array
from lookalike_gui.state import State
from lookalike_gui.widgets.pictures import to_qimage
from lookalike_gui.widgets.text import displayable, plain_tip
from lookalike_gui.widgets.zoom import ARROWS

_NAMES = 84  # pixels for the labels


class ConfusionMatrix(QWidget):
    chosen = Signal(int, int)

    def __init__(self, state: State) -> None:
        super().__init__()
        self._theme = state.theme
        self.counts, self.cell = np.zeros((1, 1), int), (0, 0)
        self.labels: list[str] = [""]
        self.setAccessibleName("Confusion matrix: true labels down, given labels across")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 140)

    def show_counts(self, counts: Array, labels: list[str], cell: tuple[int, int]) -> None:
        self.counts, self.labels, self.cell = counts, labels, cell
        self.update()

    def _area(self) -> QRectF:
        """Place the cells, with a margin for the labels if there is room to write them."""
        room = (min(self.width(), self.height()) - _NAMES) / len(self.labels)
        named = room >= self.fontMetrics().height() - 3
        margin = _NAMES if named else 2
        height = min(self.height() - margin - 2, 60 * len(self.labels))
        width = min(self.width() - margin - 2, height * (1.6 if named else 1))
        return QRectF(margin + (self.width() - margin - width) / 2, 1, width, height)

    def place_of(self, row: int, column: int) -> QRectF:
        area = self._area()
        width, height = area.width() / len(self.labels), area.height() / len(self.labels)
        return QRectF(area.x() + column * width, area.y() + row * height, width, height)

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        first, last = self.place_of(0, 0), len(self.labels) - 1
        gap = point - first.topLeft()
        row, column = gap.y() // first.height(), gap.x() // first.width()
        return (int(row), int(column)) if 0 <= row <= last and 0 <= column <= last else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cell := self._cell_at(event.position()):
            self.chosen.emit(*cell)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (step := ARROWS.get(Qt.Key(event.key()))) is not None:
            row, column = self.cell[0] + round(step.y()), self.cell[1] + round(step.x())
            self.chosen.emit(row % len(self.labels), column % len(self.labels))
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (cell := self._cell_at(QPointF(event.pos()))):
            text = f"{self.labels[cell[0]]} named {self.labels[cell[1]]}: {self.counts[cell]:,}"
            QToolTip.showText(event.globalPos(), plain_tip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colour, counts, area = self._theme.colour, self.counts, self._area()
        ground, right, wrong = (
            np.array([c.red(), c.green(), c.blue()], np.float32)
            for c in map(colour, ("panel", "accent", "series1"))
        )
        shares = (counts / counts.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)
        strength = np.where(counts > 0, 0.2 + 0.8 * np.sqrt(shares), 0)
        inks = np.where(np.eye(len(counts), dtype=bool)[..., None], right, wrong)
        with QPainter(self) as painter:
            painter.drawImage(area, to_qimage(ground + strength[..., None] * (inks - ground)))
            if area.height() / len(counts) >= self.fontMetrics().height() - 3:
                self._write(painter, strength)
            painter.setPen(QPen(colour("accent" if self.hasFocus() else "text"), 2))
            painter.drawRect(self.place_of(*self.cell))

    def _write(self, painter: QPainter, strength: Array) -> None:
        colour, metrics, flags = self._theme.colour, self.fontMetrics(), Qt.AlignmentFlag
        for row, column in np.argwhere(self.counts).tolist():
            place, text = self.place_of(row, column), str(self.counts[row, column])
            if metrics.horizontalAdvance(text) < place.width():
                painter.setPen(colour("on_accent" if strength[row, column] > 0.7 else "text"))
                painter.drawText(place, flags.AlignCenter, text)
        painter.setPen(colour("muted"))
        for index, label in enumerate(self.labels):
            text = metrics.elidedText(displayable(label), Qt.TextElideMode.ElideMiddle, _NAMES - 8)
            beside, under = self.place_of(index, 0), self.place_of(len(self.labels) - 1, index)
            for at, angle in (
                (QPointF(beside.left(), beside.center().y()), 0),
                (QPointF(under.center().x(), under.bottom()), -60),
            ):
                painter.translate(at)
                painter.rotate(angle)
                painter.drawText(
                    QRectF(-_NAMES, -12, _NAMES - 6, 24),
                    flags.AlignRight | flags.AlignVCenter,
                    text,
                )
                painter.resetTransform()
