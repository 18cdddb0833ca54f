"""The generalised Lloyd algorithm with codeword splitting, which gives EM its start."""

import numpy as np

from lookalike.images.pixels import Array
from lookalike.mixtures import kernels
from lookalike.mixtures.mixture import for_kernel

_LLOYD_STEPS = 4
_SPLIT_SIZE = 0.1


def nearest_codewords(samples: Array, codewords: Array) -> Array:
    """(n_codewords, n_samples): 1 where the codeword is the sample's nearest, and otherwise 0."""
    cells = np.empty((len(codewords), samples.shape[1]), np.float32)
    kernels.assign(for_kernel(samples), for_kernel(codewords), cells)
    return cells


def split_codebook(samples: Array, n_codewords: int) -> Array:
    """(n_codewords, n_dimensions), grown from the mean by splitting the worst cells in two."""
    samples = for_kernel(samples)
    codewords: Array = samples.mean(axis=1)[None]
    cells = np.ones((1, samples.shape[1]), np.float32)
    while len(codewords) < n_codewords:
        residuals = samples - codewords.T @ cells
        errors = cells * np.einsum("dn,dn->n", residuals, residuals)
        worst = np.argsort(-errors.sum(axis=1), kind="stable")[: n_codewords - len(codewords)]
        # Each cell parts along the line to its farthest member, which needs no random numbers.
        nudges = _SPLIT_SIZE * residuals[:, errors[worst].argmax(axis=1)].T
        codewords = for_kernel(np.concatenate([codewords, codewords[worst] + nudges]))
        codewords[worst] -= nudges
        cells = np.empty((len(codewords), samples.shape[1]), np.float32)
        kernels.lloyd_steps(samples, codewords, cells, _LLOYD_STEPS)
    return codewords
