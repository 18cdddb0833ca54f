"""The multiresolution simultaneous autoregressive texture model (Mao and Jain, 1992)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lookalike.images.colour import MID_GREY, with_channels
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import central
from lookalike.representations.metrics import Metric
from lookalike.representations.representation import Representation

SCALES = (1, 2, 3)
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
# A window is 3x3 blocks of 7x7 pixels, so that overlapping windows share their blocks' sums.
_BLOCK, _BLOCKS_PER_WINDOW = 7, 3
# Both keep flat areas and tiny images solvable, and are negligible for any real texture.
_RIDGE, _COVARIANCE_FLOOR = 1e-2, 1e-5


def window_features(pixels: Pixels, scale: int) -> Array:
    """(n_windows, 5): the least-squares weights of four opposite neighbour pairs, and the error."""
    grey = with_channels(pixels, 1).astype(np.float64) - MID_GREY
    rows, columns = (side // _BLOCK for side in grey.shape)
    padded = np.pad(grey, scale, mode="reflect")

    def moved(y: int, x: int) -> Array:
        return padded[scale * (1 + y) :, scale * (1 + x) :][: rows * _BLOCK, : columns * _BLOCK]

    neighbours = [moved(y, x) + moved(-y, -x) for y, x in _DIRECTIONS]
    planes = np.stack([*neighbours, moved(0, 0), np.ones_like(neighbours[0])])
    blocks = planes.reshape(6, rows, _BLOCK, columns, _BLOCK).transpose(1, 3, 0, 2, 4)
    blocks = blocks.reshape(rows, columns, 6, _BLOCK**2)
    sums = blocks @ blocks.swapaxes(2, 3)
    for axis in (0, 1):
        span = min(_BLOCKS_PER_WINDOW, sums.shape[axis])
        sums = sum(np.moveaxis(sliding_window_view(sums, span, axis), -1, 0))
    moments = (sums / sums[..., 5:, 5:]).reshape(-1, 6, 6)
    covariance = moments[:, :5, :5] - moments[:, :5, 5:] * moments[:, 5:, :5]
    among, with_centre = covariance[:, :4, :4] + _RIDGE * np.eye(4), covariance[:, :4, 4]
    weights = np.linalg.solve(among, with_centre[..., None])[..., 0]
    error = np.sqrt(np.maximum(covariance[:, 4, 4] - np.vecdot(weights, with_centre), 0))
    return np.column_stack([weights, error])


@dataclass(frozen=True, eq=False)
class Mrsar(Representation):
    """(16, 15): the mean of the windows' features, above the matrix that whitens them."""

    metric: Metric | None = field(default=None, kw_only=True)

    key, distance_key = "mrsar", "mahalanobis"

    def encode(self, pixels: Pixels) -> Array:
        windows = np.hstack([window_features(central(pixels), scale) for scale in SCALES])
        centred = windows - windows.mean(axis=0)
        covariance = centred.T @ centred / len(windows) + _COVARIANCE_FLOOR * np.eye(len(centred.T))
        whitener = np.linalg.inv(np.linalg.cholesky(covariance))
        return np.vstack([windows.mean(axis=0), whitener]).astype(np.float32)

    def pack(self, codes: Sequence[Array], channels: int) -> Array:
        return np.stack(codes)

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        """Measure from the query's mean to each picture's, under that one's covariance."""
        whitened = matrix[:, 1:] @ (descriptor[0] - matrix[:, 0])[..., None]
        return np.asarray(np.linalg.norm(whitened[..., 0].astype(np.float64), axis=1))
