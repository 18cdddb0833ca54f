"""Summaries of filter responses whose Euclidean distances mean something."""

from functools import cache

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array


@compiled(inlined=True)
def _split(place: float, n_bins: int) -> tuple[int, float]:
    place = 0.0 if place < 0 else place if place < n_bins - 1.001 else n_bins - 1.001
    return int(place), place - int(place)


@compiled()
def _count(places: Array, counts: Array) -> None:
    for row in range(len(places)):
        for place in places[row]:
            low, share = _split(place, counts.shape[1])
            counts[row, low] += 1 - share
            counts[row, low + 1] += share


@compiled()
def _count_jointly(places: Array, counts: Array) -> None:
    for n in range(places.shape[1]):
        i, a = _split(places[0, n], counts.shape[0])
        j, b = _split(places[1, n], counts.shape[1])
        k, c = _split(places[2, n], counts.shape[2])
        for x, first in ((i, 1 - a), (i + 1, a)):
            for y, share in ((j, first * (1 - b)), (j + 1, first * b)):
                counts[x, y, k] += share * (1 - c)
                counts[x, y, k + 1] += share * c


def root_histograms(places: Array, n_bins: int) -> Array:
    """Square roots of each row's shares. A place is divided between the bins either side of it."""
    rows = np.ascontiguousarray(places.reshape(len(places), -1), np.float32)
    counts = np.zeros((len(rows), n_bins))
    _count(rows, counts)
    return np.ravel(np.sqrt(counts / rows.shape[1]))


def root_joint_histogram(places: Array, shape: tuple[int, int, int]) -> Array:
    """The same for three rows together."""
    rows, counts = np.ascontiguousarray(places.reshape(3, -1), np.float32), np.zeros(shape)
    _count_jointly(rows, counts)
    return np.ravel(np.sqrt(counts / rows.shape[1]))


def colour_places(ybr: Array) -> Array:
    """Place centred YBR among `COLOUR_BINS`, which are finest near grey, where most colours lie."""
    size = np.abs(ybr[1:]) / 8
    arcsinh = np.copysign(np.log(size + np.sqrt(size * size + 1)), ybr[1:])  # numpy's is slow
    return np.concatenate([ybr[:1] * (3 / 256) + 1.5, arcsinh * 1.7 + 4])


COLOUR_BINS = (4, 9, 9)


def log_triangle(moments: Array, floor: float) -> Array:
    """The logarithms of (..., n, n) moments: their lower triangles, scaled to keep distances."""
    (values, vectors), (kept, scales) = np.linalg.eigh(moments), _triangle(moments.shape[-1])
    logarithm = (vectors * np.log(np.maximum(values, 0) + floor)[..., None, :]) @ vectors.mT
    return np.asarray(logarithm[..., kept] * scales)


@cache
def _triangle(side: int) -> tuple[Array, Array]:
    kept = np.tri(side, dtype=bool)
    return kept, np.sqrt(2 - np.eye(side))[kept]


def log_moments(rows: Array, floor: float) -> Array:
    rows = rows.reshape(len(rows), -1)
    return log_triangle((rows @ rows.T / rows.shape[1]).astype(np.float64), floor)
