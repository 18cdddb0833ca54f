import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from lookalike import Cancelled, Progress
from lookalike.jobs import WORKERS, run_tasks


def test_results_keep_their_order_and_tasks_are_taken_lazily():
    taken = []
    results = run_tasks(lambda n: n * n, (taken.append(n) or n for n in range(500)), Progress())
    assert next(results) == 0
    assert len(taken) <= 2 * WORKERS + 1
    assert list(results) == [n * n for n in range(1, 500)]


def test_cancelling_does_not_wait_for_a_running_task():
    progress, release = Progress(), threading.Event()

    def stuck(_):
        progress.cancel()
        release.wait()

    try:
        with pytest.raises(Cancelled):
            list(run_tasks(stuck, range(99), progress))
    finally:
        release.set()


def test_blas_is_serial_during_work_and_restored_after():
    def threads(_=None):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = threads()
        assert all(found <= {1} for found in run_tasks(threads, range(3), Progress()))
        assert threads() == before
