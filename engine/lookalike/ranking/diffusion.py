"""Re-ranking on the neighbour graph: what is near many of a query's neighbours rises."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from lookalike.images.pixels import Array
from lookalike.ranking.graph import N_NEIGHBOURS, Graph

ALPHA = 0.95
_RADIUS_NEIGHBOURS, _LEAST_RADIUS = 7, 0.1
_SEED_RANKS = 1.5
_TIGHT_NEIGHBOURS, _LEAP = 3, 1.5


def crowding(graph: Graph) -> Array:
    """Find a factor for distances to each picture, so that no crowded one is everyone's hit."""
    return np.asarray(
        (graph.distances[:, :_RADIUS_NEIGHBOURS].mean(axis=1) + _LEAST_RADIUS) ** -0.5
    )


def affinities(graph: Graph, reach: int) -> sparse.csr_array:
    """Weigh the links, symmetrically. `reach` is how far along each list of neighbours they go."""
    n, width = graph.neighbours.shape
    scaled = graph.distances * crowding(graph)[graph.neighbours]
    ranks = np.argsort(np.argsort(scaled, axis=1, kind="stable"), axis=1) + 1
    # Stored as how far a rank is ahead of the list's end, so that one not listed is zero.
    starts = np.arange(n + 1) * width
    leads = sparse.csr_array(
        ((N_NEIGHBOURS + 1.0 - ranks).ravel(), graph.neighbours.ravel(), starts), (n, n)
    )
    linked = leads.maximum(leads.T) > N_NEIGHBOURS - 2 * reach
    weights = sparse.csr_array((leads + leads.T).multiply(linked))
    weights.eliminate_zeros()
    weights.data = np.exp((weights.data - 2 * N_NEIGHBOURS) / reach)
    # Ranks alone would link a small, tight group to whatever comes next, however far.
    tight = graph.distances[:, :_TIGHT_NEIGHBOURS].mean(axis=1) + 1
    usual = _LEAP * np.sqrt(tight[:, None] * tight[graph.neighbours])
    trust = np.minimum(usual / (graph.distances + 1), 1) ** 3
    trusts = sparse.csr_array((trust.ravel(), graph.neighbours.ravel(), starts), (n, n))
    return sparse.csr_array(weights.multiply(trusts.maximum(trusts.T)))


def normalised(weights: sparse.csr_array) -> sparse.csr_array:
    norms = sparse.diags_array(weights.sum(axis=1) ** -0.5)
    return sparse.csr_array(norms @ weights @ norms)


class Diffusion:
    def __init__(self, graph: Graph, reach: int) -> None:
        self.crowding, links = crowding(graph), normalised(affinities(graph, reach))
        self._system = sparse.csr_array(sparse.eye_array(len(graph.keys)) - ALPHA * links)

    def spread(self, seeds: Array, rows: Array) -> Array:
        """Diffuse (n_rows,) seeds among these rows alone; the others get nothing."""
        system = self._system if len(rows) == len(seeds) else self._system[rows][:, rows]
        result = np.zeros(len(seeds))
        result[rows] = cg(system, seeds[rows], rtol=1e-7, maxiter=100)[0]
        return result


def seeds_for(distances: Array, rows: Array) -> Array:
    """Give the nearest rows weights that fall quickly with the rank among them."""
    nearest = rows[np.argsort(distances[rows], kind="stable")[:N_NEIGHBOURS]]
    seeds = np.zeros(len(distances))
    seeds[nearest] = np.exp(-np.arange(1, len(nearest) + 1) / _SEED_RANKS)
    return seeds


def fitted_reach(graph: Graph, reach: int) -> int:
    """Lengthen the reach where the lists of neighbours are flat, as in large and loose kinds."""
    if graph.neighbours.shape[1] < N_NEIGHBOURS:
        return reach
    nearest = graph.distances[:, :_TIGHT_NEIGHBOURS].mean(axis=1)
    rise = max(float(np.log(np.median(graph.distances[:, -1] / nearest))), 1e-3)
    return min(max(round(reach / rise), math.ceil(0.75 * reach)), N_NEIGHBOURS // 2)
