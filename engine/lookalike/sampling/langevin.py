"""Langevin dynamics: equation 4 for a code that has a gradient.

The picture moves with momentum against the gradient of D, while noise is added at the temperature
T. Its steps are finite and none is rejected, so it draws from `exp(-D / T)` only approximately.
With no noise it is gradient descent, which finds one picture and not a typical one.
"""

from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.representations.embedding import NetworkCode
from lookalike.representations.framed import FILTER_WEIGHTS, FramedCode
from lookalike.sampling.chain import Chain, Start
from lookalike.spectral import framed

_N_CELLS = 1024


class Energy(ABC):
    """Equation 4's D, with a schedule and a step that suit it."""

    n_steps: int
    moves_in_a_step: int
    moves_in_an_advance: int = 1
    hottest: float
    coldest: float
    momentum: float

    def holds_levels(self, cooled: float) -> bool:
        """Say whether D keeps pixels between black and white. If not, they bounce off those."""
        return False

    @abstractmethod
    def gradient(self, picture: Array, cooled: float) -> Array:
        """Return the gradient of D at a picture, in its shape."""

    @abstractmethod
    def move(self, gradient: Array, noise: Array, cooled: float) -> Array:
        """Return `sqrt(M) noise - M gradient`, for a step M that is a positive definite matrix."""


class Langevin(Chain):
    """Underdamped Langevin dynamics in an `Energy`, or gradient descent if it is not `noisy`."""

    warm = 0.5

    def __init__(self, energy: Energy, start: Start, *, noisy: bool = True) -> None:
        self._energy, self._start, self._noisy = energy, start, noisy
        self.n_steps, self._n_moves = energy.n_steps, 0
        self._picture, self._free = start.pixels.astype(np.float32), start.free
        self._velocity = np.zeros_like(self._picture)

    @property
    def image(self) -> Pixels:
        return to_bytes(self._picture)

    def temperature(self, cooled: float) -> float | None:
        hottest, coldest = self._energy.hottest, self._energy.coldest
        return float(hottest * (coldest / hottest) ** cooled) if self._noisy else None

    def advance(self, cooled: float) -> bool:
        energy = self._energy
        spread = (2 * (1 - energy.momentum) * (self.temperature(cooled) or 0)) ** 0.5
        for _ in range(energy.moves_in_an_advance):
            noise = spread * self._start.rng.standard_normal(self._picture.shape, np.float32)
            move = energy.move(energy.gradient(self._picture, cooled) * self._free, noise, cooled)
            self._velocity = (energy.momentum * self._velocity + move) * self._free
            self._picture = moved = self._picture + self._velocity
            if not energy.holds_levels(cooled):
                self._velocity[(moved < 0) | (moved > 255)] *= -1
                self._picture = np.abs(255 - np.abs(255 - moved)).clip(0, 255)
        self._n_moves += energy.moves_in_an_advance
        return self._n_moves % energy.moves_in_a_step == 0


class NetworkEnergy(Energy):
    """D is the squared distance between a network's codes, over the target's squared length.

    Networks differ by far in the size of their gradients, so the step follows that size. It also
    shrinks as the run cools. The constants were tuned on DINOv2, with one tile and one face.
    """

    n_steps, moves_in_a_step, momentum = 40, 3, 0.8
    hottest, coldest = 1e-5, 1e-9
    _STRIDE = 6.0  # grey levels that the gradient moves a pixel by at first, as a root mean square
    _LEAST_GRADIENT = 1e-8  # or rounding error at the code itself would be blown up to a stride

    def __init__(self, representation: NetworkCode, code: Array) -> None:
        self._representation, self._code, self._size = representation, code, 0.0

    def gradient(self, picture: Array, cooled: float) -> Array:
        # At the rounded picture, since that is the one that is saved and judged.
        code, backward = self._representation.linearised(to_bytes(picture))
        return backward(2 * (code - self._code) / (self._code @ self._code + 1e-20))

    def move(self, gradient: Array, noise: Array, cooled: float) -> Array:
        size = float(np.sqrt(np.mean(np.square(gradient))))
        self._size = max(0.7 * (self._size or size) + 0.3 * size, size / 2)
        step = self._STRIDE * (1.05 - cooled) / max(self._size, self._LEAST_GRADIENT)
        return np.asarray(step**0.5 * noise - step * gradient, np.float32)


class FramedEnergy(Energy):
    """D is the squared distance between codes of `framed`.

    A subspace's few numbers give noise no slope towards a shape. So until the end of the cooling,
    D is measured to the whole histograms that those numbers lead one to expect.
    The constants were tuned on three ORL faces.
    """

    n_steps, moves_in_a_step, moves_in_an_advance, momentum = 60, 60, 12, 0.975
    hottest, coldest = 0.1, 3e-4
    _STEP, _RIDGE, _BURN_IN = 1.1, 0.01, 0.85

    def __init__(self, representation: FramedCode, code: Array, shape: tuple[int, ...]) -> None:
        self._subspace, self._scales = representation.subspace, framed.scales_for(*shape)
        self._wanted = representation.expected_measurements(code).astype(np.float32)
        weights = FILTER_WEIGHTS * representation.kept_filters
        self._weights = weights[:, None] * framed.BIN_WEIGHTS
        ends = np.cumsum([0, *(len(scale.mixtures) for scale in self._scales)])
        self._rows = [slice(*pair) for pair in pairwise(ends)]
        # The step is the inverse of D's curvature along each product of two sine waves.
        self._sines = down, across = [_sines(side) for side in shape]
        curvature = np.zeros(shape, np.float32)
        for scale, own in zip(self._scales, self._rows, strict=True):
            rows, columns = (
                np.einsum("kri,lri->kli", waves, waves) / waves.shape[1]
                for waves in (scale.down @ down, scale.across @ across)
            )
            mixed = scale.mixtures * weights[own, None]
            curvature += 2 * np.einsum("kl,kli,klj->ij", mixed.T @ mixed, rows, columns)
        self._steps = self._STEP / (curvature + self._RIDGE / curvature.size)

    def holds_levels(self, cooled: float) -> bool:
        # The whole histograms do. Steps are along waves, so needless bounces would make speckle.
        return bool(self._weights.all()) and (self._subspace is None or cooled <= self._BURN_IN)

    def gradient(self, picture: Array, cooled: float) -> Array:
        responses = [scale.responses(picture) for scale in self._scales]
        cells = [np.empty(some.shape, np.uint16) for some in responses]
        counts = np.zeros((len(self._weights), _N_CELLS), np.int32)
        means = np.zeros(self._weights.shape, np.float32)
        for some, own, rows in zip(responses, cells, self._rows, strict=True):
            _bin_means(some, framed.bin_bounds(some.shape[1]), own, counts[rows], means[rows])
        errors = np.ravel(means * self._weights) - self._wanted
        if self._subspace is not None and cooled > self._BURN_IN:
            errors = self._subspace.basis @ errors @ self._subspace.basis
        at_means = (2 * errors.reshape(means.shape) * self._weights).astype(np.float32)
        gradient = np.zeros_like(picture)
        for scale, some, own, rows in zip(self._scales, responses, cells, self._rows, strict=True):
            _spread_back(at_means[rows], framed.bin_bounds(some.shape[1]), own, counts[rows], some)
            gradient += scale.transposed(some)
        return gradient

    def move(self, gradient: Array, noise: Array, cooled: float) -> Array:
        down, across = self._sines
        along_waves = np.sqrt(self._steps) * noise - self._steps * (down.T @ gradient @ across)
        return np.asarray(down @ along_waves @ across.T)


@compiled(fastmath=True, allocates=True)
def _bin_means(responses: Array, bounds: Array, cells: Array, counts: Array, means: Array) -> None:
    """Do as `framed.bin_means` does without sorting, by counting responses in narrow cells."""
    sums = np.empty(_N_CELLS, np.float32)
    for f in range(len(responses)):
        row, own = responses[f], cells[f]
        low = high = row[0]
        for value in row:
            low, high = min(low, value), max(high, value)
        scale = np.float32((_N_CELLS - 1) / (high - low + 1e-6))
        for n in range(len(row)):
            own[n] = np.int32((row[n] - low) * scale)
        sums[:] = 0
        for n in range(len(row)):
            counts[f, own[n]] += 1
            sums[own[n]] += row[n]
        b, rank, total = 0, 0, np.float32(0)
        for cell in range(_N_CELLS):
            rank += counts[f, cell]
            total += sums[cell]
            while b < means.shape[1] and rank >= bounds[b + 1]:
                beyond = sums[cell] * np.float32((rank - bounds[b + 1]) / counts[f, cell])
                means[f, b], total = (total - beyond) / (bounds[b + 1] - bounds[b]), beyond
                b += 1


@compiled(fastmath=True, allocates=True)
def _spread_back(at_means: Array, bounds: Array, cells: Array, counts: Array, out: Array) -> None:
    """Give each response its share of the gradient at the mean of its cell's middle rank's bin."""
    shares = np.empty(_N_CELLS, np.float32)
    for f in range(len(cells)):
        of_bins, b, rank = at_means[f] / (bounds[1:] - bounds[:-1]), 0, 0
        for cell in range(_N_CELLS):
            while b < len(of_bins) - 1 and rank + counts[f, cell] // 2 >= bounds[b + 1]:
                b += 1
            shares[cell] = of_bins[b]
            rank += counts[f, cell]
        for n in range(cells.shape[1]):
            out[f, n] = shares[cells[f, n]]


def _sines(side: int) -> Array:
    """Return an orthonormal (side, side) basis of waves that are zero beyond both ends."""
    places = np.arange(1, side + 1)
    waves = np.sin(np.pi * np.outer(places, places) / (side + 1))
    return np.asarray(waves * np.sqrt(2 / (side + 1)), np.float32)
