"""The connected objects in a mask."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage

from lookalike.images.pixels import Array

_ROWS = 256  # at a time, since counting makes a 64-bit copy


def find_objects(mask: Array, numbers: Iterable[int]) -> Array:
    """Return (3, n_objects): each one's class, its area in pixels, and whether the edge cuts it.

    Pixels that touch at a corner are joined. The rim of a part that has no class is an edge too.
    """
    found, labels = [], np.empty(mask.shape, np.int32)
    rim = (
        np.empty(0, int)
        if mask.all()
        else np.flatnonzero(ndimage.maximum_filter(mask == 0, 3) & (mask > 0))
    )
    for number in numbers:
        count = ndimage.label(mask == number, np.ones((3, 3)), output=labels)
        rows = np.zeros((3, count + 1), np.int32)
        rows[0] = number
        for top in range(0, len(labels), _ROWS):
            rows[1] += np.bincount(labels[top : top + _ROWS].ravel(), minlength=count + 1)
        rows[2, labels[[0, -1]]] = rows[2, labels[:, [0, -1]]] = rows[2, labels.ravel()[rim]] = 1
        found.append(rows[:, 1:])
    return np.hstack(found)
