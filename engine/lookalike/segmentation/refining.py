"""Refining (n_classes, height, width) probabilities by the edges of the picture under them.

Whatever varies slowly is computed on cells of a few pixels. The constants were set on made-up
micrographs, and on real ones' painted images.
"""

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.pixels import Array
from lookalike.images.planes import block_mean, blurred, interpolated

_NOISE_SIGMA, _MOST_NOISE = 0.8, 4  # in pixels, and in median differences from the blurred picture
_SPREAD, _EDGE_SLOPE, _SURVIVING = 20, 6, 0.88  # in pixels, in median slopes, and a share
_SLOPE_SIGMA, _REACH, _LOCAL_SIGMA = 1.3, 3.0, 4.0  # in pixels
_GRID_STEP, _N_LEVELS = 4, 5
_MOST_EVIDENCE = 6  # nats
_LEAST_CONTRAST, _LEAST_OVERLAP = 6, 2  # in variances, and in pixels


def refined(probabilities: Array, grey: Array, zoom: int = 1) -> Array:
    """Even out each flat region, and put borders on the picture's edges.

    If the picture has been enlarged `zoom` times, this is done at its own size.
    """
    if zoom > 1:
        small = np.array([block_mean(plane, zoom) for plane in probabilities])
        return _repeated(refined(small, block_mean(grey, zoom)), grey.shape, zoom)
    smooth = blurred(grey, _NOISE_SIGMA)
    slopes = np.sqrt(sum(np.square(one) for one in np.gradient(blurred(smooth, _SLOPE_SIGMA))))
    # A difference that is too large for noise is kept, so that a crack of one pixel is not widened.
    limit = _MOST_NOISE * np.median(np.abs(grey - smooth)[::4, ::4])
    denoised = grey - (grey - smooth).clip(-limit, limit)
    evened = _evened_within_regions(probabilities, block_mean(slopes, 2))
    nearby = np.array([_pooled(plane, _REACH) for plane in evened])
    snapped = _snapped_to_edges(evened, nearby, denoised, slopes)
    _remove_specks(snapped, evened, nearby)
    return snapped


def smoothed_within_levels(probabilities: Array, grey: Array, sigma: float) -> Array:
    """Average over nearby pixels of about the same grey level: a bilateral filter, on a grid."""
    cells = np.array([block_mean(plane, _GRID_STEP) for plane in probabilities])
    guide = block_mean(grey, _GRID_STEP)
    steps = (_N_LEVELS - 1) * (guide - guide.min()) / (np.ptp(guide) + 1)
    weights = (1 - np.abs(steps - np.arange(_N_LEVELS, dtype=np.float32)[:, None, None])).clip(0)
    sums = (weights * blurred(weights * cells[:, None], sigma / _GRID_STEP)).sum(axis=1)
    return interpolated(sums / sums.sum(axis=0), grey.shape, _GRID_STEP)


def _repeated(cells: Array, shape: tuple[int, ...], side: int = 2) -> Array:
    """Give every pixel the value of its cell."""
    return cells.repeat(side, axis=-1).repeat(side, axis=-2)[..., : shape[0], : shape[1]]


def _pooled(plane: Array, sigma: float = _LOCAL_SIGMA) -> Array:
    """Return the Gaussian mean around each cell."""
    return blurred(block_mean(plane, 2), sigma / 2)


def _evened_within_regions(probabilities: Array, slopes: Array) -> Array:
    """Average along rows and columns, as far as the next edge (Gastal and Oliveira, 2011).

    A class of things so small that this would wash them out keeps its own probabilities. `slopes`
    are those of the cells.
    """
    barriers = np.square(slopes / (_EDGE_SLOPE * np.median(slopes[::2, ::2]) + 1e-2)).clip(max=8)
    gates = np.exp(-2 * (1 / _SPREAD + barriers))
    cells = np.array([block_mean(plane, 2) for plane in probabilities])
    spread = cells
    for _ in range(4):  # down, across, down and across
        spread, gates = _averaged_down(spread, gates).swapaxes(1, 2), gates.T
    is_broad = (spread * cells).sum((1, 2)) > _SURVIVING * np.square(cells).sum((1, 2))
    if is_broad.sum() < 2:
        return probabilities
    result, broad = probabilities.copy(), spread[is_broad]
    shares = interpolated(broad / broad.sum(0), (result.shape[1], result.shape[2]), 2)
    result[is_broad] = shares * probabilities[is_broad].sum(0)
    return result


def _averaged_down(probabilities: Array, gates: Array) -> Array:
    """Average each column, with weights that are the products of the gates on the way."""
    rows, links = probabilities.swapaxes(0, 1), gates[1:] * gates[:-1]
    sums = np.empty((len(rows), 2, *rows.shape[1:]), np.float32)  # from the top, and the bottom
    sums[:, 0], sums[:, 1] = rows, rows[::-1]
    both_links = np.ascontiguousarray(np.stack([links, links[::-1]], axis=1)[:, :, None])
    for before, row, link in zip(sums[:-1], sums[1:], both_links, strict=True):
        row += link * before
    total = (sums[:, 0] + sums[::-1, 1] - rows).swapaxes(0, 1)
    return np.asarray(total / total.sum(axis=0))


def _class_levels(probabilities: Array, grey: Array) -> Array:
    """Return each class's grey level around each cell.

    Pixels that stand out count most, so that a blurred rim does not set a particle's level.
    """
    best = probabilities.max(axis=0)
    weights = best * (1 + np.square(grey - _repeated(_pooled(grey), grey.shape)))
    each = ((plane == best) * weights + np.float32(1e-4) for plane in probabilities)
    return np.array([_pooled(own * grey) / _pooled(own) for own in each])


def _snapped_to_edges(probabilities: Array, nearby: Array, grey: Array, slopes: Array) -> Array:
    """Let each pixel's grey level decide between the two classes that are likeliest around it.

    The experts pool their surroundings, so they make small things fat and join near ones. Two
    levels mark a blurred edge: that halfway between its sides, which suits thin lines, and that
    where it is steepest, which suits rounded particles. The border goes to their mean. Where the
    classes differ in brightness by less than each varies, as textures do, it stays.
    """
    first = nearby.argmax(axis=0)
    second = np.where(np.arange(len(nearby))[:, None, None] == first, -1, nearby).argmax(axis=0)
    pairs = np.array([first, second])
    levels = np.take_along_axis(_class_levels(probabilities, grey), pairs, 0)
    variance = _pooled(np.square(grey - _repeated(levels, grey.shape)).min(axis=0)) + 1
    contrast, steepness = levels[0] - levels[1], np.square(np.square(slopes)) + np.float32(1e-6)
    steepest = _pooled(steepness * grey, _REACH) / _pooled(steepness, _REACH)
    threshold = (levels.mean(axis=0) + steepest) / 2
    trust = (np.square(contrast) / variance / _LEAST_CONTRAST - 1).clip(0, 1)

    nearby = np.take_along_axis(nearby, pairs, 0)
    is_open = (trust > 0) & (nearby[1] > np.exp(-_MOST_EVIDENCE))
    rows, columns = np.nonzero(_repeated(is_open, grey.shape))
    pixels, cells = rows * grey.shape[1] + columns, rows // 2 * first.shape[1] + columns // 2
    places = pairs.reshape(2, -1).take(cells, axis=1) * grey.size + pixels
    before = probabilities.take(places)
    priors = np.maximum(nearby.reshape(2, -1).take(cells, axis=1), before / 2)
    evidence = (2 * contrast / variance).take(cells) * (grey.take(pixels) - threshold.take(cells))
    odds = np.exp(evidence.clip(-_MOST_EVIDENCE, _MOST_EVIDENCE)) * priors[0] / priors[1]
    moved = trust.take(cells) * (before.sum(axis=0) * odds / (1 + odds) - before[0])
    result = probabilities.copy()
    result.put(places, before + np.array([moved, -moved]))
    return result


def _remove_specks(probabilities: Array, earlier: Array, nearby: Array) -> None:
    """Give its surroundings' class to each object of which hardly a pixel had its class earlier."""
    was, now = (one == one.max(axis=0) for one in (earlier, probabilities))
    for place, (old, new) in enumerate(zip(was, now, strict=True)):
        labels, count = scipy.ndimage.label(new, np.ones((3, 3)))
        is_speck = np.bincount(labels[old & new], minlength=count + 1) < _LEAST_OVERLAP
        rows, columns = np.divmod(np.flatnonzero(is_speck.take(labels) & new), new.shape[1])
        others = nearby[:, rows // 2, columns // 2] + 1e-9
        others[place] = 0
        probabilities[:, rows, columns] = others / others.sum(axis=0)
