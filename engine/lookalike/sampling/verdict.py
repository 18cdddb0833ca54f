"""Whether a sample is one that the representation cannot tell from the original."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from lookalike.images.pixels import Array

MATCH_SHARE = 0.05
"""A sample has matched once its distance is at most this share of `neighbour_distance`."""


def neighbour_distance(codes: Array) -> float:
    """The median distance from a real image's code to the nearest different one."""
    distances = squareform(pdist(codes))
    distances[distances <= 1e-5 * distances.max()] = np.inf  # itself, and copies of it
    return float(np.median(distances.min(axis=1)))
