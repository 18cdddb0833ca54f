"""Expectation-maximisation for diagonal Gauss mixtures, from a start by Lloyd's algorithm."""

import numpy as np

from lookalike.images.pixels import Array
from lookalike.mixtures import kernels
from lookalike.mixtures.mixture import Mixture, for_kernel, statistics

# Lloyd and the rough steps only find a start, so they see this many samples for each component.
_ROUGH_SAMPLES = 64
_LLOYD_STEPS = 4
_SPLIT_SIZE = 0.1


def nearest_codewords(samples: Array, codewords: Array) -> Array:
    """Return (n_codewords, n_samples): 1 at each sample's nearest codeword, and otherwise 0."""
    cells = np.empty((len(codewords), samples.shape[1]), np.float32)
    kernels.assign(for_kernel(samples), for_kernel(codewords), cells)
    return cells


def split_codebook(samples: Array, n_codewords: int) -> Array:
    """Grow (n_codewords, n_dimensions) from the mean, by splitting the worst cells in two."""
    samples = for_kernel(samples)
    codewords = np.empty((n_codewords, len(samples)), np.float32)
    codewords[0] = samples.mean(axis=1)
    kernels.grow_codebook(samples, codewords, _SPLIT_SIZE, _LLOYD_STEPS)
    return codewords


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
    parameters = np.empty((n_components, len(rows)), np.float32)
    kernels.m_step(rows @ cells.T, parameters)
    kernels.em_steps(rows, parameters, n_rough_steps)
    return run_em(samples, Mixture.from_array(parameters).moved(centre.T), n_steps)


def run_em(samples: Array, start: Mixture, n_steps: int) -> Mixture:
    """Run at least one step of EM, in the leading coordinates that `start` covers.

    The last M step covers every coordinate: Theorem 6 maps mixtures only between whole spaces.
    """
    samples, n_leading = for_kernel(samples), start.means.shape[1]
    # Squares of uncentred data would lose the variances to rounding in float32.
    centre = start.weights @ start.means
    rows, parameters = (
        statistics(samples[:n_leading], centre[:, None]),
        start.moved(-centre).to_array(),
    )
    kernels.em_steps(rows, parameters, n_steps - 1)
    responsibilities = np.empty((len(parameters), samples.shape[1]), np.float32)
    kernels.e_step(rows, parameters, responsibilities)
    return _whole_m_step(samples, responsibilities)


def _whole_m_step(samples: Array, responsibilities: Array) -> Mixture:
    centre = np.empty(len(samples), np.float32)
    sums = np.empty((2 * len(samples) + 1, len(responsibilities)), np.float32)
    parameters = np.empty(sums.shape[::-1], np.float32)
    kernels.centred_sums(samples, responsibilities, centre, sums)
    kernels.m_step(sums, parameters)
    return Mixture.from_array(parameters).moved(centre)
