"""Garbage collection on the GUI thread alone: in a worker, it could destroy a widget and crash."""

import gc

from PySide6.QtCore import QTimer

from lookalike_gui.jobs import Jobs


class Collector(QTimer):
    """Unlike pyqtgraph's, it puts off full collections, which stall, until no job is running."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._jobs = jobs
        gc.disable()
        self.timeout.connect(self._collect)
        self.start(250)

    def _collect(self) -> None:
        over = [
            count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)
        ]
        if over[2] and not self._jobs.running:
            gc.collect()
        elif over[0]:
            gc.collect(1 if over[1] else 0)
