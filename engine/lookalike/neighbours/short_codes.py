"""Short codes of long vectors, which can all be compared with a query in a moment."""

from typing import NamedTuple, Self

import numpy as np

from lookalike.images.pixels import Array
from lookalike.representations.metrics import int8_distances
from lookalike.subspaces.pca import principal_components

LENGTH = 128
N_LEARNED_FROM = 4096
_CLIPPED_SHARE = 1e-4


class Quantiser(NamedTuple):
    """The leading principal coordinates, turned so that all have one range, as bytes."""

    centre: Array
    axes: Array

    @classmethod
    def learn(cls, vectors: Array) -> Self:
        """Fit it to (n_vectors, n_dimensions) vectors."""
        centre = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred = vectors - centre
        if centred.shape[1] <= len(centred):
            axes = np.linalg.eigh(centred.T @ centred)[1][:, -LENGTH:]
        else:  # a plug-in's vectors may be too long for their covariance to be held
            axes = principal_components(centred)[1][:LENGTH].T
        axes = axes @ np.linalg.qr(np.random.default_rng(0).normal(size=[axes.shape[1]] * 2))[0]
        most = np.quantile(np.abs(centred @ axes), 1 - _CLIPPED_SHARE) or 1
        return cls(centre, (axes * 127 / most).astype(np.float32))

    def encode(self, vectors: Array) -> Array:
        return np.asarray(np.rint((vectors - self.centre) @ self.axes).clip(-127, 127), np.int8)


class Codes(NamedTuple):
    """The (n_rows, LENGTH) short codes of a matrix, and what made them."""

    coder: Quantiser
    table: Array

    def distances(self, vector: Array) -> Array:
        return int8_distances(self.coder.encode(vector), self.table, 1)
