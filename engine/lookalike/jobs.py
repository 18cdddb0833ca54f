"""Progress, cancellation, and the one thread pool that long work is spread over."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401 (loads both numpy's BLAS and numba's, so that both are limited)
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

# Past 8 threads the interpreter lock, not the cores, sets the pace.
WORKERS = min(os.cpu_count() or 1, 8)
_POLL_SECONDS = 0.05
_WORKER_NAME = "lookalike-worker"


class Cancelled(Exception):
    """Raised inside work whose `Progress` was cancelled. What had finished is kept."""


@dataclass(frozen=True)
class Report:
    """How far one stage of a job has come. `total` is 0 while it is unknown."""

    stage: str
    done: int = 0
    total: int = 0
    is_even: bool = True
    """Whether its parts take about equally long, so that the time left can be told."""


class Progress:
    """Given to long work, which reports through it and stops when any thread cancels it.

    Args:
        on_report: Called with each `Report`, on the thread that does the work.
    """

    def __init__(self, on_report: Callable[[Report], object] | None = None) -> None:
        self._on_report = on_report
        self._cancelled = threading.Event()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        """Make the work raise `Cancelled` at its next check."""
        self._cancelled.set()

    def check(self) -> None:
        """Raise `Cancelled` if the work should stop."""
        if self.cancelled:
            raise Cancelled

    def report(self, stage: str, done: int = 0, total: int = 0, *, is_even: bool = True) -> None:
        if self._on_report is not None:
            self._on_report(Report(stage, done, total, is_even))
        self.check()


class _BlasLimit:
    """The limit is per process, so overlapping jobs share it and the last one out lifts it."""

    def __init__(self) -> None:
        self._controller = ThreadpoolController()
        self._lock = threading.Lock()
        self._holders = 0
        self._restore = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._restore.enter_context(self._controller.limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._restore.close()


serial_blas = _BlasLimit()
"""Keeps BLAS on one thread: its own threads fight ours, and would make sums depend on cores."""


@cache
def _shared_pool() -> Executor:
    # Having once freed a large block, glibc stops handing each task's arrays back to the system
    # and faulting them in again, which was a third of the time of indexing. Harmless elsewhere.
    np.empty(2**24, np.uint8)
    return ThreadPoolExecutor(WORKERS, thread_name_prefix=_WORKER_NAME)


class Cluster(NamedTuple):
    """An executor on other machines, which stands in for the thread pool."""

    executor: Executor
    n_threads: int


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    progress: Progress,
    *,
    cluster: Cluster | None = None,
    n_ahead: int = 2,
) -> Generator[Result, None, None]:
    """Yield `function(task)` for each task, in order, computed on the pool.

    Only `n_ahead` are queued for each thread, which bounds memory and lets other jobs interleave.
    Called from a task, it computes them itself, since a worker must not wait on another worker.
    """
    if threading.current_thread().name.startswith(_WORKER_NAME):
        yield from map(function, tasks)
        return
    pool, width = cluster or (_shared_pool(), WORKERS)
    pending: deque[Future[Result]] = deque()

    def oldest() -> Result:
        progress.check()
        while not wait([pending[0]], _POLL_SECONDS).done:
            progress.check()
        return pending.popleft().result()

    with serial_blas():
        try:
            for task in tasks:
                pending.append(pool.submit(function, task))
                if len(pending) > n_ahead * width:
                    yield oldest()
            while pending:
                yield oldest()
        except KeyboardInterrupt:
            progress.cancel()  # Ctrl+C reaches only this thread
            raise
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def holding(lock: threading.Lock, progress: Progress, stage: str) -> Iterator[None]:
    """Take a lock that another job may hold for long, and stay cancellable meanwhile."""
    while not lock.acquire(timeout=_POLL_SECONDS):
        progress.report(stage)
    try:
        yield
    finally:
        lock.release()


def final(results: Iterable[Result]) -> Result:
    """Run a job that yields partial results to its end, and return the last."""
    return deque(results, maxlen=1).pop()
