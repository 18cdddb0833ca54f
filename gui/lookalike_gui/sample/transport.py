"""Under the pictures: the controls of time and of temperature, each with its number."""

from PySide6.QtCore import QSignalBlocker, QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QSizePolicy, QStackedWidget, QWidget

from lookalike.sampling import Run, Sample
from lookalike_gui.sample.board import Board
from lookalike_gui.sample.player import Player
from lookalike_gui.sample.words import figure
from lookalike_gui.theme import Theme, with_icon
from lookalike_gui.widgets.layout import button, frame, icon_button, row, slider
from lookalike_gui.widgets.text import Text

_NOTCHES = 100
_WIDE = 38  # heights of a line: from this width, time and temperature share a row


class _Number(Text):
    """It keeps the width of its longest text, so that nothing moves as it counts."""

    def __init__(self, longest: str) -> None:
        super().__init__(wrap=False)
        self._longest = longest

    def sizeHint(self) -> QSize:
        hint = super().sizeHint()
        return hint.expandedTo(QSize(self.fontMetrics().horizontalAdvance(self._longest), 0))


class Transport(QWidget):
    def __init__(self, theme: Theme, board: Board, player: Player) -> None:
        super().__init__()
        self._theme, self._board, self._player = theme, board, player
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
            "Only Gibbs draws from equation 4."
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
        self._board.change(Run.turn_to_gibbs, play=True)

    def _set_heat(self, notch: int) -> None:
        held = self.hold.isChecked() or self.heat.isSliderDown()

        def change(run: Run) -> None:
            run.heat(1 - notch / _NOTCHES)
            run.hold(held)

        self._board.change(change, play=True)

    def _release_heat(self) -> None:
        if not self._board.rewound and self._board.tracks:
            self._set_hold(self.hold.isChecked())

    def _set_hold(self, held: bool) -> None:
        self._board.change(lambda run: run.hold(held), play=held or self._board.running)

    def _follow(self) -> None:
        player, sample = self._player, self._board.chosen
        if sample is None:
            return
        icon, name = ("pause", "Pause (Space)") if player.playing else ("play", "Play (Space)")
        if icon != self.play.property("icon_name"):
            with_icon(self.play, icon)
            self.play.setIcon(self._theme.icon(icon))
            self.play.setAccessibleName(name)
            self.play.setToolTip(name)
        run = self._board.track.run
        self.step.setText(f"Step {player.step}" + f" of {player.last}" * (not run.held))
        if not self.time.isSliderDown():
            with QSignalBlocker(self.time):
                self.time.setMaximum(player.last)
                self.time.setValue(player.step)
        self._follow_heat(run, sample)

    def _follow_heat(self, run: Run, sample: Sample) -> None:
        temperature = run.temperature_of(sample)
        self._heat.setCurrentIndex(temperature is None)
        self.gibbs.setVisible(sample.can_turn_to_gibbs)
        if temperature is not None:
            self.temperature.setText(f"T = {figure(temperature)}")
        if not self.heat.isSliderDown() and not self._board.changing:
            self.hold.setChecked(run.held and not self._board.rewound)
            with QSignalBlocker(self.heat):
                self.heat.setValue(round(_NOTCHES * (1 - sample.frames[-1].cooled)))
