"""Masks of a picture's plain ground, and of what lies well inside another mask."""

import numpy as np

from lookalike.images.pixels import Array

RIM = 3  # pixels at the edge of an overlap, where a border or the blur reaches
PLAIN = 10  # grey levels, within which a ground or a border keeps to its colour


def eroded(mask: Array, reach: int, *, edge: bool) -> Array:
    """Shrink a mask by some pixels. `edge` is what lies beyond the picture."""
    (height, width), stride = mask.shape, mask.shape[1] + 2 * reach
    wide = np.full((height + 2 * reach + 1, stride), edge)
    wide[reach : reach + height, reach : reach + width] = mask
    flat = wide.ravel()  # whole rows at once are much quicker than scipy's filter
    for shift in (1, stride):
        for _ in range(2 * reach):
            flat = flat[:-shift] & flat[shift:]
    return flat[: height * stride].reshape(height, stride)[:, :width].copy()


def plain_ground(soft: Array) -> Array:
    """Mask a smoothed picture's plain ground: one level over half of it, or along most of its rim.

    The mask is empty if there is none.
    """
    some = soft[::3, ::3].copy()
    inner = some[1:, 1:]
    flat = inner[np.abs(inner - some[:-1, 1:]) + np.abs(inner - some[1:, :-1]) < 3]
    rim = np.concatenate([soft[0], soft[-1], soft[:, 0], soft[:, -1]])
    for values, least in ((rim, 0.7 * len(rim)), (flat, inner.size / 2)):
        if len(values) > least:
            level = median(values)
            if np.count_nonzero(np.abs(values - level) < PLAIN) > least:
                return np.asarray(np.abs(soft - level) < PLAIN)
    return np.zeros(soft.shape, bool)


def share(mask: Array) -> float:
    """Return the share of a mask that is true, or 0 if it has no pixels."""
    return float(np.count_nonzero(mask) / max(mask.size, 1))


def median(values: Array) -> float:
    """Return the upper median of a vector, which is several times quicker than numpy's."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
