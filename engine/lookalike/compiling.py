"""The decorator of every numba kernel."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _DispensableCache(FunctionCache):
    """numba's cache on disk, except that a fault in it costs only the time to compile again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception as error:  # a damaged pickle can raise anything
            logging.getLogger(__name__).info("Replacing %r, which raised %r", self, error)
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged file that could not be replaced
            super().save_overload(sig, data)


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Make a decorator that compiles a function on first use, to run without the interpreter lock.

    Args:
        **options: Further options of `numba.njit`.
    """

    def decorate(function: Function) -> Function:
        kernel: Any = numba.njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # numba found no folder that it can write to
            kernel._cache = _DispensableCache(function)
        return cast(Function, kernel)

    return decorate
