"""Compiled loops of Lloyd, EM and scoring. Arrays are contiguous, and float32 unless stated.

A diagonal Gaussian's log-density is linear in the *statistics* `[x, x*x, 1]` of a sample, so the
E step, the M step and scoring are each one matrix product. The loops here do what is left, along
the samples, where they become vector instructions. They share one file because numba's cache does
not notice a change to a callee in another.
"""

import math

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array

_kernel = compiled(fastmath=True, error_model="numpy")

# Added to every variance, on a 0..255 scale. Flat areas would otherwise have infinite density.
VARIANCE_FLOOR = 2.0
_EMPTY_COUNT = 1e-6
_ONE = np.float32(1)
_ZERO = np.float32(0)


@_kernel
def _exp(x: np.float32) -> np.float32:
    """exp(x) for x <= 0, within 2e-6 absolute. Unlike the library's, it vectorises."""
    # Below -20 the result adds nothing to a float32 sum, and would lead to slow denormals.
    t = max(x, np.float32(-20)) * np.float32(1 / 16)
    y = np.float32(1 / 120) + t * np.float32(1 / 720)
    y = np.float32(1 / 6) + t * (np.float32(1 / 24) + t * y)
    y = _ONE + t * (_ONE + t * (np.float32(1 / 2) + t * y))
    y *= y
    y *= y
    y *= y
    return y * y


@_kernel
def _peaks(joint: Array, peak: Array) -> None:
    first = joint[0]
    for n in range(len(peak)):
        peak[n] = first[n]
    for k in range(1, len(joint)):
        row = joint[k]
        for n in range(len(peak)):
            peak[n] = max(peak[n], row[n])


@_kernel
def _log_sum_parts(joint: Array, peak: Array, total: Array) -> None:
    """Split the log-sum-exp of (n_components, n_samples) as `peak + log(total)`."""
    _peaks(joint, peak)
    for n in range(len(total)):
        total[n] = _ZERO
    for k in range(len(joint)):
        row = joint[k]
        for n in range(len(total)):
            total[n] += _exp(row[n] - peak[n])


@_kernel
def _mean_log_sum(peak: Array, total: Array) -> float:
    """The mean of `peak + log(total)`, with one logarithm for every 128 samples."""
    result = 0.0
    for start in range(0, len(peak), 128):  # totals are at most n_components: nothing overflows
        peaks, totals = peak[start:], total[start:]
        product = 1.0
        for n in range(min(128, len(peaks))):
            result += peaks[n]
            product *= totals[n]
        result += math.log(product)
    return result / len(peak)


@_kernel
def _posteriors(joint: Array, peak: Array, total: Array) -> None:
    """Turn joint log-densities into responsibilities, in place."""
    _log_sum_parts(joint, peak, total)
    for k in range(len(joint)):
        row = joint[k]
        for n in range(len(total)):
            row[n] = _exp(row[n] - peak[n]) / total[n]


@_kernel
def assign(samples: Array, codewords: Array, cells: Array) -> None:
    """Fill (n_codewords, n_samples) with 1 at each sample's first nearest codeword, else 0."""
    np.dot(codewords, samples, cells)
    for k in range(len(cells)):
        row, half_square = cells[k], _ZERO
        for d in range(len(samples)):
            half_square += codewords[k, d] * codewords[k, d] * np.float32(1 / 2)
        for n in range(len(row)):
            row[n] -= half_square
    peak, claimed = np.empty(samples.shape[1], np.float32), np.zeros(samples.shape[1], np.float32)
    _peaks(cells, peak)
    for k in range(len(cells)):
        row = cells[k]
        for n in range(len(row)):
            row[n] = (_ONE - claimed[n]) * np.float32(row[n] >= peak[n])
            claimed[n] += row[n]


@_kernel
def lloyd_steps(samples: Array, codewords: Array, cells: Array, n_steps: int) -> None:
    """Move each codeword to the mean of its cell, `n_steps` times. An empty cell's stays put."""
    for _ in range(n_steps):
        assign(samples, codewords, cells)
        sums = np.dot(samples, cells.T)
        for k in range(len(cells)):
            row, count = cells[k], _ZERO
            for n in range(len(row)):
                count += row[n]
            if count > 0:
                for d in range(len(samples)):
                    codewords[k, d] = sums[d, k] / count


@_kernel
def m_step(sums: Array, parameters: Array) -> None:
    """From (n_statistics, n_components) weighted sums, fill rows `[weight, means, variances]`."""
    n_dimensions = len(sums) // 2
    n_samples = 0.0
    for k in range(len(parameters)):
        n_samples += sums[-1, k]
    for k in range(len(parameters)):
        count = sums[-1, k] + _EMPTY_COUNT
        parameters[k, 0] = count / n_samples
        for d in range(n_dimensions):
            mean = sums[d, k] / count
            variance = max(sums[n_dimensions + d, k] / count - mean * mean, 0.0)
            parameters[k, 1 + d] = mean
            parameters[k, 1 + n_dimensions + d] = variance + VARIANCE_FLOOR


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
def e_step(rows: Array, parameters: Array, responsibilities: Array) -> None:
    """Fill (n_components, n_samples), given the samples' statistics."""
    coefficients = np.empty(parameters.shape, np.float32)
    fill_coefficients(parameters, coefficients)
    np.dot(coefficients, rows, responsibilities)
    peak, total = np.empty(rows.shape[1], np.float32), np.empty(rows.shape[1], np.float32)
    _posteriors(responsibilities, peak, total)


@_kernel
def em_steps(rows: Array, parameters: Array, n_steps: int) -> None:
    """Improve the parameters in place."""
    responsibilities = np.empty((len(parameters), rows.shape[1]), np.float32)
    for _ in range(n_steps):
        e_step(rows, parameters, responsibilities)
        m_step(np.dot(rows, responsibilities.T), parameters)


@_kernel
def centred_sums(samples: Array, weights: Array, centre: Array, sums: Array) -> None:
    """The weighted sums of the statistics about `centre`, without storing the statistics."""
    n_dimensions, n_samples = samples.shape
    for d in range(n_dimensions):
        x, middle = samples[d], _ZERO
        for n in range(n_samples):
            middle += x[n]
        centre[d] = middle = middle / np.float32(n_samples)
        for k in range(len(weights)):
            weight, first, second = weights[k], _ZERO, _ZERO
            for n in range(n_samples):
                y = x[n] - middle
                first += weight[n] * y
                second += weight[n] * y * y
            sums[d, k], sums[n_dimensions + d, k] = first, second
    for k in range(len(weights)):
        weight, count = weights[k], _ZERO
        for n in range(n_samples):
            count += weight[n]
        sums[-1, k] = count


@_kernel
def mean_log_sums(joint: Array, out: Array) -> None:
    """Reduce (n_mixtures, n_components, n_samples) joint log-densities to mean likelihoods."""
    peak, total = np.empty(joint.shape[2], np.float32), np.empty(joint.shape[2], np.float32)
    for i in range(len(joint)):
        _log_sum_parts(joint[i], peak, total)
        out[i] = _mean_log_sum(peak, total)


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


@_kernel
def embedded_log_likelihoods(
    whiteners: Array, spans: Array, offsets: Array, constants: Array, samples: Array, out: Array
) -> None:
    """Lemma 1: fill (n_mixtures, n_dimensions) with mean log-likelihoods.

    Each coordinate adds `constant - y * y` to a component's joint log-density, where y is its row
    of the whitener times the samples, less its offset. `EmbeddedMixtures` gives the layout.
    """
    n_mixtures, _, n_components = constants.shape
    n_samples = samples.shape[1]
    scratch = np.empty((n_components * spans[0, 2], n_samples), np.float32)
    peak, total = np.empty(n_samples, np.float32), np.empty(n_samples, np.float32)
    for i in range(n_mixtures):
        joint, at = np.zeros((n_components, n_samples), np.float32), 0
        for first, start, stop in spans:
            height, width = (stop - start) * n_components, stop - first
            whitened = scratch[:height]
            block = whiteners[i, at : at + height * width].reshape(height, width)
            np.dot(block, samples[first:stop], whitened)
            at += height * width
            for d in range(start, stop):
                for k in range(n_components):
                    row, product = joint[k], whitened[(d - start) * n_components + k]
                    offset, constant = offsets[i, d, k], constants[i, d, k]
                    for n in range(n_samples):
                        y = product[n] - offset
                        row[n] += constant - y * y
                _log_sum_parts(joint, peak, total)
                out[i, d] = _mean_log_sum(peak, total)
