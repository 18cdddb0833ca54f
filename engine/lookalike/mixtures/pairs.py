"""Divergences between whole mixtures, which need no patches.

A component stands for its patches: their mean log-density under any Gaussian follows from its mean
and variance. Its *deficit* is how much lower that is under another mixture than under its own.
"""

import math

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array
from lookalike.mixtures.mixture import Mixture

_kernel = compiled(fastmath=True, error_model="numpy")

# A packed component is its weight, its log-density at its mean, its patches' mean log-density
# under its whole mixture, and then its means and its variances.
_WEIGHT, _PEAK, _OWN, _MEANS = range(4)


@_kernel
def _log_sum(values: Array) -> float:
    top = values[0]
    for value in values:
        top = max(top, value)
    total = 0.0
    for value in values:
        if value > top - 14:
            total += math.exp(value - top)
    return float(top + math.log(total))


@_kernel
def _invert(one: Array, out: Array) -> None:
    for k in range(len(out)):
        variances, halves = one[k, _MEANS + out.shape[1] :], out[k]
        for d in range(len(halves)):
            halves[d] = np.float32(0.5) / variances[d]


@_kernel
def _cross(a: Array, a_halves: Array, b: Array, b_halves: Array, there: Array, back: Array) -> None:
    """`there[k, j]` is for a's component k under b's j, and `back[j, k]` the reverse."""
    n = a_halves.shape[1]
    for k in range(len(a)):
        a_means, a_variances, a_half = a[k, _MEANS:], a[k, _MEANS + n :], a_halves[k]
        for j in range(len(b)):
            b_means, b_variances, b_half = b[j, _MEANS:], b[j, _MEANS + n :], b_halves[j]
            forth = reverse = np.float32(0)
            for d in range(n):
                square = (a_means[d] - b_means[d]) * (a_means[d] - b_means[d])
                forth += (square + a_variances[d]) * b_half[d]
                reverse += (square + b_variances[d]) * a_half[d]
            there[k, j], back[j, k] = b[j, _PEAK] - forth, a[k, _PEAK] - reverse


@_kernel
def _loss(one: Array, joint: Array, knee: float) -> float:
    total = 0.0
    for k in range(len(one)):
        deficit = max(one[k, _OWN] - _log_sum(joint[k]), 0.0)
        total += one[k, _WEIGHT] * (knee * math.log1p(deficit / knee) if knee else deficit)
    return total


@_kernel
def _fill_own(table: Array) -> None:
    n_components = table.shape[1]
    halves = np.empty((n_components, (table.shape[2] - _MEANS) // 2), np.float32)
    joint = np.empty((n_components, n_components), np.float32)
    for place in range(len(table)):
        one = table[place]  # indexed, as in `_losses`, or numba compiles the callees twice
        _invert(one, halves)
        _cross(one, halves, one, halves, joint, joint)
        for k in range(n_components):
            one[k, _OWN] = _log_sum(joint[k])


@_kernel
def _losses(one: Array, table: Array, knee: float, out: Array) -> None:
    n, n_others = (one.shape[1] - _MEANS) // 2, table.shape[1]
    halves, other_halves = np.empty((len(one), n), np.float32), np.empty((n_others, n), np.float32)
    there, back = (
        np.empty((len(one), n_others), np.float32),
        np.empty((n_others, len(one)), np.float32),
    )
    _invert(one, halves)
    for place in range(len(table)):
        other = table[place]
        _invert(other, other_halves)
        _cross(one, halves, other, other_halves, there, back)
        out[0, place], out[1, place] = _loss(one, there, knee), _loss(other, back, knee)


def pack(stack: Mixture) -> Array:
    """Lay mixtures out for `losses`, as (n_mixtures, n_components, 3 + 2 * n_dimensions)."""
    spread = np.log(np.float32(2 * math.pi) * stack.variances).sum(axis=-1)
    peaks = np.log(stack.weights) - spread / 2
    heads = np.stack([stack.weights, peaks, np.zeros_like(peaks)], axis=-1)
    table = np.concatenate([heads, stack.means, stack.variances], axis=-1, dtype=np.float32)
    _fill_own(table)
    return table


def unpack(packed: Array) -> Mixture:
    middle = (packed.shape[-1] + _MEANS) // 2
    return Mixture(packed[..., _WEIGHT], packed[..., _MEANS:middle], packed[..., middle:])


def losses(one: Array, table: Array, knee: float = 0) -> Array:
    """Estimate (2, n_rows) KL divergences in nats: from one packed mixture to others, and back.

    Past a `knee`, a component's deficit counts only logarithmically.
    """
    out = np.empty((2, len(table)), np.float32)
    _losses(one, table, float(knee), out)
    return out
