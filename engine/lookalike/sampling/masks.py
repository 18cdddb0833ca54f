"""Masks of the parts of a picture that are painted. Places are (x, y), in pixels."""

from collections.abc import Sequence

import numpy as np

from lookalike.images.pixels import Array

Place = tuple[float, float]


def stroke(shape: Sequence[int], start: Place, end: Place, radius: float) -> Array:
    """Return a (height, width) mask of the pixels whose centres are near a straight stroke."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    offsets = (x + 0.5 - start[0]) + 1j * (y + 0.5 - start[1])
    way = complex(*end) - complex(*start)
    along = np.clip((offsets / way).real, 0, 1) if way else 0
    return np.asarray(np.abs(offsets - along * way) <= radius)


def outline(mask: Array) -> Array:
    """Return the (n_edges, 2, 2) ends of the pixels' edges that part a mask from the rest."""
    upright = np.argwhere(np.diff(np.pad(mask, ((0, 0), (1, 1))), axis=1))[:, None, ::-1]
    level = np.argwhere(np.diff(np.pad(mask, ((1, 1), (0, 0))), axis=0))[:, None, ::-1]
    down, across = np.array([(0, 0), (0, 1)]), np.array([(0, 0), (1, 0)])
    return np.concatenate([upright + down, level + across])
