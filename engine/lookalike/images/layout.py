"""How a file becomes the pictures that are modelled: cropped, cut into tiles, then reduced."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

from lookalike.errors import ImageError, LookalikeError, require_count
from lookalike.images.colour import drop_absent_colour
from lookalike.images.decode import Decoded, decode
from lookalike.images.patches import PATCH_SIDE, require_patch
from lookalike.images.pixels import area_factor, rescale, stretched
from lookalike.images.reading import Options

MAX_TILES = 10_000
MAX_MARGIN = 100_000
REDUCED_PIXELS, NATIVE_PIXELS = 100_000, 25_000_000
INTENSITY_RULES = ("auto", "stretch")


def _is_sequence(value: object, length: int) -> bool:
    return isinstance(value, tuple | list) and len(value) == length


@dataclass(frozen=True)
class Layout:
    """A collection's settings for reading its files; docs/files.md explains each."""

    tiles: tuple[int, int] = (1, 1)
    native: bool = False
    margin: tuple[int, int, int, int] = (0, 0, 0, 0)
    """Pixels to crop off the top, right, bottom and left."""
    intensity: str | tuple[float, float] = "auto"

    def __post_init__(self) -> None:
        if not _is_sequence(self.tiles, 2):
            raise LookalikeError(f"Give tiles as (rows, columns), not {self.tiles!r}.")
        if not _is_sequence(self.margin, 4):
            raise LookalikeError(
                f"Give the margin as (top, right, bottom, left), not {self.margin!r}."
            )
        for count in self.tiles:
            require_count("number of tiles along a side", count, 1, MAX_TILES)
        require_count("number of tiles in an image", self.n_tiles, 1, MAX_TILES)
        for side in self.margin:
            require_count("margin", side, 0, MAX_MARGIN)
        self._keep("tiles", tuple(map(int, self.tiles)))
        self._keep("native", bool(self.native))
        self._keep("margin", tuple(map(int, self.margin)))
        if not (isinstance(self.intensity, str) and self.intensity in INTENSITY_RULES):
            self._keep("intensity", _checked_range(self.intensity))

    def _keep(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @property
    def n_tiles(self) -> int:
        return self.tiles[0] * self.tiles[1]

    @property
    def max_pixels(self) -> int:
        return NATIVE_PIXELS if self.native else REDUCED_PIXELS

    @property
    def key(self) -> str:
        margin = f" less {self.margin}" * any(self.margin)
        intensity = f" at {self.intensity}" * (self.intensity != "auto")
        return "{}x{}@{}".format(*self.tiles, self.max_pixels) + margin + intensity

    def whole(self, file: Path | BinaryIO, enough_pixels: int) -> Decoded:
        """A file with its margin still on, at no more than the size that is needed."""
        levels = None if isinstance(self.intensity, str) else self.intensity
        return decode(
            file,
            enough_pixels=None if any(self.margin) else enough_pixels,
            options=Options(levels=levels, margin=self.margin),
        )

    def decode(self, file: Path | BinaryIO, *, pixels_per_tile: int | None = None) -> Decoded:
        image = self.whole(file, self.n_tiles * (pixels_per_tile or self.max_pixels))
        return self.levelled(self.cropped(image))

    def inner_shape(self, image: Decoded) -> tuple[int, int]:
        top, right, bottom, left = self.margin
        return image.height - top - bottom, image.width - left - right

    def cropped(self, image: Decoded) -> Decoded:
        if not any(self.margin):
            return image
        (height, width), (top, _, _, left) = self.inner_shape(image), self.margin
        if min(height, width) < PATCH_SIDE:
            raise ImageError(
                f"it is too small ({image.width}x{image.height} pixels) for the margin to crop"
            )
        pixels = image.pixels[top : top + height, left : left + width]
        return Decoded(pixels, height, width, image.frames)

    def levelled(self, image: Decoded) -> Decoded:
        """Stretch the intensities if asked to. Crop first, or an information bar sets the range."""
        return (
            replace(image, pixels=stretched(image.pixels)) if self.intensity == "stretch" else image
        )

    def tile(self, image: Decoded, index: int) -> Decoded:
        """One tile, counted along rows. Pixels left over at the right and bottom are unused."""
        rows, columns = self.tiles
        height, width = image.height // rows, image.width // columns
        require_patch(height, width, "it" if self.n_tiles == 1 else "each of its tiles")
        row, column = divmod(index, columns)
        down, across = image.pixels.shape[0] // rows, image.pixels.shape[1] // columns
        pixels = image.pixels[row * down : (row + 1) * down, column * across :][:, :across]
        return Decoded(pixels, height, width, image.frames)

    def picture(self, image: Decoded, index: int) -> Decoded:
        """One tile as it is modelled."""
        return working_copy(self.tile(image, index), self.max_pixels)


def _checked_range(levels: Sequence[Any]) -> tuple[float, float]:
    numeric = _is_sequence(levels, 2) and all(isinstance(level, Real) for level in levels)
    if not (numeric and -math.inf < levels[0] < levels[1] < math.inf):
        raise LookalikeError(
            f"The intensity range is auto, stretch, or a low and a higher value, not {levels!r}."
        )
    return float(levels[0]), float(levels[1])


def working_copy(image: Decoded, max_pixels: int) -> Decoded:
    """Reduced to about `max_pixels` with its shape kept, and grey unless it has colour."""
    require_patch(*image.pixels.shape[:2])
    factor = area_factor(image.pixels.shape, max_pixels)
    pixels = rescale(image.pixels, factor, shortest=PATCH_SIDE)
    return replace(image, pixels=drop_absent_colour(pixels))
