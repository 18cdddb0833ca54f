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
def _product(factors: Array, rows: Array, out: Array) -> None:
    """`out = factors @ rows`. With so few factors, BLAS spends most of its time copying `rows`."""
    n_whole = len(rows) - len(rows) % 4 if len(out) % 2 == 0 else 0
    for k in range(len(out)):
        to = out[k]
        for n in range(len(to)):
            to[n] = _ZERO
        for d in range(n_whole, len(rows)):
            row, factor = rows[d], factors[k, d]
            for n in range(len(to)):
                to[n] += factor * row[n]
    for d in range(0, n_whole, 4):
        w, x, y, z = rows[d], rows[d + 1], rows[d + 2], rows[d + 3]
        for k in range(0, len(out), 2):
            one, two, f, g = out[k], out[k + 1], factors[k, d:], factors[k + 1, d:]
            f0, f1, f2, f3, g0, g1, g2, g3 = f[0], f[1], f[2], f[3], g[0], g[1], g[2], g[3]
            for n in range(len(one)):
                a, b, c, e = w[n], x[n], y[n], z[n]
                one[n] += f0 * a + f1 * b + f2 * c + f3 * e
                two[n] += g0 * a + g1 * b + g2 * c + g3 * e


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
    _peaks(joint, peak)
    for n in range(len(total)):
        total[n] = _ZERO
    for k in range(len(joint)):
        row = joint[k]
        for n in range(len(total)):
            row[n] = _exp(row[n] - peak[n])
            total[n] += row[n]
    for k in range(len(joint)):
        row = joint[k]
        for n in range(len(total)):
            row[n] /= total[n]


@_kernel
def assign(samples: Array, codewords: Array, cells: Array) -> None:
    """Fill (n_codewords, n_samples) with 1 at each sample's first nearest codeword, else 0."""
    _product(codewords, samples, cells)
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
def _lloyd_steps(samples: Array, codewords: Array, cells: Array, n_steps: int) -> None:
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
def _split_worst(samples: Array, cells: Array, codewords: Array, size: float) -> None:
    """Split the worst cells in two. Their codewords come first, and the new ones fill the rest.

    Each parts along the line to its farthest member, which needs no random numbers.
    """
    residuals = np.dot(codewords[: len(cells)].T, cells)
    squares = np.zeros(samples.shape[1], np.float32)
    for d in range(len(samples)):
        for n in range(len(squares)):
            residuals[d, n] = samples[d, n] - residuals[d, n]
            squares[n] += residuals[d, n] * residuals[d, n]
    errors = np.dot(cells, squares)
    for new in range(len(cells), len(codewords)):
        worst = farthest = 0
        for k in range(len(errors)):
            worst = k if errors[k] > errors[worst] else worst
        errors[worst], most = -1, _ZERO
        for n in range(len(squares)):
            if cells[worst, n] * squares[n] > most:
                farthest, most = n, squares[n]
        for d in range(len(samples)):
            codewords[new, d] = codewords[worst, d] + size * residuals[d, farthest]
            codewords[worst, d] -= size * residuals[d, farthest]


@_kernel
def grow_codebook(samples: Array, codewords: Array, size: float, n_steps: int) -> None:
    """Fill all the codewords from the first, by splitting and by Lloyd's steps in turn."""
    cells = np.ones((1, samples.shape[1]), np.float32)
    while len(cells) < len(codewords):
        grown = codewords[: 2 * len(cells)]
        _split_worst(samples, cells, grown, size)
        cells = np.empty((len(grown), samples.shape[1]), np.float32)
        _lloyd_steps(samples, grown, cells, n_steps)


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
    _product(coefficients, rows, responsibilities)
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
    y = np.empty(n_samples, np.float32)
    for d in range(n_dimensions):
        x, middle = samples[d], _ZERO
        for n in range(n_samples):
            middle += x[n]
        centre[d] = middle = middle / np.float32(n_samples)
        for n in range(n_samples):
            y[n] = x[n] - middle
        for k in range(len(weights)):
            weight, first, second = weights[k], _ZERO, _ZERO
            for n in range(n_samples):
                weighed = weight[n] * y[n]
                first += weighed
                second += weighed * y[n]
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
