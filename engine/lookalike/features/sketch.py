"""A sketch: what a mixture of 8x8 patches cannot see, as one short vector of small integers.

It holds how energy is shared among frequency bands at three scales, how those bands and the
colours vary together, and a histogram of the colours. Its parts are weighted so that a squared
distance between sketches can be added to a divergence between mixtures.
"""

import math

import numpy as np

from lookalike.features.extractor import Extractor
from lookalike.images.patches import PATCH_SIDE, in_colour, spread_patches
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.spectral.summaries import (
    COLOUR_BINS,
    colour_places,
    log_covariance,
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


def sketch_columns(*, texture: bool, brightness: bool, colour: bool) -> slice:
    """Select parts of a sketch, which holds texture, then brightness, then colour."""
    stop = None if colour else _N_GREY if brightness else _N_TEXTURE
    return slice(0 if texture else _N_TEXTURE, stop)


def _band_means() -> Array:
    """(9, 64): each row averages the DCT's coefficients in one of three rings and three angles."""
    down, across = np.divmod(zigzag(), PATCH_SIDE)
    rings = np.digitize(np.hypot(down, across), [0.5, 2.5, 4.5])
    angles = np.digitize(np.arctan2(down, across), [0.45, 1.12])
    bands = np.array([(rings == r) & (angles == a) for r in (1, 2, 3) for a in range(3)])
    return np.asarray(bands / bands.sum(axis=1, keepdims=True), np.float32)


_BAND_MEANS, _DCT = _band_means(), dct_filters().astype(np.float32)


def _at_one_scale(patches: Array) -> tuple[list[Array], list[Array], Array]:
    """Texture, brightness and colour, from (3, n_patches, 64) patches in YBR."""
    luminance, chroma = _DCT @ patches[0].T, _DCT[:_N_LOW] @ patches[1:].swapaxes(1, 2)
    powers = _BAND_MEANS @ np.square(luminance)
    bands, total = np.log(np.sqrt(powers) + 1.5), np.log(np.sqrt(powers.mean(axis=0)) + 1.5)
    shares = _SHARE * root_histograms((bands - total) * 1.75 + 4.25, _SHARE_BINS)
    grey = np.vstack([bands, patches[0, :, 27] / 40])
    tints = [patches[1:, :, 27] / 15, np.log(np.sqrt(np.square(chroma[:, 1:]).mean(axis=1)) + 1.5)]
    # Brightness comes last in both, so that its row can be cut off the triangle.
    among_bands = _BANDS * log_covariance(grey, 0.01)
    among_low = _LOW * log_covariance(luminance[_N_LOW - 1 :: -1], 2)
    with_colour = _BANDS * log_covariance(np.vstack([grey, *tints]), 0.01)
    return (
        [shares, among_bands[: -len(grey)], among_low[:-_N_LOW]],
        [among_bands[-len(grey) :], among_low[-_N_LOW:]],
        with_colour[len(among_bands) :],
    )


def sketch(pixels: Pixels, mask: Array | None = None) -> Array:
    texture: list[Array] = []
    brightness: list[Array] = []
    colour: list[Array] = []
    for count in _N_PATCHES:
        patches = in_colour(spread_patches(pixels, count, mask))
        if not texture:
            spots = patches[:, :, _SPOTS].reshape(3, -1)
        own = _at_one_scale(patches)
        texture, brightness, colour = texture + own[0], brightness + own[1], [*colour, own[2]]
        if min(pixels.shape[:2]) >= 3 * PATCH_SIDE and count != _N_PATCHES[-1]:
            pixels = resize(pixels, pixels.shape[0] // 2, pixels.shape[1] // 2)
    level = spots[:1] / 256 + 0.5
    brightness.append(_LEVELS * root_histograms(level * (_LEVEL_BINS - 1), _LEVEL_BINS))
    colour.append(_COLOURS * root_joint_histogram(colour_places(spots), COLOUR_BINS))
    whole = np.concatenate([*texture, *brightness, *colour])
    return np.asarray(np.rint(whole * STEPS_PER_UNIT).clip(-127, 127), np.int8)


class Sketches(Extractor):
    """One row of int8."""

    key = "sketch/1"

    def extract(self, pixels: Pixels) -> Array:
        return sketch(pixels)[None]

    def extract_masked(self, pixels: Pixels, mask: Array) -> Array:
        return sketch(pixels, mask)[None]
