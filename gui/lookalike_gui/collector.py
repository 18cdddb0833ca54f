"""Garbage collection on the GUI thread alone: in a worker, it could destroy a widget and crash."""

import ctypes
import gc
import sys
import threading

from PySide6.QtCore import QTimer

from lookalike_gui.jobs import Jobs

_TRIM_MS = 5000


def _return_free_memory() -> None:
    """glibc keeps what each thread has freed until it is told; other systems give it back."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        threading.Thread(target=trim, args=[0], daemon=True).start()


class Collector(QTimer):
    """Unlike pyqtgraph's, it puts off full collections, which stall, until no job is running."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._jobs = jobs
        gc.disable()
        self.timeout.connect(self._collect)
        self.start(250)
        self._trimming = QTimer(self)
        self._trimming.timeout.connect(_return_free_memory)
        self._trimming.start(_TRIM_MS)

    def _collect(self) -> None:
        over = [
            count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)
        ]
        if over[2] and not self._jobs.running:
            gc.collect()
        elif over[0]:
            gc.collect(1 if over[1] else 0)
