"""Start Lookalike from a checkout, setting it up first if need be.

python3 main.py [FOLDER]     open the window
python3 main.py --test       run the tests; further arguments go to pytest
python3 main.py COMMAND ...  run the command line; --help lists the commands
"""

from __future__ import annotations  # so that an old Python gets as far as being told it is old

import hashlib
import os
import subprocess
import sys
from importlib import metadata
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


def set_up(testing: bool) -> str | None:
    """Install into .venv. Returns what went wrong, if anything."""
    if stamp(testing).exists() and venv_python().exists():
        return None
    print(f"Lookalike is installing what it needs into {VENV}. This happens once.", file=sys.stderr)
    has_pip = venv_python().exists() and succeeds(venv_python(), "-c", "import pip.__main__")
    if not has_pip and not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
        return (
            f"Cannot create {VENV}. Check that its folder is writable; on Debian or Ubuntu, "
            "also run: sudo apt install python3-venv"
        )
    target = f"{ROOT}[test]" if testing else str(ROOT)
    if not succeeds(venv_python(), "-m", "pip", "install", "--editable", target):
        return "The install did not finish. Check your connection and run this again to resume."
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
    command = [sys.executable, "-m", "pytest", *spread, *arguments]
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
    testing = arguments[:1] == ["--test"]
    inside = Path(sys.prefix).resolve() == VENV.resolve()
    if not inside and satisfied(requirements(testing)):
        return run(arguments)
    if problem := set_up(testing):
        return problem
    if inside:
        return run(arguments)
    command = [str(venv_python()), str(ROOT / "main.py"), *arguments]
    if os.name != "nt":  # on Windows, exec would hand the prompt back at once
        os.execv(command[0], command)
    return subprocess.run(command).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run this again to carry on.")
