"""What the `vision` network, DINOv2 (Oquab et al., 2023), makes of a picture.

Layers count from 1. Every token has been through the network's final normalisation.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from lookalike.errors import require_count
from lookalike.images.pixels import Array, Pixels
from lookalike.networks.installed import Loaded
from lookalike.networks.runtime import OnnxEncoder
from lookalike.networks.transformer import Grid, grid_for, patchify, resized_positions, resized_rgb

N_LAYERS, PATCH_SIDE = 12, 14
SIDE, MAX_SIDE = 224, 1036
_MOST_PATCHES = 6000  # the work grows with their square
MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255


class PooledTokens(NamedTuple):
    class_token: Array
    """(width,), of the last layer."""
    means: Array
    """(n_layers, width): the mean patch token of each layer that was asked for."""
    spreads: Array
    """(n_layers, width): the standard deviations about those means."""


class Tokens(NamedTuple):
    class_tokens: Array
    """(n_layers, width)"""
    patches: Array
    """(n_layers, n_rows, n_columns, width). The grid covers the whole picture evenly."""


class Vision:
    """Get it from `load_vision`. Several threads may use it at once."""

    def __init__(self, network: OnnxEncoder) -> None:
        self.network = network
        arrays = network.arrays
        self._offsets = lru_cache(16)(
            lambda grid: offsets_for(arrays["class_token"], arrays["positions"], grid)
        )

    def summarise(
        self, pixels: Pixels, layers: Sequence[int] = (), side: int = SIDE
    ) -> PooledTokens:
        """The class token of a picture, and the means and spreads of its patch tokens.

        Args:
            pixels: (height, width) or (height, width, 3), on 0..255.
            layers: Whose patch tokens to summarise. It is quicker without the last.
            side: The picture is resized to about this many pixels squared, in its proportions.
        """
        last = self.network.n_layers
        only = None if last in layers else 0
        final, *others = self._run(pixels, self.grid(pixels.shape, side), [last, *layers], only)
        means, spreads = np.empty((2, len(layers), final.shape[1]), np.float32)
        for place, tokens in enumerate(others):
            means[place], spreads[place] = tokens[1:].mean(axis=0), tokens[1:].std(axis=0)
        return PooledTokens(final[0], means, spreads)

    def tokens(self, pixels: Pixels, layers: Sequence[int], size: int | Grid = SIDE) -> Tokens:
        """Every token of a picture.

        Args:
            pixels: (height, width) or (height, width, 3), on 0..255.
            layers: At least one.
            size: A side as for `summarise`, or else the numbers of rows and columns of patches.
        """
        grid = size if isinstance(size, tuple) else self.grid(pixels.shape, size)
        require_count("number of layers", len(layers), 1)
        require_count("number of rows of patches", grid[0], 1)
        require_count("number of columns of patches", grid[1], 1)
        require_count("number of patches", grid[0] * grid[1], 1, _MOST_PATCHES)
        only = None if self.network.n_layers in layers else 0
        tokens = np.array(self._run(pixels, grid, layers, only))
        return Tokens(tokens[:, 0], tokens[:, 1:].reshape(len(layers), *grid, -1))

    def grid(self, shape: tuple[int, ...], side: int = SIDE) -> Grid:
        """The rows and columns of patches that a picture of this shape gets at this `side`."""
        require_count("side", side, self.network.patch_side, MAX_SIDE)
        return grid_for(shape, round(side / self.network.patch_side))

    def _run(
        self, pixels: Pixels, grid: Grid, layers: Sequence[int], only: int | None
    ) -> list[Array]:
        for layer in layers:
            require_count("layer", layer, 1, self.network.n_layers)
        side = self.network.patch_side
        patches = patches_for(resized_rgb(pixels, grid[0] * side, grid[1] * side), side)
        return self.network.run(self._offsets(grid), patches, layers, only)


def offsets_for(class_token: Array, positions: Array, grid: Grid) -> Array:
    """(1 + n_patches, width): what each token is before its patch is added."""
    return np.vstack([class_token, resized_positions(positions, grid)])


def patches_for(picture: Array, side: int) -> Array:
    """(1 + n_patches, n_samples), from (height, width, 3). The class token's patch is empty."""
    patches = (patchify(picture, side) - np.tile(MEAN, side**2)) / np.tile(SPREAD, side**2)
    return np.pad(patches, ((1, 0), (0, 0)))


@cache
def _loaded(n_layers: int | None) -> Loaded[Vision]:
    return Loaded("vision", lambda: Vision(OnnxEncoder.installed("vision", "images", n_layers)))


def load_vision(n_layers: int | None = None) -> Vision:
    """Return the installed network, or its first layers. It loads once, or raises `ModelError`."""
    return _loaded(n_layers)()
