"""Samplers for a code that is linear in the pixels: Gibbs, and the least change to a picture.

In Liu et al.'s equation 4, D is the squared distance between coefficients. It is quadratic in any
one pixel, so that pixel's conditional is a Gaussian, found from the residual in O(n_components).
"""

import math

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.sampling.chain import Chain, Gibbs, Start
from lookalike.subspaces.subspace import Subspace

_kernel = compiled(fastmath=True, allocates=True)

# A level this much less likely than the likeliest is never drawn.
_NEGLIGIBLE = 1e-12
_MOVES_IN_A_STEP = 3
_MOMENTUM = 0.8
_ARRIVAL = 0.6  # the share of the run over which the wanted code moves to the target's
_RIDGE = 1e-3  # keeps the moves finite along components that lie wholly in frozen pixels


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
    """A step redraws every value once, from its exact conditional over all grey levels."""

    n_steps = 120
    # A coefficient of white noise has a variance of about 5,000, and at T is held to T / 2.
    hottest, coldest = 2e5, 0.05
    warm = 0.93

    def __init__(self, subspace: Subspace, target: Array, start: Start) -> None:
        """`target` is any vector with the code. D is |subspace.basis @ (picture - target)|²."""
        self._start, self._values = start, start.pixels.flatten()
        self._columns = np.array(subspace.basis.T, np.float32, order="C")
        self._free = np.flatnonzero(start.free)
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


class LeastChange(Chain):
    """Accelerated ascent on the dual of: minimise |J - start|, with f(J) given and J in 0..255.

    The picture is always the start plus a sum of basis images, clipped. Only their amounts are
    kept between moves. A picture that was itself moved and clipped would lose its highlights to
    every overshoot, and get them back dark.
    """

    n_steps = 50

    def __init__(self, subspace: Subspace, target: Array, start: Start) -> None:
        self._shape, self._start = start.pixels.shape, start.pixels.ravel().astype(np.float32)
        self._basis = subspace.orthonormal.basis.astype(np.float32)
        self._free = start.free.ravel()
        seen = self._basis[:, self._free]
        self._gain = np.linalg.inv(seen @ seen.T + _RIDGE * np.eye(len(seen), dtype=np.float32))
        self._wanted: Array = self._basis @ (target.ravel() - self._start).astype(np.float32)
        self._amounts: Array = np.zeros_like(self._wanted)
        self._velocity: Array = self._amounts

    def _picture(self, amounts: Array) -> Array:
        return np.asarray(np.clip(self._start + amounts @ self._basis * self._free, 0, 255))

    @property
    def image(self) -> Pixels:
        return to_bytes(self._picture(self._amounts)).reshape(self._shape)

    def advance(self, cooled: float) -> bool:
        # The code moves over gradually, or there would be nothing to watch after the first step.
        wanted = self._wanted * (1 - max(0, 1 - cooled / _ARRIVAL - 1 / self.n_steps) ** 2)
        for _ in range(_MOVES_IN_A_STEP):
            ahead = self._amounts + _MOMENTUM * self._velocity
            missing = wanted - self._basis @ (self._picture(ahead) - self._start)
            self._velocity = ahead + self._gain @ missing - self._amounts
            self._amounts = self._amounts + self._velocity
        return True
