"""Gaussian filters at five scales on a picture that is padded with black.

The responses over the padding count too. So the histograms tell a picture's edge from its middle,
and the coarse ones hold where its large parts lie.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.spectral.filters import FilterTags

SCALES = {"finest": 0.7, "fine": 1.4, "medium": 2.8, "coarse": 5.6, "coarsest": 11.2}
"""Each one's sigma, in pixels."""
_DEGREES = (0, 30, 60, 90, 120, 150)
_REACH = 2.5  # sigmas
# The orders, down and across, of the separable derivatives that every filter is a mixture of.
_ORDERS = ((0, 0), (0, 1), (1, 0), (0, 2), (1, 1), (2, 0))


def _steered() -> dict[tuple[str, str], tuple[float, ...]]:
    """List one scale's filters by family and name, as mixtures of `_ORDERS`."""
    ways = {f"at {d}°": (np.cos(np.radians(d)), np.sin(np.radians(d))) for d in _DEGREES}
    return {
        ("gaussian", "Gaussian"): (1, 0, 0, 0, 0, 0),
        ("log", "LoG"): (0, 0, 0, 1, 0, 1),
        **{("edge", f"Edge {at}"): (0, c, s, 0, 0, 0) for at, (c, s) in ways.items()},
        **{("bar", f"Bar {at}"): (0, 0, 0, c * c, 2 * c * s, s * s) for at, (c, s) in ways.items()},
    }


_MIXTURES = np.array(list(_steered().values()), np.float32)
TAGS = [FilterTags("intensity")]
TAGS += [FilterTags(family, scale) for scale in SCALES for family, _ in _steered()]
NAMES = ["Intensity", *(f"{name}, scale {s}" for s in SCALES.values() for _, name in _steered())]


def _derivatives(sigma: float, offsets: Array) -> Array:
    """Return (3, *offsets.shape): a Gaussian and its two derivatives, in units of its sigma."""
    t = offsets / sigma
    gaussian = np.exp(-t * t / 2) / (sigma * np.sqrt(2 * np.pi))
    gaussian *= abs(t) < 5  # beyond lie denormal numbers, which are slow
    return np.array([gaussian, t * gaussian, (t * t - 1) * gaussian], np.float32)


@cache
def kernel(index: int) -> Array:
    """Return a filter's (height, width) taps, for showing."""
    if index == 0:
        return np.ones((1, 1))
    scale, member = divmod(index - 1, len(_MIXTURES))
    sigma = list(SCALES.values())[scale]
    taps = _derivatives(sigma, np.arange(-int(_REACH * sigma), int(_REACH * sigma) + 1))
    return np.tensordot(_MIXTURES[member], [np.outer(taps[i], taps[j]) for i, j in _ORDERS], 1)


class Scale(NamedTuple):
    """Some filters as a linear map. Filter f gives sum_k mixtures[f, k] down[k] I across[k]'."""

    down: Array  # (n_terms, n_rows, height)
    across: Array  # (n_terms, n_columns, width)
    mixtures: Array  # (n_filters, n_terms)

    def responses(self, picture: Array) -> Array:
        """Return (n_filters, n_rows * n_columns)."""
        terms = self.down @ picture @ self.across.mT
        return np.asarray(self.mixtures @ terms.reshape(len(terms), -1))

    def transposed(self, responses: Array) -> Array:
        """Apply the transpose of `responses`, which gives (height, width)."""
        terms = (self.mixtures.T @ responses).reshape(len(self.down), self.down.shape[1], -1)
        return np.asarray((self.down.mT @ terms @ self.across).sum(axis=0))


@lru_cache(16)
def scales_for(height: int, width: int) -> Sequence[Scale]:
    """Return the intensity and then each scale. Coarse responses are taken a few pixels apart."""
    identities = (np.eye(side, dtype=np.float32)[None] for side in (height, width))
    scales = [Scale(next(identities), next(identities), np.ones((1, 1), np.float32))]
    for sigma in SCALES.values():
        stride, matrices = math.ceil(sigma / 2), []
        for side, orders in zip((height, width), np.transpose(_ORDERS), strict=True):
            margin = int(_REACH * sigma / stride) * stride
            places = np.arange(-margin, side + margin, stride) + (side - 1) % stride // 2
            matrices.append(_derivatives(sigma, np.arange(side) - places[:, None])[orders])
        scales.append(Scale(matrices[0], matrices[1], _MIXTURES))
    return scales


N_BINS = 48
# The shares of a filter's responses that lie below each edge. Bins are finest in the tails.
_SHARES = (1 - np.cos(np.linspace(0, np.pi, N_BINS + 1))) / 2


@lru_cache(64)
def bin_bounds(count: int) -> Array:
    """Return the (N_BINS + 1,) ranks at which the bins of so many responses begin, none empty."""
    return np.asarray(np.rint(_SHARES * (count - N_BINS)).astype(int) + np.arange(N_BINS + 1))


def bin_means(ordered: Array) -> Array:
    """Turn (n_filters, count) sorted responses into (n_filters, N_BINS) means."""
    bounds = bin_bounds(ordered.shape[1])
    return np.asarray(np.add.reduceat(ordered, bounds[:-1], axis=1) / np.diff(bounds), np.float32)


BIN_WEIGHTS = np.sqrt(np.diff(_SHARES), dtype=np.float32)
"""With these, the Euclidean distance between bins' means approximates Wasserstein's."""
