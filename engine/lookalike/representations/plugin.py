"""A user's function as a representation."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from numbers import Number
from types import CodeType, FunctionType, MethodType

import numpy as np
from numpy.typing import ArrayLike

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array, Pixels
from lookalike.representations.representation import Representation

MAX_LENGTH = 100_000


@dataclass(frozen=True, eq=False)
class PluginFeatures(Representation):
    """One row of float32. Whatever goes wrong in the function becomes a message that names it."""

    function: Callable[[Array], ArrayLike] = field(repr=False)
    version: str
    digest: str = field(init=False)
    """Of the function as it was registered, so that a change to it is noticed."""

    def __post_init__(self) -> None:
        digest = hashlib.sha256(b"\0".join(_definition(self.function, set())))
        object.__setattr__(self, "digest", digest.hexdigest()[:16])

    @property
    def key(self) -> str:
        return f"plugin/{self.name!a}/{self.version!a}/{self.digest}"

    def encode(self, pixels: Pixels) -> Array:
        try:
            found = self.function(np.array(pixels, np.float32, order="C"))  # its own, to change
            with np.errstate(over="ignore"):
                vector = np.array(found, np.float32).ravel()
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise LookalikeError(f"The plug-in {self.name} failed ({cause}).") from error
        if not (0 < len(vector) <= MAX_LENGTH and np.isfinite(vector).all()):
            raise LookalikeError(
                f"The plug-in {self.name} must return from 1 to {MAX_LENGTH:,} finite numbers."
            )
        return vector[None]


def _definition(value: object, seen: set[int], module: str | None = None) -> Iterator[bytes]:
    """Yield a function's code, and the constants, arrays and own module's functions that it uses.

    Lists, dicts and sets that it refers to are left out, since they may be caches or counters.
    """
    if isinstance(value, Number | str | bytes | None):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple):
        for part in value:
            yield from _definition(part, seen, module)
    elif id(value) not in seen:
        seen.add(id(value))
        match value:
            case CodeType():
                yield value.co_code
                yield from _definition((value.co_names, value.co_consts), seen, module)
            case FunctionType() if module in (None, value.__module__):
                yield from _definition(_used_by(value), seen, value.__module__)
            case partial():
                parts = value.func, value.args, *value.keywords.items()
                yield from _definition(parts, seen, module)
            case MethodType():
                yield from _definition((value.__func__, _state(value.__self__)), seen, module)
            case _ if callable(value) and not hasattr(value, "__qualname__"):
                yield from _definition((type(value).__call__, _state(value)), seen, module)
            case _:
                yield str(getattr(value, "__qualname__", "")).encode()


def _used_by(function: FunctionType) -> tuple[object, ...]:
    named = (function.__globals__.get(name) for name in _names_in(function.__code__))
    cells = inspect.getclosurevars(function).nonlocals.values()
    defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
    return function.__code__, *named, *cells, *defaults


def _names_in(code: CodeType) -> Iterator[str]:
    """List the names that some code refers to, with those in its lambdas and comprehensions."""
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _state(instance: object) -> tuple[object, ...]:
    return tuple(getattr(instance, "__dict__", {}).items())
