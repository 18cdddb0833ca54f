"""A Gibbs sampler of `exp(-D / T)` for a linear representation (Liu et al., equation 4).

D is the squared distance between coefficients. It is quadratic in any one pixel, so that pixel's
conditional is a Gaussian over the grey levels, found from the kept residual in O(n_components).
"""

import math

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array, Pixels
from lookalike.sampling.chain import Gibbs, Start
from lookalike.subspaces.subspace import Subspace

_kernel = compiled(fastmath=True, error_model="numpy")

# A level this much less likely than the likeliest is never drawn.
_NEGLIGIBLE = 1e-12


@_kernel
def _draw_level(centre: float, sharpness: float, uniform: float, weights: Array) -> int:
    """Draw a level v with probability proportional to `exp(-sharpness * (v - centre) ** 2)`."""
    top = len(weights) - 1
    mode = int(min(max(centre + 0.5, 0.0), top))
    weights[mode] = total = 1.0
    # Ratios of neighbouring weights fall geometrically, so three exponentials serve all levels.
    shrink = math.exp(-2 * sharpness)
    high = low = mode
    weight, ratio = 1.0, math.exp(min(-sharpness * (1 + 2 * (mode - centre)), 0.0))
    while high < top and weight > _NEGLIGIBLE:
        high += 1
        weight *= ratio
        ratio *= shrink
        weights[high] = weight
        total += weight
    weight, ratio = 1.0, math.exp(min(-sharpness * (1 - 2 * (mode - centre)), 0.0))
    while low > 0 and weight > _NEGLIGIBLE:
        low -= 1
        weight *= ratio
        ratio *= shrink
        weights[low] = weight
        total += weight
    remaining = uniform * total
    for level in range(low, high):
        remaining -= weights[level]
        if remaining < 0:
            return level
    return high


@_kernel
def _sweep(
    values: Array,
    columns: Array,
    residual: Array,
    order: Array,
    uniforms: Array,
    temperature: float,
    n_levels: int,
) -> None:
    weights = np.empty(n_levels)
    for visit in range(len(order)):
        site = order[visit]
        column, slope, curvature = columns[site], 0.0, 0.0
        for k in range(len(residual)):
            slope += column[k] * residual[k]
            curvature += column[k] * column[k]
        curvature = max(curvature, 1e-30)  # a pixel that no component sees is drawn uniformly
        old = float(values[site])
        new = _draw_level(
            old - slope / curvature, curvature / temperature, uniforms[visit], weights
        )
        values[site] = new
        for k in range(len(residual)):
            residual[k] += (new - old) * column[k]


class LinearGibbs(Gibbs):
    n_steps = 120
    # A coefficient of white noise has a variance of about 5,000, and at T is held to T / 2.
    hottest, coldest = 2e5, 0.05
    warm = 0.93

    def __init__(self, subspace: Subspace, target: Pixels, start: Start) -> None:
        """D is the squared length of `subspace.basis @ (picture - target)`."""
        self._start, self._values = start, start.pixels.flatten()
        self._columns = np.array(subspace.basis.T, np.float32, order="C")
        free = np.broadcast_to(~start.frozen[..., None], np.atleast_3d(target).shape)
        self._free = np.flatnonzero(free)
        self._residual = subspace.basis @ (self._values - target.ravel().astype(np.float64))

    @property
    def image(self) -> Pixels:
        return self._values.reshape(self._start.pixels.shape).copy()

    def draw(self, temperature: float) -> bool:
        """Redraw every value once, in random order: a raster scan leaves the top brightest."""
        order = self._start.rng.permutation(self._free)
        uniforms = self._start.rng.random(len(order))
        state = self._values, self._columns, self._residual
        _sweep(*state, order, uniforms, float(temperature), self._start.n_levels)
        return True
