"""Where in a picture another's stuff is: heat maps, and a closer look at a region's best hits."""

import math
from dataclasses import dataclass

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.patches import PATCH_SIDE, patches_at
from lookalike.images.pixels import Array, Pixels
from lookalike.methods.best import Best, Portrait
from lookalike.methods.sketch import sketch, sketch_distances
from lookalike.mixtures import pairs
from lookalike.mixtures.mixture import log_likelihoods

_MOST_PATCHES = 4000
_MOST_NATS = 20  # that one patch can count for, either way
_MAP_SIDE = 512
# A window of the region's size and a larger one, each with the weight of its sketch.
_WINDOWS = ((1, 2.0), (1.6, 3.0))
_EVIDENCE_WEIGHT = 0.5


@dataclass(frozen=True)
class Evidence:
    """How much likelier a picture's patches are under another mixture than under its own."""

    nats: Array
    stride: int
    shape: tuple[int, ...]  # the picture's

    @classmethod
    def of(cls, best: Best, lit: Pixels, channels: int, own: Array, other: Array) -> "Evidence":
        """The two mixtures are packed."""
        height, width = lit.shape[:2]
        stride = max(2, math.ceil(math.sqrt(height * width / _MOST_PATCHES)))
        lattice = np.indices([(side - PATCH_SIDE) // stride + 1 for side in (height, width)])
        samples = best.coordinates(patches_at(lit, stride * lattice.reshape(2, -1)), channels)
        under_other, under_own = (log_likelihoods(samples, pairs.unpack(m)) for m in (other, own))
        nats = (under_other - under_own).clip(-_MOST_NATS, _MOST_NATS)
        return cls(nats.reshape(lattice.shape[1:]), stride, (height, width))

    def heat(self, window: float) -> Array:
        """From 0 to 1, smoothed over about `window` pixels, in the picture's proportions."""
        smooth = scipy.ndimage.gaussian_filter(self.nats, window / 3.5 / self.stride)
        shape = [math.ceil(side * min(1, _MAP_SIDE / max(self.shape))) for side in self.shape]
        # The lattice covers the patches' middles, which stop short of the picture's edges.
        places = [
            ((np.arange(n) + 0.5) * side / n - PATCH_SIDE / 2) / self.stride
            for n, side in zip(shape, self.shape, strict=True)
        ]
        grid = np.meshgrid(*places, indexing="ij")
        nats = scipy.ndimage.map_coordinates(smooth, grid, order=1, mode="nearest")
        return np.asarray(1 / (1 + np.exp(-(nats + 5) / 2.5)), np.float32)

    def best_window(self, height: float, width: float) -> tuple[float, tuple[slice, ...]]:
        """The greatest mean over a window of about this size, and where it is."""
        spans = [
            min(max(round((side - PATCH_SIDE) / self.stride) + 1, 1), n)
            for side, n in zip((height, width), self.nats.shape, strict=True)
        ]
        whole = tuple(
            slice(span // 2, n - (span - 1) // 2)
            for span, n in zip(spans, self.nats.shape, strict=True)
        )
        means = scipy.ndimage.uniform_filter(self.nats, spans)[whole]
        corner = np.unravel_index(means.argmax(), means.shape)
        window = tuple(
            slice(at * self.stride, (at + span - 1) * self.stride + PATCH_SIDE)
            for at, span in zip(corner, spans, strict=True)
        )
        return float(means.max()), window


def containment(
    best: Best, region: Portrait, shape: tuple[int, ...], lit: Pixels, own: Array, channels: int
) -> float:
    """How like a region of this shape the most like windows of a picture are; higher is better."""
    evidence, score = Evidence.of(best, lit, channels, own, region.mixture), 0.0
    for growth, weight in _WINDOWS:
        nats, window = evidence.best_window(growth * shape[0], growth * shape[1])
        local = best.pack_sketches([sketch(lit[window])[None]], channels)
        score -= weight * math.log1p(sketch_distances(region.sketch, local)[0])
        score += _EVIDENCE_WEIGHT * nats * (growth == 1)
    return score
