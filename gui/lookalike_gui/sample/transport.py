"""Under the pictures: pause and step, the sliders of time and temperature, and their plots."""

from itertools import cycle

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QCheckBox, QWidget

from lookalike.sampling.run import Run
from lookalike_gui.sample.board import Board
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, column, row, slider
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import Text

_NOTCHES = 100
_PLOT_MS = 100


class Transport(QWidget):
    def __init__(self, state: State, board: Board) -> None:
        super().__init__()
        self._board = board
        self.play = button("Pause", self._play_or_pause)
        self.play.setMinimumWidth(self.fontMetrics().horizontalAdvance("Continue") + 28)
        self.step = button("Step", lambda: board.play(one_step=True))
        self.time = slider("Time", 0, 0, _NOTCHES, tip="Go back through the run")
        tip = "Equation 4's T. The hotter, the looser the match"
        self.heat = slider("Temperature", 0, 0, _NOTCHES, tip=tip)
        self.heat.setFixedWidth(110)
        self.hold = QCheckBox("Hold")
        self.hold.setToolTip("Keep drawing at this temperature")
        self._heat_name = Text("Temperature", "muted", wrap=False)
        self.distance = Plot(state, "Distance (real neighbours = 1)", "Step", "Distance")
        self.temperature = Plot(state, "Temperature", "Step", "T")
        for plot in (self.distance, self.temperature):
            plot.use_log_scale()
        self.distance.add_key((8, -6))
        plots = row(self.distance, self.temperature)
        plots.setStretch(0, 3)
        plots.setStretch(1, 2)
        time = (Text("Time", "muted", wrap=False), self.time)
        heat = (self._heat_name, self.heat, self.hold)
        self.setLayout(column(row(self.play, self.step, 4, *time, 4, *heat), plots, spacing=4))
        # During a run the plots take turns: painted together, and with every frame, they stall.
        turns = cycle((self.distance, self.temperature))
        self._plot_due = QTimer(self, singleShot=True, interval=_PLOT_MS)
        self._plot_due.timeout.connect(lambda: self._plot(next(turns)))
        self.time.valueChanged.connect(board.go_to)
        self.heat.valueChanged.connect(lambda notch: board.heat(1 - notch / _NOTCHES))
        for signal in (self.hold.toggled, self.heat.sliderPressed, self.heat.sliderReleased):
            signal.connect(self._hold)
        board.arranged.connect(lambda: self.hold.setChecked(False))
        board.changed.connect(self._follow)

    def _play_or_pause(self) -> None:
        if self._board.running:
            self._board.pause()
        else:
            self._board.play()

    def _hold(self) -> None:
        self._board.hold(self.hold.isChecked() or self.heat.isSliderDown())

    def _follow(self) -> None:
        board = self._board
        if not board.runs:
            return
        self.play.setText("Pause" if board.running else "Continue")
        self.play.setEnabled(board.running or not board.finished)
        self.step.setEnabled(not board.finished)
        last = max(sample.n_steps for sample in board.latest)
        with QSignalBlocker(self.time):
            self.time.setMaximum(last)
            self.time.setValue(last if board.moment is None else board.moment)
        runs = (board.runs[board.selected], *board.runs)
        self._show_heat(next((run for run in runs if run.temperature is not None), None))
        if not board.running:
            self._plot(self.distance, self.temperature)
        elif not self._plot_due.isActive():
            self._plot_due.start()

    def _show_heat(self, run: Run | None) -> None:
        for widget in (self._heat_name, self.heat, self.hold):
            widget.setEnabled(run is not None)
        title = "Temperature" if run else "Temperature (Gibbs only)"
        self.temperature.title.setText(title)
        if not self.heat.isSliderDown():
            with QSignalBlocker(self.heat):
                self.heat.setValue(round(_NOTCHES * (1 - run.cooled)) if run else 0)

    def _plot(self, *plots: Plot) -> None:
        if not self._board.runs:
            return
        distances: list[Series] = []
        samples, temperatures = iter(self._board.shown), []
        for style, lane in enumerate(self._board.lanes):
            for number in range(1, len(lane.runs) + 1):
                sample, name = next(samples), lane.title + f" {number}" * (number > 1)
                name += "'" * any(series.name == name for series in distances)
                shares = [d / (sample.neighbour_distance or 1) for d in sample.distances]
                distances.append(
                    Series(name, range(len(shares)), shares, style, width=1.5, in_key=number == 1)
                )
                known = {n: t for n, t in enumerate(sample.temperatures) if t is not None}
                if number == 1 and known:
                    temperatures.append(Series(name, [*known], [*known.values()], style))
        end = max(10, *(sample.n_steps for sample in self._board.latest))
        real = Series("Real neighbours", [0, end], [1, 1], 2, "muted", 1.5, in_key=False)
        if self.distance in plots:
            self.distance.set_series([*distances, real])
        if self.temperature in plots:
            self.temperature.set_series(temperatures)
            self.temperature.item.setXRange(0, end)
