"""Where installed models are, whether they are sound, and reading their files.

A model is a folder with a manifest of checksums. It appears whole, by one rename.
"""

import hashlib
import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from lookalike.errors import LookalikeError
from lookalike.home import home
from lookalike.networks.catalogue import MODELS, Model, model_named

Value = TypeVar("Value")

FORMAT = 1
"""Goes up when converted files, or what the networks make of an image, change."""


class ModelError(LookalikeError):
    """A model cannot be installed, removed or used."""


class MissingModelError(ModelError):
    """A model is needed, and installing it would help."""

    def __init__(self, message: str, model: Model) -> None:
        super().__init__(message)
        self.model = model


@dataclass(frozen=True)
class Status:
    model: Model
    installed: bool
    disk_use: int
    """In bytes, with any unfinished download."""
    problem: str | None
    """Why it cannot be used and what to do about that, or None if it can."""

    @property
    def name(self) -> str:
        return self.model.name


def models_folder() -> Path:
    chosen = os.environ.get("LOOKALIKE_MODELS")
    return Path(os.path.expanduser(chosen)).absolute() if chosen else home() / "models"


def model_folder(name: str, ending: str = "") -> Path:
    # The prefix keeps us from deleting a folder of the user's that is called "vision".
    return models_folder() / f"lookalike-{model_named(name).name}{ending}"


def model_folders(name: str) -> tuple[Path, Path, Path]:
    """The model's own, that of its download, and the one that it is converted in."""
    return model_folder(name), model_folder(name, ".download"), model_folder(name, ".new")


def version(name: str) -> str:
    """Name what the model computes, for the keys of stored features."""
    return f"{model_named(name).revision[:8]}.{FORMAT}"


def _manifest(name: str) -> Path:
    return model_folder(name) / f"manifest-{version(name)}.json"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_manifest(name: str, folder: Path) -> None:
    checksums = {path.name: checksum(path) for path in sorted(folder.iterdir())}
    (folder / _manifest(name).name).write_text(json.dumps(checksums, indent=1), "utf-8")


def is_installed(name: str) -> bool:
    """Whether the model is there, by one look at the disk. It may yet be damaged."""
    return os.path.isfile(_manifest(name))


def _unusable(name: str) -> ModelError:
    model, command = model_named(name), f"`lookalike models --install {name}`"
    size = f"{model.download_size / 1e6:.0f} MB"
    message = f"is not installed. It adds {model.adds}: run {command} ({size})."
    if is_installed(name):
        message = f"is damaged. Run {command} to replace it."
    elif os.path.isdir(model_folder(name)):
        message = f"is incomplete or from another version. Run {command} to replace it."
    return MissingModelError(f"The {name} model {message}", model)


def _checksums(name: str) -> dict[str, str]:
    with suppress(OSError, ValueError):
        checksums = json.loads(_manifest(name).read_bytes())
        if isinstance(checksums, dict) and checksums:
            return checksums
    raise _unusable(name)


def read_file(name: str, file: str) -> bytes:
    """One of an installed model's files, checked. It is not kept open, so it can be removed."""
    expected = _checksums(name).get(file)
    with suppress(OSError):
        content = (model_folder(name) / file).read_bytes()
        if hashlib.sha256(content).hexdigest() == expected:
            return content
    raise _unusable(name)


def _sizes_and_times(folder: Path) -> list[tuple[str, int, int]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted((one.path, one.stat().st_size, one.stat().st_mtime_ns) for one in entries)
    return []


class Loaded(Generic[Value]):
    """Something made from a model's files, once for all threads, and again if the files change."""

    def __init__(self, name: str, load: Callable[[], Value]) -> None:
        self._name, self._load, self._lock = name, load, threading.Lock()
        self._held: tuple[object, Value] | None = None

    def __call__(self) -> Value:
        with self._lock:
            stamp = model_folder(self._name), _sizes_and_times(model_folder(self._name))
            if self._held is None or self._held[0] != stamp:
                self._held = None
                self._held = stamp, self._load()
            return self._held[1]


def examine(name: str) -> str | None:
    """Verify the model's checksums now, and say what is wrong, or return None."""
    with suppress(ModelError, OSError, ValueError):
        folder = model_folder(name)
        if all(checksum(folder / file) == sha256 for file, sha256 in _checksums(name).items()):
            return None
    return str(_unusable(name))


_PROBLEMS = {name: Loaded(name, partial(examine, name)) for name in MODELS}


def problem(name: str) -> str | None:
    """Why the model cannot be used and what to do about that, or None if it can.

    The files are read only the first time and when they change, so it is cheap to ask often.
    """
    return _PROBLEMS[model_named(name).name]()


def require(name: str) -> None:
    """Raise a model's `problem`, if it has one."""
    if reason := problem(name):
        raise MissingModelError(reason, model_named(name))


def status(name: str) -> Status:
    """The state of the model of this name."""
    sizes = [size for folder in model_folders(name) for _, size, _ in _sizes_and_times(folder)]
    return Status(model_named(name), is_installed(name), sum(sizes), problem(name))
