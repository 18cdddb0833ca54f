"""One picture from a stack: a chosen plane, the sharpest, or a projection."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, reduce

import numpy as np

from lookalike.errors import ImageError
from lookalike.images.pixels import Array, resize
from lookalike.io.ranges import median_of_three
from lookalike.io.raster import Raster, Stack

_COARSE_PLANES = 32  # planes of a deep stack, after which only the best one's neighbours are read
_MINIATURE_SIDE = 64


def choose_plane(stack: Stack, rule: str | int, channel: int | None) -> Raster:
    """Read what a rule of `ReadOptions.plane` asks for. Focus is judged in `channel`, if given."""
    if not isinstance(rule, str) and rule >= stack.count:
        raise ImageError(f"it has no plane {rule + 1:,}, but only {stack.count:,}")
    if stack.count == 1:
        return stack.read(0)

    def grey(index: int) -> Array:
        bands = stack.read(index).bands
        if channel is not None and channel < bands.shape[2]:
            bands = bands[..., channel : channel + 1]
        return np.asarray(np.nan_to_num(bands.mean(axis=2, dtype=float), posinf=0, neginf=0))

    # Where the file has more than the run, such as a focus stack at each time, all are "planes".
    several = len(stack.run) > 1
    noun = stack.kind if len(stack.run) == stack.count or not several else "plane"
    of_run = f"{len(stack.run):,} {stack.kind}s"
    if not isinstance(rule, str):
        return _with_step(stack.read(rule), f"{noun.capitalize()} {rule + 1:,} of {stack.count:,}")
    if several and rule in ("max", "mean"):
        word = "maximum" if rule == "max" else "mean"
        return _with_step(_projection(stack, rule), f"The {word} of {of_run}")
    if several and rule != "first":
        index = None
        if rule == "sharpest" or stack.kind == "focal plane":
            index = _sharpest(stack.run, grey)
        elif stack.kind == "page":
            index = _sharpest_if_refocused(stack.run, grey)
        if index is not None:
            step = f"The sharpest of {of_run}, number {stack.run.index(index) + 1:,}"
            if len(stack.run) < stack.count:
                step += f", in the first stack of {stack.count:,} planes"
            return _with_step(stack.read(index), step)
    return _with_step(stack.read(0), f"The first of {stack.count:,} {noun}s")


def _with_step(raster: Raster, step: str) -> Raster:
    return replace(raster, steps=(step, *raster.steps))


def _projection(stack: Stack, rule: str) -> Raster:
    """Take the planes' maximum or mean, in their own type. Gaps in one are filled by others."""
    first = stack.read(0)
    planes = (stack.read(index).bands for index in stack.run)
    if rule == "max":
        bands = reduce(np.fmax, planes)
    else:
        total = count = np.zeros(1)
        for plane in planes:
            total, count = total + np.nan_to_num(plane), count + ~np.isnan(plane)
        with np.errstate(invalid="ignore"):
            bands = total / count
        bands = bands if first.bands.dtype.kind == "f" else np.rint(bands)
    # An animation's first frame can be grey, and later ones coloured.
    rgb = first.rgb or bands.shape[2] > first.bands.shape[2]
    return replace(first, bands=bands.astype(first.bands.dtype), rgb=rgb)


def _sharpness(grey: Array) -> float:
    """The Laplacian's energy, once hot pixels are gone and 2x2 sums have damped the noise."""
    if min(grey.shape) < 8:
        return 0
    grey = median_of_three(grey[:, :-2], grey[:, 1:-1], grey[:, 2:])
    grey = grey[:-1:2] + grey[1::2]
    grey = grey[:, :-1:2] + grey[:, 1::2]
    around = grey[:-2, 1:-1] + grey[2:, 1:-1] + grey[1:-1, :-2] + grey[1:-1, 2:]
    return float(np.square(4 * grey[1:-1, 1:-1] - around).mean())


def _sharpest(run: range, grey: Callable[[int], Array]) -> int:
    sharpness = cache(lambda place: _sharpness(grey(run[place])))
    step = -(-len(run) // _COARSE_PLANES)
    best = max(range(0, len(run), step), key=sharpness)
    return run[max(range(max(best - step + 1, 0), min(best + step, len(run))), key=sharpness)]


def _sharpest_if_refocused(run: range, grey: Callable[[int], Array]) -> int | None:
    """The sharpest of pages that say nothing of themselves, if the first is a blur of it."""
    first = grey(run[0])
    second = grey(run[1])
    if max(_correlation_with_blur(first, second), _correlation_with_blur(second, first)) < 0.5:
        return None
    best = grey(index := _sharpest(run, grey))
    # More contrast is not more focus.
    sharper = (
        _sharpness(best) * _miniature(first).var()
        > 1.5 * _sharpness(first) * _miniature(best).var()
    )
    return index if sharper and _correlation_with_blur(first, best) > 0.8 else None


def _miniature(grey: Array) -> Array:
    finite = grey.clip(-1e30, 1e30).astype(np.float32)
    return resize(finite, _MINIATURE_SIDE, _MINIATURE_SIDE).astype(float)


def _correlation_with_blur(soft: Array, sharp: Array) -> float:
    """The highest correlation of one picture with any blur of another."""
    from scipy.ndimage import gaussian_filter

    soft, sharp = gaussian_filter(_miniature(soft), 1).ravel(), _miniature(sharp)
    if not (soft.std() and sharp.std()):
        return 0
    blurs = (gaussian_filter(sharp, width).ravel() for width in (1, 2, 4, 8))
    return max(float(np.corrcoef(soft, blur)[0, 1]) for blur in blurs)
