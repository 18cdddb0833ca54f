"""Reducing 8-bit pixels as `resize` does, but for rounding, in a quarter of the time.

Indexing does it four times for each picture. Rows are mixed first, which vectorises.
"""

from functools import lru_cache

import numpy as np
from PIL.Image import Resampling

from lookalike.compiling import deferred
from lookalike.images.pixels import Array, Pixels, resize

_MOST_FACTOR = 10  # past this, Pillow's averaging of blocks is as quick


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


def _mix_in_numpy(rows: Array, firsts: Array, weights: Array, out: Array) -> None:
    terms = (weight[:, None] * rows[firsts + tap] for tap, weight in enumerate(weights.T))
    out[:] = np.reshape(sum(terms, 0.5), (len(firsts), len(out), -1)).swapaxes(0, 1)


@deferred(_mix_in_numpy)
def _mix_rows(rows: Array, firsts: Array, weights: Array, out: Array) -> None:
    """Mix rows into the columns of (width, height, n_bands) `out`."""
    width, height, n_bands = out.shape
    total, mixed = np.empty(rows.shape[1], np.float32), np.empty(rows.shape[1], np.uint8)
    for y in range(height):
        for x in range(len(total)):
            total[x] = 0.5
        for tap in range(weights.shape[1]):
            row, weight = rows[firsts[y] + tap], weights[y, tap]
            for x in range(len(total)):
                total[x] += weight * np.float32(row[x])
        for x in range(len(total)):
            mixed[x] = np.int32(total[x])
        if n_bands == 1:
            for x in range(width):
                out[x, y, 0] = mixed[x]
        else:
            for x in range(width):
                for band in range(3):  # a fixed count, which is unrolled
                    out[x, y, band] = mixed[3 * x + band]


def shrink(
    pixels: Pixels, height: int, width: int, kind: Resampling = Resampling.HAMMING
) -> Pixels:
    """`kind` is HAMMING or BILINEAR."""
    sides = (len(pixels), height), (pixels.shape[1], width)
    if pixels.dtype != np.uint8 or not all(1 < old / new < _MOST_FACTOR for old, new in sides):
        return resize(pixels, height, width, kind)
    for old, new in sides:
        rows = np.ascontiguousarray(pixels).reshape(old, -1)
        rows.flags.writeable = False  # so that one compiled kernel serves all
        pixels = np.empty((pixels.shape[1], new, *pixels.shape[2:]), np.uint8)
        _mix_rows(rows, *_taps(old, new, kind), np.atleast_3d(pixels))
    return pixels
