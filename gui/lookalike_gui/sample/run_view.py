"""The middle of Sample: the pictures between their toolbar and playback bar, and their keys."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame

from lookalike_gui.sample.codes import CodeComparer
from lookalike_gui.sample.pictures import PicturesView
from lookalike_gui.sample.playback import PlaybackBar, Player
from lookalike_gui.sample.runs import RunModel
from lookalike_gui.sample.toolbar import RunToolbar
from lookalike_gui.theme import Theme
from lookalike_gui.widgets.layout import column
from lookalike_gui.widgets.text import Text
from lookalike_gui.widgets.zoom import ARROWS

_Key = Qt.Key
_BRUSH_GROWTH = 1.3


class RunView(QFrame):
    def __init__(
        self, theme: Theme, model: RunModel, player: Player, comparer: CodeComparer
    ) -> None:
        super().__init__()
        self._model, self._player = model, player
        self.pictures = PicturesView(theme, model, comparer)
        self.toolbar, self.playback = (
            RunToolbar(model, self.pictures),
            PlaybackBar(theme, model, player),
        )
        self.problem = Text(role="muted")
        self.problem.setMargin(4)
        layout = column(self.toolbar, self.problem, self.pictures, self.playback, spacing=2)
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setStretchFactor(self.pictures, 1)
        self.setLayout(layout)
        self.pictures.lower()  # first in the order of Tab, so that Space plays and presses no tool
        self.pictures.view_changed.connect(self._follow_view)
        model.arranged.connect(self._say_problem)

    def _follow_view(self) -> None:
        self._player.watch_all(self.pictures.view == "all")

    def _say_problem(self) -> None:
        self.problem.setText(self._model.problem)
        self.problem.setVisible(bool(self._model.problem))

    def _scale_brush(self, factor: float) -> None:
        for canvas in (self.pictures.original, self.pictures.large):
            canvas.scale_brush(factor)

    def _enter(self) -> None:
        if self.toolbar.brush:
            self.pictures.large.brush.dab()
        else:
            self.pictures.set_view("beside" if self.pictures.view == "all" else "all")

    def _keys(self) -> dict[int, Callable[[], object]]:
        model, player, pictures, toolbar = self._model, self._player, self.pictures, self.toolbar
        keys: dict[int, Callable[[], object]] = {
            _Key.Key_Space: player.toggle,
            _Key.Key_Left: player.back,
            _Key.Key_Right: player.forward,
            _Key.Key_Home: partial(player.go_to, 0),
            _Key.Key_End: partial(player.go_to, player.newest),
            _Key.Key_R: player.replay,
            _Key.Key_B: player.branch,
            _Key.Key_Up: partial(model.select, model.selected - 1),
            _Key.Key_Down: partial(model.select, model.selected + 1),
            _Key.Key_1: partial(pictures.set_view, "beside"),
            _Key.Key_2: partial(pictures.set_view, "flick"),
            _Key.Key_3: partial(pictures.set_view, "all"),
            _Key.Key_F: pictures.flick,
            _Key.Key_Z: partial(toolbar.toggle_brush, "freeze"),
            _Key.Key_X: partial(toolbar.toggle_brush, "scramble"),
            _Key.Key_BracketLeft: partial(self._scale_brush, 1 / _BRUSH_GROWTH),
            _Key.Key_BracketRight: partial(self._scale_brush, _BRUSH_GROWTH),
            _Key.Key_Return: self._enter,
            _Key.Key_Enter: self._enter,
        }
        if toolbar.brush:
            keys[_Key.Key_Escape] = partial(toolbar.toggle_brush, toolbar.brush)
        return keys

    def keyPressEvent(self, event: QKeyEvent) -> None:
        held, key = event.modifiers(), event.key()
        if not self._model.runs or held & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
        elif self.toolbar.brush and key in ARROWS and held & Qt.KeyboardModifier.ShiftModifier:
            self.pictures.large.brush.nudge(ARROWS[_Key(key)])
        else:
            self._keys().get(key, event.ignore)()
