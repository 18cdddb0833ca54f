"""Start Lookalike from a checkout, setting it up first if need be.

python3 main.py [FOLDER]     open the window
python3 main.py --test       run the quick tests; further arguments go to pytest, as in -m slow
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
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SOURCES = [ROOT / folder for folder in ("engine", "gui", "resources")]
TESTED_VERSIONS = ROOT / ".ci" / "versions.txt"  # `.ci/run --renew` writes it
NEWEST_PYTHON = (3, 14)

# What pip prints, and what it means. Without a connection it finds no wheels either, so a missing
# wheel is suspected only when none of these fits.
FAILURES = {
    r"Errno (28|122)\b|WinError 112\b": f"The disk is full. Free 2 GB for {VENV}",
    r"SOCKS support": "pip cannot use your SOCKS proxy. Set HTTPS_PROXY to an http:// one",
    r"CERTIFICATE_VERIFY_FAILED|SSLCertVerificationError": (
        "pip does not trust the server's certificate, as happens behind a company's proxy. "
        "Set PIP_CERT and SSL_CERT_FILE to the file of your company's certificates"
    ),
    r"ProxyError": "pip cannot get through your proxy. Check HTTPS_PROXY",
    r"Retrying|Could not fetch URL|Connection\w*Error|timed out": (
        "The install did not finish. Check your connection"
    ),
}
UNRESOLVED = r"No matching distribution found for (\S+)|ResolutionImpossible|resolution-too-deep"


def pyproject() -> dict[str, Any]:
    import tomllib

    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def requirements(testing: bool) -> list[str]:
    project = pyproject()["project"]
    for_tests = project["optional-dependencies"]["test"] if testing else []
    return [*project["dependencies"], *for_tests]


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def tested_versions() -> dict[str, str]:
    """Read the version of each package that the tests last passed with."""
    pairs = re.findall(r"(?m)^([\w.-]+)==(\S+)", TESTED_VERSIONS.read_text("utf-8"))
    return {normalised(name): version for name, version in pairs}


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
    """Name the file that set-up writes last, so that an interrupted install is run again."""
    wanted = str(ROOT), requirements(testing), tested_versions()
    digest = hashlib.sha256(repr(wanted).encode()).hexdigest()
    return VENV / f"installed-{digest[:12]}"


def succeeds(*command: str | Path) -> bool:
    # What set-up prints goes to standard error, to keep a command's --json output clean.
    return subprocess.run(command, stdout=sys.stderr).returncode == 0


def venv_version() -> tuple[int, ...] | None:
    """Return the version of Python that .venv was made for, unless an upgrade has broken it."""
    try:
        made_for = re.findall(
            rb"(?m)^version\w* = (\d+)\.(\d+)", (VENV / "pyvenv.cfg").read_bytes()
        )
        version = tuple(map(int, made_for[0]))
        check = f"import sys, pip.__main__; assert sys.version_info[:2] == {version}"
        works = subprocess.run([venv_python(), "-c", check], capture_output=True).returncode == 0
    except (OSError, IndexError):
        return None
    return version if works else None


def pip_install(arguments: list[str], versions: dict[str, str]) -> str | None:
    """Run pip once, with wheels alone: few users have compilers. Returns its output if it fails."""
    constraints = VENV / "constraints.txt"
    constraints.write_text("".join(f"{name}=={v}\n" for name, v in versions.items()), "utf-8")
    command = [str(venv_python()), "-m", "pip", "install", "--only-binary=:all:"]
    command += ["--constraint", str(constraints), *arguments]
    output = ""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as pip:
        for line in pip.stdout or ():
            print(line, end="", file=sys.stderr)
            output += line
    return output if pip.returncode else None


def install(*arguments: str) -> str | None:
    """Install the tested versions, or others where those do not fit. Returns why it failed."""
    versions = tested_versions()
    while (output := pip_install(list(arguments), versions)) is not None:
        conflict = output[max(output.find("ERROR:"), 0) :]  # it may have got past earlier trouble
        in_the_way = re.findall(r"\(constraint\) ([\w.-]+)", conflict)
        lacking = re.search(UNRESOLVED, conflict)
        unfit = sorted(versions.keys() & set(map(normalised, in_the_way)))
        is_final = not lacking or not versions or (lacking[1] and not unfit)
        if is_final or any(re.search(pattern, output) for pattern in FAILURES):
            return cause_of(output)
        names = ", ".join(unfit) or "every package"
        print(f"Lookalike tries again, with pip's own choice for {names}.", file=sys.stderr)
        versions = {name: v for name, v in versions.items() if unfit and name not in unfit}
    return None


def cause_of(output: str) -> str:
    """Say why pip failed, and what to do."""
    for pattern, advice in FAILURES.items():
        if re.search(pattern, output):
            return f"{advice}, and run this again to resume."
    if not (lacking := re.search(UNRESOLVED, output)):
        return "The install did not finish; pip says why above. Run this again to resume."
    release = platform.mac_ver()[0] or platform.libc_ver()[1]
    limit = known_limit(sys.version_info[:2], sys.platform, machine(), release)
    return (
        f"pip found no wheel of {lacking[1] or 'a package that Lookalike needs'} for Python "
        f"{platform.python_version()} on {platform.platform()}. "
        f"{limit or 'README.md lists the systems that work.'}"
    )


def machine() -> str:
    """Name the processor that this Python was built for, which may be an emulated one."""
    if sys.maxsize < 2**32:
        return "32-bit"
    return sysconfig.get_platform() if os.name == "nt" else platform.machine()


def known_limit(python: tuple[int, int], system: str, machine: str, release: str) -> str | None:
    """Name the limit that README.md's table sets here. `release` is that of macOS or of glibc."""
    version = tuple(map(int, re.findall(r"\d+", release)[:2]))
    is_arm = machine.endswith(("arm64", "aarch64"))
    if machine == "32-bit":
        return "Lookalike needs a 64-bit Python."
    if system == "linux" and version < (least := (2, 39) if is_arm else (2, 34)):
        return f"Qt needs glibc {least[0]}.{least[1]} or later on this kind of processor."
    if system == "darwin" and version < (13,):
        return "Qt needs macOS 13 or later."
    is_older_mac = system == "darwin" and (not is_arm or version < (14,))
    oldest = 12 if system == "win32" and is_arm else 11
    newest = 13 if is_older_mac else NEWEST_PYTHON[1]
    if not (3, oldest) <= python <= (3, newest):
        return f"On this system, run this with a Python from 3.{oldest} to 3.{newest}."
    return None


def is_set_up(testing: bool) -> bool:
    return stamp(testing).exists() and venv_version() is not None


def set_up(testing: bool) -> str | None:
    """Install into .venv. Returns what went wrong, if anything."""
    print(f"Lookalike is installing what it needs into {VENV}. This happens once.", file=sys.stderr)
    # A set-up that never finished may have failed for its Python, and this may be another.
    version, has_finished = venv_version(), any(VENV.glob("installed-*"))
    is_reusable = version is not None and (has_finished or version == sys.version_info[:2])
    if not is_reusable and not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
        return (
            f"Cannot create {VENV}. Check that its folder is writable; on Debian or Ubuntu, "
            "also run: sudo apt install python3-venv"
        )
    # pip's own environment for building would take the newest tools.
    builders = *pyproject()["build-system"]["requires"], "editables"
    project = "--no-build-isolation", "--editable", f"{ROOT}[test]" if testing else str(ROOT)
    if problem := install(*builders) or install(*project):
        return problem
    print("Lookalike is compiling its inner loops, which takes some seconds.", file=sys.stderr)
    with ThreadPoolExecutor() as beside:
        for part in ("search", "studies"):
            beside.submit(succeeds, venv_python(), "-m", "lookalike.warm_up", part)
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
        found = platform.python_version()
        return f"Lookalike needs Python 3.11 to 3.{NEWEST_PYTHON[1]}; this is {found}."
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
