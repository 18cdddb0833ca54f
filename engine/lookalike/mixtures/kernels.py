"""Compiled loops of EM and scoring. Arrays are contiguous, and float32 unless stated.

A diagonal Gaussian's log-density is linear in the *statistics* `[x, x*x, 1]` of a sample, so the
E step, the M step and scoring are each one matrix product. The loops here do what is left, along
the samples, where they become vector instructions. They share one file because numba's cache does
not notice a change to a callee in another.
"""

import math
from typing import Any

import numpy as np

from lookalike.compiling import also_in_kernels, compiled, deferred
from lookalike.images.pixels import Array

_kernel, _inline = compiled(fastmath=True), compiled(fastmath=True, inlined=True)

# Added to every variance, on a 0..255 scale. Flat areas would otherwise have infinite density.
VARIANCE_FLOOR = 2.0
_EMPTY_COUNT = 1e-6
# Below it, exp adds nothing to a float32 sum, and leads to slow denormals.
LEAST_EXPONENT = np.float32(-20)
_ONE = np.float32(1)
_ZERO = np.float32(0)


@also_in_kernels
def _exp(x: Any) -> Any:
    """exp(x) from `LEAST_EXPONENT` to 0, within 2e-6. Unlike the library's, it vectorises."""
    t = x * np.float32(1 / 16)
    y = np.float32(1 / 120) + t * np.float32(1 / 720)
    y = np.float32(1 / 6) + t * (np.float32(1 / 24) + t * y)
    y = _ONE + t * (_ONE + t * (np.float32(1 / 2) + t * y))
    y *= y
    y *= y
    y *= y
    return y * y


@_inline
def _find_peaks(joint: Array, peaks: Array, totals: Array) -> None:
    """Begin a log-sum-exp down each column: find its greatest value, and clear its total."""
    for n in range(len(peaks)):
        peaks[n], totals[n] = joint[0, n], 0
    for k in range(1, len(joint)):
        for n in range(len(peaks)):
            peaks[n] = max(peaks[n], joint[k, n])


def _assign_in_numpy(scores: Array, half_squares: Array) -> None:
    nearest = (scores - half_squares[:, None]).argmax(axis=0)
    scores[:] = np.arange(len(scores))[:, None] == nearest


@deferred(_assign_in_numpy)
def assign(scores: Array, half_squares: Array) -> None:
    """Turn `codewords @ samples` into 1 at each sample's first nearest codeword, else 0."""
    peaks = np.empty(scores.shape[1], np.float32)
    for k in range(len(scores)):
        row, half_square = scores[k], half_squares[k]
        for n in range(len(row)):
            row[n] -= half_square
            peaks[n] = row[n] if k == 0 or row[n] > peaks[n] else peaks[n]
    for k in range(len(scores)):
        row = scores[k]
        for n in range(len(row)):
            is_nearest = row[n] >= peaks[n]
            row[n], peaks[n] = is_nearest, np.float32(np.inf) if is_nearest else peaks[n]


def _posteriors_in_numpy(joint: Array) -> None:
    joint[:] = _exp((joint - joint.max(axis=0)).clip(LEAST_EXPONENT))
    joint /= sum(joint)


@deferred(_posteriors_in_numpy)
def posteriors(joint: Array) -> None:
    """Turn (n_components, n_samples) joint log-densities into responsibilities, in place."""
    peaks, totals = np.empty(joint.shape[1], np.float32), np.empty(joint.shape[1], np.float32)
    _find_peaks(joint, peaks, totals)
    for k in range(len(joint)):
        row = joint[k]
        for n in range(len(row)):
            row[n] = _exp(max(row[n] - peaks[n], LEAST_EXPONENT))
            totals[n] += row[n]
    for k in range(len(joint)):
        row = joint[k]
        for n in range(len(row)):
            row[n] /= totals[n]


@_kernel
def m_step(sums: Array, parameters: Array) -> None:
    """From (n_statistics, n_components) weighted sums, fill rows `[weight, means, variances]`."""
    n_dimensions, n_samples = len(sums) // 2, 0.0
    for k in range(len(parameters)):
        n_samples += sums[-1, k]
    for k in range(len(parameters)):
        count = sums[-1, k] + _EMPTY_COUNT
        parameters[k, 0] = count / n_samples
        for d in range(n_dimensions):
            mean = sums[d, k] / count
            variance = sums[n_dimensions + d, k] / count - mean * mean
            parameters[k, 1 + d] = mean
            parameters[k, 1 + n_dimensions + d] = variance * (variance > 0) + VARIANCE_FLOOR


@_kernel
def fill_coefficients(parameters: Array, out: Array) -> None:
    """Turn rows `[weight, means, variances]` into the log-density's factors of the statistics."""
    n_dimensions = parameters.shape[1] // 2
    for k in range(len(parameters)):
        spread = 0.0
        for d in range(n_dimensions):
            mean, variance = parameters[k, 1 + d], parameters[k, 1 + n_dimensions + d]
            out[k, d] = mean / variance
            out[k, n_dimensions + d] = -0.5 / variance
            spread += mean * mean / variance + math.log(2 * math.pi * variance)
        out[k, -1] = math.log(parameters[k, 0]) - spread / 2


@_kernel
def centred_sums(samples: Array, weights: Array, centre: Array, sums: Array) -> None:
    """Fill the weighted sums of `x` and `x*x` about `centre`, without storing the statistics."""
    for d in range(len(samples)):
        for k in range(len(weights)):
            first = second = _ZERO
            for n in range(samples.shape[1]):
                x = samples[d, n] - centre[d]
                first += weights[k, n] * x
                second += weights[k, n] * x * x
            sums[d, k], sums[len(samples) + d, k] = first, second


@_inline
def _mean_log_sum(joint: Array, scratch: Array) -> float:
    """The samples' mean log-sum-exp over (n_components, n_samples). `scratch` has two such rows."""
    peaks, totals, result = scratch[0], scratch[1], 0.0
    _find_peaks(joint, peaks, totals)
    for k in range(len(joint)):
        for n in range(len(peaks)):
            totals[n] += _exp(max(joint[k, n] - peaks[n], LEAST_EXPONENT))
    # One logarithm serves 128 samples. Totals are at most n_components, so nothing overflows.
    for start in range(0, len(peaks), 128):
        some_peaks, some_totals, product = peaks[start : start + 128], totals[start:], 1.0
        for n in range(len(some_peaks)):
            result += some_peaks[n]
            product *= some_totals[n]
        result += math.log(product)
    return result / len(peaks)


@_kernel
def mean_log_sums(joint: Array, scratch: Array, out: Array) -> None:
    """Reduce (n_mixtures, n_components, n_samples) joint log-densities to mean likelihoods."""
    for i in range(len(joint)):
        out[i] = _mean_log_sum(joint[i], scratch)


@_kernel
def invert_lower(factors: Array, out: Array) -> None:
    """Invert a float64 stack of lower triangular matrices into zeros, by substitution."""
    for m in range(len(factors)):
        factor, inverse = factors[m], out[m]
        for i in range(len(factor)):
            row = inverse[i]
            row[i] = 1.0
            for j in range(i):
                above, entry = inverse[j], factor[i, j]
                for n in range(j + 1):
                    row[n] -= entry * above[n]
            for n in range(i + 1):
                row[n] /= factor[i, i]


@compiled(fastmath=True, allocates=True)
def embedded_log_likelihoods(
    whiteners: Array,
    spans: Array,
    offsets: Array,
    constants: Array,
    samples: Array,
    scratch: tuple[Array, Array, Array],
    out: Array,
) -> None:
    """Lemma 1: fill (n_mixtures, n_dimensions) with mean log-likelihoods.

    Each coordinate adds `constant - y * y` to a component's joint log-density, where y is its row
    of the whitener times the samples, less its offset. `EmbeddedMixtures` gives the layout.
    """
    n_mixtures, _, n_components = constants.shape
    n_samples = samples.shape[1]
    products, joint, two_rows = scratch
    for i in range(n_mixtures):
        at = 0
        for band in range(len(spans)):
            first, start, stop = spans[band, 0], spans[band, 1], spans[band, 2]
            height, width = (stop - start) * n_components, stop - first
            whitened = products[:height]
            block = whiteners[i, at : at + height * width].reshape(height, width)
            np.dot(block, samples[first:stop], whitened)
            at += height * width
            for d in range(start, stop):
                for k in range(n_components):
                    row, product = joint[k], whitened[(d - start) * n_components + k]
                    offset, constant = offsets[i, d, k], constants[i, d, k]
                    for n in range(n_samples):
                        y = product[n] - offset
                        row[n] = (row[n] if d else _ZERO) + (constant - y * y)
                out[i, d] = _mean_log_sum(joint, two_rows)
