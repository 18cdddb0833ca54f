"""The discrete cosine transform (Vasconcelos, equation 29)."""

import numpy as np
import scipy.fft

from lookalike.images.patches import PATCH_SIDE, PATCH_SIZE
from lookalike.images.pixels import Array


def dct_filters() -> Array:
    """Orthonormal rows in zigzag order, which is by rising frequency."""
    line = scipy.fft.dct(np.eye(PATCH_SIDE), axis=0, norm="ortho")
    down, across = np.divmod(np.arange(PATCH_SIZE), PATCH_SIDE)
    diagonal = down + across
    return np.kron(line, line)[np.lexsort((np.where(diagonal % 2, down, across), diagonal))]
