"""Finding a data bar that a file does not state: a flat band at an edge, with lettering on it."""

import math

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.io.decode import DecodedImage

_LEAST_ROWS, _MOST_SHARE = 6, 0.3
_MOST_COLUMNS = 2048
_SAME, _INK = 6, 50  # grey levels from a bar's ground: within its noise, and surely lettering


def find_bars(image: DecodedImage) -> tuple[int, int]:
    """Count the full-size rows at the top and at the bottom that data bars take up."""
    pixels = image.pixels[:, :: image.pixels.shape[1] // _MOST_COLUMNS + 1]
    green = pixels[..., 1] if pixels.ndim == 3 else pixels
    found, scale = (_bar_rows(green), _bar_rows(green[::-1])), image.height / len(pixels)
    # In a reduced image, the bar's edge can lie anywhere in the next row.
    top, bottom = (math.ceil((rows + (scale > 1)) * scale) if rows else 0 for rows in found)
    return top, bottom


def _bar_rows(grey: Pixels) -> int:
    """Find the height of a bar that begins at or near the first row, or 0."""
    depth = int(len(grey) * _MOST_SHARE)
    if depth < _LEAST_ROWS:
        return 0
    # The commonest level near the edge would be its ground. Most images are dismissed here.
    edge = grey[: max(len(grey) // 25, _LEAST_ROWS), ::3].astype(np.uint8)
    counts = np.bincount(edge.ravel(), minlength=256)
    ground = int(counts.argmax())
    if counts[max(ground - 2, 0) : ground + 3].sum() < 0.35 * edge.size:
        return 0
    rows = grey[: depth + 3].astype(np.int16)
    gaps = np.abs(rows - ground)
    bare = (gaps <= _SAME).mean(axis=1)
    # It ends at a nearly bare row, after which the ground stops all at once, for good.
    falls = bare[:-3] - np.max([bare[2:-1], bare[3:]], axis=0)
    for last in np.flatnonzero((bare[:-3] > 0.8) & (falls > 0.3))[::-1].tolist():
        end = last + 1 + int(bare[last + 1] > 0.8)
        beyond = np.abs(grey[end : end + max(end // 2, 8)].astype(np.int16) - ground) <= _SAME
        if end >= _LEAST_ROWS and beyond.mean() < 0.7 and _is_lettered(gaps[:end]):
            return int(end) + _ruled_rows(grey[end : end + max(end // 12, 2)])
    return 0


def _is_lettered(gaps: Array) -> bool:
    """Whether a band is mostly ground, and the rest is many thin strokes of strong contrast."""
    ink, bare = gaps > _INK, (gaps <= _SAME).mean()
    strokes = (ink[:, 1:] & ~ink[:, :-1]).sum(axis=1)
    lettered = strokes >= 6
    if bare < 0.5 or lettered.sum() < 3 or ink.mean() < 0.2 * (1 - bare):
        return False
    return bool(ink[lettered].sum() / strokes[lettered].sum() < len(gaps) / 2)


def _ruled_rows(grey: Pixels) -> int:
    """Count the first rows that are one line from side to side, as a bar's frame is."""
    rows = grey.astype(np.int16)
    even = (np.abs(rows - np.median(rows, axis=1, keepdims=True)) <= _SAME).mean(axis=1) > 0.9
    return int(np.cumprod(even).sum())
