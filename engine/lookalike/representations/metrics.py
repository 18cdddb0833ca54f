"""Distances between vectors."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array


@dataclass(frozen=True)
class Metric:
    name: str
    distances: Callable[[Array, Array], Array] = field(repr=False)
    """From one (n_values,) vector to each row of an (n_rows, n_values) matrix."""
    is_euclidean: bool = field(default=False, repr=False)
    """Whether it puts vectors in the order of their Euclidean distances, once `normalised`."""
    ignores_length: bool = field(default=False, repr=False)
    squared: "Metric | None" = field(default=None, repr=False)
    """A form that starts at 0 and grows as a squared distance does, unless it does so itself."""

    @property
    def for_graphs(self) -> "Metric":
        return self.squared or self

    def normalised(self, vectors: Array) -> Array:
        """Bring (..., n_values) vectors to unit length, if their lengths do not count."""
        if not self.ignores_length:
            return vectors
        lengths = np.linalg.norm(vectors.astype(np.float64), axis=-1, keepdims=True)
        return np.asarray(vectors / np.where(lengths > 0, lengths, 1), np.float32)


@compiled(fastmath=True)
def _squared_distances(one: Array, table: Array, unit: int, out: Array) -> None:
    for n in range(len(table)):
        other, total = table[n], np.int32(0)
        for d in range(len(one)):
            gap = np.int32(np.int32(one[d]) - np.int32(other[d]))
            total = np.int32(total + gap * gap)
        out[n] = total / unit


def int8_distances(vector: Array, matrix: Array, unit: int) -> Array:
    """Measure squared distances between int8 vectors, and divide them by `unit`."""
    out = np.empty(len(matrix), np.float32)
    _squared_distances(np.array(vector), matrix, unit, out)
    return out


def _squared_euclidean(vector: Array, matrix: Array) -> Array:
    gaps = matrix - vector
    return np.asarray(np.einsum("nd,nd->n", gaps, gaps, dtype=np.float64))


def _euclidean(vector: Array, matrix: Array) -> Array:
    return np.asarray(np.linalg.norm(matrix - vector, axis=1), np.float64)


def _one_less_cosine(unit_vector: Array, unit_rows: Array) -> Array:
    return _squared_euclidean(unit_vector, unit_rows) / 2


def _minus_intersection(vector: Array, matrix: Array) -> Array:
    filled = np.flatnonzero(vector)
    return np.asarray(-np.minimum(matrix[:, filled], vector[filled]).sum(axis=1, dtype=np.float64))


def _one_less_intersection(vector: Array, matrix: Array) -> Array:
    return np.asarray((1 + _minus_intersection(vector, matrix)).clip(0))


def _relative_l1(vector: Array, matrix: Array) -> Array:
    return np.asarray((np.abs(matrix - vector) / (1 + matrix + vector)).sum(1, dtype=np.float64))


SQUARED_EUCLIDEAN = Metric("squared", _squared_euclidean, is_euclidean=True)
EUCLIDEAN = Metric("euclidean", _euclidean, is_euclidean=True, squared=SQUARED_EUCLIDEAN)
COSINE = Metric("cosine", _one_less_cosine, is_euclidean=True, ignores_length=True)
INTERSECTION = Metric(
    "minus_intersection",
    _minus_intersection,
    squared=Metric("one_less_intersection", _one_less_intersection),
)
"""Histogram intersection (Swain and Ballard, 1991), negated."""
RELATIVE_L1 = Metric("relative_l1", _relative_l1)
"""The distance that Huang and colleagues give for correlograms."""
