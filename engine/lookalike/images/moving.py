"""Shifting and turning a picture on a padded background, to see what recognition survives."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

import numpy as np
from PIL import Image

from lookalike.errors import LookalikeError, require_count
from lookalike.images.pixels import Pixels

MAX_SHIFT = 64


@dataclass(frozen=True)
class Move:
    """A shift in pixels, and a turn."""

    right: int = 0
    down: int = 0
    degrees: float = 0
    """Anticlockwise."""

    def __post_init__(self) -> None:
        for shift in (self.right, self.down):
            require_count("shift", shift, -MAX_SHIFT, MAX_SHIFT)
        if not (isinstance(self.degrees, Real) and abs(self.degrees) <= 360):
            raise LookalikeError(f"The angle is from -360 to 360 degrees, not {self.degrees!r}.")


def padding_for(moves: Iterable[Move], height: int, width: int) -> int:
    """The least border within which none of the moves clips a picture of this shape."""
    needs = [0.0]
    for move in moves:
        cos, sin = (abs(f(math.radians(move.degrees))) for f in (math.cos, math.sin))
        needs.append(abs(move.right) + (width * cos + height * sin - width) / 2)
        needs.append(abs(move.down) + (height * cos + width * sin - height) / 2)
    return math.ceil(round(max(needs), 6))


def moved(pixels: Pixels, move: Move, padding: int) -> Pixels:
    """8-bit pixels on a border of their background, which is the median of their rim."""
    if not padding and move == Move():
        return pixels
    rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    background = tuple(np.atleast_1d(np.median(rim, axis=0)).astype(int).tolist())
    image = Image.fromarray(pixels)
    padded = Image.new(
        image.mode, (image.width + 2 * padding, image.height + 2 * padding), background
    )
    padded.paste(image, (padding, padding))
    turned = padded.rotate(move.degrees, Image.Resampling.BICUBIC, fillcolor=background)
    return np.roll(np.asarray(turned), (move.down, move.right), axis=(0, 1))
