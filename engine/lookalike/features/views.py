"""Pictures turned, scaled or evenly lit, and the features of such pictures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from lookalike.features.extractor import Computed, Extractor
from lookalike.images.colour import MID_GREY, with_channels
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.images.regions import central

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


def evened(pixels: Pixels) -> Pixels:
    """Give a picture the standard mean and spread of luminance, without clipping it to 0..255."""
    grey = with_channels(pixels, 1)
    mean, spread = float(grey.mean(dtype=np.float64)), float(grey.std(dtype=np.float64))
    gain = np.float32(_EVEN_SPREAD / max(spread, _LEAST_SPREAD))
    return np.asarray((pixels - np.float32(mean)) * gain + np.float32(MID_GREY))


def evenly_lit(inner: Extractor) -> Extractor:
    return Computed(f"{inner.key}/even", partial(_after, evened, inner))


def reduced(inner: Extractor, factor: float) -> Extractor:
    shrink = View(scale=1 / factor).of
    return Computed(f"{inner.key}/reduced{factor:.2f}", partial(_after, shrink, inner))


def _after(change: Callable[[Pixels], Pixels], inner: Extractor, pixels: Pixels) -> Array:
    return inner.extract(change(pixels))
