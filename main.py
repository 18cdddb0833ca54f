"""Start Lookalike from a checkout, setting it up first if need be.

python3 main.py [FOLDER]     open the window
python3 main.py --test       run the tests; further arguments go to pytest, as in -m slow
python3 main.py --version    print the version
python3 main.py COMMAND ...  run the command line; --help lists the commands
"""

from __future__ import annotations  # so that an old Python gets as far as being told it is old

import hashlib
import os
import platform
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module, metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SOURCES = [ROOT / folder for folder in ("engine", "gui", "resources")]


def requirements(testing: bool) -> list[str]:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return [*project["dependencies"], *(project["optional-dependencies"]["test"] * testing)]


def satisfied(wanted: list[str]) -> bool:
    """Whether this Python has them all, in versions that work."""
    try:
        from packaging.requirements import Requirement  # it comes with scikit-image

        return all(
            requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
            for requirement in map(Requirement, wanted)
            if requirement.marker is None or requirement.marker.evaluate()
        )
    except ImportError:
        return False


def venv_python() -> Path:
    return VENV / "Scripts" / "python.exe" if os.name == "nt" else VENV / "bin" / "python"


def stamp(testing: bool) -> Path:
    """Written last, so that an interrupted install has none and is run again."""
    digest = hashlib.sha256(repr((str(ROOT), requirements(testing))).encode()).hexdigest()
    return VENV / f"installed-{digest[:12]}"


def succeeds(*command: str | Path) -> bool:
    # What set-up prints goes to standard error, to keep a command's --json output clean.
    return subprocess.run(command, stdout=sys.stderr).returncode == 0


def venv_works() -> bool:
    """Whether .venv still runs the Python that it was made for, which an upgrade may replace."""
    try:
        made_for = re.findall(
            rb"(?m)^version\w* = (\d+)\.(\d+)", (VENV / "pyvenv.cfg").read_bytes()
        )
        version = tuple(map(int, made_for[0]))
        check = f"import sys, pip.__main__; assert sys.version_info[:2] == {version}"
        return subprocess.run([venv_python(), "-c", check], capture_output=True).returncode == 0
    except (OSError, IndexError):
        return False


def install(target: str) -> str | None:
    """Run pip, with wheels alone: few users have compilers. Returns why it failed, if it did."""
    command = [str(venv_python()), "-m", "pip", "install", "--only-binary=:all:", "-e", target]
    complaints = ""
    with subprocess.Popen(
        command, stdout=sys.stderr, stderr=subprocess.PIPE, text=True, errors="replace"
    ) as pip:
        for line in pip.stderr or ():
            print(line, end="", file=sys.stderr)
            complaints += line
    return cause_of(complaints) if pip.returncode else None


def cause_of(complaints: str) -> str:
    """Say why pip failed. With no connection it also finds no wheels, so that is asked first."""
    if re.search(r"Errno (28|122)\b|WinError 112\b", complaints):
        return f"The disk is full. Free 2 GB for {VENV}, and run this again to resume."
    if re.search(r"Retrying|Could not fetch URL|Connection\w*Error|timed out", complaints):
        return "The install did not finish. Check your connection and run this again to resume."
    lacking = re.search(
        r"No matching distribution found for (\S+)|ResolutionImpossible", complaints
    )
    if lacking:
        return (
            f"pip found no wheel of {lacking[1] or 'a package that Lookalike needs'} for Python "
            f"{platform.python_version()} on {platform.platform()}. README.md lists the systems "
            f"that work; to try another Python, delete {VENV} and run this with that one."
        )
    return "The install did not finish; pip says why above. Run this again to resume."


def is_set_up(testing: bool) -> bool:
    return stamp(testing).exists() and venv_works()


def set_up(testing: bool) -> str | None:
    """Install into .venv. Returns what went wrong, if anything."""
    print(f"Lookalike is installing what it needs into {VENV}. This happens once.", file=sys.stderr)
    if not venv_works() and not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
        return (
            f"Cannot create {VENV}. Check that its folder is writable; on Debian or Ubuntu, "
            "also run: sudo apt install python3-venv"
        )
    if problem := install(f"{ROOT}[test]" if testing else str(ROOT)):
        return problem
    print("Lookalike is compiling its inner loops, which takes half a minute.", file=sys.stderr)
    with ThreadPoolExecutor() as beside:
        beside.submit(succeeds, venv_python(), "-m", "lookalike.warm_up")
        if not succeeds(venv_python(), "-m", "lookalike.cli", "models", "--install", "vision"):
            print("Lookalike carries on without that model; its window offers it.", file=sys.stderr)
    for done in {False, testing}:
        stamp(done).touch()
    return None


def run_tests(arguments: list[str]) -> int:
    from lookalike_gui.preflight import missing_libraries

    if advice := missing_libraries(x11=False):
        print(f"{advice}\nUntil then, the window's tests are left out.", file=sys.stderr)
        arguments = ["-p", "no:pytest-qt", "--ignore", "tests/gui", *arguments]
    spread = ["--numprocesses", str(min(os.cpu_count() or 1, 4)), "--dist", "worksteal"]
    command = [sys.executable, "-m", "pytest", "-m", "not slow", *spread, *arguments]
    return subprocess.run(command, cwd=ROOT).returncode


def run(arguments: list[str]) -> int:
    sys.path[:0] = map(str, SOURCES)
    if arguments[:1] == ["--test"]:
        return run_tests(arguments[1:])
    if arguments:
        from lookalike import cli

        if arguments[0] in cli.COMMANDS or not Path(arguments[0]).is_dir():
            return cli.main(arguments)
    from lookalike_gui import app

    return app.main(arguments)


def main(arguments: list[str]) -> int | str:
    if sys.version_info < (3, 11):  # noqa: UP036
        return f"Lookalike needs Python 3.11 or newer; this is {sys.version.split()[0]}."
    if arguments == ["--version"]:  # which needs nothing to be installed
        sys.path[:0] = map(str, SOURCES)
        print("lookalike", import_module("lookalike").__version__)
        return 0
    testing = arguments[:1] == ["--test"]
    inside = Path(sys.prefix).resolve() == VENV.resolve()
    if is_set_up(testing) if inside else satisfied(requirements(testing)):
        return run(arguments)
    if not is_set_up(testing) and (problem := set_up(testing)):
        return problem
    command = [str(venv_python()), str(ROOT / "main.py"), *arguments]
    if os.name != "nt":  # on Windows, exec would hand the prompt back at once
        os.execv(command[0], command)
    return subprocess.run(command).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run this again to carry on.")
