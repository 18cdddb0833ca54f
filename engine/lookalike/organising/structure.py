"""What a neighbour graph says of a collection, whatever its labels."""

import threading

import numpy as np
from scipy import sparse

from lookalike.images.pixels import Array
from lookalike.jobs import Progress, holding, run_tasks
from lookalike.neighbours.graph import Graph
from lookalike.neighbours.links import affinities, fitted_reach, local_scaling
from lookalike.organising.copies import Match
from lookalike.organising.hierarchy import Tree, grow_tree
from lookalike.settings import Blend

_FAINT = 1e-6  # the weight of a link past the reach, which only orders what is otherwise apart
_LEAST_DISTANCE = 0.1
_SMALLEST_KIND = 1 / 40  # of a small collection: a group of fewer pictures may be strays


def log_distances(distances: Array) -> Array:
    return np.asarray(np.log(distances.clip(0) + _LEAST_DISTANCE))


class Structure:
    def __init__(self, graph: Graph) -> None:
        self.graph, (n, width) = graph, graph.neighbours.shape
        self.weights = sparse.csr_array(_FAINT * sparse.eye_array(n))
        if width:
            starts = np.arange(n + 1) * width
            listed = sparse.csr_array(
                (np.ones(n * width), graph.neighbours.ravel(), starts), (n, n)
            )
            strong = sparse.csr_array(
                affinities(graph, fitted_reach(graph, Blend.neighbours))[:], (n, n)
            )
            strong.sort_indices()
            self.weights = sparse.csr_array(strong + _FAINT * listed.maximum(listed.T))
        self.copies: list[Match] | None = None
        """Kept by whoever first finds them."""
        self._tree: Tree | None = None
        self._growing = threading.Lock()

    def __len__(self) -> int:
        return len(self.graph.keys)

    def tree(self, progress: Progress) -> Tree:
        with holding(self._growing, progress, "Finding kinds"):
            if self._tree is None:  # on the pool, so that stopping need not wait for an inverse
                [self._tree] = run_tasks(lambda w: grow_tree(w, progress), [self.weights], progress)
            return self._tree

    def typicality(self, kinds: Array) -> Array:
        """Say how well each row fits its kind: by its links inside it, and their shortness."""
        if len(self) == 1:
            return np.ones(1)
        links = self.weights.tocoo()
        inside = links.data * (kinds[links.row] == kinds[links.col])
        shares = np.bincount(links.row, inside, len(self)) / self.weights.sum(axis=1)
        return np.asarray(shares * local_scaling(self.graph))

    def members(self, kinds: Array) -> list[Array]:
        """List each kind's rows, the most typical first, and the largest kind first."""
        order = np.lexsort((-self.typicality(kinds), kinds))
        groups = np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)
        return sorted(groups, key=len, reverse=True)

    def strangeness(self) -> Array:
        """Say how far each row is from the rest, in robust standard deviations above the median.

        It goes by the far half of the list of neighbours, so strays cannot vouch for each other.
        """
        count = min(self.graph.distances.shape[1], max(2, round(len(self) * _SMALLEST_KIND)))
        if count < 2:
            return np.zeros(len(self))
        far = log_distances(self.graph.distances[:, count // 2 - 1 : count]).mean(axis=1)
        above = far - np.median(far)
        return np.asarray(above / max(1.4826 * float(np.median(np.abs(above))), 0.01))
