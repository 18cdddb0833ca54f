"""A whole code at a glance: a small chart for each filter, where the sample meets the original."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QToolTip, QWidget

from lookalike_gui.sample.card import MARGIN, caption_height
from lookalike_gui.sample.miniature import Miniature
from lookalike_gui.sample.reading import Comparison, Reader
from lookalike_gui.theme import Theme

_SHAPE = 1.7  # of a chart: its width over its height
_GAP, _ICON, _SWATCH = 6, 14, 14
_GROUND = 110  # the opacity of the original's bars


class Wall(QWidget):
    picked = Signal(str)
    """The name of the chart that was clicked."""

    def __init__(self, theme: Theme, reader: Reader, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme, self._reader = theme, reader
        self.setAccessibleName("The codes of the original and the sample")
        reader.changed.connect(self.update)

    @property
    def charts(self) -> list[Comparison]:
        """The histograms, or the coefficients of a code that has none."""
        found = self._reader.comparisons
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
            for chart, cell in zip(self.charts, self.cells(), strict=True):
                self._paint_chart(painter, chart.miniature, cell)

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

    def _paint_chart(self, painter: QPainter, chart: Miniature, cell: QRectF) -> None:
        if chart.icon is not None and cell.width() > 4 * _ICON and cell.height() > _ICON:
            painter.drawImage(QRectF(cell.x(), cell.bottom() - _ICON, _ICON, _ICON), chart.icon)
            cell = cell.adjusted(_ICON + 2, 0, 0, 0)
        to_cell = QTransform(cell.width(), 0, 0, 1 - cell.height(), cell.x(), cell.bottom())
        painter.fillPath(to_cell.map(chart.bars), self._theme.colour("muted", _GROUND))
        painter.strokePath(to_cell.map(chart.line), QPen(self._theme.colour("accent"), 1.5))
