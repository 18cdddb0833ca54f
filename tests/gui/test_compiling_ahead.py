import subprocess
import sys

import pytest

from lookalike import compiling, warm_up
from lookalike.jobs import Cancelled, Progress
from lookalike_gui import compiling_ahead


@pytest.fixture
def children(monkeypatch):
    """The processes that are started, each of which never ends by itself."""
    started, start = [], subprocess.Popen

    def endless(_, **options):
        started.append(start([sys.executable, "-c", "import time; time.sleep(900)"], **options))
        return started[-1]

    monkeypatch.setattr(warm_up.subprocess, "Popen", endless)
    monkeypatch.setattr(compiling, "is_missing_from_cache", lambda _: True)
    monkeypatch.setattr(compiling_ahead, "_IDLE_MILLISECONDS", 1)
    return started


def test_it_waits_for_other_jobs_and_ends_with_the_window(user, children, tmp_path):
    def until_cancelled(progress):
        while True:
            progress.check()
            yield

    jobs = user.launch(tmp_path).state.jobs
    jobs.start("other", until_cancelled, lambda _: None)
    timer = compiling_ahead.IdleCompileTimer(jobs)
    user.until(lambda: not timer.isActive())
    assert "compile" not in jobs.running
    jobs.cancel("other")
    user.until(lambda: children)
    user.quit()
    assert [child.poll() is None for child in children] == [False]


def test_no_process_is_started_once_the_kernels_are_cached(children, monkeypatch):
    (progress := Progress()).cancel()
    with pytest.raises(Cancelled):
        warm_up.compile_studies_ahead(progress)
    monkeypatch.setattr(compiling, "is_missing_from_cache", lambda _: False)
    warm_up.compile_studies_ahead(progress)
    assert len(children) == 1
