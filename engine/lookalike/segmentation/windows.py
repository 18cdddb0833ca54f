"""Overlapping windows on a picture, and blending what is found in them without seams."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.images.planes import Shape

SIDE, OVERLAP = 560, 80
_RAMP = np.sin((np.arange(OVERLAP, dtype=np.float32) + 0.5) * np.float32(np.pi / 2 / OVERLAP)) ** 2


class Span(NamedTuple):
    """Working pixels along one side, which is `length` of them, and `full` at full size."""

    start: int
    stop: int
    length: int
    full: int

    @property
    def source(self) -> slice:
        """The same, at full size."""
        return slice(*(round(end * self.full / self.length) for end in self[:2]))

    @property
    def core(self) -> slice:
        """The part, counted from its start, that is nearer to it than to its neighbours."""
        before, after = self.start > 0, self.stop < self.length
        return slice(before * OVERLAP // 2, self.stop - self.start - after * OVERLAP // 2)

    def pieces(self) -> list[tuple["Span", Array | None]]:
        """Split it into what it shares, with its weights there, and what it has alone."""
        start = self.start + OVERLAP * (self.start > 0)
        stop = self.stop - OVERLAP * (self.stop < self.length)
        parts = (self.start, start, _RAMP), (start, stop, None), (stop, self.stop, 1 - _RAMP)
        return [(Span(a, b, self.length, self.full), ramp) for a, b, ramp in parts if a < b]


class SlidingWindow(NamedTuple):
    rows: Span
    columns: Span

    @property
    def shape(self) -> Shape:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    @property
    def source(self) -> tuple[slice, slice]:
        return self.rows.source, self.columns.source

    def cut(self, pixels: Pixels) -> Pixels:
        """Take its part of a full-size picture, at the working scale."""
        return resize(np.ascontiguousarray(pixels[self.source], np.float32), *self.shape)

    def distance(self, place: tuple[float, float]) -> float:
        """Measure from its middle to a place that is given in shares of the height and width."""
        gaps = ((s.start + s.stop) / 2 - at * s.length for s, at in zip(self, place, strict=True))
        return math.hypot(*gaps)


def _spans(full: int, scale: float) -> list[Span]:
    length = max(round(full / scale), PATCH_SIDE)
    count = max(-((OVERLAP - length) // (SIDE - OVERLAP)), 1)
    starts = [(length - OVERLAP) * n // count for n in range(count + 1)]
    return [Span(a, b + OVERLAP, length, full) for a, b in pairwise(starts)]


def windows(shape: tuple[int, ...], scale: float) -> list[SlidingWindow]:
    """Cover a picture, of which `scale` pixels make one working pixel."""
    return [
        SlidingWindow(*pair) for pair in product(_spans(shape[0], scale), _spans(shape[1], scale))
    ]


def blended(found: Iterable[tuple[SlidingWindow, Array]]) -> Iterator[tuple[SlidingWindow, Array]]:
    """Yield each piece of the picture once all its windows have come, in whatever order.

    Only the overlaps that still wait for a neighbour are held.
    """
    waiting: dict[SlidingWindow, tuple[Array, int]] = {}
    for window, planes in found:
        top, left = window.rows.start, window.columns.start
        for (rows, down), (columns, across) in product(*(span.pieces() for span in window)):
            part = planes[:, rows.start - top : rows.stop - top]
            part, n_due = part[..., columns.start - left : columns.stop - left], 1
            if down is not None:
                part, n_due = part * down[:, None], 2 * n_due
            if across is not None:
                part, n_due = part * across, 2 * n_due
            if (piece := SlidingWindow(rows, columns)) in waiting:
                before, n_due = waiting.pop(piece)
                part = part + before
            if n_due == 1:
                yield piece, part
            else:
                waiting[piece] = part, n_due - 1
