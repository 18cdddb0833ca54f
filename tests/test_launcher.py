import os
import subprocess
import sys
import venv
from threading import current_thread, main_thread

import pytest

import lookalike
import main
from lookalike_gui import preflight


@pytest.fixture
def commands(tmp_path, monkeypatch):
    """What set-up runs. Each succeeds, but for the install while `commands.problem` is set."""

    class Commands(list):
        problem = None

    ran = Commands()
    ran.beside = []  # on another thread, and so in no fixed order with the rest
    monkeypatch.setattr(main, "VENV", tmp_path / ".venv")

    def pretend(*command):
        (ran if current_thread() is main_thread() else ran.beside).append(command[2])
        if command[2] == "venv":
            venv.create(main.VENV, clear=True, symlinks=os.name != "nt")
            (site_packages() / "pip").mkdir()
            (site_packages() / "pip" / "__main__.py").touch()
        return True

    monkeypatch.setattr(main, "succeeds", pretend)
    monkeypatch.setattr(main, "install", lambda _: ran.append("pip") or ran.problem)
    return ran


def site_packages():
    return next(main.VENV.glob("[Ll]ib/**/site-packages"))


def test_an_interrupted_install_is_resumed_and_a_finished_one_kept(commands):
    commands.problem = "No luck."
    assert main.set_up(testing=False) == "No luck."
    assert not main.is_set_up(testing=False)
    commands.problem = None
    assert main.set_up(testing=False) is None
    assert main.is_set_up(testing=False)
    assert commands == ["venv", "pip", "pip", "lookalike.cli"]
    assert commands.beside == ["lookalike.warm_up"]


def test_warming_up_is_silent_and_leaves_no_files(tmp_path):
    folders = dict.fromkeys(["LOOKALIKE_HOME", "TMPDIR", "TEMP"], str(tmp_path))
    command = [sys.executable, "-m", "lookalike.warm_up"]
    ran = subprocess.run(
        command, env=os.environ | folders, capture_output=True, cwd=main.SOURCES[0]
    )
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")
    assert not list(tmp_path.iterdir())


def test_set_up_carries_on_without_the_model(commands, monkeypatch, capsys):
    monkeypatch.setattr(
        main, "succeeds", lambda *c, run=main.succeeds: run(*c) and "vision" not in c
    )
    assert main.set_up(testing=False) is None
    assert "carries on without" in capsys.readouterr().err
    assert main.is_set_up(False)


def test_the_tests_add_their_own_needs_once(commands):
    main.set_up(testing=False)
    assert not main.is_set_up(testing=True)
    main.set_up(testing=True)
    assert (main.is_set_up(True), main.is_set_up(False), commands.count("venv")) == (True, True, 1)


UPGRADES = {
    "packages of another version": lambda: site_packages().rename(main.VENV / "python3.0"),
    "another version in place": lambda: (main.VENV / "pyvenv.cfg").write_text(
        (main.VENV / "pyvenv.cfg").read_text().replace("version = 3.", "version = 2.")
    ),
    "no interpreter": lambda: main.venv_python().unlink(),
}


@pytest.mark.parametrize("upgrade", UPGRADES.values(), ids=UPGRADES)
def test_an_upgrade_of_python_sets_up_again(commands, upgrade):
    main.set_up(testing=False)
    upgrade()
    assert not main.is_set_up(testing=False)
    main.set_up(testing=False)
    assert main.is_set_up(testing=False)
    assert commands == ["venv", "pip", "lookalike.cli"] * 2


NO_WHEEL = "ERROR: No matching distribution found for numba>=0.61\n"


@pytest.mark.parametrize(
    ("complaints", "cause"),
    [
        (NO_WHEEL, "no wheel of numba>=0.61 for Python 3."),
        ("ERROR: ResolutionImpossible: for help visit", "no wheel of a package"),
        (f"WARNING: Retrying (Retry(total=0)) after connection broken\n{NO_WHEEL}", "connection"),
        (
            "ERROR: Could not install packages due to an OSError: [Errno 28] No space",
            "disk is full",
        ),
        ("ERROR: Something new", "pip says why above"),
    ],
)
def test_a_failed_install_names_its_cause(complaints, cause):
    assert cause in main.cause_of(complaints)


def test_the_version_needs_nothing_installed():
    printed = subprocess.check_output(
        [sys.executable, "-IS", main.__file__, "--version"], text=True
    )
    assert printed == f"lookalike {lookalike.__version__}\n"


def test_a_missing_or_unfit_dependency_is_noticed():
    assert main.satisfied(main.requirements(testing=True))
    assert not main.satisfied(["numpy<1"])
    assert main.satisfied(["numpy<1; sys_platform == 'another'"])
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

    def test_qt_failing_to_start_is_no_abort(self, home):
        result = self.launch(QT_QPA_PLATFORM="no-such-platform")
        assert result.returncode == 1
        assert result.stderr.startswith("Lookalike")
        assert "no-such-platform" in (home / "lookalike.log").read_text("utf-8")

    def test_a_missing_library_names_its_own_package(self, monkeypatch):
        monkeypatch.delenv("QT_QPA_PLATFORM")
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        monkeypatch.setenv("DISPLAY", ":0")
        monkeypatch.setattr(preflight, "_loads", lambda library: "icccm" not in library)
        assert preflight.obstacle().endswith("sudo apt install libxcb-icccm4")
