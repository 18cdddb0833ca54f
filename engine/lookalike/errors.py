"""Errors meant for users. Each message is one line that names the cause and, if any, a remedy."""

from collections.abc import Mapping
from numbers import Integral
from typing import TypeVar

Entry = TypeVar("Entry")


class LookalikeError(Exception):
    """Base of every error that is meant for users."""


class ImageError(LookalikeError):
    """An image cannot be used. `reason` says why without naming the file."""

    def __init__(self, reason: str, name: str | None = None) -> None:
        super().__init__(f"Cannot use {name or 'this image'}: {reason}.")
        self.reason = reason


class OutOfDateError(LookalikeError):
    """A file is no longer what was indexed, so the collection needs an update."""


class LabelsNeededError(LookalikeError):
    """A study needs more labels than the collection has."""


class UnclearLabelsError(LookalikeError):
    """A label file might be used if its columns, its encoding or its sheet were chosen."""


class StoreError(LookalikeError):
    """Lookalike's own data cannot be read or written."""


def look_up(table: Mapping[str, Entry], name: str, kind: str) -> Entry:
    """`table[name]`, or an error that lists the choices."""
    if name not in table:
        raise LookalikeError(f"There is no {kind} {name!r}. Choose from {', '.join(table)}.")
    return table[name]


def require_count(name: str, value: object, least: int, most: int | None = None) -> None:
    """Refuse anything but a whole number in the range."""
    number = int(value) if isinstance(value, Integral) else None
    if number is None or number < least or (most is not None and number > most):
        bounds = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise LookalikeError(f"The {name} must be a whole number {bounds}, not {value!r}.")


def require_name(name: object, kind: str) -> None:
    """Refuse anything but one line of text, as the name of a `kind` of thing."""
    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        raise LookalikeError(f"Give the {kind} a name on one line, not {name!r}.")
