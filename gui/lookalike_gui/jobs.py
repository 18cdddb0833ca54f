"""The one bridge from the engine's jobs to the GUI thread."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from lookalike.errors import LookalikeError
from lookalike.home import log_path
from lookalike.jobs import Cancelled, Progress, Report

Result = TypeVar("Result")


def explain(error: BaseException) -> str:
    """Make a sentence for the user. The details of anything unforeseen go to the log."""
    if isinstance(error, LookalikeError):
        return str(error)
    logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    return f"Something went wrong ({type(error).__name__}). Try again; details are in {log_path()}."


def _is_orphan(callback: Callable[..., object]) -> bool:
    """Say whether it is a method of a widget that has been deleted, as a closed dialog is."""
    owner = getattr(callback, "__self__", None)
    return isinstance(owner, QObject) and not isValid(owner)


@dataclass(eq=False)
class Job:
    """One run of a generator. Its thread writes these fields, and the GUI thread reads them."""

    kind: str
    on_result: Callable[[Any], object]
    on_error: Callable[[str], object] | None
    results: deque[Any]
    if_stopped: str | None = None
    report: Report | None = None
    stage_start: tuple[float, int] = (0, 0)
    error: str | None = None
    exception: Exception | None = None
    ended: bool = False
    progress: Progress = field(init=False)

    def __post_init__(self) -> None:
        self.progress = Progress(self._note)

    def _note(self, report: Report) -> None:
        # The clock starts with the first unit done, which may have had to compile its kernels.
        if self.report is None or report.stage != self.report.stage or not self.report.done:
            self.stage_start = (time.monotonic(), report.done)
        self.report = report

    def seconds_left(self) -> float | None:
        started, done_then = self.stage_start
        elapsed, report = time.monotonic() - started, self.report
        if report is None or not report.total or report.done <= done_then or elapsed < 0.7:
            return None
        pace = elapsed / (report.done - done_then)
        return pace * (report.total - report.done) if report.is_even else None


class Jobs(QObject):
    """Runs generators, each on a thread of its own, and calls back on the GUI thread.

    A job cancels the older one of its kind, whose late results are dropped. A dialog's callbacks
    must be its methods, so that they are dropped too once it has closed.
    """

    changed = Signal(str)
    """A job of this kind began or ended."""
    failed = Signal(str)
    """The message of an error that had no other place to go."""
    retried = Signal()
    """The kind of job that failed last has begun again, so its message is out of date."""
    _posted = Signal(object)
    _saved = Signal()
    _stopped = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: dict[str, Job] = {}
        self._threads: list[threading.Thread] = []
        self._saver = ThreadPoolExecutor(1, "lookalike-job")
        self._saves: deque[tuple[Future[Any], Callable[[Any], object], Callable[[], object]]] = (
            deque()
        )
        self._closed = False
        self._failed_kind: str | None = None
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._saved.connect(self._deliver_saves, Qt.ConnectionType.QueuedConnection)
        # Later, since a change of collection also clears the window's notice.
        self._stopped.connect(self.failed, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        kind: str,
        work: Callable[[Progress], Iterable[Result]],
        on_result: Callable[[Result], object],
        *,
        on_error: Callable[[str], object] | None = None,
        every_result: bool = False,
        if_stopped: str | None = None,
    ) -> Job:
        """Start a job. Unless `every_result` is set, a busy window skips to the newest result.

        `if_stopped` is for a job whose half-made output could pass for whole: the user is told it.
        """
        job = Job(kind, on_result, on_error, deque(maxlen=None if every_result else 1), if_stopped)
        if self._closed:
            return job
        if kind == self._failed_kind:
            self._failed_kind = None
            self.retried.emit()
        if older := self.running.pop(kind, None):
            older.progress.cancel()
        self.running[kind] = job
        self._spawn(lambda: self._run(job, work))
        self.changed.emit(kind)
        return job

    def save(
        self,
        action: Callable[[], Result],
        then: Callable[[Result], object] = lambda _: None,
        otherwise: Callable[[], object] = lambda: None,
    ) -> None:
        """Save what the user made. These run and call back in order, and are never cancelled."""
        if not self._closed:
            self._saves.append((future := self._saver.submit(action), then, otherwise))
            future.add_done_callback(lambda _: self._saved.emit())

    @property
    def saving(self) -> bool:
        return bool(self._saves)

    def _deliver_saves(self) -> None:
        while self._saves and self._saves[0][0].done():
            future, then, otherwise = self._saves.popleft()
            if error := future.exception():
                otherwise()
                self.failed.emit(explain(error))
            elif not _is_orphan(then):
                then(future.result())

    def saved_so_far(self) -> Future[None]:
        return self._saver.submit(lambda: None)

    def _spawn(self, action: Callable[[], None]) -> None:
        thread = threading.Thread(target=action, name="lookalike-job")
        self._threads = [other for other in self._threads if other.is_alive()] + [thread]
        thread.start()

    def cancel(self, *kinds: str) -> None:
        for kind in kinds:
            if job := self.running.pop(kind, None):
                job.progress.cancel()
                if job.if_stopped and not job.ended:
                    self._stopped.emit(job.if_stopped)
                self.changed.emit(kind)

    def shut_down(self) -> list[str]:
        """Stop every job, finish every save, and return messages on what is left undone."""
        cut_short = [job.if_stopped for job in self.running.values() if not job.ended]
        self._closed = True
        self.cancel(*self.running)
        for thread in self._threads:
            thread.join()
        self._saver.shutdown()
        errors = [future.exception() for future, _, _ in self._saves]
        self._saves.clear()
        return list(dict.fromkeys(filter(None, [*map(explain, filter(None, errors)), *cut_short])))

    def _run(self, job: Job, work: Callable[[Progress], Iterable[Any]]) -> None:
        try:
            for result in work(job.progress):
                job.progress.check()
                job.results.append(result)
                self._posted.emit(job)
        except Cancelled:
            return
        except Exception as error:
            job.error, job.exception = explain(error), error.with_traceback(None)
        job.ended = True
        self._posted.emit(job)

    def _deliver(self, job: Job) -> None:
        if self.running.get(job.kind) is job and _is_orphan(job.on_result):
            self.cancel(job.kind)
        ended = job.ended  # read first: results may still arrive until it is set
        for _ in range(len(job.results)):
            if self.running.get(job.kind) is job:
                job.on_result(job.results.popleft())
        if ended and self.running.get(job.kind) is job:
            del self.running[job.kind]
            if job.error is not None and job.on_error is not None:
                job.on_error(job.error)
            elif job.error is not None:
                self._failed_kind = job.kind
                self.failed.emit(job.error)
            self.changed.emit(job.kind)
