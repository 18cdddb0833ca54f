import json
import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("n_actions", [100, pytest.param(1000, marks=pytest.mark.slow)])
def test_a_random_walk_meets_no_crash_hang_or_stale_result(tmp_path, monkeypatch, n_actions):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    command = [sys.executable, "-m", "tests.gui.walk", tmp_path, str(n_actions)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["checked"] == n_actions // 20
    if n_actions == 1000:  # what a short walk meets depends on the machine's pace
        assert all(report["done"][name] for name in ("use_menu", "in a dialog", "Segment"))
    assert report["windows"] == 1  # those that were closed have been freed
