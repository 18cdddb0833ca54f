"""Choosing filters by validation inside a training set."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from lookalike.classifiers.classifier import class_starts, squared_distances
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.spectral.banks import BANK_SIZE

_MOST_IMAGES = 400


def select_filters(histograms: Array, classes: Array, check: Callable[[], object]) -> list[int]:
    """Choose filters greedily, from (n_images, n_filters, n_bins) histograms.

    The next is the one under which each image, left out, is by the widest margin nearer to its own
    label than to any other.
    """
    sizes = np.bincount(classes)
    places = np.arange(len(classes)) - class_starts(classes)[classes]
    kept = (places < max(_MOST_IMAGES // len(sizes), 4)) & (sizes[classes] > 1)
    some = np.flatnonzero(kept)[:_MOST_IMAGES]
    same = classes[some, None] == classes[some]
    if same.all():
        raise LookalikeError("Choosing filters needs two labels with two training images each.")
    apart = [squared_distances(rows, rows) for rows in histograms[some].swapaxes(0, 1)]
    to_own = np.where(same & ~np.eye(len(some), dtype=bool), 0, np.inf).astype(np.float32)
    to_others = np.where(same, np.inf, 0).astype(np.float32)
    chosen: list[int] = []

    def merit(index: int) -> float:
        own, other = ((total + apart[index]).min(axis=1) + 1e-6 for total in (to_own, to_others))
        return float(expit(4 * np.log(other / own)).mean())

    while len(chosen) < min(BANK_SIZE, len(apart)):
        check()
        chosen.append(max((n for n in range(len(apart)) if n not in chosen), key=merit))
        to_own, to_others = to_own + apart[chosen[-1]], to_others + apart[chosen[-1]]
    return chosen
