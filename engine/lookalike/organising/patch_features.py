"""The features by which inspection compares a picture's patches with those of good pictures."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.images.planes import blurred
from lookalike.networks.network import Network
from lookalike.representations.embedding import Embedding
from lookalike.representations.registry import LEARNED, find_representation

_CELL, _LEAST_CELLS = 10, 8  # pixels that filters are pooled over; cells along a side
_N_OCTAVES = 4
_VEIL = 20  # grey levels, added before the logarithm so that noise in shadows stays small
_FINE_SIDES = 1.5, 2  # the least and the most, in a network's usual sides


class PatchFeatures(NamedTuple):
    """A way to describe patches. Its `key` changes whenever its features would."""

    key: str
    describe: Callable[[Pixels, float], Sequence[Array]]
    """From a picture, and the usual side of the good ones, to some grids that each span it.

    A grid is (n_rows, n_columns, n_features).
    """
    has_mixed_units: bool
    """Whether its features must be standardised before they can be compared."""


def patch_features(method: str) -> PatchFeatures:
    """Find the features of "best" or of a representation, or refuse one that cannot run."""
    if method == "best" and LEARNED.problem:
        texture = patch_features("texture")
        return texture._replace(
            key=f"{texture.key} and peaks",
            describe=lambda pixels, side: [*texture.describe(pixels, side), filter_peaks(pixels)],
        )
    representation = LEARNED if method == "best" else find_representation(method, "segment")
    representation.require_available()
    if isinstance(representation, Embedding):
        return PatchFeatures(representation.key, partial(_tokens, representation.network), False)
    planes = representation.local_features
    assert planes is not None
    return PatchFeatures(
        representation.key, lambda pixels, _: [_means(planes(pixels), _cells(pixels))], True
    )


def filter_peaks(pixels: Pixels) -> Array:
    """Give each cell its strongest lines, spots and edges, and its mean curvatures, at each scale.

    A mean alone would hide a pit or a crack that is much finer than a cell. The filters act on the
    logarithm of the luminance, so that brighter light changes little.
    """
    plane = 100 * np.log(np.asarray(with_channels(pixels, 1), np.float32) + _VEIL)
    shape, parts = _cells(pixels), []
    for _ in range(_N_OCTAVES):
        plane = blurred(plane, 1)
        wide = np.pad(plane, 1, "edge")
        y, x = (wide[2:] - wide[:-2]) / 2, (wide[1:-1, 2:] - wide[1:-1, :-2]) / 2
        yy, xx = np.diff(wide[:, 1:-1], 2, axis=0), np.diff(wide[1:-1], 2, axis=1)
        xy = (y[:, 2:] - y[:, :-2]) / 2
        middle, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)  # of the Hessian's eigenvalues
        signed = np.array([middle + gap, middle - gap, yy, xx])
        peaks = np.concatenate([signed, -signed, np.abs([xy, x / 2, y[:, 1:-1] / 2])])
        for axis, n_cells in enumerate(shape, 1):
            starts = np.arange(n_cells) * peaks.shape[axis] // n_cells
            peaks = np.maximum.reduceat(peaks, starts, axis)
        parts += [np.moveaxis(peaks, 0, 2).clip(0), _means(np.abs([yy, xx, xy]), shape)]
        plane = plane[::2, ::2]
    return np.asarray(np.sqrt(np.dstack(parts)))


def _tokens(network: Network, pixels: Pixels, usual_side: float) -> list[Array]:
    """Return a network's last tokens, and earlier ones on a finer grid, for defects of any size."""
    assert network.patch_tokens is not None
    grids = [network.patch_tokens(pixels)]
    if network.middle_tokens is not None:
        fine = math.floor(np.clip(usual_side, *np.multiply(_FINE_SIDES, network.side)))
        grids.extend(network.middle_tokens(pixels, fine).astype(np.float16))  # to save memory
    elif network.dense_tokens is not None:
        grids.append(network.dense_tokens(pixels))
    return grids


def _cells(pixels: Pixels) -> tuple[int, int]:
    rows, columns = (min(max(round(n / _CELL), _LEAST_CELLS), n) for n in pixels.shape[:2])
    return rows, columns


def _means(planes: Array, shape: tuple[int, int]) -> Array:
    """Average (n_features, height, width) planes over cells, to (n_rows, n_columns, n_features)."""
    box = Image.Resampling.BOX
    return np.dstack([resize(np.asarray(plane, np.float32), *shape, box) for plane in planes])
