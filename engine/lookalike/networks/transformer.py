"""The parts of a vision transformer: pre-norm encoder blocks, patches and position embeddings."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from lookalike.images.pixels import Array, Pixels

EPSILON = 1e-6
_GELU_SCALE, _GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715
Grid = tuple[int, int]
"""Rows and columns of patches."""

_LEAST_SHARE = 0.25  # of a square grid's side, so that a strip is stretched to some rows
_CUBIC = -0.75


class Linear(NamedTuple):
    weight: Array  # (n_inputs, n_outputs)
    bias: Array

    def __call__(self, rows: Array) -> Array:
        return np.asarray(rows @ self.weight + self.bias)


class Norm(NamedTuple):
    """Layer normalisation, along the last axis."""

    gain: Array
    bias: Array

    def __call__(self, rows: Array) -> Array:
        return np.asarray(standardised(rows)[0] * self.gain + self.bias)


class Block(NamedTuple):
    attention_norm: Norm
    qkv: Linear
    """Gives queries, keys and values side by side."""
    merge: Linear
    mlp_norm: Norm
    widen: Linear
    narrow: Linear


@dataclass(frozen=True)
class Encoder:
    blocks: list[Block]
    n_heads: int
    projection: Array | None = None
    """(n_patch_samples, width): from a patch to its token, in an encoder of images."""


def standardised(rows: Array) -> tuple[Array, Array]:
    """Each row with mean 0 and variance 1, and the factors that it took."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    factors = (np.square(centred).mean(axis=-1, keepdims=True) + EPSILON) ** -0.5
    return centred * factors, factors


def gelu(values: Array) -> tuple[Array, Array]:
    """GELU in its tanh form, and its slope."""
    squares = values * values
    gates = 0.5 + 0.5 * np.tanh(values * (_GELU_SCALE + _GELU_SCALE * _GELU_CUBIC * squares))
    results = values * gates
    steepness = 2 * _GELU_SCALE + 6 * _GELU_SCALE * _GELU_CUBIC * squares
    return results, gates + results * (1 - gates) * steepness


def softmax(scores: Array) -> Array:
    """Turn scores into weights that add up to 1 along the last axis."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def grid_for(shape: tuple[int, ...], across: int) -> Grid:
    """About `across` squared patches, in the proportions of a picture of this shape.

    A picture in the grid's own proportions gets the same grid, so it can be resized first.
    """
    short, long = sorted(shape[:2])
    few = max(1, round(across * max(math.sqrt(short / long), _LEAST_SHARE)))
    many = round(across * min(math.sqrt(long / short), 1 / _LEAST_SHARE))
    grid = (few, many) if shape[0] <= shape[1] else (many, few)
    return grid if grid == shape[:2] else grid_for(grid, across)


def resized_rgb(pixels: Pixels, height: int, width: int) -> Array:
    """The whole picture as (height, width, 3) float32, resized as the makers do it."""
    if pixels.ndim == 3 and pixels.dtype != np.uint8:  # Pillow has no float colour mode
        return np.dstack(
            [resized_rgb(pixels[..., band], height, width)[..., 0] for band in range(3)]
        )
    image = Image.fromarray(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32))
    resized = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC), np.float32)
    return np.broadcast_to(np.atleast_3d(resized.clip(0, 255)), (height, width, 3))


def patchify(picture: Array, side: int) -> Array:
    """Cut (height, width, 3) into (n_patches, side * side * 3), row by row."""
    rows, columns = len(picture) // side, picture.shape[1] // side
    return picture.reshape(rows, side, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)


def unpatchify(patches: Array, grid: Grid) -> Array:
    """The inverse of `patchify`."""
    side = math.isqrt(patches.shape[1] // 3)
    return patches.reshape(*grid, side, -1).swapaxes(1, 2).reshape(grid[0] * side, -1, 3)


def resized_positions(positions: Array, grid: Grid) -> Array:
    """Resize (side, side, width) to (n_patches, width), by Keys's cubic with no smoothing."""
    for length in grid:
        places = (np.arange(length) + 0.5) * len(positions) / length - 0.5
        taps = np.floor(places).astype(int)[:, None] + np.arange(-1, 3)
        gaps = np.abs(taps - places[:, None])
        near = ((_CUBIC + 2) * gaps - _CUBIC - 3) * gaps**2 + 1
        weights = np.where(gaps <= 1, near, _CUBIC * (gaps - 1) * (gaps - 2) ** 2)
        tapped = positions[taps.clip(0, len(positions) - 1)]
        positions = np.einsum("it,itjd->jid", weights, tapped)
    return positions.reshape(grid[0] * grid[1], -1).astype(np.float32)
