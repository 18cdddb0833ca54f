"""The quick sampler for filters and for mixtures: whole-picture moves that match ranks.

It lands among the pictures that share the target's code, but does not draw from equation 4.
"""

from collections.abc import Callable
from itertools import cycle, product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.special import softmax

from lookalike.compiling import compiled
from lookalike.images.colour import MID_GREY, n_channels
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.mixtures.mixture import Mixture, statistics
from lookalike.representations.patches import MixtureCode
from lookalike.representations.spectral import FilterHistograms
from lookalike.sampling.chain import Chain, Start
from lookalike.spectral.histograms import bin_bounds, variance, wanted_counts, wrapped

_MOVES_IN_A_STEP = 3
_SETTLING_SHARE = 0.4
_N_CELLS = 4096
# Added to each filter's variance, or the faintest filters would outweigh all the others.
_VARIANCE_FLOOR = 300.0
_RIDGE = 1e-3
_N_DRAWN = 20_000
_STRIDE = 2
_MARGIN = PATCH_SIDE - 1
_MIXTURE_WEIGHT = 0.2  # from about 0.7, the moves diverge


def to_planes(pixels: Pixels) -> Array:
    return np.array(np.atleast_3d(pixels).transpose(2, 0, 1), np.float32, order="C")


class MomentumChain(Chain):
    """Follows `pull`, which says how a (n_channels, height, width) picture should change."""

    n_steps = 50

    def __init__(self, pull: Callable[[Array], Array], start: Start) -> None:
        self._pull, self._start, self._n_moves = pull, start, 0
        self._planes = to_planes(start.pixels)
        self._velocity = np.zeros_like(self._planes)

    @property
    def image(self) -> Pixels:
        # A copy in the usual order, which the window's thread would otherwise have to make.
        return np.dstack(tuple(to_bytes(self._planes))).reshape(self._start.pixels.shape)

    def advance(self, cooled: float) -> bool:
        planes, settling = self._planes, (1.02 - cooled) / _SETTLING_SHARE
        if settling > 1:
            change = 0.9 * self._velocity + self._pull(planes)
        else:
            # Ever smaller moves, judged on the nearly rounded picture: rounding alone would spoil
            # the histograms of a smooth texture.
            rounded = 0.7 * np.rint(planes) + 0.3 * planes
            change = 0.8 * self._velocity + 2 * settling * self._pull(rounded)
        self._planes = np.clip(planes + change * ~self._start.frozen, 0, 255, dtype=np.float32)
        self._velocity = self._planes - planes
        self._n_moves += 1
        return self._n_moves % _MOVES_IN_A_STEP == 0


@compiled(fastmath=True, allocates=True)
def _rank_errors(responses: Array, wanted: Array) -> None:
    """Replace each response by its shortfall from the wanted one of the same rank."""
    cells, starts = np.empty(responses.shape[1], np.uint16), np.empty(_N_CELLS + 1, np.uint32)
    for f in range(len(responses)):
        row = responses[f]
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
            row[n] = wanted[f, rank] - row[n]


@compiled(fastmath=True, allocates=True)
def _bin_errors(
    responses: Array, ordered: Array, bounds: Array, counts: Array, weights: Array
) -> None:
    """Replace each of (n_filters, n_pixels) responses by a weighted move towards wanted counts.

    The responses whose ranks belong in a bin are stretched until their ends meet its bounds. So
    nothing is assumed of how they lie within it.
    """
    moves, last = np.empty(_N_CELLS, np.float32), ordered.shape[1] - 1
    for f in range(len(responses)):
        row, values, first = responses[f], ordered[f], 0
        scale = np.float32((_N_CELLS - 1) / (values[last] - values[0] + 1e-6))
        for b in np.flatnonzero(counts[f]):
            end = first + counts[f, b] - 1
            below = values[first - 1] if first else -1e9
            above = values[end + 1] if end < last else 1e9
            at_low = bounds[f, b] - min(max(bounds[f, b], below), values[first])
            at_high = bounds[f, b + 1] - min(max(bounds[f, b + 1], values[end]), above)
            low, high = (values[first] - values[0]) * scale, (values[end] - values[0]) * scale
            for cell in range(int(low), min(int(high) + 1, _N_CELLS)):
                share = min(max((cell + 0.5 - low) / (high - low + 1e-3), 0), 1)
                moves[cell] = (at_low + share * (at_high - at_low)) * weights[f]
            first = end + 1
        for n in range(len(row)):
            row[n] = moves[np.int32((row[n] - values[0]) * scale)]


def quantiles(ordered: Array, count: int) -> Array:
    """Evenly spread values of each sorted row."""
    places = (2 * np.arange(count) + 1) * ordered.shape[1] // (2 * count)
    return np.asarray(ordered.take(places, axis=1))


class RankMatcher:
    """Finds the change of picture that best agrees, by least squares, with every filter's."""

    def __init__(self, representation: FilterHistograms, code: Array, start: Start) -> None:
        filters, roots = representation.kept_histograms(code)
        kernels = [one.kernel(n_channels(start.pixels)) for one in filters]
        self._shape = start.frozen.shape
        self._spectra = np.stack([fft.rfft2(wrapped(to_planes(k), self._shape)) for k in kernels])
        self._bounds = np.array([bin_bounds(one) for one in filters], np.float32)
        self._counts = wanted_counts(roots, start.frozen.size)
        variances = list(map(variance, filters, self._counts))
        self._weights = 1 / (np.array(variances, np.float32) + _VARIANCE_FLOOR)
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
        rows = errors.reshape(len(errors), -1)
        _bin_errors(rows, np.sort(rows), self._bounds, self._counts, self._weights)
        back = _mix(self._back.swapaxes(0, 1), fft.rfft2(errors))
        return fft.irfft2(_mix(self._inverse, back), self._shape)


def _mix(matrices: Array, vectors: Array) -> Array:
    """A matrix product at every frequency."""
    result = matrices[:, 0] * vectors[0]
    for index in range(1, len(vectors)):
        result += matrices[:, index] * vectors[index]
    return np.asarray(result)


class MixtureChain(MomentumChain):
    """It ends on the last steps' picture whose own mixture is nearest to the code.

    EM's fits of nearly equal pictures differ widely, and no move can steer them.
    """

    n_steps = 90  # with the moves' weight, tuned on ten ORL faces

    def __init__(self, representation: MixtureCode, code: Array, start: Start) -> None:
        super().__init__(PatchMatcher(representation, code), start)
        self._representation, self._code = representation, code
        self._nearest = np.inf, self._planes

    def advance(self, cooled: float) -> bool:
        ended = super().advance(cooled)
        if ended and cooled > 1 - _SETTLING_SHARE:
            own = self._representation.encode(self.image)
            distance = self._representation.pairwise(own[None], self._code[None])[0, 0]
            if distance < self._nearest[0]:
                self._nearest = distance, self._planes
            if cooled > 1 - 1e-9:
                self._planes = self._nearest[1]
        return ended


class PatchMatcher:
    """Each feature takes the mixture's value of the same rank. That alone would leave them
    independent, so each Gaussian's patches also move to its mean and spread."""

    def __init__(self, representation: MixtureCode, code: Array) -> None:
        filters = representation.filters
        self._filters = filters.reshape(len(filters), -1).astype(np.float32)
        self._back = np.linalg.pinv(self._filters)
        mixture = Mixture.from_array(code)
        self._coefficients = mixture.coefficients()
        features = mixture.draw(_N_DRAWN, rng=np.random.default_rng(0)).astype(np.float32, "C")
        self._ordered = np.sort(features)
        self._wanted: dict[int, Array] = {}
        _, self._means, self._spreads = self._moments(features)
        self._offsets = cycle(product(range(_STRIDE), repeat=2))

    def _features(self, windows: Array) -> Array:
        return np.asarray(self._filters @ (windows.reshape(len(self._back), -1) - MID_GREY))

    def _moments(self, features: Array) -> tuple[Array, Array, Array]:
        """Each Gaussian's share of each patch, and the means and spreads that follow."""
        rows = statistics(features)
        shares = softmax(self._coefficients @ rows, axis=0) + np.float32(1e-12)
        sums = shares @ rows.T
        means, squares = np.split(sums[:, :-1] / (sums[:, -1:] + 1e-3), 2, axis=1)
        return shares, means, np.sqrt(np.maximum(squares - means**2, 0) + 0.3)

    def __call__(self, planes: Array) -> Array:
        (top, left), (_, height, width) = next(self._offsets), planes.shape
        # Wrapped round, or the borders, which few patches hold, would run wild.
        padded = np.pad(planes, ((0, 0), (0, _MARGIN), (0, _MARGIN)), "wrap")
        windows = _windows(padded)[..., top::_STRIDE, left::_STRIDE]
        features = self._features(windows)
        shares, means, spreads = self._moments(features)
        gains = np.minimum(self._spreads / spreads, 2)
        shifts = ((gains - 1).T @ shares) * features + (self._means - gains * means).T @ shares
        if (count := features.shape[1]) not in self._wanted:
            self._wanted[count] = quantiles(self._ordered, count)
        _rank_errors(features, self._wanted[count])
        changes = (self._back @ (features + _MIXTURE_WEIGHT * shifts)).reshape(windows.shape)
        total = np.zeros_like(padded)
        for y, x in product(range(PATCH_SIDE), repeat=2):
            rows, columns = slice(top + y, height + y), slice(left + x, width + x)
            total[:, rows, columns][:, ::_STRIDE, ::_STRIDE] += changes[:, y, x]
        total[:, :_MARGIN] += total[:, height:]
        total[:, :, :_MARGIN] += total[:, :, width:]
        return np.asarray(total[:, :height, :width] / (PATCH_SIDE // _STRIDE) ** 2)


def _windows(planes: Array) -> Array:
    """(n_channels, 8, 8, rows, columns)"""
    view = sliding_window_view(planes, (PATCH_SIDE, PATCH_SIDE), axis=(1, 2))
    return view.transpose(0, 3, 4, 1, 2)
