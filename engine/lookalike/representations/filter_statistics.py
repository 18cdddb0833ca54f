"""Histograms and covariances of 34 filters, whole, in bands and in a grid."""

import math
from functools import cache, lru_cache

import numpy as np
from scipy import fft, ndimage

from lookalike.images.colour import MID_GREY, RGB_TO_YBR
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, rescale
from lookalike.representations.representation import Representation
from lookalike.spectral.filters import GRADIENTS, TAP_UNIT, gabor, laplacian
from lookalike.spectral.histograms import wrapped
from lookalike.spectral.summaries import (
    COLOUR_BINS,
    colour_places,
    log_moments,
    root_histograms,
    root_joint_histogram,
)

_SMALL = (*GRADIENTS, *map(laplacian, (0.7, 1, 2, 4)))
_GABORS = [
    gabor(w, d, odd=odd) for w in (3, 5, 9) for d in (0, 45, 90, 135) for odd in (False, True)
]
_LAYOUT_SIDE = 64
_MOST_PIXELS = 128 * 128  # that are counted
_RIM = 8  # mirrored, since wrapping round would draw false edges
_LEVELS, _JOINT_BINS = 6, 8

Block = tuple[str, slice]


@lru_cache(maxsize=8)
def _spectra(shape: tuple[int, ...]) -> Array:
    taps = np.array([wrapped(one.taps, shape) for one in (*_SMALL, *_GABORS)], np.float32)
    return fft.rfft2(taps / TAP_UNIT)


def _planes(pixels: Pixels) -> tuple[Array, Array]:
    """Centred Y or YBR, and the responses to Y, both thinned out on a large picture."""
    centred = np.subtract(pixels, MID_GREY, dtype=np.float32)
    colour = centred[None] if pixels.ndim == 2 else np.tensordot(RGB_TO_YBR, centred, (1, 2))
    height, width = pixels.shape[:2]
    ends = [fft.next_fast_len(side + 2 * _RIM, real=True) - side - _RIM for side in (height, width)]
    padded = np.pad(colour[0], [(_RIM, end) for end in ends], "reflect")
    responses = fft.irfft2(_spectra(padded.shape) * fft.rfft2(padded), padded.shape)
    step = math.ceil(math.sqrt(height * width / _MOST_PIXELS))
    kept = responses[:, _RIM : _RIM + height : step, _RIM : _RIM + width : step]
    return colour[:, ::step, ::step], kept


class _Maps:
    """For each pixel, its places in the histograms and its rows of the covariance."""

    def __init__(self, pixels: Pixels) -> None:
        self.colour, responses = _planes(pixels)
        chroma = np.arcsinh(self.colour[1:] / 4) * 1.8 + 7
        grey = self.colour[:1] * (14 / 256) + 7
        self.places = np.concatenate([np.arcsinh(responses / 2) * 1.5 + 7, grey, chroma])
        energies = np.hypot(responses[len(_SMALL) :: 2], responses[len(_SMALL) + 1 :: 2])
        rows = [
            np.arcsinh(responses / 4) * 4,
            np.sqrt(energies) * 3,
            (self.colour[:1] + MID_GREY) / 8,
        ]
        self.rows = np.concatenate([*rows, self.colour[1:] / 4, np.full_like(grey, 8)])

    def histograms(self, part: tuple[slice, slice]) -> Array:
        return root_histograms(self.places[:, *part], 15)

    def moments(self, part: tuple[slice, slice]) -> Array:
        return log_moments(self.rows[:, *part], 0.3)

    def by_brightness(self) -> Array:
        """The small filters' histograms at each level of the brightness around them."""
        around = ndimage.gaussian_filter(self.colour[0], 1) / 256 + 0.5
        levels = (around * _LEVELS).clip(0, _LEVELS - 1).astype(int)
        bins = (self.places[: len(_SMALL)] / 2 + 0.5).clip(0, _JOINT_BINS - 1).astype(int)
        cells = (np.arange(len(_SMALL))[:, None, None] * _LEVELS + levels) * _JOINT_BINS + bins
        counts = np.bincount(cells.ravel(), minlength=len(_SMALL) * _LEVELS * _JOINT_BINS)
        return np.sqrt(counts / levels.size)


def _parts(pixels: Pixels) -> list[tuple[str, Array]]:
    """Compute the vector's stretches, each after the name of its layout."""
    small = rescale(pixels, _LAYOUT_SIDE / max(pixels.shape[:2]), shortest=PATCH_SIDE)
    fine = _Maps(pixels)
    coarse, every = fine if small is pixels else _Maps(small), slice(None)
    height, width = coarse.places.shape[1:]

    def down(start: int, stop: int) -> slice:
        return slice(start * height // 4, stop * height // 4)

    halves = (slice(width // 2), slice(width // 2, None))
    whole = np.concatenate([maps.histograms((every, every)) for maps in (fine, coarse)])
    parts = [
        ("whole", whole),
        ("whole", fine.moments((every, every))),
        ("whole", fine.by_brightness()),
        ("bands", np.concatenate([coarse.histograms((down(n, n + 1), every)) for n in range(4)])),
        ("bands", np.concatenate([coarse.moments((down(n, n + 2), every)) for n in range(3)])),
        (
            "grid",
            np.concatenate(
                [coarse.histograms((down(n, n + 2), h)) for n in (0, 2) for h in halves]
            ),
        ),
    ]
    if pixels.ndim == 3:
        parts.append(("whole", root_joint_histogram(colour_places(fine.colour), COLOUR_BINS)))
    return parts


class FilterStatistics(Representation):
    """What the best recogniser is given: one long vector, whose parts `blocks` lists."""

    key = "filter statistics"

    def encode(self, pixels: Pixels) -> Array:
        return np.concatenate([vector for _, vector in _parts(pixels)]).astype(np.float16)


@cache
def blocks(length: int) -> list[Block]:
    """The layout that each stretch of a vector of this length belongs to."""
    for shape in ((PATCH_SIDE, PATCH_SIDE), (PATCH_SIDE, PATCH_SIDE, 3)):
        parts = _parts(np.zeros(shape, np.uint8))
        ends = np.cumsum([len(vector) for _, vector in parts]).tolist()
        if ends[-1] == length:
            return [
                (name, slice(end - len(v), end)) for (name, v), end in zip(parts, ends, strict=True)
            ]
    raise ValueError(f"{length} is not the length of these statistics")
