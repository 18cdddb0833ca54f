"""Weights as 8-bit integers whose products cannot saturate on any processor."""

import numpy as np

from lookalike.images.pixels import Array


def quantise(weight: Array) -> tuple[Array, Array]:
    """An (n_inputs, n_outputs) matrix as int8, and the step of each column. n_inputs is even.

    Without VNNI, x86 adds each two neighbouring products in 16 bits, which overflows unless the
    two weights add up to at most 128. Bounding that sum costs less than giving up a whole bit.
    """
    pairs = weight[0::2] + weight[1::2]
    largest = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0))
    steps = (np.where(largest > 0, largest, 1) / 127).astype(np.float32)
    return np.rint(weight / steps).astype(np.int8), steps
