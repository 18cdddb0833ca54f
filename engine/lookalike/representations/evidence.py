"""Where in a picture a representation finds what is sought."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Area

if TYPE_CHECKING:
    from lookalike.representations.augmentations import View
    from lookalike.representations.representation import Representation

_MAP_SIDE = 512
_WINDOWS_ACROSS = 4


@dataclass(frozen=True, eq=False)
class Subimage:
    """A picture, or what was painted of it. It keeps whatever is computed from it."""

    pixels: Pixels
    mask: Array | None = None
    known: dict[str, Array] = field(default_factory=dict)
    """By the representation's key."""

    def code(self, representation: "Representation") -> Array:
        if representation.key not in self.known:
            self.known[representation.key] = (
                representation.encode(self.pixels)
                if self.mask is None
                else representation.encode_masked(self.pixels, self.mask)
            )
        return self.known[representation.key]


def parts_of(pixels: Pixels, area: Area | None, views: Sequence["View"]) -> list[Subimage]:
    """Cut out an area, and turn and scale it in each way."""
    part, mask = area.cut(pixels) if area else (pixels, None)
    return [Subimage(view.of(part), None if mask is None else view.turned(mask)) for view in views]


@dataclass(frozen=True)
class Evidence:
    """How much each window of a picture, on a lattice, is like something that is sought."""

    nats: Array
    """(n_rows, n_columns): about 0 for a match, and below -10 for none."""
    stride: float
    shape: tuple[int, ...]  # the picture's
    side: float = PATCH_SIDE  # a window's

    def heat(self, window: float) -> Array:
        """Make a map from 0 to 1 in the picture's proportions, smoothed over `window` pixels."""
        smooth = scipy.ndimage.gaussian_filter(self.nats, window / 3.5 / self.stride)
        shape = [math.ceil(side * min(1, _MAP_SIDE / max(self.shape))) for side in self.shape]
        # The lattice covers the patches' middles, which stop short of the picture's edges.
        places = [
            ((np.arange(n) + 0.5) * side / n - self.side / 2) / self.stride
            for n, side in zip(shape, self.shape, strict=True)
        ]
        grid = np.meshgrid(*places, indexing="ij")
        nats = scipy.ndimage.map_coordinates(smooth, grid, order=1, mode="nearest")
        return np.asarray(1 / (1 + np.exp(-(nats + 5) / 2.5)), np.float32)

    def best_window(self, height: float, width: float) -> tuple[float, tuple[slice, ...]]:
        """Find the greatest mean over a window of about this size, and where it is."""
        spans = [
            min(max(round((side - self.side) / self.stride) + 1, 1), n)
            for side, n in zip((height, width), self.nats.shape, strict=True)
        ]
        whole = tuple(
            slice(span // 2, n - (span - 1) // 2)
            for span, n in zip(spans, self.nats.shape, strict=True)
        )
        means = scipy.ndimage.uniform_filter(self.nats, spans)[whole]
        corner = np.unravel_index(means.argmax(), means.shape)
        window = tuple(
            slice(round(at * self.stride), round((at + span - 1) * self.stride + self.side))
            for at, span in zip(corner, spans, strict=True)
        )
        return float(means.max()), window


def window_evidence(pixels: Pixels, distance: Callable[[Pixels], float]) -> Evidence:
    """Measure the distance from each of a few dozen windows, and map them from worst to best."""
    height, width = pixels.shape[:2]
    side = min(max(max(height, width) // _WINDOWS_ACROSS, 2 * PATCH_SIDE), height, width)
    stride = max(side // 2, max(height, width) // 32)
    gaps = np.array(
        [
            [
                distance(pixels[y : y + side, x : x + side])
                for x in range(0, width - side + 1, stride)
            ]
            for y in range(0, height - side + 1, stride)
        ]
    )
    nats = -12 * (gaps - gaps.min()) / (np.ptp(gaps) or 1)
    return Evidence(nats, stride, (height, width), side)
