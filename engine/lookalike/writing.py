"""Writing a file so that it appears whole or not at all."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lookalike.errors import LookalikeError
from lookalike.home import home


def scratch_beside(path: Path) -> Path:
    """Name a new file that is to become `path`, and that a scan for images passes by.

    The name has no leading dot: Wine marks such a file as hidden, even once renamed, as Samba can.
    """
    return path.with_name(f"~$lookalike-{secrets.token_hex(6)}{path.suffix}")


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Give a scratch path to write to, which replaces `path` if the block succeeds."""
    target = Path(os.path.realpath(path))
    scratch = scratch_beside(target.with_name(path.name))
    try:
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file)
        with suppress(OSError):  # it is new, or its drive has no permissions
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def _receipt(path: Path) -> Path:
    with path.open("rb") as file:
        return home() / "exports" / hashlib.file_digest(file, "sha256").hexdigest()[:32]


def note_export(path: Path) -> None:
    """Remember the contents of a table or a report, which has no place for a stamp."""
    with suppress(OSError):  # then it counts as the user's, and is never replaced
        (receipt := _receipt(path)).parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def is_export(path: Path) -> bool:
    """Say whether a file is a table or a report just as Lookalike wrote it."""
    with suppress(OSError):
        return _receipt(path).exists()
    return False


def cannot_write(path: Path, error: OSError) -> LookalikeError:
    return LookalikeError(f"Cannot write {path}: {error.strerror or error}. Choose another place.")
