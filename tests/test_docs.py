import re
import shlex
from pathlib import Path

import pytest

import lookalike
from lookalike import cli

ROOT = Path(__file__).parents[1]
API = (ROOT / "docs" / "api.md").read_text("utf-8")


def example(language):
    return re.search(rf"```{language}\n(.*?)```", API, re.DOTALL)[1]


def test_the_python_example_runs(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder.parent)
    exec(example("python"), {})
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("across/")
    assert lines[-2:] == ["1.0", "True"]


@pytest.mark.slow
def test_the_commands_run(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    assert [cli.main(shlex.split(line)[1:]) for line in example("sh").splitlines()] == [0] * 4


def test_every_public_name_and_command_is_documented():
    assert [name for name in [*lookalike.__all__, *cli.COMMANDS] if f"`{name}" not in API] == []


def test_every_link_leads_to_a_file():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
