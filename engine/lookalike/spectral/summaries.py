"""Summaries of filter responses whose Euclidean distances mean something."""

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array

_kernel = compiled()


@_kernel
def _split(place: float, n_bins: int) -> tuple[int, float]:
    place = min(max(place, 0.0), n_bins - 1.001)
    return int(place), place - int(place)


@_kernel
def _count(places: Array, counts: Array) -> None:
    for row in range(len(places)):
        for place in places[row]:
            low, share = _split(place, counts.shape[1])
            counts[row, low] += 1 - share
            counts[row, low + 1] += share


@_kernel
def _count_jointly(places: Array, counts: Array) -> None:
    for n in range(places.shape[1]):
        i, a = _split(places[0, n], counts.shape[0])
        j, b = _split(places[1, n], counts.shape[1])
        k, c = _split(places[2, n], counts.shape[2])
        for x in range(2):
            for y in range(2):
                for z in range(2):
                    share = (a if x else 1 - a) * (b if y else 1 - b) * (c if z else 1 - c)
                    counts[i + x, j + y, k + z] += share


def root_histograms(places: Array, n_bins: int) -> Array:
    """Square roots of each row's shares. A place is divided between the bins either side of it."""
    rows = np.require(places.reshape(len(places), -1), np.float32, ["C", "W"])
    counts = np.zeros((len(rows), n_bins))
    _count(rows, counts)
    return np.ravel(np.sqrt(counts / rows.shape[1]))


def root_joint_histogram(places: Array, shape: tuple[int, int, int]) -> Array:
    """The same for three rows together."""
    rows, counts = np.require(places.reshape(3, -1), np.float32, ["C", "W"]), np.zeros(shape)
    _count_jointly(rows, counts)
    return np.ravel(np.sqrt(counts / rows.shape[1]))


def colour_places(ybr: Array) -> Array:
    """Place centred YBR among `COLOUR_BINS`, which are finest near grey, where most colours lie."""
    return np.concatenate([ybr[:1] * (3 / 256) + 1.5, np.arcsinh(ybr[1:] / 8) * 1.7 + 4])


COLOUR_BINS = (4, 9, 9)


def log_moments(rows: Array, floor: float) -> Array:
    """The logarithm of the rows' second moments: its lower triangle, scaled to keep distances."""
    rows = rows.reshape(len(rows), -1)
    values, vectors = np.linalg.eigh((rows @ rows.T / rows.shape[1]).astype(np.float64))
    logarithm = (vectors * np.log(values.clip(0) + floor)) @ vectors.T
    return np.asarray((logarithm * (2 - np.eye(len(rows))) ** 0.5)[np.tri(len(rows), dtype=bool)])


def log_covariance(rows: Array, floor: float) -> Array:
    return log_moments(rows - rows.mean(axis=1, keepdims=True), floor)
