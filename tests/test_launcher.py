import os
import subprocess
import sys

import pytest

import main
from lookalike_gui import preflight


@pytest.fixture
def commands(tmp_path, monkeypatch):
    """What set-up runs. Each succeeds, but for the install while `commands.broken` is set."""

    class Commands(list):
        broken = False

    ran = Commands()

    def pretend(*command):
        ran.append(command[2])
        main.venv_python().parent.mkdir(parents=True, exist_ok=True)
        main.venv_python().touch()
        return not (ran.broken and "install" in command)

    monkeypatch.setattr(main, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(main, "succeeds", pretend)
    return ran


def test_an_interrupted_install_is_resumed_and_a_finished_one_kept(commands):
    commands.broken = True
    assert "run this again" in main.set_up(testing=False)
    commands.broken = False
    assert main.set_up(testing=False) is None
    assert main.set_up(testing=False) is None
    assert commands == ["venv", "pip", "import pip.__main__", "pip", "lookalike.cli"]


def test_set_up_carries_on_without_the_model(commands, monkeypatch, capsys):
    monkeypatch.setattr(
        main, "succeeds", lambda *c, run=main.succeeds: run(*c) and "vision" not in c
    )
    assert main.set_up(testing=False) is None
    assert "carries on without" in capsys.readouterr().err
    assert main.stamp(False).exists()


def test_the_tests_add_their_own_needs_once(commands):
    for testing in (False, True, True, False):
        main.set_up(testing)
    assert commands.count("pip") == 2


def test_a_missing_or_unfit_dependency_is_noticed():
    assert main.satisfied(main.requirements(testing=True))
    assert not main.satisfied(["numpy<1"])
    assert not main.satisfied(["not-installed-anywhere"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display or these")
class TestWithoutWhatAWindowNeeds:
    def launch(self, **variables):
        dropped = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
        environment = {k: v for k, v in os.environ.items() if k not in dropped} | variables
        command = [sys.executable, main.__file__]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    def test_no_display(self):
        result = self.launch()
        assert result.returncode == 1
        assert "no display" in result.stderr
        assert "lookalike --help" in result.stderr

    def test_qt_failing_to_start_is_no_abort(self):
        result = self.launch(QT_QPA_PLATFORM="no-such-platform")
        assert result.returncode == 1
        assert result.stderr.startswith("Lookalike")

    def test_a_missing_library_names_its_own_package(self, monkeypatch):
        monkeypatch.delenv("QT_QPA_PLATFORM")
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        monkeypatch.setenv("DISPLAY", ":0")
        monkeypatch.setattr(preflight, "_loads", lambda library: "icccm" not in library)
        assert preflight.obstacle().endswith("sudo apt install libxcb-icccm4")
