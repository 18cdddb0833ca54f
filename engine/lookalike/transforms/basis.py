"""An invertible linear transform of patches, applied to each channel."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lookalike.images.colour import MID_GREY, RGB_TO_YBR
from lookalike.images.patches import PATCH_SIDE, PATCH_SIZE
from lookalike.images.pixels import Array


@dataclass(frozen=True, eq=False)
class Basis:
    """A transform's filters. Colour coordinates go YBRYBR...; grey patches have Y's alone."""

    filters: Array = field(repr=False)  # (3, 64, 64): for Y, B and R, a filter in each row

    @cached_property
    def _single(self) -> Array:
        return self.filters.astype(np.float32)

    @cached_property
    def key(self) -> str:
        # Rounded, so that another machine's last bits do not make the DCT a new basis.
        return hashlib.sha256(np.rint(self.filters * 1e6).astype("<i8").tobytes()).hexdigest()[:16]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Basis) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def coordinates(self, patches: Array, count: int | None = None) -> Array:
        """Transform (n_channels, n_patches, 64) to its first coordinates, (count, n_patches)."""
        n_channels, n_patches, _ = patches.shape
        each = PATCH_SIZE if count is None else -(-count // n_channels)
        out = np.empty((each, n_channels, n_patches), np.float32)
        np.matmul(self._single[:n_channels, :each], patches.swapaxes(1, 2), out=out.swapaxes(0, 1))
        return out.reshape(-1, n_patches)[:count]

    def matrix_from(self, reference: "Basis", n_channels: int, count: int) -> Array:
        """Make Theorem 6's map, from `reference`'s coordinates to the first `count` of these."""
        maps = self.filters @ np.linalg.inv(reference.filters)
        matrix = np.zeros((n_channels * PATCH_SIZE,) * 2)
        for channel in range(n_channels):
            matrix[channel::n_channels, channel::n_channels] = maps[channel]
        return matrix[:count]

    def pictures(self, n_channels: int, count: int) -> Array:
        """Draw the first `count` basis functions as (count, 8, 8, 3) RGB around mid grey."""
        functions = np.linalg.inv(self.filters).swapaxes(1, 2)
        places, channels = np.divmod(np.arange(count), n_channels)
        colours = np.linalg.inv(RGB_TO_YBR).T[channels]
        rgb = functions[channels, places][..., None] * colours[:, None]
        rgb *= (MID_GREY - 12) / np.abs(rgb).max(axis=(1, 2), keepdims=True)
        return np.reshape(MID_GREY + rgb, (count, PATCH_SIDE, PATCH_SIDE, 3))
