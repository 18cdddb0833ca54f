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
    codewords = np.empty((n_codewords, len(samples)), np.float32)
    codewords[0] = samples.mean(axis=1)
    kernels.grow_codebook(samples, codewords, _SPLIT_SIZE, _LLOYD_STEPS)
    return codewords
