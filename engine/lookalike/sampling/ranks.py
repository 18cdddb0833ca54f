"""The quick sampler's move for filters: give each response the target's of the same rank."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from lookalike.compiling import compiled
from lookalike.images.pixels import Array, Pixels
from lookalike.sampling.quick import to_planes
from lookalike.spectral.histograms import wrapped

_N_CELLS = 4096
# Added to each filter's variance, or the faintest filters would outweigh all the others.
_VARIANCE_FLOOR = 300.0
_RIDGE = 1e-3


@compiled(fastmath=True, error_model="numpy")
def rank_errors(responses: Array, wanted: Array, weights: Array) -> None:
    """Replace each response by its weighted shortfall. A counting sort finds the ranks."""
    cells, starts = np.empty(responses.shape[1], np.uint16), np.empty(_N_CELLS + 1, np.uint32)
    for f in range(len(responses)):
        row, goal, weight = responses[f], wanted[f], weights[f]
        low = high = row[0]
        for value in row:
            low, high = min(low, value), max(high, value)
        scale = np.float32((_N_CELLS - 1) / (high - low + 1e-6))
        for n in range(len(row)):
            cells[n] = np.int32((row[n] - low) * scale)
        starts[:] = 0
        for cell in cells:
            starts[cell + 1] += 1
        for n in range(_N_CELLS):
            starts[n + 1] += starts[n]
        for n in range(len(row)):
            rank = starts[cells[n]]
            starts[cells[n]] = rank + 1
            row[n] = (goal[rank] - row[n]) * weight


def quantiles(ordered: Array, count: int) -> Array:
    """Evenly spread values of each sorted row."""
    places = (2 * np.arange(count) + 1) * ordered.shape[1] // (2 * count)
    return np.asarray(ordered.take(places, axis=1))


class RankMatcher:
    """Finds the change of picture that best agrees, by least squares, with every filter's."""

    def __init__(self, kernels: Sequence[Array], target: Pixels) -> None:
        """Kernels are (height, width, n_channels)."""
        self._shape = target.shape[:2]
        self._spectra = np.stack([fft.rfft2(wrapped(to_planes(k), self._shape)) for k in kernels])
        self._wanted = np.sort(self._responses(to_planes(target)).reshape(len(kernels), -1))
        self._weights = 1 / (self._wanted.var(axis=1) + _VARIANCE_FLOOR)
        self._back = self._spectra.conj()
        weighted = self._back * self._weights[:, None, None, None]
        power = np.einsum("fcyx,fdyx->yxcd", weighted, self._spectra, optimize=True)
        typical = np.median(np.trace(power, axis1=2, axis2=3).real)
        power += (_RIDGE * typical + 1e-9) * np.eye(power.shape[-1], dtype=np.float32)
        self._inverse = np.linalg.inv(power).transpose(2, 3, 0, 1).copy()

    def _responses(self, planes: Array) -> Array:
        spectra = _mix(self._spectra, fft.rfft2(planes))
        return fft.irfft2(spectra, self._shape, overwrite_x=True)

    def __call__(self, planes: Array) -> Array:
        errors = self._responses(planes)
        rank_errors(errors.reshape(len(errors), -1), self._wanted, self._weights)
        back = _mix(self._back.swapaxes(0, 1), fft.rfft2(errors))
        return fft.irfft2(_mix(self._inverse, back), self._shape)


def _mix(matrices: Array, vectors: Array) -> Array:
    """A matrix product at every frequency."""
    result = matrices[:, 0] * vectors[0]
    for index in range(1, len(vectors)):
        result += matrices[:, index] * vectors[index]
    return np.asarray(result)
