"""The quick sampler's move for `mpe`: bring the patches to the target's mixture."""

from itertools import cycle, product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax

from lookalike.images.colour import MID_GREY
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels
from lookalike.mixtures.mixture import statistics
from lookalike.representations.patches import MixtureAndPatches
from lookalike.sampling.quick import to_planes
from lookalike.sampling.ranks import quantiles, rank_errors

_STRIDE = 2
_MARGIN = PATCH_SIDE - 1
_MIXTURE_WEIGHT = 0.3


class PatchMatcher:
    """Each feature takes the target's value of the same rank. That alone would leave them
    independent, so each Gaussian's patches also move to the mean and spread of the target's."""

    def __init__(self, representation: MixtureAndPatches, target: Pixels) -> None:
        filters = representation.filters
        self._filters = filters.reshape(len(filters), -1).astype(np.float32)
        self._back = np.linalg.pinv(self._filters)
        self._coefficients = representation.coefficients(target)
        features = self._features(_windows(to_planes(target)))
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
        rank_errors(features, self._wanted[count], np.ones(len(features), np.float32))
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
