"""Playing, pausing, stepping and replaying a run, and the controls of time and temperature."""

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QSizePolicy, QStackedWidget, QWidget

from lookalike.sampling import Sample, SamplingRun
from lookalike_gui.sample.captions import figure
from lookalike_gui.sample.runs import RunModel
from lookalike_gui.theme import Theme, with_icon
from lookalike_gui.widgets.layout import button, frame, icon_button, row, slider
from lookalike_gui.widgets.text import Text

REPLAY_MS = 70  # for each step
_NOTCHES = 100
_WIDE = 38  # heights of a line: from this width, time and temperature share a row


class Player(QObject):
    """It keeps the time of the selected sample, or of the longest run if all are in view."""

    changed = Signal()

    def __init__(self, model: RunModel) -> None:
        super().__init__(model)
        self._model, self._watches_all = model, False
        self._replaying = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._replay_next)
        model.arranged.connect(self._stop_replay)
        model.changed.connect(self.changed)

    def watch_all(self, everything: bool) -> None:
        self._watches_all = everything
        self.changed.emit()

    @property
    def _watched(self) -> range:
        model = self._model
        if self._watches_all or not model.runs:
            return range(len(model.runs))
        return range(model.selected, model.selected + 1)

    @property
    def _latest(self) -> list[Sample]:
        return [self._model.latest[index] for index in self._watched]

    @property
    def step(self) -> int:
        """The step that is shown."""
        return max(self._model.shown[index].n_steps for index in self._watched)

    @property
    def newest(self) -> int:
        return max(sample.n_steps for sample in self._latest)

    @property
    def last(self) -> int:
        """The step at which it will end, if it is left alone."""
        runs = (self._model.runs[index].run for index in self._watched)
        return max(self.newest, *(run.last_step for run in runs))

    @property
    def finished(self) -> bool:
        """Whether the end is what is shown."""
        return all(self._model.shown[index].finished for index in self._watched)

    @property
    def playing(self) -> bool:
        return self._replaying or (self._model.running and not self.finished)

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        elif self.finished:
            self.replay()
        else:
            self._play()

    def pause(self) -> None:
        self._stop_replay()
        self._model.pause()
        self.changed.emit()

    def replay(self) -> None:
        self.go_to(0)
        self._play()

    def go_to(self, step: int) -> None:
        self.pause()
        self._show(step)

    def back(self) -> None:
        self.go_to(max(self.step - 1, 0))

    def forward(self) -> None:
        if self.step < self.newest:
            self.go_to(self._next_kept())
        elif not self.finished:
            self._model.play(one_step=True)

    def branch(self) -> None:
        self._model.branch(shake=True)
        self._model.play()

    def _show(self, step: int) -> None:
        self._model.go_to(step if step < self.newest else None)

    def _next_kept(self) -> int:
        now, frames = self.step, (frame for sample in self._latest for frame in sample.snapshots)
        return min((frame.step for frame in frames if frame.step > now), default=now)

    def _play(self) -> None:
        """Show the steps that are drawn already, and then draw the rest."""
        self._replaying = self.step < self.newest
        if self._replaying:
            self._timer.start(REPLAY_MS)
            self.changed.emit()
        else:
            self._model.play()

    def _replay_next(self) -> None:
        if self._model.moment is not None:
            self._show(self._next_kept())
        self._play()

    def _stop_replay(self) -> None:
        self._replaying = False
        self._timer.stop()


class _Number(Text):
    """A label of fixed size. Otherwise each count would lay out and repaint the whole page."""

    def __init__(self, longest: str) -> None:
        self._longest = longest
        super().__init__(wrap=False)

    def setText(self, text: str) -> None:
        super().setText(text)
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit()

    def _fit(self) -> None:
        metrics = self.fontMetrics()
        width = max(map(metrics.horizontalAdvance, (self._longest, self.text())))
        self.setFixedSize(width + 2, metrics.height())


class PlaybackBar(QWidget):
    def __init__(self, theme: Theme, model: RunModel, player: Player) -> None:
        super().__init__()
        self._theme, self._model, self._player = theme, model, player
        self.replay = icon_button("replay", "Replay from the start (R)", player.replay)
        self.back = icon_button("skip-previous", "One step back (Left)", player.back)
        self.play = icon_button("play", "Play (Space)", player.toggle)
        self.play.setIconSize(QSize(26, 26))
        self.forward = icon_button("skip-next", "One step on (Right)", player.forward)
        self.time = slider("Time", 0, 0, _NOTCHES, tip="Go to any moment of the run")
        self.step = _Number("Step 000 of 000")
        tip = "Branch: another future from this moment, beside this one (B)"
        self.branch = icon_button("source-branch", tip, player.branch)
        time = self._time = row(
            self.replay,
            self.back,
            self.play,
            self.forward,
            6,
            self.time,
            6,
            self.step,
            self.branch,
            spacing=2,
        )
        time.setStretchFactor(self.time, 1)

        self.temperature = _Number("T = 0.00000")
        tip = "The temperature of equation 4. The hotter, the looser the match"
        self.temperature.setToolTip(tip)
        self.heat = slider("Temperature", 0, 0, _NOTCHES, tip=tip)
        self.heat.setFixedWidth(90)
        self.hold = QCheckBox("Hold")
        self.hold.setToolTip("Keep drawing at this temperature")
        self.gibbs = button("Continue with Gibbs", self._turn_to_gibbs, "quiet")
        self.gibbs.setToolTip(
            "The quick sampler lands among the matching pictures, and has no temperature.\n"
            "Gibbs draws from equation 4."
        )
        # Stacked, so that the time slider keeps its length whichever is shown.
        self._heat = QStackedWidget()
        self._heat.addWidget(frame(row(None, self.temperature, self.heat, self.hold, spacing=6)))
        self._heat.addWidget(frame(row(None, self.gibbs)))
        self._heat.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._layout = row(time, self._heat)
        self._layout.setStretch(0, 1)
        self.setLayout(self._layout)

        self.time.valueChanged.connect(player.go_to)
        self.time.sliderPressed.connect(player.pause)
        self.time.sliderReleased.connect(self._follow)
        self.heat.valueChanged.connect(self._set_heat)
        self.heat.sliderReleased.connect(self._release_heat)
        self.hold.clicked.connect(self._set_hold)
        player.changed.connect(self._follow)

    def minimumSizeHint(self) -> QSize:
        """It can be as narrow as its first row."""
        return QSize(self._time.minimumSize().width(), super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_wide, ways = self.width() > _WIDE * self.fontMetrics().height(), QBoxLayout.Direction
        self._layout.setDirection(ways.LeftToRight if is_wide else ways.TopToBottom)
        self._layout.setSpacing(12 * is_wide)

    def _turn_to_gibbs(self) -> None:
        self._model.change(SamplingRun.turn_to_gibbs, play=True)

    def _set_heat(self, notch: int) -> None:
        held = self.hold.isChecked() or self.heat.isSliderDown()

        def change(run: SamplingRun) -> None:
            run.heat(1 - notch / _NOTCHES)
            run.hold(held)

        self._model.change(change, play=True)

    def _release_heat(self) -> None:
        if not self._model.rewound and self._model.runs:
            self._set_hold(self.hold.isChecked())

    def _set_hold(self, held: bool) -> None:
        self._model.change(lambda run: run.hold(held), play=held or self._model.running)

    def _follow(self) -> None:
        player, sample = self._player, self._model.chosen
        if sample is None:
            return
        icon, name = ("pause", "Pause (Space)") if player.playing else ("play", "Play (Space)")
        if icon != self.play.property("icon_name"):
            with_icon(self.play, icon)
            self.play.setIcon(self._theme.icon(icon))
            self.play.setAccessibleName(name)
            self.play.setToolTip(name)
        run = self._model.entry.run
        self.step.setText(
            f"Step {player.step}" if run.held else f"Step {player.step} of {player.last}"
        )
        if not self.time.isSliderDown():
            with QSignalBlocker(self.time):
                self.time.setMaximum(player.last)
                self.time.setValue(player.step)
        self._follow_heat(run, sample)

    def _follow_heat(self, run: SamplingRun, sample: Sample) -> None:
        temperature = run.temperature_of(sample)
        self._heat.setCurrentIndex(temperature is None)
        self.gibbs.setVisible(sample.can_turn_to_gibbs)
        if temperature is not None:
            self.temperature.setText(f"T = {figure(temperature)}")
        if not self.heat.isSliderDown() and not self._model.changing:
            self.hold.setChecked(run.held and not self._model.rewound)
            with QSignalBlocker(self.heat):
                self.heat.setValue(round(_NOTCHES * (1 - sample.snapshots[-1].cooled)))
