"""Ridge regression towards labels, in terms of a kernel."""

import numpy as np
import scipy.linalg

from lookalike.images.pixels import Array


def solve(kernel: Array, ridge: float, right: Array) -> Array:
    regular = kernel + ridge * np.eye(len(kernel))
    return scipy.linalg.cho_solve(scipy.linalg.cho_factor(regular, check_finite=False), right)


def indicators(classes: Array) -> Array:
    """(n_images, n_classes): 1 for an image's own class, and 0 for the others."""
    return np.asarray(classes[:, None] == np.unique(classes), float)


def left_out_scores(kernel: Array, ridge: float, targets: Array) -> Array:
    """What a machine fitted without each image would say of it, in closed form."""
    inverse = solve(kernel, ridge, np.eye(len(kernel)))
    return np.asarray(targets - inverse @ targets / np.diag(inverse)[:, None])
