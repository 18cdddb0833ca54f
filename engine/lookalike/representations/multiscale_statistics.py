"""A sketch: what a mixture of 8x8 patches cannot see, as one short vector of small integers.

It holds how energy is shared among frequency bands at three scales, how those bands and the
colours vary together, and a histogram of the colours. Its parts are weighted so that a squared
distance between sketches can be added to a divergence between mixtures.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.images.patches import PATCH_SIDE, in_colour, spread_patches
from lookalike.images.pixels import Array, Pixels
from lookalike.images.shrinking import shrink
from lookalike.representations.metrics import int8_distances
from lookalike.representations.representation import Representation
from lookalike.spectral.summaries import (
    COLOUR_BINS,
    colour_places,
    log_triangle,
    root_histograms,
    root_joint_histogram,
)
from lookalike.transforms.dct import dct_filters, zigzag

STEPS_PER_UNIT = 24
_N_PATCHES = (1024, 768, 512)  # at full, half and quarter size
_N_BANDS, _N_LOW = 9, 10
_SHARE_BINS, _LEVEL_BINS = 7, 12
_SHARE, _BANDS, _LOW, _LEVELS, _COLOURS = map(math.sqrt, (2, 0.25, 0.05, 2, 14))
_SPOTS = [9, 13, 41, 45]  # the pixels of a patch that the histograms count


def _triangle(side: int) -> int:
    return side * (side + 1) // 2


_N_TEXTURE = 3 * (_N_BANDS * _SHARE_BINS + _triangle(_N_BANDS) + _triangle(_N_LOW - 1))
_N_GREY = _N_TEXTURE + 3 * (_N_BANDS + 1 + _N_LOW) + _LEVEL_BINS


def _band_means() -> Array:
    """(9, 64): each row averages the DCT's coefficients in one of three rings and three angles."""
    down, across = np.divmod(zigzag(), PATCH_SIDE)
    rings = np.digitize(np.hypot(down, across), [0.5, 2.5, 4.5])
    angles = np.digitize(np.arctan2(down, across), [0.45, 1.12])
    bands = np.array([(rings == r) & (angles == a) for r in (1, 2, 3) for a in range(3)])
    return np.asarray(bands / bands.sum(axis=1, keepdims=True), np.float32)


_BAND_MEANS, _DCT = _band_means(), dct_filters().astype(np.float32)
_CENTRE, _CENTRE_SCALES = 27, np.array([[40], [15], [15]], np.float32)  # a pixel, and Y, B, R's


def _covariance(rows: Array) -> Array:
    """That of the rows of (n_rows, n_patches), which it centres in place."""
    rows -= np.add.reduce(rows, axis=1, keepdims=True) / rows.shape[1]
    return np.asarray(rows @ rows.T / np.float64(rows.shape[1]))


def _at_one_scale(patches: Array) -> tuple[Array, Array, Array]:
    """Return the bands' places in their histograms, and two covariances.

    One is of the bands, brightness, two tints and their two contrasts; the other is of the lowest
    frequencies, with brightness last. `patches` is (3, n_patches, 64), in YBR.
    """
    luminance, chroma = _DCT @ patches[0].T, _DCT[1:_N_LOW] @ patches[1:].mT
    low = luminance[_N_LOW - 1 :: -1].copy()
    bands = _BAND_MEANS @ np.square(luminance, out=luminance)
    contrasts = np.einsum("cfn,cfn->cn", chroma, chroma) / (_N_LOW - 1)
    powers = np.concatenate([bands, contrasts, np.add.reduce(bands, keepdims=True) / _N_BANDS])
    bands, contrasts, overall = np.split(np.log(np.sqrt(powers) + 1.5), [_N_BANDS, -1])
    rows = np.concatenate([bands, patches[..., _CENTRE] / _CENTRE_SCALES, contrasts])
    return (bands - overall) * 1.75 + 4.25, _covariance(rows), _covariance(low)


def sketch(pixels: Pixels, mask: Array | None = None) -> Array:
    scales: list[tuple[Array, Array, Array]] = []
    for count in _N_PATCHES:
        patches = in_colour(spread_patches(pixels, count, mask))
        if not scales:
            spots = patches[:, :, _SPOTS].reshape(3, -1)
        places, bands, low = _at_one_scale(patches)
        scales.append((_SHARE * root_histograms(places, _SHARE_BINS), bands, low))
        if min(pixels.shape[:2]) >= 3 * PATCH_SIDE and count != _N_PATCHES[-1]:
            pixels = shrink(pixels, pixels.shape[0] // 2, pixels.shape[1] // 2)
    shares, bands, lows = map(np.array, zip(*scales, strict=True))
    n_grey = _N_BANDS + 1  # brightness is last, so that its row can be cut off each triangle
    grey, low = (
        _BANDS * log_triangle(bands[:, :n_grey, :n_grey], 0.01),
        _LOW * log_triangle(lows, 2),
    )
    texture = [np.hstack([shares, grey[:, :-n_grey], low[:, :-_N_LOW]]).ravel()]
    brightness = [np.hstack([grey[:, -n_grey:], low[:, -_N_LOW:]]).ravel()]
    colour = [_BANDS * log_triangle(bands, 0.01)[:, _triangle(n_grey) :].ravel()]
    level = spots[:1] / 256 + 0.5
    brightness.append(_LEVELS * root_histograms(level * (_LEVEL_BINS - 1), _LEVEL_BINS))
    colour.append(_COLOURS * root_joint_histogram(colour_places(spots), COLOUR_BINS))
    whole = np.concatenate([*texture, *brightness, *colour])
    return np.asarray(np.rint(whole * STEPS_PER_UNIT).clip(-127, 127), np.int8)


@dataclass(frozen=True, eq=False)
class Sketches(Representation):
    """One row of int8. Its squared distance is cheap enough to make a shortlist with."""

    aspect: str = "both"

    key, cue_title = "sketch/1", "Coarse texture and colour"

    @property
    def distance_key(self) -> str:
        return f"squared/{self.aspect}"

    def encode(self, pixels: Pixels) -> Array:
        return sketch(pixels)[None]

    def encode_masked(self, pixels: Pixels, mask: Array) -> Array:
        return sketch(pixels, mask)[None]

    def pack(self, codes: Sequence[Array], channels: int) -> Array:
        """Keep the aspect's part of each row, which holds texture, then brightness, then colour."""
        start = _N_TEXTURE if self.aspect == "colour" else 0
        stop = None if channels == 3 else _N_TEXTURE if self.aspect == "texture" else _N_GREY
        return np.ascontiguousarray(np.concatenate(codes)[:, start:stop])

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        return int8_distances(descriptor, matrix, STEPS_PER_UNIT**2)
