"""Lookalike's entry in the system's applications menu, which pyshortcuts writes."""

import html
import io
import re
import shlex
import shutil
import sys
from contextlib import redirect_stdout
from importlib.resources import files
from pathlib import Path
from typing import Any

from PIL import Image

from lookalike.errors import LookalikeError
from lookalike.home import home

_NAME, _PURPOSE = "Lookalike", "Find the images that look like yours"


def _library() -> Any:
    with redirect_stdout(io.StringIO()):  # on Windows, importing it remarks on conda
        import pyshortcuts
    return pyshortcuts


def _entry() -> Path:
    library, is_mac = _library(), sys.platform == "darwin"
    folder = Path.home() / "Applications" if is_mac else Path(library.get_folders().startmenu)
    return folder / f"{_NAME}.{library.scut_ext}"


def _quoted(path: Path) -> str:
    """Quote a path for this system's kind of entry, since pyshortcuts joins words as they are."""
    if sys.platform == "darwin":
        return html.escape(shlex.quote(str(path)), quote=False)
    if sys.platform == "linux":
        escaped = re.sub(r'(["`$\\])', r"\\\1", str(path))
        return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'
    return f'"{path}"'


def is_in_menu() -> bool:
    return _entry().exists()


def add_to_menu() -> Path:
    """Add an entry that opens this installation's window with no terminal, and return its path."""
    library, python, entry = _library(), Path(sys.executable), _entry()
    # A checkout's launcher also installs whatever a later version needs.
    launcher = Path(__file__).parents[2] / "main.py"
    is_checkout = launcher.exists() and Path(__file__).parents[1].name == "engine"
    suffix = {"win32": "ico", "darwin": "icns"}.get(sys.platform, "png")
    try:
        home().mkdir(parents=True, exist_ok=True)
        with Image.open(str(files("lookalike_resources") / "icon.png")) as picture:
            picture.save(icon := home() / f"icon.{suffix}")
        library.make_shortcut(
            _quoted(launcher) if is_checkout else "-m lookalike_gui",
            name=_NAME,
            description=_PURPOSE,
            icon=str(icon),
            executable=python.with_name("pythonw.exe") if suffix == "ico" else _quoted(python),
            terminal=False,
            # macOS has no menu: its entry is a bundle, which the library files under the desktop.
            desktop=suffix == "icns",
            folder=str(entry.parent) if suffix == "icns" else None,
        )
    except Exception as error:  # on Windows, it may be any error of COM's
        cause = getattr(error, "strerror", None) or error
        raise LookalikeError(f"Cannot write {entry}: {cause}.") from error
    return entry


def remove_from_menu() -> None:
    try:
        if (entry := _entry()).is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink(missing_ok=True)
    except OSError as error:
        raise LookalikeError(f"Cannot remove {error.filename}: {error.strerror}.") from error
