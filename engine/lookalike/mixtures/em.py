"""Expectation-maximisation for diagonal Gauss mixtures."""

import numpy as np

from lookalike.images.pixels import Array
from lookalike.mixtures import kernels
from lookalike.mixtures.lloyd import nearest_codewords, split_codebook
from lookalike.mixtures.mixture import Mixture, statistics

# Lloyd gives only a start, so it sees only this many samples for each codeword.
_LLOYD_SAMPLES = 64


def fit_mixture(samples: Array, *, n_components: int, n_steps: int, n_leading: int) -> Mixture:
    """Fit by Lloyd splitting and `n_steps` of EM in the first `n_leading` coordinates.

    The first samples must be typical of all.
    """
    leading = samples[:n_leading]
    codewords = split_codebook(leading[:, : _LLOYD_SAMPLES * n_components], n_components)
    return run_em(samples, nearest_codewords(leading, codewords), n_steps, n_leading)


def run_em(samples: Array, start: Array, n_steps: int, n_leading: int) -> Mixture:
    """EM from (n_components, n_samples) responsibilities.

    The last M step covers every coordinate: Theorem 6 maps mixtures only between whole spaces.
    """
    # Squares of uncentred data would lose the variances to rounding in float32.
    centre = samples.mean(axis=1, keepdims=True)
    responsibilities = start.astype(np.float32, order="C")
    kernels.em_steps(statistics(samples[:n_leading], centre[:n_leading]), responsibilities, n_steps)
    sums = statistics(samples, centre) @ responsibilities.T
    parameters = np.empty(sums.shape[::-1], np.float32)
    kernels.m_step(sums, parameters)
    fitted = Mixture.from_array(parameters)
    return Mixture(fitted.weights, fitted.means + centre.T, fitted.variances)
