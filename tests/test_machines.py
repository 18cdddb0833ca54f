"""Lookalike as a process, on machines where things go wrong."""

import os
import signal
import subprocess
import sys
import threading

import pytest

import lookalike
import main
from lookalike import cli
from lookalike.jobs import Cancelled, Progress, run_tasks

COMMAND = "import sys; from lookalike import cli; sys.exit(cli.main())"
WINDOW = "import sys; from lookalike_gui import app; sys.exit(app.main([]))"
posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX's descriptors or signals")


def python(code, *arguments, folder=None, variables=None, **options):
    path = {"PYTHONPATH": os.pathsep.join(map(str, main.SOURCES))}
    return subprocess.run(
        [sys.executable, "-c", code, *arguments],
        env=os.environ | path | (variables or {}),
        cwd=folder,
        text=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
    )


def test_the_version_is_printed_and_nothing_written(capsys, home):
    assert cli.main(["--version"]) == 0
    assert capsys.readouterr().out == f"lookalike {lookalike.__version__}\n"
    assert not home.exists()


@posix
@pytest.mark.parametrize("fault", ["closed", "Broken pipe", "No space"])
def test_an_output_that_cannot_be_written_is_one_line(fault):
    if fault == "No space" and not os.path.exists("/dev/full"):
        pytest.skip("this system has no full device")
    reader, writer = os.pipe()
    os.close(reader)
    if fault == "No space":
        os.dup2(os.open("/dev/full", os.O_WRONLY), writer)
    close = (lambda: os.close(1)) if fault == "closed" else None
    ended = python(COMMAND, "--help", stdout=writer, preexec_fn=close)
    os.close(writer)
    [line] = ended.stderr.splitlines()
    assert (ended.returncode, fault in line) == (1, True)


def test_a_command_needs_no_standard_error(folder, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stderr", None)
    assert (cli.main(["index", str(folder / "rust"), "--json"]), cli.main(["nonsense"])) == (0, 2)
    assert capsys.readouterr().out.startswith('{"items": 6')


@pytest.fixture
def keyboard():
    """A process that was started in the background ignores Ctrl+C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupting(stopped):
    """A task that presses Ctrl+C, and then works until its check stops it."""
    first = threading.Lock()

    def work(check):
        if first.acquire(blocking=False):
            signal.raise_signal(signal.SIGINT)
        for _ in range(6000):
            try:
                check()
            except Cancelled:
                stopped.set()
                raise
            stopped.wait(0.01)

    return work


def test_ctrl_c_stops_the_pools_tasks(keyboard):
    stopped, progress = threading.Event(), Progress()
    with pytest.raises(KeyboardInterrupt):
        list(run_tasks(interrupting(stopped), [progress.check], progress))
    assert stopped.wait(60)


def test_ctrl_c_while_a_basis_is_learned_is_one_line(keyboard, folder, monkeypatch, capsys):
    work = interrupting(stopped := threading.Event())
    monkeypatch.setattr("lookalike.transforms.comon_ica", lambda _, check: work(check))
    assert cli.main(["tune", str(folder), "--transform", "comon"]) == 130
    assert capsys.readouterr().err.endswith("lookalike: Interrupted. What had finished is kept.\n")
    assert stopped.wait(60)


@pytest.mark.parametrize(
    ("start", "place"),
    [(COMMAND, "lookalike.collections"), (WINDOW, "lookalike_gui.preflight.obstacle")],
    ids=["command", "window"],
)
def test_a_native_crash_leaves_its_stack_in_the_log(home, tmp_path, start, place):
    crash = f"import os, lookalike, lookalike_gui.preflight; {place} = os.abort; {start}"
    assert python(crash, "collections", folder=tmp_path).returncode
    log = (home / "lookalike.log").read_text("utf-8")
    assert "Fatal Python error" in log
    assert " in main" in log


def test_an_error_before_the_window_is_logged_where_there_is_no_console(home):
    broken = "import sys; sys.stdout = sys.stderr = sys.modules['PySide6'] = None; "
    ready = "from lookalike_gui import preflight; preflight.obstacle = lambda: None; "
    assert python(broken + ready + WINDOW).returncode == 1
    log = (home / "lookalike.log").read_text("utf-8")
    assert "could not start (ModuleNotFoundError" in log
    assert "Traceback" in log


KERNEL = """
from lookalike.compiling import compiled

@compiled()
def double(x):
    return 2 * x
"""
TWICE = """
import importlib, pathlib, kernel
def hits():
    assert importlib.reload(kernel).double(21) == 42
    return sum(kernel.double.stats.cache_hits.values())
print(hits(), hits())
for ending in ("nbi", "nbc"):
    for file in pathlib.Path().rglob("*." + ending):
        file.write_bytes(b"")
    print(hits(), hits())
"""


@pytest.mark.parametrize("can_write", [True, False])
@pytest.mark.slow
def test_kernels_mend_an_emptied_cache_and_do_without_one(tmp_path, can_write):
    (tmp_path / "kernel.py").write_text(KERNEL)
    variables = {"NUMBA_CACHE_DIR": ""}
    if not can_write:  # a file in a folder's place stops even the administrator
        (blocked := tmp_path / "__pycache__").touch()
        variables |= dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(blocked))
    ended = python(TWICE, folder=tmp_path, variables=variables)
    assert ended.stdout.splitlines() == ["0 1" if can_write else "0 0"] * 3, ended.stderr


def test_every_kernel_can_do_without_its_cache():
    sources = (main.ROOT / "engine").rglob("*.py")
    assert [path.name for path in sources if "cache=True" in path.read_text("utf-8")] == []
