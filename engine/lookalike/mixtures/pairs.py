"""Divergences between whole mixtures, which need no patches.

A component stands for its patches: their mean log-density under any Gaussian follows from its mean
and variance. Its *deficit* is how much lower that is under another mixture than under its own.
"""

import math

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array
from lookalike.mixtures.kernels import LEAST_EXPONENT
from lookalike.mixtures.mixture import Mixture

# A packed component is its weight, its log-density at its mean, its patches' mean log-density
# under its whole mixture, and then its means and its variances.
_WEIGHT, _PEAK, _OWN, _MEANS = range(4)
_ZERO, _HALF = np.float32(0), np.float32(0.5)
_BLOCK = 512  # rows, whose log-densities stay in a core's cache


@compiled(fastmath=True)
def _cross(ones: Array, table: Array, scratch: Array, out: Array) -> None:
    """Fill `out[j, 0, k, row]` for one's component k under a row's j, and `out[k, 1, j, row]` back.

    `ones` has one mixture, or one for each row. `scratch` holds half the precisions of a pair.
    """
    _, n_components, n = scratch.shape
    for row in range(len(table)):
        a, b = ones[row if len(ones) > 1 else 0], table[row]
        for k in range(n_components):
            for d in range(n):
                scratch[0, k, d] = _HALF / a[k, _MEANS + n + d]
                scratch[1, k, d] = _HALF / b[k, _MEANS + n + d]
        for k in range(n_components):
            for j in range(n_components):
                forth = back = _ZERO
                for d in range(n):
                    gap = a[k, _MEANS + d] - b[j, _MEANS + d]
                    forth += (gap * gap + a[k, _MEANS + n + d]) * scratch[1, j, d]
                    back += (gap * gap + b[j, _MEANS + n + d]) * scratch[0, k, d]
                out[j, 0, k, row], out[k, 1, j, row] = b[j, _PEAK] - forth, a[k, _PEAK] - back


def _log_densities(ones: Array, table: Array) -> Array:
    """(2, n_components, n_rows): of one's components under each row's mixture, and the reverse."""
    n_rows, n_components, width = table.shape
    joint = np.empty((n_components, 2, n_components, n_rows), np.float32)
    _cross(ones, table, np.empty((2, n_components, (width - _MEANS) // 2), np.float32), joint)
    peaks = np.maximum.reduce(joint)
    joint -= peaks
    np.exp(np.maximum(joint, LEAST_EXPONENT, out=joint), out=joint)
    return np.asarray(peaks + np.log(np.add.reduce(joint)))


def pack(stack: Mixture) -> Array:
    """Lay mixtures out for `losses`, as (n_mixtures, n_components, 3 + 2 * n_dimensions)."""
    spread = np.log(np.float32(2 * math.pi) * stack.variances).sum(axis=-1)
    peaks = np.log(stack.weights) - spread / 2
    heads = np.stack([stack.weights, peaks, np.zeros_like(peaks)], axis=-1)
    table = np.concatenate([heads, stack.means, stack.variances], axis=-1, dtype=np.float32)
    for start in range(0, len(table), _BLOCK):
        rows = table[start : start + _BLOCK]
        rows[..., _OWN] = _log_densities(rows, rows)[0].T
    return table


def unpack(packed: Array) -> Mixture:
    middle = (packed.shape[-1] + _MEANS) // 2
    return Mixture(packed[..., _WEIGHT], packed[..., _MEANS:middle], packed[..., middle:])


def losses(one: Array, table: Array, knee: float = 0) -> Array:
    """Estimate (2, n_rows) KL divergences in nats: from one packed mixture to others, and back.

    Past a `knee`, a component's deficit counts only logarithmically.
    """
    out = np.empty((2, len(table)), np.float32)
    for start in range(0, len(table), _BLOCK):
        rows = table[start : start + _BLOCK]
        terms = _log_densities(one[None], rows)
        np.subtract(one[:, _OWN, None], terms[0], out=terms[0])
        np.subtract(rows[..., _OWN].T, terms[1], out=terms[1])
        np.maximum(terms, 0, out=terms)
        if knee:
            terms = knee * np.log1p(terms / knee)
        terms[0] *= one[:, _WEIGHT, None]
        terms[1] *= rows[..., _WEIGHT].T
        np.add.reduce(terms, axis=1, out=out[:, start : start + _BLOCK])
    return out
