"""Reducing 8-bit pixels as `resize` does, but for rounding, in a fifth of the time.

Indexing does it four times for each picture. Rows are mixed first, which vectorises.
"""

from functools import lru_cache

import numpy as np
from PIL.Image import Resampling

from lookalike.compiling import compiled
from lookalike.images.pixels import Array, Pixels, resize

_MOST_FACTOR = 10  # past this, Pillow's averaging of blocks is as quick
_HALF = np.float32(0.5)


@lru_cache(maxsize=64)
def _taps(before: int, after: int, kind: Resampling) -> tuple[Array, Array]:
    """Return each output's first input, and (after, n_taps) weights from there on."""
    factor = before / after
    centres, count = (np.arange(after) + 0.5) * factor, min(int(np.ceil(2 * factor)), before)
    firsts = (centres - factor + 0.5).astype(np.int64).clip(0, before - count)
    gaps = np.abs(firsts[:, None] + np.arange(count) + 0.5 - centres[:, None]) / factor
    hamming = np.sinc(gaps) * (0.54 + 0.46 * np.cos(np.pi * gaps))
    weights = (gaps < 1) * (hamming if kind == Resampling.HAMMING else 1 - gaps)
    return firsts, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@compiled(fastmath=True)
def _mix_rows(rows: Array, firsts: Array, weights: Array) -> Array:
    out, total = np.empty((len(firsts), rows.shape[1]), np.uint8), np.empty(rows.shape[1], "f4")
    for y in range(len(out)):
        total[:] = _HALF
        for tap in range(weights.shape[1]):
            row, weight = rows[firsts[y] + tap], weights[y, tap]
            for x in range(len(total)):
                total[x] += weight * np.float32(row[x])
        mixed = out[y]
        for x in range(len(total)):
            mixed[x] = np.int32(total[x])
    return out


@compiled()
def _transposed(rows: Array, n_bands: int) -> Array:
    height, width = len(rows), rows.shape[1] // n_bands
    out = np.empty((width, height * n_bands), np.uint8)
    for x in range(width):
        column = out[x]
        if n_bands == 1:
            for y in range(height):
                column[y] = rows[y, x]
        else:
            for y in range(height):
                for band in range(3):
                    column[3 * y + band] = rows[y, 3 * x + band]
    return out


@compiled()
def _mix_both_ways(
    rows: Array, tops: Array, down: Array, lefts: Array, across: Array, n_bands: int
) -> Array:
    columns = _transposed(_mix_rows(rows, tops, down), n_bands)
    return _transposed(_mix_rows(columns, lefts, across), n_bands)


def shrink(
    pixels: Pixels, height: int, width: int, kind: Resampling = Resampling.HAMMING
) -> Pixels:
    """`kind` is HAMMING or BILINEAR."""
    sides = (len(pixels), height), (pixels.shape[1], width)
    if pixels.dtype != np.uint8 or not all(1 < old / new < _MOST_FACTOR for old, new in sides):
        return resize(pixels, height, width, kind)
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1)
    rows.flags.writeable = False  # so that one compiled kernel serves all
    down, across = (_taps(old, new, kind) for old, new in sides)
    return _mix_both_ways(rows, *down, *across, pixels[0, 0].size).reshape(
        height, width, *pixels.shape[2:]
    )
