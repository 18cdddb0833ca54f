"""Finding the pictures that are copies of each other: resized, cropped, mirrored or made grey."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from lookalike.images.alignment import SIDE, align
from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, resize, to_bytes
from lookalike.jobs import Progress, run_tasks

_WHOLE = 0.93  # of the area, above which a copy is not called cropped
_LEAST_AGREEMENT, _LEAST_IF_CROPPED = 0.94, 0.89  # a crop's cells never lie just where they did
_N_NEIGHBOURS, _N_TWINS, _TWIN_DISTANCE = 3, 2, 0.12
_BATCH = 256


class Match(NamedTuple):
    """Two rows that show one picture."""

    whole: int
    part: int
    is_cropped: bool
    is_mirrored: bool


def shrunk(thumbnails: Sequence[Pixels]) -> Array:
    return np.array([to_bytes(with_channels(resize(one, SIDE, SIDE), 1)) for one in thumbnails])


def _twins(pictures: Array) -> Array:
    """Pair the pictures with one broad layout, mirrored or not, whatever their colours."""
    cells = pictures.reshape(-1, 4, SIDE // 4, 4, SIDE // 4).mean(axis=(2, 4), dtype=np.float32)
    cells -= cells.mean(axis=(1, 2), keepdims=True)
    left, right = cells[..., :2], cells[..., :1:-1]
    points = np.hstack([left + right, np.abs(left - right)]).reshape(len(cells), -1)
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-6
    # Among equal points the tree would compare all with all.
    points += np.random.default_rng(0).normal(0, 1e-4, points.shape)
    near = KDTree(points).query(points, _N_TWINS + 1, eps=1, distance_upper_bound=_TWIN_DISTANCE)[1]
    return np.asarray(near)


def find_copies(
    pictures: Array, shapes: Array, neighbours: Array, progress: Progress
) -> list[Match]:
    """Align each `shrunk` picture with its nearest neighbours, and keep the pairs that agree."""
    others = np.hstack([neighbours[:, :_N_NEIGHBOURS], _twins(pictures)])
    pairs = np.column_stack([np.arange(len(others)).repeat(others.shape[1]), others.ravel()])
    pairs = pairs[(pairs[:, 0] != pairs[:, 1]) & (pairs[:, 1] < len(pictures))]
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    batches = [pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)]
    results = run_tasks(lambda some: align(pictures, shapes, some), batches, progress)
    agreeing = []
    for done, (batch, found) in enumerate(zip(batches, results, strict=True)):
        progress.report("Looking for copies", done * _BATCH, len(pairs))
        for pair, (agreement, share, mirrored, larger) in zip(
            batch.tolist(), found.tolist(), strict=True
        ):
            if agreement >= (_LEAST_IF_CROPPED if share < _WHOLE else _LEAST_AGREEMENT):
                whole, part = pair[::-1] if larger else pair
                agreeing.append((agreement, Match(whole, part, share < _WHOLE, bool(mirrored))))
    # A crop has one original, though two shots of one scene may both hold it.
    crops = {match.part: match for _, match in sorted(agreeing) if match.is_cropped}
    return [*crops.values(), *(match for _, match in agreeing if not match.is_cropped)]
