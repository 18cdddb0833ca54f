"""Noticing new files. It asks at intervals, which works on network drives and locks nothing."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QTimer

from lookalike.collection import FileStatus
from lookalike.jobs import Progress
from lookalike_gui.state import State

INTERVAL_MS = 1500
_IDLE_RATIO = 50  # the wait, for each second that a look takes
_MOST_PATIENCE = 8


class Watcher(QTimer):
    """Starts an update when the folder changes.

    It waits until two looks agree, so that a burst of files makes one update.
    """

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._state, self._n_unsteady = state, 0
        self._last: dict[str, FileStatus] = {}
        self._acted_on: dict[str, FileStatus] = {}
        self.timeout.connect(self._look)
        self.start(INTERVAL_MS)

    def _look(self) -> None:
        state, collection = self._state, self._state.collection

        def work(_: Progress) -> Iterator[tuple[dict[str, FileStatus], float]]:
            assert collection is not None
            began = time.monotonic()
            yield collection.indexer.watch.changes(), time.monotonic() - began

        if collection is not None and state.up_to_date and "watch" not in state.jobs.running:
            state.jobs.start("watch", work, self._take)

    def _take(self, found: tuple[dict[str, FileStatus], float]) -> None:
        (changes, seconds), before = found, self._last
        self.setInterval(max(INTERVAL_MS, round(1000 * _IDLE_RATIO * seconds)))
        self._last, self._n_unsteady = changes, (self._n_unsteady + 1) * bool(changes)
        is_due = changes == before or self._n_unsteady > _MOST_PATIENCE
        # A folder that has gone stays changed, and is reported once.
        if changes and changes != self._acted_on and is_due and self._state.up_to_date:
            self._acted_on, self._n_unsteady = changes, 0
            self._state.update()
