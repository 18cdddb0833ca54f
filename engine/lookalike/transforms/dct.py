"""The discrete cosine transform (Vasconcelos, equation 29)."""

import numpy as np

from lookalike.images.patches import PATCH_SIDE, PATCH_SIZE
from lookalike.images.pixels import Array


def zigzag() -> Array:
    """List the places of a patch's coefficients, by rising frequency."""
    down, across = np.divmod(np.arange(PATCH_SIZE), PATCH_SIDE)
    diagonal = down + across
    return np.lexsort((np.where(diagonal % 2, down, across), diagonal))


def dct_filters() -> Array:
    """Return (64, 64) orthonormal rows, in zigzag order."""
    frequencies, places = np.indices((PATCH_SIDE, PATCH_SIDE))
    line = np.cos(np.pi * frequencies * (places + 0.5) / PATCH_SIDE)
    line /= np.linalg.norm(line, axis=1, keepdims=True)
    return np.kron(line, line)[zigzag()]
