"""What recognisers are given of an image. Nothing here is learned, so trials can share it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.images.colour import with_channels
from lookalike.images.moving import Move, moved, padding_for
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, rescale, resize, to_bytes
from lookalike.recognition.class_mixtures import patch_samples
from lookalike.recognition.rich import rich_vector
from lookalike.representations.spectral import spectral_vector
from lookalike.spectral.banks import CANDIDATES, default_bank, for_channels

MIN_SIDE, DEFAULT_SIDE, MAX_SIDE = 16, 256, 512
_MOST_VALUES = 64 * 64 * 3  # in a vector of pixels


@dataclass(frozen=True)
class Frame:
    """How images are brought to one form. It follows from the training images alone."""

    side: int
    channels: int
    shape: tuple[int, int] | None
    """The training images' full size, if they share one."""
    moves: tuple[Move, ...] = ()
    """What every picture is padded to leave room for."""

    @classmethod
    def of(
        cls, shapes: Sequence[tuple[int, int]], colour: bool, side: int, moves: Sequence[Move]
    ) -> "Frame":
        shape = shapes[0] if len(set(shapes)) == 1 else None
        return cls(side, 3 if colour else 1, shape, tuple(moves))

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


MEASURES: dict[str, Callable[[Pixels, Frame], Array]] = {
    "pixels": lambda p, frame: np.ravel(resize(p, *frame.pixel_shape)),
    "filters": lambda p, frame: spectral_vector(p, for_channels(default_bank(), frame.channels)),
    "candidates": lambda p, frame: spectral_vector(p, for_channels(CANDIDATES, frame.channels)),
    "patches": lambda p, _: patch_samples(p),
    "rich": lambda p, _: rich_vector(p),
}
