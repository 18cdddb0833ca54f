"""Expectation-maximisation for diagonal Gauss mixtures, from a start by Lloyd's algorithm."""

import numpy as np

from lookalike.images.pixels import Array
from lookalike.mixtures import kernels
from lookalike.mixtures.mixture import Mixture, for_kernel, statistics

# Lloyd and the rough steps only find a start, so they see this many samples for each component.
_ROUGH_SAMPLES = 64
_LLOYD_STEPS = 4
_SPLIT_SIZE = 0.1
_TYPICAL = 64  # samples, whose mean is near enough to that of all to centre them on


def nearest_codewords(samples: Array, codewords: Array) -> Array:
    """Return (n_codewords, n_samples): 1 at each sample's first nearest codeword, otherwise 0."""
    cells: Array = codewords @ for_kernel(samples)
    kernels.assign(cells, np.vecdot(codewords, codewords) / 2)
    return cells


def split_codebook(samples: Array, n_codewords: int) -> Array:
    """Grow (n_codewords, n_dimensions) from the mean, by splitting and Lloyd's steps in turn."""
    samples = for_kernel(samples)
    codewords, cells = samples.mean(axis=1)[None], np.ones_like(samples[:1])
    while len(codewords) < n_codewords:
        codewords = _split_worst(samples, cells, codewords, n_codewords - len(codewords))
        for _ in range(_LLOYD_STEPS):
            cells = nearest_codewords(samples, codewords)
            counts = np.add.reduce(cells, axis=1, keepdims=True)
            np.divide(cells @ samples.T, counts, out=codewords, where=counts > 0)
    return np.asarray(codewords)


def _split_worst(samples: Array, cells: Array, codewords: Array, most: int) -> Array:
    """Split up to `most` cells in two, and append the new codewords.

    Each parts along the line to its farthest member, which needs no random numbers.
    """
    residuals = samples - codewords.T @ cells
    errors = cells * np.einsum("dn,dn->n", residuals, residuals)
    worst = np.argsort(-errors.sum(axis=1), kind="stable")[:most]
    steps = _SPLIT_SIZE * residuals.T[errors.argmax(axis=1)[worst]]
    grown = np.concatenate([codewords, codewords[worst] + steps])
    grown[worst] -= steps
    return grown


def fit_mixture(
    samples: Array, *, n_components: int, n_leading: int, n_steps: int, n_rough_steps: int = 0
) -> Mixture:
    """Fit by Lloyd splitting and EM in the first `n_leading` coordinates.

    The rough steps come first, and see only the first samples, which must be typical of all.
    """
    few = samples[:n_leading, : _ROUGH_SAMPLES * n_components]
    centre = few.mean(axis=1, keepdims=True)
    rows = statistics(few, centre)
    centred = rows[: len(few)]
    cells = nearest_codewords(centred, split_codebook(centred, n_components))
    parameters = _em_steps(rows, _m_step(rows @ cells.T), n_rough_steps)
    return run_em(samples, Mixture.from_array(parameters).moved(centre.T), n_steps)


def run_em(samples: Array, start: Mixture, n_steps: int) -> Mixture:
    """Run at least one step of EM, in the leading coordinates that `start` covers.

    The last M step covers every coordinate: Theorem 6 maps mixtures only between whole spaces.
    """
    samples, n_leading = for_kernel(samples), start.means.shape[1]
    # Squares of uncentred data would lose the variances to rounding in float32.
    centre = start.weights @ start.means
    rows = statistics(samples[:n_leading], centre[:, None])
    parameters = _em_steps(rows, start.moved(-centre).to_array(), n_steps - 1)
    responsibilities, centre = _e_step(rows, parameters), samples[:, :_TYPICAL].mean(axis=1)
    sums = np.empty((2 * len(samples) + 1, len(parameters)), np.float32)
    kernels.centred_sums(samples, responsibilities, centre, sums)
    sums[-1] = responsibilities.sum(axis=1)
    return Mixture.from_array(_m_step(sums)).moved(centre)


def _em_steps(rows: Array, parameters: Array, n_steps: int) -> Array:
    """Improve rows of `[weight, means, variances]`, given the samples' `statistics`."""
    for _ in range(n_steps):
        parameters = _m_step(rows @ _e_step(rows, parameters).T)
    return parameters


def _e_step(rows: Array, parameters: Array) -> Array:
    """Return the (n_components, n_samples) responsibilities."""
    coefficients = np.empty_like(parameters)
    kernels.fill_coefficients(parameters, coefficients)
    joint: Array = coefficients @ rows
    kernels.posteriors(joint)
    return joint


def _m_step(sums: Array) -> Array:
    """Fit to the (n_statistics, n_components) sums of statistics, weighted by responsibilities."""
    parameters = np.empty(sums.shape[::-1], np.float32)
    kernels.m_step(sums, parameters)
    return parameters
