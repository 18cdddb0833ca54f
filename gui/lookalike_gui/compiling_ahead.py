"""Using the window's first idle moment to compile what Tune, Check and Sample will need."""

from collections.abc import Iterator

from PySide6.QtCore import QTimer

from lookalike.jobs import Progress
from lookalike_gui.jobs import Jobs

_IDLE_MILLISECONDS = 1000


def _compiling(progress: Progress) -> Iterator[None]:
    from lookalike.warm_up import compile_studies_ahead  # slow to import, so on the job's thread

    compile_studies_ahead(progress)
    yield


class IdleCompileTimer(QTimer):
    """Starts one job, as soon as no other has run for a second."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs, singleShot=True, interval=_IDLE_MILLISECONDS)
        self._jobs = jobs
        jobs.changed.connect(self._wait_again)
        self.timeout.connect(self._start_if_idle)
        self.start()

    def _wait_again(self) -> None:
        self.start()

    def _start_if_idle(self) -> None:
        if not self._jobs.running:
            self._jobs.changed.disconnect(self._wait_again)
            self._jobs.start("compile", _compiling, lambda _: None, on_error=lambda _: None)
