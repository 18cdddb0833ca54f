"""Where a query's look-alikes end, and whether it has any."""

import numpy as np

from lookalike.images.pixels import Array
from lookalike.neighbours.graph import N_NEIGHBOURS, Graph

_STANDS_OUT = 2 / 3  # of the distance to the last neighbour
_MOST_PAST_LIMIT = 2
_REFERENCE_RANK, _LEAST_SHARE = 3, 0.25


def usual_limit(graph: Graph) -> float:
    """Find a distance past which few of these pictures have their nearest neighbour."""
    if len(graph.keys) < 8:
        return np.inf
    low, high = np.percentile(np.log(graph.distances[:, 0] + 1), [25, 75])
    return float(np.exp(high + max(high - low, 0.4)) - 1)


def is_close(least: float, distances: Array, limit: float) -> bool:
    """Say whether the least distance is a usual one, or not far past that and well ahead.

    Rescaling or blurring a query moves it away from every picture, but least from its own kind.
    """
    if least <= limit or len(distances) <= N_NEIGHBOURS:
        return least <= limit
    crowd = float(np.partition(distances, N_NEIGHBOURS)[N_NEIGHBOURS])
    return least + 1 < min(_STANDS_OUT * (crowd + 1), _MOST_PAST_LIMIT * (limit + 1))


def well_reached(rows: Array, shares: Array, own: list[int]) -> Array:
    """Find the rows that diffusion gave a fair share of what it gave the first few."""
    best = np.sort(shares[~np.isin(rows, own)])[-_REFERENCE_RANK:]
    return np.asarray(rows[shares >= max(_LEAST_SHARE * best.min(initial=np.inf), 1e-12)])
