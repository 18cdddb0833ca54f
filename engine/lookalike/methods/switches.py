"""What a search may be told to overlook."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from lookalike.errors import look_up
from lookalike.images.colour import MID_GREY, with_channels
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.images.regions import Box, central, crop
from lookalike.methods.method import Describer

ASPECTS = {"both": "Colour and texture", "texture": "Texture only", "colour": "Colour only"}
ENLARGEMENTS = (2**0.5, 2)
_SCALES = (1, 2**-0.5, 0.5, *ENLARGEMENTS)
_EVEN_SPREAD, _LEAST_SPREAD = 48, 2


@dataclass(frozen=True)
class View:
    """One of the ways in which a query is tried."""

    turns: int = 0
    mirrored: bool = False
    scale: float = 1

    def of(self, pixels: Pixels) -> Pixels:
        if self.scale != 1:
            pixels = central(pixels) if self.scale > 1 else pixels
            height, width = (max(round(n * self.scale), PATCH_SIDE) for n in pixels.shape[:2])
            pixels = resize(pixels, height, width, Image.Resampling.LANCZOS)
        return self.turned(pixels)

    def turned(self, picture: Array) -> Array:
        return np.rot90(picture[:, ::-1] if self.mirrored else picture, self.turns)

    def turned_back(self, picture: Array) -> Array:
        upright = np.rot90(picture, -self.turns)
        return upright[:, ::-1] if self.mirrored else upright


@dataclass(frozen=True, kw_only=True)
class Switches:
    aspect: str = "both"
    ignore_lighting: bool = False
    turns: bool = False
    scales: bool = False

    def __post_init__(self) -> None:
        look_up(ASPECTS, self.aspect, "aspect")

    @property
    def views(self) -> list[View]:
        """The query as it is comes first."""
        return [
            View(turns, mirrored, scale)
            for scale in (_SCALES if self.scales else [1])
            for mirrored in ([False, True] if self.turns else [False])
            for turns in range(4 if self.turns else 1)
        ]


def evened(pixels: Pixels) -> Pixels:
    """With one mean and one spread of luminance. It is not clipped, so it may leave 0..255."""
    grey = with_channels(pixels, 1)
    mean, spread = float(grey.mean(dtype=np.float64)), float(grey.std(dtype=np.float64))
    gain = np.float32(_EVEN_SPREAD / max(spread, _LEAST_SPREAD))
    return np.asarray((pixels - np.float32(mean)) * gain + np.float32(MID_GREY))


@dataclass(frozen=True)
class Evened:
    """Another describer's features, of pictures whose brightness and contrast were evened out."""

    inner: Describer

    @property
    def key(self) -> str:
        return f"{self.inner.key}/even"

    def describe(self, pixels: Pixels, box: Box | None = None) -> Array:
        return self.inner.describe(evened(pixels), box)


@dataclass(frozen=True)
class Reduced:
    """Another describer's features, of pictures made smaller by a factor."""

    inner: Describer
    factor: float

    @property
    def key(self) -> str:
        return f"{self.inner.key}/reduced{self.factor:.2f}"

    def describe(self, pixels: Pixels, box: Box | None = None) -> Array:
        return self.inner.describe(View(scale=1 / self.factor).of(crop(pixels, box)))
