"""Listing, installing and removing models, safely while other programs do the same."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lookalike.jobs import Progress
from lookalike.networks.added.records import forget_model, remembered
from lookalike.networks.catalogue import MODELS, Model, model_named
from lookalike.networks.installed import (
    ModelError,
    Status,
    checksum,
    examine,
    model_folder,
    model_folders,
    models_folder,
    status,
    write_manifest,
)

_POLL_SECONDS = 0.1


def models() -> list[Status]:
    """List Lookalike's own models, installed or not, and then those that the user has added."""
    found = [status(name) for name in MODELS]
    for one in remembered().values():
        model = Model(one.name, one.summary, "", "", one.source, one.digest, files=())
        found.append(Status(model, True, one.disk_use, one.problem))
    return found


def install_model(
    name: str, source: str | os.PathLike[str] | None = None, progress: Progress | None = None
) -> Status:
    """Install a model, or replace a damaged one. A sound one is left as it is.

    Args:
        name: "vision" or "words".
        source: A folder that holds the makers' files, which is only read. Without one they are
            downloaded, going on from where any earlier attempt stopped.
        progress: Hears of each stage (the download's counts are bytes), and can cancel.
    """
    model, progress = model_named(name), progress or Progress()
    if examine(name):
        with _changing(name, "install", progress):
            if examine(name):  # another program may have done it while this one waited
                _install(model, source, progress)
    return status(name)


def remove_model(name: str, progress: Progress | None = None) -> bool:
    """Delete a model and any unfinished download of it, and say whether there was anything.

    Args:
        name: "vision", "words", or that of an added model, whose own file is left alone.
        progress: Can cancel the wait for a program that is installing the model.
    """
    if forget_model(name):
        return True
    if not any(map(os.path.isdir, model_folders(name))):
        return False
    with _changing(name, "remove", progress or Progress()):
        for folder in model_folders(name):
            _delete(folder)
    return True


def _install(model: Model, source: str | os.PathLike[str] | None, progress: Progress) -> None:
    from lookalike.networks.convert import convert

    final, downloaded, new = model_folders(model.name)
    if source is None:
        from lookalike.networks.download import download

        download(model, makers := downloaded, progress)
    else:
        _check_source(model, makers := Path(os.path.expanduser(source)), progress)
    _delete(new)
    new.mkdir()
    try:
        convert(model, makers, new, progress)
        write_manifest(model.name, new)
        progress.check()
        _delete(final)
        new.rename(final)
    finally:
        _delete(new)
    _delete(downloaded)


def _check_source(model: Model, folder: Path, progress: Progress) -> None:
    for file in model.files:
        progress.report(f"Checking {file.name}")
        path = folder / file.name
        try:
            if path.stat().st_size == file.size and checksum(path) == file.sha256:
                continue
            reason = "it is damaged, or belongs to another model or revision"
        except OSError as error:
            reason = error.strerror or str(error)
        raise ModelError(
            f"Cannot install the {model.name} model from {path}: {reason}. "
            f"Fetch it from {model.page}."
        )


def _delete(folder: Path) -> None:
    # The manifest goes first, so that what an interruption leaves does not count as installed.
    for manifest in folder.glob("manifest-*.json"):
        manifest.unlink()
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


@contextmanager
def _changing(name: str, verb: str, progress: Progress) -> Iterator[None]:
    """Hold the model's lock, which a crash releases, and put the disk's errors in words."""
    from filelock import FileLock, Timeout

    try:
        models_folder().mkdir(parents=True, exist_ok=True)
        lock = FileLock(model_folder(name, ".lock"))
        while not lock.is_locked:
            try:
                lock.acquire(timeout=_POLL_SECONDS)
            except Timeout:
                progress.report(f"Waiting for another program to finish with the {name} model")
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        reason, remedy = error.strerror or str(error), "Put that right"
        if error.errno == errno.ENOSPC:
            reason, remedy = "the disk is full", "Free some space"
        raise ModelError(
            f"Cannot {verb} the {name} model in {models_folder()}: {reason}. "
            f"{remedy}, or name another folder in LOOKALIKE_MODELS."
        ) from error
