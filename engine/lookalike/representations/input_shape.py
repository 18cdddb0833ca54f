"""Bringing pictures to one size and one number of channels, as classifiers and subspaces need."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from lookalike.images.colour import with_channels
from lookalike.images.moving import Move, moved, padding_for
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, rescale, to_bytes
from lookalike.items.item import Item
from lookalike.representations.augmentations import PreprocessedRepresentation
from lookalike.representations.pixels import PixelVector
from lookalike.representations.representation import Representation

MIN_SIDE, DEFAULT_SIDE, MAX_SIDE = 16, 256, 512
_MOST_VALUES = 64 * 64 * 3  # in a vector of pixels


@dataclass(frozen=True)
class InputShape:
    """The size and channels that images are brought to. The training images alone decide it."""

    side: int
    channels: int
    shape: tuple[int, int] | None
    """The training images' full size, if they share one."""
    moves: tuple[Move, ...] = ()
    """What every picture is padded to leave room for."""

    @classmethod
    def of(cls, training: Sequence[Item], side: int, moves: Sequence[Move] = ()) -> "InputShape":
        shapes = {(item.picture.height, item.picture.width) for item in training}
        channels = 3 if any(item.picture.colour for item in training) else 1
        return cls(side, channels, shapes.pop() if len(shapes) == 1 else None, tuple(moves))

    def picture(self, pixels: Pixels, move: Move) -> Pixels:
        small = rescale(pixels, self.side / max(pixels.shape[:2]), shortest=PATCH_SIDE)
        small = to_bytes(with_channels(small[: 4 * self.side, : 4 * self.side], self.channels))
        return moved(small, move, padding_for(self.moves, *small.shape[:2]))

    @property
    def pixel_shape(self) -> tuple[int, int]:
        shape = self.shape or (self.side, self.side)
        height, width = (max(1, round(n * min(1, self.side / max(shape)))) for n in shape)
        padding = 2 * padding_for(self.moves, height, width)
        height, width = height + padding, width + padding
        factor = min(1, math.sqrt(_MOST_VALUES / (height * width * self.channels)))
        return max(1, int(height * factor)), max(1, int(width * factor))

    def keeps(self, representation: Representation) -> bool:
        """Say whether a representation needs no change, so that Search's stored codes serve."""
        is_plain = self.side == DEFAULT_SIDE and set(self.moves) <= {Move()}
        return is_plain and bool(representation.name) and representation.is_comparable

    def applied(self, representation: Representation, move: Move) -> Representation:
        """Make a representation see every picture in this shape, after a move."""
        if self.keeps(representation):
            return representation
        if isinstance(representation, PixelVector):
            representation = replace(representation, shape=self.pixel_shape)
        key = f"{self.side}/{self.channels}/{self.moves}/{move}"
        return PreprocessedRepresentation(representation, partial(self.picture, move=move), key)

    def rows_key(self, representation: Representation, move: Move) -> tuple[object, ...]:
        """Name the rows that a classifier is given, so that trials can share them."""
        return self.applied(representation, move).key, representation.metric, self.channels

    def classifier_input(self, representation: Representation, code: Array) -> Array:
        """Make a code one row, if it is a vector."""
        if representation.metric is None:
            return code
        return representation.metric.normalised(representation.vector(code, self.channels))
