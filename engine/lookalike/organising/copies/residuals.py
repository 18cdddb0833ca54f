"""Subtracting two aligned pictures, and judging what is left against what a copy would leave."""

import math
from typing import NamedTuple

import numpy as np

from lookalike.images.colour import RGB_TO_YBR
from lookalike.images.pixels import Array
from lookalike.images.registration.resampling import smoothed
from lookalike.organising.copies.masks import median

# What a residual may average, in grey levels: outright, for each level of the compression's step,
# and for each level of fine detail, which resampling disturbs.
_ON_AVERAGE = 0.2, 0.12, 0.12
_OUTRIGHT, _AT_A_POINT = 2.5, 6  # at any one point, so many grey levels and so many times that


class Layers(NamedTuple):
    """A picture, and its luminance as it is and smoothed."""

    planes: Array
    grey: Array
    soft: Array

    @classmethod
    def of(cls, planes: Array) -> "Layers":
        grey = planes[0]
        if len(planes) == 3:
            grey = (RGB_TO_YBR[0] @ planes.reshape(3, -1)).reshape(grey.shape)
        return cls(planes, grey, smoothed(grey))

    @property
    def is_grey(self) -> bool:
        return len(self.planes) == 1


class Tolerance(NamedTuple):
    """What may have disturbed a copy's pixels."""

    step: float
    """Of the coarser compression, in grey levels."""
    resampling: float
    """The factor on what fine detail is allowed to leave."""


class Residual(NamedTuple):
    """What is left of two aligned pictures. Each array has their (height, width)."""

    values: Array
    """The second picture's smoothed luminance less the first's, with their sharpness evened."""
    softness: float
    """How much more blurred the second is, as a variance in pixels."""
    outliers: Array
    """The mask of the values that neither compression nor resampling explains."""
    ratios: Array
    """Each value's square, over that which is allowed on average."""
    has_detail: Array
    laplacians: tuple[Array, Array]

    def is_noise(self, where: Array) -> bool:
        """Say whether compression and resampling explain all of it, under a mask."""
        return (
            not (self.outliers & where).any() and _mean(self.ratios, where & self.has_detail) <= 1
        )


def subtract(one: Layers, other: Layers, overlap: Array, tolerance: Tolerance) -> Residual:
    """Take the first picture's luminance from the second's, under a mask."""
    weights = overlap.astype(np.float32)
    detail = np.maximum(np.abs(one.grey - one.soft), np.abs(other.grey - other.soft))
    detail = smoothed(smoothed(detail))
    ours, theirs = ((smoothed(each.soft) - each.soft) * weights for each in (one, other))
    values, both = (other.soft - one.soft) * weights, ours + theirs
    # A median over the edges that both have, so that a watermark's own have no say.
    sizes = (ours * theirs).ravel()
    shared = np.flatnonzero(sizes > max(min(4 * sizes.mean(), sizes.max() / 2), 0))
    softness = 2 * median(values.take(shared) / both.take(shared)) if shared.size else 0
    softness = min(max(softness, -3), 3)
    values -= softness / 2 * both
    on_average = detail * (_ON_AVERAGE[2] * (tolerance.resampling + min(abs(softness), 1) / 2))
    on_average += _ON_AVERAGE[0] + _ON_AVERAGE[1] * tolerance.step
    ratios = np.square(values / on_average)
    # Where the rest of the detail agrees closely, one changed figure stands out sooner.
    looseness = 1.7 * math.sqrt(_mean(ratios, overlap & (detail >= detail.mean())))
    outliers = np.abs(values) > _OUTRIGHT + _AT_A_POINT * min(max(looseness, 0.45), 1) * on_average
    return Residual(values, softness, outliers, ratios, detail > 0.3, (ours, theirs))


def _mean(values: Array, where: Array) -> float:
    return float(np.vdot(values, where.astype(np.float32))) / max(int(np.count_nonzero(where)), 1)
