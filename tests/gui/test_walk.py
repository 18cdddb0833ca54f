import json
import os
import subprocess
import sys


def test_a_random_walk_meets_no_crash_hang_or_stale_result(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    command = [sys.executable, "-m", "tests.gui.walk", tmp_path, "1000"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["checked"] == 50
    assert all(report["done"][name] for name in ("use_menu", "in a dialog", "Segment"))
    assert report["windows"] == 1  # those that were closed have been freed
