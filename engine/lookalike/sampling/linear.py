"""A Gibbs sampler of `exp(-D / T)` for a linear representation (Liu et al., equation 4).

D is the squared distance between coefficients. It is quadratic in any one pixel, so that pixel's
conditional is a Gaussian over the grey levels, found from the kept residual in O(n_components).
"""

import math

import numba
import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.representations.linear import LinearRepresentation

_kernel = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")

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


class LinearGibbs:
    """A chain that starts from white noise, and can be stepped and continued."""

    def __init__(
        self,
        representation: LinearRepresentation,
        target: Array,
        *,
        rng: np.random.Generator,
        n_levels: int = 256,
    ) -> None:
        self._shape, self._rng, self._n_levels = representation.mean.shape, rng, n_levels
        self._columns = np.array(representation.basis.T, np.float64, order="C")
        self._values = rng.integers(n_levels, size=len(self._columns), dtype=np.uint8)
        self._residual = (self._values - representation.mean.ravel()) @ self._columns - target

    @property
    def image(self) -> Pixels:
        return self._values.reshape(self._shape).copy()

    @property
    def distance(self) -> float:
        """The Euclidean distance from the image's coefficients to the target's."""
        return float(np.linalg.norm(self._residual))

    def sweep(self, temperature: float) -> None:
        """Redraw every value once, in random order: a raster scan leaves the top brightest."""
        order = self._rng.permutation(len(self._values))
        uniforms = self._rng.random(len(order))
        state = self._values, self._columns, self._residual
        _sweep(*state, order, uniforms, float(temperature), self._n_levels)


def cooling_schedule(n_sweeps: int) -> Array:
    """Temperatures, from where noise barely feels the target to where only rounding is left.

    A coefficient of white noise has a variance of about 5,000, and at T is held to T / 2.
    """
    return np.geomspace(2e5, 0.05, n_sweeps)
