"""The decorators of numba kernels, which are compiled on first use and then cached on disk.

A user waits about 20 ms for each line, and again for each caller that is a kernel. Allocating and
numpy's functions add up to half a second each, so those are best left to a caller in Python.
"""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

STAND_IN_SECONDS = 0.3
"""The processor time that a stand-in may take in all, which is about what compiling would."""


class _DispensableCache(FunctionCache):
    """numba's cache on disk, except that a fault in it costs only the time to compile again."""

    @property
    def has_entries(self) -> bool:
        """Whether it holds anything for this source and this version of numba."""
        with suppress(Exception):
            return bool(self._cache_file._load_index())
        return False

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


def compiled(
    *, fastmath: bool = False, allocates: bool = False, inlined: bool = False
) -> Callable[[Function], Function]:
    """Make a decorator that compiles a function on first use, to run without the interpreter lock.

    Args:
        fastmath: Let the compiler reorder floating-point sums, so that it can vectorise them.
        allocates: The function makes arrays or calls BLAS, so it must count references.
        inlined: Only kernels call the function, and each gets a copy of it.
    """
    jit = numba.njit(  # type: ignore[call-overload]  # its annotations lack some options
        nogil=True,
        error_model="numpy",
        fastmath=fastmath,
        _nrt=allocates,
        forceinline=inlined,
        no_cpython_wrapper=inlined,
        no_cfunc_wrapper=True,
    )

    def decorate(function: Function) -> Function:
        kernel: Any = jit(function)
        with suppress(RuntimeError):  # numba found no folder that it can write to
            kernel._cache = _DispensableCache(function)
        return cast(Function, kernel)

    return decorate


def is_missing_from_cache(kernel: Any) -> bool:
    """Say whether a kernel has a cache on disk, with nothing in it yet."""
    return isinstance(kernel._cache, _DispensableCache) and not kernel._cache.has_entries


def also_in_kernels(function: Function) -> Function:
    """Let kernels call a plain function, which each then compiles with its own options."""
    return register_jitable(function)


def deferred(
    stand_in: Callable[..., Any] | None = None, *, most: float = math.inf
) -> Callable[[Function], Function]:
    """Make a decorator like `compiled`, whose kernel a small job does not wait for.

    Unless the kernel is in the cache, a stand-in does its work, for up to `STAND_IN_SECONDS`.
    The two must agree to the last bit, so there is no fast mathematics. Only Python can call it.

    Args:
        stand_in: The same function in numpy. The default is the kernel's source, interpreted.
        most: The largest `size` of the first argument that the stand-in is given.
    """

    def decorate(function: Any) -> Any:
        kernel, slower = compiled(allocates=True)(function), stand_in or function
        is_cached, spent = cache(lambda: getattr(kernel._cache, "has_entries", False)), 0.0

        @wraps(function)
        def call(*arguments: Any) -> Any:
            nonlocal spent
            is_due = spent >= STAND_IN_SECONDS or arguments[0].size > most
            if is_due or kernel.overloads or is_cached():
                return kernel(*arguments)
            start, result = time.thread_time(), slower(*arguments)
            spent += time.thread_time() - start
            return result

        vars(call).update(kernel=kernel, stand_in=slower)
        return call

    return decorate
