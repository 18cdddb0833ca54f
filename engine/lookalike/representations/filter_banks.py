"""Filter banks. Each turns a picture into (n_features, n_rows, n_columns) planes that span it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from lookalike.images.colour import RGB_TO_YBR
from lookalike.images.pixels import Array, Pixels
from lookalike.images.planes import block_mean, blurred, interpolated
from lookalike.representations.representation import Representation

_EDGE_OCTAVES, _TEXTURE_OCTAVES = 4, 4
_TEXTURE_STEP, _POOLING = 4, 2
_GREY_BINS = np.linspace(8, 248, 7, dtype=np.float32)
_LEVELS = np.linspace(0, 255, 14, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class FilterBank(Representation):
    """A representation whose code is its local features, so that it serves Segment alone."""

    responses: Callable[[Pixels], Array] = field(repr=False)

    is_comparable = False

    @property
    def key(self) -> str:
        return f"bank/{self.name}"

    def encode(self, pixels: Pixels) -> Array:
        return self.responses(pixels)

    @property
    def local_features(self) -> Callable[[Pixels], Array]:
        return self.responses


def split_colour(pixels: Pixels) -> tuple[Array, list[Array]]:
    """Return the luminance, and the two planes of chroma if there is colour."""
    if pixels.ndim == 2:
        return pixels.astype(np.float32, copy=False), []
    grey, *chroma = (pixels @ weights for weights in RGB_TO_YBR)
    return grey, chroma


def _derivatives(plane: Array) -> tuple[Array, Array, Array, Array, Array]:
    """Return central differences by y, x, yy, xx and xy."""
    wide = np.pad(plane, 1, "edge")
    down, across, twice = wide[:, 1:-1], wide[1:-1], 2 * plane
    steps = wide[2:] - wide[:-2]
    return (
        steps[:, 1:-1] / 2,
        (across[:, 2:] - across[:, :-2]) / 2,
        down[2:] + down[:-2] - twice,
        across[:, 2:] + across[:, :-2] - twice,
        (steps[:, 2:] - steps[:, :-2]) / 4,
    )


def _scale_space(plane: Array) -> list[tuple[Array, int]]:
    """Blur by about 0.8, 1.5, 3, 6, 12 and 24 pixels, each with the factor it is shrunk by."""
    levels = [(fine := blurred(plane, 0.8), 1), (blurred(fine, 1.3), 1)]
    for octave in range(1, _EDGE_OCTAVES + 1):
        levels.append((blurred(block_mean(levels[-1][0], 2), 1.25), 2**octave))
    return levels


def edges(pixels: Pixels) -> Array:
    """Brightness, contrast, slope and curvature at six scales, and colour, for every pixel."""
    grey, chroma = split_colour(pixels)
    means, planes = [], []
    for level, factor in _scale_space(grey):
        y, x, yy, xx, xy = _derivatives(level)
        middle, gap = (xx + yy) / 2, np.sqrt(np.square((xx - yy) / 2) + np.square(xy))
        slope = np.sqrt(np.sqrt(y * y + x * x))
        means.append(interpolated(level, grey.shape, factor))
        planes += [interpolated(p, grey.shape, factor) for p in (slope, middle + gap, middle - gap)]
    planes += [means[1], means[-1], means[1] - means[-1], means[1] - means[-2]]
    planes += [finer - coarser for finer, coarser in pairwise(means)]
    for plane in chroma:
        planes += [interpolated(p, grey.shape, factor) for p, factor in _scale_space(plane)[::2]]
    return np.array(planes)


def brightness(pixels: Pixels) -> Array:
    """How near each pixel is to each of some grey levels, so that a narrow band can be a class."""
    grey, step = blurred(split_colour(pixels)[0], 1.5), _LEVELS[1]
    return np.array([(1 - np.abs(grey - level) / step).clip(0) for level in _LEVELS])


def texture(pixels: Pixels) -> Array:
    """The energy of ten filters at four scales, and a histogram, around every fourth pixel."""
    grey, chroma = split_colour(pixels)
    shape = -(-grey.shape[0] // _TEXTURE_STEP), -(-grey.shape[1] // _TEXTURE_STEP)

    def pooled(plane: Array, factor: int = 1) -> Array:
        cells = block_mean(plane, max(_TEXTURE_STEP // factor, 1))
        sigma = _POOLING * max(factor / 3, 1) ** 0.7 / max(factor / _TEXTURE_STEP, 1)
        return interpolated(blurred(cells, sigma), shape)

    planes = [pooled(plane) for plane in (grey, *chroma)]
    planes += [np.sqrt(pooled((1 - np.abs(grey - level) / 40).clip(0))) for level in _GREY_BINS]
    for octave in range(_TEXTURE_OCTAVES):
        y, x, yy, xx, xy = _derivatives(blurred(grey, 0.6) if octave else grey)
        dark, bright = (xx + yy).clip(0), (-xx - yy).clip(0)
        energies = [*map(np.abs, (y, x, y + x, y - x, yy, xx, xy)), dark, dark**2, bright**2]
        planes += [np.log(pooled(energy, 2**octave) + 0.3) for energy in energies]
        grey = block_mean(blurred(grey, 0.7), 2)
    return np.array(planes)
