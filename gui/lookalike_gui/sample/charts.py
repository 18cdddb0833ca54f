"""One full plot of the selected sample: its distance, its temperature, or a part of its code."""

from functools import partial

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QToolButton, QWidget

from lookalike.sampling import Sample
from lookalike_gui.sample.board import Board
from lookalike_gui.sample.reading import Comparison, Reader, as_steps
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column, icon_button
from lookalike_gui.widgets.plot import Plot, Series

_DISTANCE, _TEMPERATURE = "Distance", "Temperature"
_PLOT_MS = 150  # a plot that was painted with every frame would stall the pictures
_N_TICKS = 5


class Charts(QWidget):
    def __init__(self, state: State, board: Board, reader: Reader) -> None:
        super().__init__()
        self._board, self._reader = board, reader
        self.wanted = _DISTANCE
        self.distance = Plot(state, "Distance", "Step", "Neighbours = 1")
        self.temperature = Plot(state, "Temperature", "Step", "T")
        self.code = Plot(state, "Coefficients", "Component", "Coefficient")
        self._plots = QStackedWidget()
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._list)
        for plot in (self.distance, self.temperature, self.code):
            self._plots.addWidget(plot)
            others = icon_button("chevron-down", "Other plots")
            others.setMenu(self.menu)
            others.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
            plot.tools.insertWidget(1, others)
        for plot in (self.distance, self.temperature):
            plot.use_log_scale()
        for plot in (self.distance, self.code):
            plot.add_key(1)
        self._plots.setMinimumHeight(210)
        self.setLayout(column(self._plots))
        self._due = QTimer(self, singleShot=True, interval=_PLOT_MS)
        self._due.timeout.connect(self._draw)
        for signal in (board.changed, reader.changed):
            signal.connect(self._follow)

    def show_chart(self, name: str) -> None:
        self.wanted = name
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def _follow(self) -> None:
        if not self._due.isActive():
            self._due.start()

    def _list(self) -> None:
        sample, code = self._board.chosen, (one.name for one in self._reader.comparisons)
        has_temperature = sample is not None and sample.sampler == "gibbs"
        self.menu.clear()
        for name in (_DISTANCE, *[_TEMPERATURE] * has_temperature, *code):
            self.menu.addAction(name, partial(self.show_chart, name))

    def _draw(self) -> None:
        """Draw the wanted plot, or the distance if this sample has no such plot."""
        if (sample := self._board.chosen) is None or not self.isVisible():
            return
        end = max(self._board.track.run.last_step, 1)
        if part := next((one for one in self._reader.comparisons if one.name == self.wanted), None):
            self._draw_code(part)
        elif self.wanted == _TEMPERATURE and sample.sampler == "gibbs":
            self._draw_temperature(sample, end)
        else:
            self._draw_distance(sample, end)

    def _draw_distance(self, sample: Sample, end: int) -> None:
        unit = sample.neighbour_distance or 1
        shares = [distance / unit for distance in sample.distances]
        limit = [sample.target.tolerance / unit] * 2
        self.distance.set_series(
            [
                Series("This sample", range(len(shares)), shares, role="accent"),
                Series("Neighbours", [0, end], [1, 1], 2, "muted", 1.5),
                Series("A match", [0, end], limit, 1, "good", 1.5),
            ]
        )
        self._plots.setCurrentWidget(self.distance)

    def _draw_temperature(self, sample: Sample, end: int) -> None:
        known = {step: t for step, t in enumerate(sample.temperatures) if t is not None}
        self.temperature.set_series([Series("T", [*known], [*known.values()], role="accent")])
        self.temperature.item.setXRange(0, end)
        self._plots.setCurrentWidget(self.temperature)

    def _draw_code(self, part: Comparison) -> None:
        labels, ticks, first = ("Component", "Coefficient"), None, 0.5
        if part.edges is not None:
            # Bins are drawn equally wide, whatever responses they span.
            labels, first = ("Response (grey levels)", "Pixels (%)"), 0
            places = np.linspace(2, len(part.edges) - 3, _N_TICKS).round().astype(int)
            ticks = [[(place + 1, f"{round(float(part.edges[place]))}") for place in places]]
        if (part.name, labels) != (self.code.title.text(), self.code.labels):
            self.code.title.setText(part.name)
            self.code.set_labels(*labels)
            self.code.item.getAxis("bottom").setTicks(ticks)
        (x, wanted), (_, drawn) = as_steps(part.wanted), as_steps(part.drawn)
        original = Series("Original", x + first, wanted, role="disabled", width=4)
        self.code.set_series(
            [original, Series("Sample", x + first, drawn, role="accent", width=1.5)]
        )
        self._plots.setCurrentWidget(self.code)
