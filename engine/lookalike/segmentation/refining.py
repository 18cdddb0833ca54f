"""Refining (n_classes, height, width) probabilities by the edges of the picture under them.

The constants were set on made-up micrographs, and on a superalloy's strokes that were left out.
"""

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.pixels import Array
from lookalike.images.planes import block_mean, blurred, interpolated, softmax

_GUIDED_SIDE, _GUIDED_FLOOR = 5, 0.3
_SPREAD, _EDGE_SLOPE, _SURVIVING = 20, 5, 0.88  # in pixels, in median slopes, and a share
_REACH, _LOCAL_SIGMA, _MOST_EVIDENCE = 1.5, 4.0, 6
_MOST_EM_STEPS, _SETTLED = 3, 0.02  # it stops once no class's area changes by more than this share
_LEAST_CONTRAST, _LEAST_OVERLAP = 2, 4  # in variances, and in pixels


def refined(probabilities: Array, grey: Array, zoom: int = 1) -> Array:
    """Remove noise, even out each flat region, and put borders on the picture's edges.

    If the picture has been enlarged `zoom` times, this is done at its own size.
    """
    if zoom > 1:
        small = np.array([block_mean(plane, zoom) for plane in probabilities])
        found = refined(small, block_mean(grey, zoom)).repeat(zoom, axis=1).repeat(zoom, axis=2)
        return found[:, : len(grey), : grey.shape[1]]
    return _snapped_to_edges(_propagated(_guided_filter(probabilities, grey), grey), grey)


def _propagated(probabilities: Array, grey: Array) -> Array:
    """Average along rows and columns, as far as the next edge (Gastal and Oliveira, 2011).

    A class of things so small that this would wash them out keeps its own probabilities.
    """
    slopes = block_mean(np.hypot(*np.gradient(blurred(grey, 1.5))), 2)  # at half size, for speed
    barriers = np.square(slopes / (_EDGE_SLOPE * np.median(slopes[::2, ::2]) + 1e-2)).clip(max=8)
    passes = np.exp(-2 * (1 / _SPREAD + barriers))
    small = np.array([block_mean(plane, 2) for plane in probabilities])
    planes = np.concatenate([small, np.ones((1, *slopes.shape))], dtype=np.float32)
    for axis in (0, 1, 0, 1):
        own, gates = np.moveaxis(planes, axis + 1, 0), np.moveaxis(passes, axis, 0)
        forward, backward, links = (
            own.copy(),
            own.copy(),
            np.ascontiguousarray(gates[1:] * gates[:-1]),
        )
        for step in range(1, len(own)):
            forward[step] += links[step - 1] * forward[step - 1]
            backward[-step - 1] += links[-step] * backward[-step]
        planes = np.moveaxis(forward + backward - own, 0, axis + 1)
        planes = planes / planes[-1]
    spread = planes[:-1]
    is_broad = (spread * small).sum((1, 2)) > _SURVIVING * np.square(small).sum((1, 2))
    if is_broad.sum() < 2:
        return probabilities
    result = probabilities.copy()
    broad = interpolated(spread[is_broad] / spread[is_broad].sum(0), grey.shape, 2)
    result[is_broad] = broad * probabilities[is_broad].sum(0)
    return result


def _guided_filter(probabilities: Array, grey: Array) -> Array:
    """Smooth slightly, but not across the picture's edges: the guided filter of He et al., 2013."""

    def mean(plane: Array) -> Array:
        return np.asarray(scipy.ndimage.uniform_filter(plane, _GUIDED_SIDE))

    guide = blurred(grey - grey.mean(), 1.2)
    small = block_mean(guide, 2)
    level = mean(small)
    variance = (mean(small * small) - level * level).clip(0)
    variance += _GUIDED_FLOOR * np.median(variance[::4, ::4]) + 1e-2
    result = np.empty_like(probabilities)
    for plane, out in zip(probabilities, result, strict=True):
        own = block_mean(plane, 2)
        centre = mean(own)
        slope = (mean(small * own) - level * centre) / variance
        gain, offset = (
            interpolated(mean(p), grey.shape, 2) for p in (slope, centre - slope * level)
        )
        out[:] = gain * guide + offset
    return result.clip(1e-6, 1)


def _snapped_to_edges(probabilities: Array, grey: Array) -> Array:
    """Move each border to where the brightness is halfway between that of its two sides.

    It is EM with a local Gaussian for each class. Where the classes differ in brightness by less
    than each varies, as textures do, their likelihoods are alike and the border stays.
    """

    def pooled(plane: Array) -> Array:
        return blurred(block_mean(plane, 2), _LOCAL_SIGMA / 2)

    def whole(small: Array) -> Array:
        return interpolated(small, grey.shape, 2)

    grey, before = blurred(grey, 0.7), probabilities == probabilities.max(axis=0)
    priors = np.log(np.maximum(blurred(probabilities, _REACH), probabilities / 2) + 1e-5)
    # Pixels that stand out count most, so that a blurred rim does not set a class's mean.
    cores, after = 1 + np.square(grey - whole(pooled(grey))), before
    for _ in range(_MOST_EM_STEPS):
        weights, areas = np.square(probabilities) * cores + 1e-4, after.sum(axis=(1, 2))
        means = np.array([pooled(plane * grey) / pooled(plane) for plane in weights])
        squares = np.square(grey - whole(means))
        variance = pooled(np.einsum("kyx,kyx->yx", probabilities, squares)) + 1
        odds = squares.min(axis=0) - squares
        odds /= whole(variance)
        np.exp(np.maximum(odds, -_MOST_EVIDENCE, out=odds) + priors, out=odds)
        is_edge = whole(
            (np.square(np.ptp(means, axis=0)) / variance / _LEAST_CONTRAST - 1).clip(0, 1)
        )
        odds *= is_edge / odds.sum(axis=0)
        probabilities = probabilities * (1 - is_edge) + odds
        after = probabilities == probabilities.max(axis=0)
        if (np.abs(after.sum(axis=(1, 2)) - areas) <= _SETTLED * areas).all():
            break
    is_speck = np.zeros(grey.shape, bool)
    for was, now in zip(before, after, strict=True):  # noise must make no new objects
        labels, count = scipy.ndimage.label(now, np.ones((3, 3)))
        is_new = np.bincount(labels[was], minlength=count + 1) < _LEAST_OVERLAP
        if is_new[1:].any():
            is_speck |= is_new.take(labels) & now
    probabilities[:, is_speck] = softmax(priors[:, is_speck] - 20 * after[:, is_speck])
    return probabilities
