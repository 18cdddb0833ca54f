"""A cache of arrays in memory, bounded by their bytes."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

from numpy.typing import NDArray


class ArrayCache:
    """Keeps the arrays that were used last. Any thread may use it.

    Args:
        max_bytes: The most that it holds. An array of over half of this is not kept.
        min_entries: How many of the latest arrays it keeps, however large they are.
    """

    def __init__(self, max_bytes: int, min_entries: int = 0) -> None:
        self._max_bytes, self._min_entries = max_bytes, min_entries
        self._arrays: OrderedDict[Hashable, NDArray[Any]] = OrderedDict()
        self._n_bytes, self._lock = 0, threading.Lock()

    def get(
        self, key: Hashable, make: Callable[[], NDArray[Any]], *, keep: bool = True
    ) -> NDArray[Any]:
        """Return the array with this key, or else make it, and keep it unless told not to."""
        with self._lock:
            if key in self._arrays:
                self._arrays.move_to_end(key)
                return self._arrays[key]
        made = make()
        fits = self._min_entries > 0 or made.nbytes <= self._max_bytes // 2
        with self._lock:
            if keep and fits and key not in self._arrays:
                self._arrays[key] = made
                self._n_bytes += made.nbytes
                while self._n_bytes > self._max_bytes and len(self._arrays) > self._min_entries:
                    self._n_bytes -= self._arrays.popitem(last=False)[1].nbytes
        return made
