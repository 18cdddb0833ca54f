import os
import subprocess
import sys
import venv
import zipfile
from threading import current_thread, main_thread

import pytest
from packaging.requirements import Requirement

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
    monkeypatch.setattr(
        main, "install", lambda *a: ran.append("pip") or ran.problem if "--editable" in a else None
    )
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
    assert commands.beside == ["lookalike.warm_up"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("part", ["search", "studies"])
def test_warming_up_is_silent_and_leaves_no_files(tmp_path, part):
    folders = dict.fromkeys(["LOOKALIKE_HOME", "TMPDIR", "TEMP"], str(tmp_path))
    command = [sys.executable, "-m", "lookalike.warm_up", part]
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
        ("ERROR: Could not install packages: Missing dependencies for SOCKS support.", "SOCKS"),
        (f"Retrying after SSLError(SSLCertVerificationError(1))\n{NO_WHEEL}", "Set PIP_CERT"),
        ("ERROR: Something new", "pip says why above"),
    ],
)
def test_a_failed_install_names_its_cause(complaints, cause):
    assert cause in main.cause_of(complaints)


@pytest.mark.parametrize(
    ("minor", "system", "machine", "release", "limit"),
    [
        (15, "linux", "x86_64", "2.36", "from 3.11 to 3.14"),
        (14, "darwin", "x86_64", "15.1", "from 3.11 to 3.13"),
        (14, "darwin", "arm64", "13.6.1", "from 3.11 to 3.13"),
        (11, "win32", "win-arm64", "", "from 3.12 to 3.14"),
        (12, "linux", "aarch64", "2.36", "glibc 2.39"),
        (12, "linux", "x86_64", "2.31", "glibc 2.34"),
        (12, "linux", "x86_64", "", "glibc 2.34"),
        (12, "darwin", "arm64", "12.7", "macOS 13"),
        (12, "win32", "32-bit", "", "64-bit"),
        (14, "darwin", "arm64", "14.0", None),
        (11, "win32", "win-amd64", "", None),
        (14, "linux", "aarch64", "2.39", None),
    ],
)
def test_a_system_without_wheels_is_told_what_it_needs(minor, system, machine, release, limit):
    found = main.known_limit((3, minor), system, machine, release)
    assert limit in found if limit else found is None


def test_the_readme_and_ci_name_the_same_newest_python():
    newest = "{}.{}".format(*main.NEWEST_PYTHON)
    assert f"Python 3.11 to {newest}" in (main.ROOT / "README.md").read_text("utf-8")
    assert f"newest={newest}\n" in (main.ROOT / ".ci" / "run").read_text("utf-8")


def test_a_failed_set_up_is_not_kept_for_another_python_but_a_finished_one_is(
    commands, monkeypatch
):
    monkeypatch.setattr(main, "venv_version", lambda: (3, 99))
    main.set_up(testing=False)
    main.set_up(testing=True)
    assert commands.count("venv") == 1


def test_a_renewed_list_of_versions_sets_up_again(commands, monkeypatch):
    main.set_up(testing=False)
    monkeypatch.setattr(main, "tested_versions", lambda: {"numpy": "9"})
    assert not main.is_set_up(testing=False)


def test_the_tested_versions_are_a_plain_list_that_suits_every_requirement():
    lines = main.TESTED_VERSIONS.read_text("utf-8").splitlines()
    versions = main.tested_versions()
    assert [f"{name}=={version}" for name, version in versions.items()] == lines
    wanted = [*main.requirements(testing=True), *main.pyproject()["build-system"]["requires"]]
    for requirement in map(Requirement, wanted):
        if not requirement.marker:
            assert versions[main.normalised(requirement.name)] in requirement.specifier


def write_wheel(folder, name, version, *needs, tag="py3-none-any"):
    with zipfile.ZipFile(folder / f"{name}-{version}-{tag}.whl", "w") as wheel:
        fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        fields += [f"Requires-Dist: {need}" for need in needs]
        wheel.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(fields))
        wheel.writestr(f"{name}-{version}.dist-info/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}")


@pytest.mark.slow
def test_only_what_lacks_a_wheel_or_stands_in_its_way_leaves_its_tested_version(
    tmp_path, monkeypatch, capsys
):
    """As on an Intel Mac, where an older numba needs an older NumPy. It runs the real pip."""
    pytest.importorskip("pip")
    write_wheel(tmp_path, "app", 1, "Jit_Tool", "arrays", "reader")
    write_wheel(tmp_path, "Jit_Tool", 2, "arrays", tag="py3-none-elsewhere")
    write_wheel(tmp_path, "Jit_Tool", 1, "arrays<2")
    for name in ("arrays", "reader"):
        for version in (1, 2, 3):
            write_wheel(tmp_path, name, version)
    monkeypatch.setattr(main, "VENV", tmp_path)
    monkeypatch.setattr(main, "venv_python", lambda: sys.executable)
    monkeypatch.setattr(
        main, "tested_versions", lambda: dict.fromkeys(["jit-tool", "arrays", "reader"], "2")
    )
    options = "--isolated", "--disable-pip-version-check", "--dry-run", "--no-index"
    assert main.install(*options, "--find-links", str(tmp_path), "app") is None
    assert "Would install Jit_Tool-1 app-1 arrays-1 reader-2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("output", "n_tries"),
    [
        ("WARNING: Retrying\nERROR: (constraint) numpy==2 ResolutionImpossible", 1),
        (NO_WHEEL, 1),
        ("ERROR: ResolutionImpossible", 2),
    ],
    ids=["no connection", "no wheel at all", "a conflict that names none"],
)
def test_trying_again_ends(monkeypatch, output, n_tries):
    tried = []
    monkeypatch.setattr(main, "pip_install", lambda _, versions: tried.append(versions) or output)
    assert main.install("app") == main.cause_of(output)
    assert tried == [main.tested_versions(), {}][:n_tries]


def test_slow_tests_run_only_when_they_are_asked_for(tmp_path, monkeypatch, capfd):
    (tmp_path / "test_two.py").write_text(
        "import pytest\ndef test_quick(): pass\n@pytest.mark.slow\ndef test_long(): assert 0\n"
    )
    monkeypatch.setattr(main, "ROOT", tmp_path)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    for chosen, status, outcome in (([], 0, "1 passed"), (["-m", "slow"], 1, "1 failed")):
        assert main.run_tests(["-p", "xdist", "-n", "0", *chosen]) == status
        assert f"{outcome}, 1 deselected" in capfd.readouterr().out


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
        command = [sys.executable, "-c", "import main, sys; sys.exit(main.run([]))"]
        return subprocess.run(
            command, env=environment, cwd=main.ROOT, capture_output=True, text=True, timeout=120
        )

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
