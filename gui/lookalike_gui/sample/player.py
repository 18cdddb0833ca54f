"""Time in Sample: playing, pausing, stepping and replaying, whether or not a step is drawn yet."""

from PySide6.QtCore import QObject, QTimer, Signal

from lookalike.sampling import Sample
from lookalike_gui.sample.board import Board

REPLAY_MS = 70  # for each step


class Player(QObject):
    """It keeps the time of the selected sample, or of the longest run if all are in view."""

    changed = Signal()

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._board, self._watches_all = board, False
        self._replaying = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._replay_next)
        board.arranged.connect(self._stop_replay)
        board.changed.connect(self.changed)

    def watch_all(self, everything: bool) -> None:
        self._watches_all = everything
        self.changed.emit()

    @property
    def _watched(self) -> range:
        board = self._board
        if self._watches_all or not board.tracks:
            return range(len(board.tracks))
        return range(board.selected, board.selected + 1)

    @property
    def _latest(self) -> list[Sample]:
        return [self._board.latest[index] for index in self._watched]

    @property
    def step(self) -> int:
        """The step that is shown."""
        return max(self._board.shown[index].n_steps for index in self._watched)

    @property
    def newest(self) -> int:
        return max(sample.n_steps for sample in self._latest)

    @property
    def last(self) -> int:
        """The step at which it will end, if it is left alone."""
        runs = (self._board.tracks[index].run for index in self._watched)
        return max(self.newest, *(run.last_step for run in runs))

    @property
    def finished(self) -> bool:
        """Whether the end is what is shown."""
        return all(self._board.shown[index].finished for index in self._watched)

    @property
    def playing(self) -> bool:
        return self._replaying or (self._board.running and not self.finished)

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        elif self.finished:
            self.replay()
        else:
            self._play()

    def pause(self) -> None:
        self._stop_replay()
        self._board.pause()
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
            self._board.play(one_step=True)

    def branch(self) -> None:
        self._board.branch(shake=True)
        self._board.play()

    def _show(self, step: int) -> None:
        self._board.go_to(step if step < self.newest else None)

    def _next_kept(self) -> int:
        now, frames = self.step, (frame for sample in self._latest for frame in sample.frames)
        return min((frame.step for frame in frames if frame.step > now), default=now)

    def _play(self) -> None:
        """Show the steps that are drawn already, and then draw the rest."""
        self._replaying = self.step < self.newest
        if self._replaying:
            self._timer.start(REPLAY_MS)
            self.changed.emit()
        else:
            self._board.play()

    def _replay_next(self) -> None:
        if self._board.moment is not None:
            self._show(self._next_kept())
        self._play()

    def _stop_replay(self) -> None:
        self._replaying = False
        self._timer.stop()
