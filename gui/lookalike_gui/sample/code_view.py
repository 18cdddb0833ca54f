"""The original's code and the sample's, overlaid: coefficients, or one filter's histograms."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from lookalike.images.pixels import Array
from lookalike.representations.representation import Marginal
from lookalike.sampling.target import Target
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column
from lookalike_gui.widgets.pictures import to_qimage
from lookalike_gui.widgets.plot import Plot, Series

_ICON = 26


def _outline(marginal: Marginal) -> tuple[Array, Array]:
    """Bins are drawn equally wide, whatever responses they span."""
    return np.arange(len(marginal.shares) + 1).repeat(2)[1:-1], 100 * marginal.shares.repeat(2)


class CodeView(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._target: Target | None = None
        self._code: Array = np.empty(0)
        self._marginals: Sequence[Marginal] = ()
        self.filters = QListWidget()
        self.filters.setAccessibleName("Filters")
        self.filters.setViewMode(QListWidget.ViewMode.IconMode)
        self.filters.setMovement(QListWidget.Movement.Static)
        self.filters.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.filters.setIconSize(QSize(_ICON, _ICON))
        self.filters.setGridSize(QSize(_ICON + 6, _ICON + 6))
        self.filters.setFixedHeight(3 * (_ICON + 6) + 8)
        self.plot = Plot(state, "Coefficients", "Component", "Coefficient")
        self.plot.add_key_above(2)
        self.plot.setMinimumHeight(200)
        self.setLayout(column(self.plot, self.filters))
        self.filters.currentRowChanged.connect(self._draw)

    def show_code(self, target: Target, code: Array, marginals: Sequence[Marginal]) -> None:
        """The code and the marginals are the sample's."""
        if [m.name for m in marginals] != [m.name for m in self._marginals] or (
            self._target is None or target.representation is not self._target.representation
        ):
            self._list(target, marginals)
        self._target, self._code, self._marginals = target, code, marginals
        self._draw()

    def _list(self, target: Target, marginals: Sequence[Marginal]) -> None:
        with QSignalBlocker(self.filters):
            self.filters.clear()
            for marginal in marginals:
                image = to_qimage(marginal.picture).scaled(4 * _ICON, 4 * _ICON)
                self._add(marginal.name, QIcon(QPixmap.fromImage(image)))
            if marginals and target.representation.subspace is not None:
                self._add("The subspace's coefficients", QIcon()).setText("K")
            self.filters.setCurrentRow(0)
        self.filters.setVisible(self.filters.count() > 1)

    def _add(self, name: str, icon: QIcon) -> QListWidgetItem:
        entry = QListWidgetItem(icon, "", self.filters)
        entry.setSizeHint(self.filters.gridSize())
        entry.setToolTip(name)
        entry.setData(Qt.ItemDataRole.AccessibleTextRole, name)
        return entry

    def _draw(self) -> None:
        if self._target is None:
            return
        place, axis = self.filters.currentRow(), self.plot.item.getAxis("bottom")
        if 0 <= place < len(self._marginals):
            wanted, drawn = self._target.marginals[place], self._marginals[place]
            title, labels = wanted.name, ("Response (grey levels)", "Pixels (%)")
            curves = _outline(wanted), _outline(drawn)
            ticks = [[(n + 1, f"{round(wanted.edges[n])}") for n in (2, 7, 12, 16, 21)]]
        else:
            title, labels, ticks = "Coefficients", ("Component", "Coefficient"), None
            x = np.arange(1, len(self._code) + 1)
            if len(x) == 1:  # a line needs two points
                x = np.array([0.5, 1.5])
            curves = (x, np.resize(self._target.code, len(x))), (x, np.resize(self._code, len(x)))
        if (title, labels) != (self.plot.title.text(), self.plot.labels):
            self.plot.title.setText(title)
            self.plot.set_labels(*labels)
            axis.setTicks(ticks)
        original = Series("Original", *curves[0], role="disabled", width=4)
        self.plot.set_series([original, Series("Sample", *curves[1], width=1.5)])
