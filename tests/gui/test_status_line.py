from collections import deque

import pytest

import lookalike
from lookalike_gui import jobs
from lookalike_gui.shell.bars import describe
from tests.pictures import texture


@pytest.fixture
def status_after(monkeypatch):
    """Give it reports that came two seconds apart, for what the status line then says."""

    def status(reports):
        job = jobs.Job("any", print, None, deque())
        for second, report in enumerate(reports):
            monkeypatch.setattr(jobs.time, "monotonic", lambda second=second: 2 * second)
            job.progress.report(report.stage, report.done, report.total, is_even=report.is_even)
        return describe(job)

    return status


def test_time_left_follows_from_the_pace_after_the_first_unit(status_after):
    reports = []
    progress = lookalike.Progress(reports.append)
    for done in (0, 10, 20):
        progress.report("Indexing", done, 100)
    assert status_after(reports) == "Indexing 20 of 100, 16 s left"


def test_sampling_states_no_time_left_since_its_steps_differ_in_cost(status_after):
    progress = lookalike.Progress((reports := []).append)
    lookalike.sample(texture("across", 0), representation="histogram", steps=8, progress=progress)
    midway = [one for one in reports if one.stage == "Sampling" and one.done < 5]
    assert status_after(midway).startswith("Sampling 4 of ")
    assert "left" not in status_after(midway)
