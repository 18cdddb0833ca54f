"""What is done to a picture before a user's model sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TypeAlias

import numpy as np
from PIL import Image

from lookalike.errors import LookalikeError, require_count
from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, to_bytes

DEFAULT_SIDE, MIN_SIDE, MAX_SIDE = 224, 8, 2048
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Size: TypeAlias = int | Sequence[int]
Levels: TypeAlias = float | Sequence[float]


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    """Resize, cut out the middle, and normalise."""

    shape: Sequence[int]
    """The height and width that the model takes."""
    channels: int = 3
    mean: Sequence[float] = IMAGENET_MEAN
    """For each channel, on a scale of 0 to 1, as `std` is."""
    std: Sequence[float] = IMAGENET_STD
    shorter_side: int | None = None
    """What a picture's shorter side is resized to. None stretches the whole picture to `shape`."""
    resample: int = Image.Resampling.BICUBIC

    def overridden(
        self, size: Size | None, mean: Levels | None, std: Levels | None
    ) -> "Preprocessing":
        """Put what the user has given in place of the model's own values."""
        means, stds = (self._levels(*pair) for pair in ((mean, self.mean), (std, self.std)))
        if min(stds) <= 0:
            raise LookalikeError(f"A model's std must be above 0, not {std!r}.")
        if mean is not None and std is not None and max(means) > 1:  # both are on 0..255
            means, stds = [one / 255 for one in means], [one / 255 for one in stds]
        normalised = replace(self, mean=means, std=stds)
        if size is None:
            return normalised
        return replace(normalised, shape=as_shape(size), shorter_side=None)

    def _levels(self, given: Levels | None, own: Sequence[float]) -> list[float]:
        try:
            levels = np.array(own if given is None else given, float).ravel()
        except (TypeError, ValueError):
            levels = np.zeros(0)
        if len(levels) not in (1, 3) or not np.isfinite(levels).all():
            raise LookalikeError(f"Give a mean or a std as one number or three, not {given!r}.")
        return list(
            map(float, np.broadcast_to(levels, 3) if self.channels == 3 else [levels.mean()])
        )

    def resized_shape(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """Return the height and width that a picture is resized to, before any crop."""
        if self.shorter_side is None:
            return self.shape[0], self.shape[1]
        height, width = (self.shorter_side * side // min(shape[:2]) for side in shape[:2])
        return max(height, self.shape[0]), max(width, self.shape[1])

    def middle(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """Return the rows and columns that are kept of a resized picture."""
        top, left = (
            round((have - kept) / 2) for have, kept in zip(shape, self.shape, strict=False)
        )
        return slice(top, top + self.shape[0]), slice(left, left + self.shape[1])

    def apply(self, pixels: Pixels, shape: tuple[int, int] | None = None) -> Array:
        """Return (channels, height, width) float32. Given a `shape`, nothing is cropped."""
        if self.shorter_side and not shape:  # so that a long strip is not enlarged whole
            pixels = _at_most_so_oblong(pixels)
        height, width = shape or self.resized_shape(pixels.shape)
        image = Image.fromarray(to_bytes(pixels)).resize((width, height), self.resample)
        resized = np.asarray(image)
        return self.normalise(resized if shape else resized[self.middle(resized.shape)])

    def normalise(self, picture: Array) -> Array:
        """Return (channels, height, width) float32, from a grey or colour picture on 0..255."""
        planes = np.atleast_3d(with_channels(picture.astype(np.float32), self.channels)) / 255
        standard = (planes - np.array(self.mean, np.float32)) / np.array(self.std, np.float32)
        return np.ascontiguousarray(standard.transpose(2, 0, 1), np.float32)


def _at_most_so_oblong(pixels: Pixels, ratio: int = 8) -> Pixels:
    longest = ratio * min(pixels.shape[:2])
    top, left = (max(side - longest, 0) // 2 for side in pixels.shape[:2])
    return pixels[top : top + longest, left : left + longest]


def as_shape(size: Size) -> tuple[int, int]:
    """Read a side, or a height and a width."""
    sides = [size] * 2 if isinstance(size, Integral) else size
    if not isinstance(sides, list | tuple) or len(sides) != 2:
        raise LookalikeError(f"Give a model's size as a side or as (height, width), not {size!r}.")
    for side in sides:
        require_count("model's size", side, MIN_SIDE, MAX_SIDE)
    return int(sides[0]), int(sides[1])
