"""The features of a field's windows, kept for as long as there is room."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array
from lookalike.images.planes import stretched
from lookalike.items.fields import Field, Frame
from lookalike.jobs import Progress, run_tasks
from lookalike.representations import filter_banks
from lookalike.representations.representation import Representation
from lookalike.segmentation.segmenter import Segmenter
from lookalike.segmentation.windows import Window, blended

Value = TypeVar("Value")

_N_KEPT_WINDOWS = 9  # of one pass, since keeping the later ones would push out the earlier


class Cache:
    """Holds the arrays that were used last, up to a number of bytes."""

    def __init__(self, room: int) -> None:
        self._room, self._lock = room, threading.Lock()
        self._held: dict[Hashable, Any] = {}
        self._used = 0

    def get(self, key: Hashable, make: Callable[[], Array], *, keep: bool = True) -> Array:
        with self._lock:
            if key in self._held:
                self._held[key] = found = self._held.pop(key)
                return np.asarray(found)
        made = make()
        with self._lock:
            if keep and key not in self._held and made.nbytes <= self._room // 2:
                self._held[key], self._used = made, self._used + made.nbytes
                while self._used > self._room:
                    self._used -= self._held.pop(next(iter(self._held))).nbytes
        return made


class Described:
    """One field, which is read only if something is wanted that the cache lacks."""

    def __init__(
        self, field: Field, channels: int, cache: Cache, frame: Frame | None = None
    ) -> None:
        self.field, self.channels, self._cache = field, channels, cache
        self._frame, self._reading = frame, threading.Lock()

    @property
    def frame(self) -> Frame:
        with self._reading:
            if self._frame is None:
                pixels = self._cache.get(self.field.key, lambda: self.field.read().pixels)
                self._frame = Frame(pixels, self.field.item.margin)
            return self._frame

    @cached_property
    def _exposure(self) -> tuple[float, float]:
        return filter_banks.exposure(self.frame.pixels)

    def features(
        self, window: Window, levelled: bool, bank: Representation, *, keep: bool = True
    ) -> Array:
        is_slow = bank.is_slow  # a network minds exposure too little to be run twice

        def make() -> Array:
            pixels = with_channels(window.cut(self.frame.pixels), self.channels)
            assert bank.local_features is not None
            return bank.local_features(
                filter_banks.levelled(pixels, *self._exposure) if levelled else pixels
            )

        levelled &= not is_slow
        key = self.field.key, self.channels, window, levelled, bank.key
        return self._cache.get(key, make, keep=keep or is_slow)

    def probabilities(self, segmenter: Segmenter, window: Window, *, keep: bool = True) -> Array:
        features = partial(self.features, window, segmenter.choice.levelled, keep=keep)
        grey, _ = filter_banks.split_colour(window.cut(self.frame.pixels))
        return segmenter.probabilities(features, grey)

    def pieces(
        self, segmenter: Segmenter, windows: Iterable[Window], progress: Progress
    ) -> Iterator[tuple[tuple[slice, slice], Array, Array]]:
        """Yield where each piece lies, its classes from 0, and its doubt from 0 to 255."""

        def work(task: tuple[int, Window]) -> tuple[Window, Array]:
            return task[1], self.probabilities(segmenter, task[1], keep=task[0] < _N_KEPT_WINDOWS)

        for piece, planes in blended(run_tasks(work, enumerate(windows), progress)):
            rows, columns = piece.source
            shape = rows.stop - rows.start, columns.stop - columns.start
            named, best = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
            for place, plane in enumerate(planes if min(shape) else ()):
                own = stretched(plane, shape)
                named[own > best] = place
                np.maximum(best, own, out=best)
            yield piece.source, named, doubt(best)


def doubt(best: Array) -> Array:
    """Turn the likeliest class's probability into 0 where it is certain, and 255 from a half."""
    return np.asarray((510 * (1 - best)).clip(0, 255), np.uint8)
