"""Pictures turned, scaled or evenly lit, and representations that see them so."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from lookalike.images.colour import MID_GREY, with_channels
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.images.regions import central
from lookalike.representations.representation import Representation

_EVEN_SPREAD, _LEAST_SPREAD = 48, 2


@dataclass(frozen=True)
class View:
    """One of the ways in which a query is tried."""

    turns: int = 0
    mirrored: bool = False
    scale: float = 1
    field: float = 1
    """The share of its width and height, around the middle, that is in view."""

    def of(self, pixels: Pixels) -> Pixels:
        if self.field != 1:
            pixels = _in_field(pixels, self.field)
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


def _in_field(pixels: Pixels, share: float) -> Pixels:
    height, width = (max(round(side * share), 1) for side in pixels.shape[:2])
    top, left = (pixels.shape[0] - height) // 2, (pixels.shape[1] - width) // 2
    return pixels[top : top + height, left : left + width]


def evened(pixels: Pixels) -> Pixels:
    """Give a picture the standard mean and spread of luminance, without clipping it to 0..255."""
    grey = with_channels(pixels, 1)
    mean, spread = float(grey.mean(dtype=np.float64)), float(grey.std(dtype=np.float64))
    gain = np.float32(_EVEN_SPREAD / max(spread, _LEAST_SPREAD))
    return np.asarray((pixels - np.float32(mean)) * gain + np.float32(MID_GREY))


@dataclass(frozen=True, eq=False)
class PreprocessedRepresentation(Representation):
    """Another representation's codes, of pictures that are changed first."""

    inner: Representation
    change: Callable[[Pixels], Pixels]
    change_key: str

    @property
    def key(self) -> str:
        return f"{self.inner.key}/{self.change_key}"

    @property
    def is_slow(self) -> bool:
        return self.inner.is_slow

    def require_available(self) -> None:
        self.inner.require_available()

    def encode(self, pixels: Pixels) -> Array:
        return self.inner.encode(self.change(pixels))


def evenly_lit(inner: Representation) -> Representation:
    """Make a representation see every picture with one brightness and contrast."""
    return PreprocessedRepresentation(inner, evened, "even")


def reduced(inner: Representation, factor: float) -> Representation:
    """Make a representation see every picture this many times smaller."""
    return PreprocessedRepresentation(inner, View(scale=1 / factor).of, f"reduced{factor:.2f}")
