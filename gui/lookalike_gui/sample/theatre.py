"""The middle of Sample: the stage between its toolbar and its transport, and their keys."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame

from lookalike_gui.sample.board import Board
from lookalike_gui.sample.player import Player
from lookalike_gui.sample.reading import Reader
from lookalike_gui.sample.stage import Stage
from lookalike_gui.sample.toolbar import Toolbar
from lookalike_gui.sample.transport import Transport
from lookalike_gui.theme import Theme
from lookalike_gui.widgets.layout import column
from lookalike_gui.widgets.text import Text

_Key = Qt.Key
_ARROWS = {
    _Key.Key_Left: (-1, 0),
    _Key.Key_Right: (1, 0),
    _Key.Key_Up: (0, -1),
    _Key.Key_Down: (0, 1),
}
_BRUSH_GROWTH = 1.3


class Theatre(QFrame):
    def __init__(self, theme: Theme, board: Board, player: Player, reader: Reader) -> None:
        super().__init__()
        self._board, self._player = board, player
        self.stage = Stage(theme, board, reader)
        self.toolbar, self.transport = Toolbar(board, self.stage), Transport(theme, board, player)
        self.problem = Text(role="muted")
        self.problem.setMargin(4)
        layout = column(self.toolbar, self.problem, self.stage, self.transport, spacing=2)
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setStretchFactor(self.stage, 1)
        self.setLayout(layout)
        self.stage.lower()  # first in the order of Tab, so that Space plays and presses no tool
        self.stage.view_changed.connect(self._follow_view)
        board.arranged.connect(self._say_problem)

    def _follow_view(self) -> None:
        self._player.watch_all(self.stage.view == "all")

    def _say_problem(self) -> None:
        self.problem.setText(self._board.problem)
        self.problem.setVisible(bool(self._board.problem))

    def _scale_brush(self, factor: float) -> None:
        for canvas in (self.stage.original, self.stage.large):
            canvas.scale_brush(factor)

    def _enter(self) -> None:
        if self.toolbar.brush:
            self.stage.large.dab()
        else:
            self.stage.set_view("beside" if self.stage.view == "all" else "all")

    def _keys(self) -> dict[int, Callable[[], object]]:
        board, player, stage, toolbar = self._board, self._player, self.stage, self.toolbar
        keys: dict[int, Callable[[], object]] = {
            _Key.Key_Space: player.toggle,
            _Key.Key_Left: player.back,
            _Key.Key_Right: player.forward,
            _Key.Key_Home: partial(player.go_to, 0),
            _Key.Key_End: partial(player.go_to, player.newest),
            _Key.Key_R: player.replay,
            _Key.Key_B: player.branch,
            _Key.Key_Up: partial(board.select, board.selected - 1),
            _Key.Key_Down: partial(board.select, board.selected + 1),
            _Key.Key_1: partial(stage.set_view, "beside"),
            _Key.Key_2: partial(stage.set_view, "flick"),
            _Key.Key_3: partial(stage.set_view, "all"),
            _Key.Key_F: stage.flick,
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
        if not self._board.tracks or held & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
        elif self.toolbar.brush and key in _ARROWS and held & Qt.KeyboardModifier.ShiftModifier:
            self.stage.large.nudge_brush(*_ARROWS[_Key(key)])
        else:
            self._keys().get(key, event.ignore)()
