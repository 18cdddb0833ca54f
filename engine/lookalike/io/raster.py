"""What a format's reader hands over: samples as the file holds them, and what it says of them."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from lookalike.errors import ImageError, LookalikeError
from lookalike.images.pixels import Array
from lookalike.io.reading import Range
from lookalike.lengths import parse_length

MAX_PIXELS = 300_000_000
_TRANSPOSING = (5, 6, 7, 8)  # the orientations that exchange rows and columns
_LEAST_OBLONG, _MOST_OBLONG = 1.02, 16  # 72 by 71 dots per inch is rounding, and 72 by 1 a slip
_NOT_CALIBRATED = ("", "in", "inch", "inches")  # ImageJ gives inches to a printer's resolution

Colour: TypeAlias = tuple[float, float, float]
"""Red, green and blue, from 0 to 1."""


@dataclass(frozen=True)
class Raster:
    """One plane of a file, with all its channels."""

    bands: Array
    """(height, width, bands), without alpha."""
    rgb: bool = False
    """Whether the first three bands are red, green and blue."""
    alpha: Array | None = None
    premultiplied: bool = False
    white: int | None = None
    """The largest possible sample, where the file states one below 16 bits'."""
    window: Range | None = None
    """The range that the file asks to be shown."""
    inverted: bool = False
    linear: bool = False
    """Whether samples are amounts of light, with no tone curve and no white."""
    lossy: bool = False
    """Whether its coding changed the samples, so that they cannot be class numbers."""
    no_data: float | None = None
    profile: bytes | None = None
    orientation: int = 1
    """How the file's rows lie, as EXIF numbers it: see `known_orientation`."""
    names: tuple[str, ...] = ()
    colours: tuple[Colour, ...] = ()
    """The names and colours of the channels, as far as the file gives them."""
    full_shape: tuple[int, int] | None = None
    """Its height and width at full size, if it was read smaller."""
    pixel_size: float | None = None
    """The width of a pixel at full size, in metres."""
    pixel_aspect: float = 1
    """A pixel's height over its width."""
    bar: int = 0
    steps: tuple[str, ...] = ()
    """These two are as in `Reading`."""

    @classmethod
    def interleaved(cls, samples: Array, **facts: Any) -> "Raster":
        """Make one from grey or RGB samples, followed by alpha if there are 2 or 4 bands."""
        bands = np.atleast_3d(samples)
        rgb = bands.shape[2] >= 3
        alpha = bands[..., -1] if bands.shape[2] in (2, 4) else None
        return cls(bands[..., : 3 if rgb else 1], rgb, alpha, **facts)

    def with_pixel_size(self, width: float | None, height: float | None) -> "Raster":
        """Record a pixel's sides in metres, if its width is known. It is square by default."""
        if not width:
            return self
        aspect = float(f"{(height or width) / width:.7g}")  # beyond that, files' rounding shows
        return replace(self, pixel_size=width, pixel_aspect=aspect)

    def with_pixel_aspect(self, width: float | None, height: float | None) -> "Raster":
        """Record the proportions of a pixel of no known size, unless they are near 1 or absurd."""
        aspect = height / width if width and height else 1
        is_oblong = aspect > 0 and _LEAST_OBLONG < max(aspect, 1 / aspect) <= _MOST_OBLONG
        return replace(self, pixel_aspect=float(f"{aspect:.7g}")) if is_oblong else self

    def with_bar(self, rows: int) -> "Raster":
        """Record a data bar's height at full size, if it is less than the picture's."""
        height = (self.full_shape or self.bands.shape)[0]
        return replace(self, bar=rows if 0 < rows < height / 2 else 0)

    def upright(self) -> "Raster":
        """Turn the samples, and what is known of their size, as `orientation` says."""
        if self.orientation == 1:
            return self
        alpha = None if self.alpha is None else upright(self.alpha, self.orientation)
        turned = replace(self, bands=upright(self.bands, self.orientation), alpha=alpha, bar=0)
        if self.orientation not in _TRANSPOSING:
            return turned
        return replace(
            turned,
            full_shape=self.full_shape and self.full_shape[::-1],
            pixel_size=self.pixel_size and self.pixel_size * self.pixel_aspect,
            pixel_aspect=1 / self.pixel_aspect,
        )


@dataclass(frozen=True)
class Stack:
    """The planes of a file, which are decoded only when they are asked for."""

    read: Callable[[int], Raster]
    count: int = 1
    kind: Literal["focal plane", "time point", "position", "page", "frame"] = "page"
    """How the planes of `run` differ from one another."""
    run: range = range(1)
    """The planes of one size, from the first, that can be compared or projected."""

    @classmethod
    def of(cls, raster: Raster) -> "Stack":
        return cls(lambda _: raster)


def check_size(width: int, height: int) -> None:
    """Refuse a picture of over `MAX_PIXELS`. A reader calls it before it decodes anything."""
    if width * height > MAX_PIXELS:
        raise ImageError(f"it is larger than the limit of {MAX_PIXELS // 10**6} megapixels")


def metres(length: Any, unit: Any) -> float | None:
    """Convert a length that a file states, or return None if it is no length in a known unit."""
    unit = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), str(unit)).strip()
    if unit.lower() in _NOT_CALIBRATED:
        return None
    with suppress(TypeError, ValueError, LookalikeError):
        return parse_length(f"{float(length)} {unit}")
    return None


def opaque_value(alpha: Array, white: int | None = None) -> float:
    """Return the sample that means fully opaque, in an alpha band of this type."""
    if alpha.dtype.kind in "iu":
        return white or int(np.iinfo(alpha.dtype).max)
    return 1


def known_orientation(tag: Any) -> int:
    """Return an Orientation tag's value from 1 to 8, or 1 if it is missing or faulty."""
    return int(tag) if tag in range(1, 9) else 1


def as_stored(samples: Array, orientation: int) -> Array:
    """Lay an upright (height, width, ...) array as a file with this orientation stores it."""
    return upright(samples, {6: 8, 8: 6}.get(orientation, orientation))


def upright(samples: Array, orientation: int) -> Array:
    """Undo an EXIF orientation."""
    if orientation in _TRANSPOSING:
        samples = samples.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        samples = samples[:, ::-1]
    if orientation in (3, 4, 7, 8):
        samples = samples[::-1]
    return samples
