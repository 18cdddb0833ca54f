import re
from pathlib import Path

import lookalike

API = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")


def test_the_example_runs(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder.parent)
    exec(re.search(r"```python\n(.*?)```", API, re.DOTALL)[1], {})
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("across/")
    assert lines[-1] == "True"


def test_every_public_name_is_documented():
    assert [name for name in lookalike.__all__ if f"`{name}" not in API] == []
