"""The selected sample's code beside the original's, as a small chart for each part of it."""

import time
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QTransform,
)
from PySide6.QtWidgets import QToolTip, QWidget

from lookalike.images import Array, Pixels
from lookalike.jobs import Progress, serial_blas
from lookalike.sampling import Sample
from lookalike_gui.sample.card import MARGIN, caption_height
from lookalike_gui.sample.runs import RunModel
from lookalike_gui.state import State
from lookalike_gui.theme import Theme
from lookalike_gui.widgets.pictures import to_qimage

_KIND = "sample's code"
_REST_SECONDS = 0.12
COEFFICIENTS = "Coefficients"
_SHAPE = 1.7  # of a chart: its width over its height
_GAP, _ICON, _SWATCH = 6, 14, 14
_OFF_OPACITY = 0.3
_GROUND = 110  # the opacity of the original's bars


class Sparkline(NamedTuple):
    """The original's bars and the sample's line, in a unit square with y upwards."""

    bars: QPainterPath
    line: QPainterPath
    icon: QImage | None

    @classmethod
    def of(cls, wanted: Array, drawn: Array, picture: Pixels | None = None) -> Self:
        values = np.array([wanted, drawn], float)
        low, high = min(values.min(), 0), max(values.max(), 1e-9)
        (tops, heights), zero = (values - low) / (high - low), [-low / (high - low)]
        sides = np.arange(len(tops) + 1) / len(tops)
        middles = np.concatenate([[0], (sides[1:] + sides[:-1]) / 2, [1]])
        return cls(
            pg.arrayToQPath(sides.repeat(2), np.concatenate([zero, tops.repeat(2), zero])),
            pg.arrayToQPath(middles, np.concatenate([heights[:1], heights, heights[-1:]])),
            None if picture is None else to_qimage(picture),
        )


class CodePart(NamedTuple):
    """One part of the code, of the original and of the sample."""

    name: str
    wanted: Array
    drawn: Array
    sparkline: Sparkline
    edges: Array | None = None
    """Between the bins, if it is a histogram."""
    is_on: bool = True


def as_steps(heights: Array) -> tuple[Array, Array]:
    """Return the line along the tops of bars that are each one unit wide."""
    return np.arange(len(heights) + 1).repeat(2)[1:-1], heights.repeat(2)


def compare(sample: Sample) -> list[CodePart]:
    target, found = sample.target, []
    representation = target.representation
    if target.marginals:
        drawn_marginals, kept = representation.marginals(sample.image), representation.kept_filters
        for place, (wanted, drawn) in enumerate(
            zip(target.marginals, drawn_marginals, strict=True)
        ):
            shares = 100 * wanted.shares, 100 * drawn.shares
            sparkline, is_on = Sparkline.of(*shares, wanted.picture), not len(kept) or kept[place]
            found.append(CodePart(wanted.name, *shares, sparkline, wanted.edges, is_on))
    if not found or representation.subspace is not None:
        codes = target.code, representation.encode(sample.image)
        found.append(CodePart(COEFFICIENTS, *codes, Sparkline.of(*codes)))
    return found


def _identities(samples: list[Sample]) -> list[tuple[int, int]]:
    return [(id(one.image), id(one.target)) for one in samples]


class CodeComparer(QObject):
    """Encodes the selected sample off the GUI thread, for the views that draw its code."""

    changed = Signal()

    def __init__(self, state: State, model: RunModel) -> None:
        super().__init__(model)
        self._jobs, self._model = state.jobs, model
        self._compared: list[Sample] = []
        self.parts: list[CodePart] = []
        self.reconstructions: list[Pixels | None] = []
        """Of every sample, in the paper's examples."""
        model.arranged.connect(self._forget)
        model.changed.connect(self._compare_next)
        state.jobs.changed.connect(self._follow_job)

    def _forget(self) -> None:
        if not self._model.runs:
            self._compared, self.parts, self.reconstructions = [], [], []
            self._jobs.cancel(_KIND)
            self.changed.emit()

    def _follow_job(self, kind: str) -> None:
        if kind == _KIND:
            self._compare_next()

    def _compare_next(self) -> None:
        """One job at a time, or a quick run would cancel each before it ended."""
        model, sample = self._model, self._model.chosen
        if sample is None or _KIND in self._jobs.running:
            return
        examples = model.shown if model.row.example else []
        if _identities([sample, *examples]) == _identities(self._compared):
            return
        self._compared, rest = [sample, *examples], _REST_SECONDS if model.running else 0

        def work(_: Progress) -> Iterator[tuple[list[CodePart], list[Pixels | None]]]:
            with serial_blas():
                found = compare(sample), [one.target.reconstruct(one.image) for one in examples]
            yield found
            time.sleep(rest)  # the sampler needs the processor more

        self._jobs.start(_KIND, work, self._show)

    def _show(self, found: tuple[list[CodePart], list[Pixels | None]]) -> None:
        self.parts, self.reconstructions = found
        self.changed.emit()


class CodeCharts(QWidget):
    """A grid of small charts, one for each filter, where the sample meets the original."""

    picked = Signal(str)
    """The name of the chart that was clicked."""

    def __init__(self, theme: Theme, comparer: CodeComparer, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme, self._comparer = theme, comparer
        self.setAccessibleName("The codes of the original and the sample")
        comparer.changed.connect(self.update)

    @property
    def charts(self) -> list[CodePart]:
        """The histograms, or the coefficients of a code that has none."""
        found = self._comparer.parts
        return [one for one in found if one.edges is not None] or found

    def cells(self) -> list[QRectF]:
        """Lay the charts out under the key, in the number of columns that makes them largest."""
        count, top = len(self.charts), caption_height(self) + 2
        if not count:
            return []
        width, height = self.width() - 2 * MARGIN + _GAP, self.height() - top + _GAP

        def size(n_columns: int) -> tuple[float, float]:
            return width / n_columns, height / -(-count // n_columns)

        n_columns = max(range(1, count + 1), key=lambda n: min(size(n)[0], _SHAPE * size(n)[1]))
        across, down = size(n_columns)
        down = min(down, across)
        places = (divmod(index, n_columns) for index in range(count))
        return [
            QRectF(MARGIN + column * across, top + row * down, across - _GAP, down - _GAP)
            for row, column in places
        ]

    def _name_at(self, point: QPointF) -> str:
        pairs = zip(self.charts, self.cells(), strict=True)
        return next((chart.name for chart, cell in pairs if cell.contains(point)), "")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if name := self._name_at(event.position()):
            self.picked.emit(name)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self._name_at(QPointF(event.pos())), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.charts:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_key(painter)
            ink = self._theme.colour("muted", _GROUND), QPen(self._theme.colour("accent"), 1.5)
            for chart, cell in zip(self.charts, self.cells(), strict=True):
                painter.setOpacity(1 if chart.is_on else _OFF_OPACITY)
                self._paint_chart(painter, chart.sparkline, cell, *ink)

    def _paint_key(self, painter: QPainter) -> None:
        colour, metrics, height = self._theme.colour, self.fontMetrics(), caption_height(self)
        entries = [("Original", colour("muted", _GROUND), 9), ("Sample", colour("accent"), 2)]
        title = "Coefficients" if self.charts[0].edges is None else "Histograms"
        needed = metrics.horizontalAdvance(f"{title}OriginalSample") + 2 * _SWATCH + 6 * _GAP
        x = float(MARGIN)

        def write(text: str) -> float:
            painter.setPen(colour("muted"))
            painter.drawText(
                QRectF(x, 0, self.width(), height), Qt.AlignmentFlag.AlignVCenter, text
            )
            return x + metrics.horizontalAdvance(text) + 2 * _GAP

        if needed + MARGIN < self.width():
            x = write(title)
        for name, ink, thickness in entries:
            painter.fillRect(QRectF(x, (height - thickness) // 2, _SWATCH, thickness), ink)
            x += _SWATCH + _GAP - 2
            x = write(name)

    def _paint_chart(
        self, painter: QPainter, chart: Sparkline, cell: QRectF, ground: QColor, pen: QPen
    ) -> None:
        if chart.icon is not None and cell.width() > 4 * _ICON and cell.height() > _ICON:
            painter.drawImage(QRectF(cell.x(), cell.bottom() - _ICON, _ICON, _ICON), chart.icon)
            cell = cell.adjusted(_ICON + 2, 0, 0, 0)
        to_cell = QTransform(cell.width(), 0, 0, 1 - cell.height(), cell.x(), cell.bottom())
        painter.fillPath(to_cell.map(chart.bars), ground)
        painter.strokePath(to_cell.map(chart.line), pen)
