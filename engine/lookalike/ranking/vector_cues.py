"""Cues on features that are vectors."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from lookalike.compiling import compiled
from lookalike.features.extractor import Extractor, stack_alike
from lookalike.features.histograms import PixelCounts
from lookalike.features.mrsar import Mrsar
from lookalike.features.sketch import STEPS_PER_UNIT, Sketches, sketch_columns
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box, crop
from lookalike.ranking.cue import Cue

Metric: TypeAlias = Callable[[Array, Array], Array]
"""From one vector to each row of a matrix."""


def euclidean(vector: Array, matrix: Array) -> Array:
    return np.asarray(np.linalg.norm(matrix - vector, axis=1), np.float64)


def minus_intersection(vector: Array, matrix: Array) -> Array:
    """Histogram intersection (Swain and Ballard, 1991), negated."""
    filled = np.flatnonzero(vector)
    return np.asarray(-np.minimum(matrix[:, filled], vector[filled]).sum(axis=1, dtype=np.float64))


def relative_l1(vector: Array, matrix: Array) -> Array:
    return np.asarray((np.abs(matrix - vector) / (1 + matrix + vector)).sum(1, dtype=np.float64))


class Vectors(Cue):
    """A metric on features whose first row is for grey, and whose last is for colour."""

    def __init__(self, extractor: Extractor, metric: Metric) -> None:
        self.extractor, self._metric, self.key = extractor, metric, metric.__name__

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        return stack_alike(
            [one[0 if channels == 1 else -1] for one in features], self.extractor.key
        )

    def describe(self, pixels: Pixels, channels: int, box: Box | None = None) -> Array:
        if isinstance(self.extractor, PixelCounts):  # one of its two rows is enough
            return self.extractor.vector(crop(pixels, box), channels)
        return super().describe(pixels, channels, box)

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        if descriptor.size != matrix[0].size:
            stack_alike([descriptor, matrix[0]], self.extractor.key)  # which says what is wrong
        return self._metric(descriptor, matrix)


class Mahalanobis(Cue):
    """From the query's mean MRSAR features to each picture's, under that one's covariance."""

    extractor, key = Mrsar(), "mahalanobis"

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        return np.stack(features)

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        whitened = matrix[:, 1:] @ (descriptor[0] - matrix[:, 0])[..., None]
        return np.asarray(np.linalg.norm(whitened[..., 0].astype(np.float64), axis=1))


@compiled(fastmath=True)
def _squared_distances(one: Array, table: Array, unit: int, out: Array) -> None:
    for n in range(len(table)):
        other, total = table[n], np.int32(0)
        for d in range(len(one)):
            gap = np.int32(np.int32(one[d]) - np.int32(other[d]))
            total = np.int32(total + gap * gap)
        out[n] = total / unit


def int8_distances(one: Array, matrix: Array, unit: int) -> Array:
    """Measure between int8 vectors, and divide by the squared length that counts as 1."""
    out = np.empty(len(matrix), np.float32)
    _squared_distances(np.array(one), matrix, unit, out)
    return out


class SketchDistance(Cue):
    """The squared distance between sketches, which is cheap enough to make a shortlist with."""

    extractor, title = Sketches(), "Coarse texture and colour"

    def __init__(self, aspect: str = "both") -> None:
        self._aspect, self.key = aspect, f"squared/{aspect}"

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        texture, brightness = self._aspect != "colour", self._aspect != "texture"
        columns = sketch_columns(texture=texture, brightness=brightness, colour=channels == 3)
        return np.ascontiguousarray(np.concatenate(features)[:, columns])

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        return int8_distances(descriptor, matrix, STEPS_PER_UNIT**2)
