"""A tree of kinds: average linkage on the likeness of what each picture's diffusion reaches."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import squareform

from lookalike.images.pixels import Array
from lookalike.jobs import Progress
from lookalike.neighbours.diffusion import ALPHA
from lookalike.organising.votes import normalised

MOST_DENSE = 2000
"""A larger graph is first contracted to this many nodes."""
_ONE_KIND = 0.35  # the least cosine at which two groups are joined, if no count is given
_SHARE_CONTRACTED = 0.4  # of the nodes, in each round


@dataclass(frozen=True)
class Tree:
    joins: Array
    """(n_rows - 1, 2): a row from each of two groups that are joined, the most alike first."""
    natural_count: int

    def cut(self, count: int) -> Array:
        """Give each row the number of its kind, of so many."""
        return _groups(self.joins[: len(self.joins) + 1 - count], len(self.joins) + 1)

    def split(self, rows: Array) -> list[Array]:
        """Divide two or more rows in two, at the coarsest cut that parts them."""
        whole, parted = 1, len(self.joins) + 1
        while parted - whole > 1:
            middle = (whole + parted) // 2
            whole, parted = (whole, middle) if np.ptp(self.cut(middle)[rows]) else (middle, parted)
        kinds = self.cut(parted)[rows]
        return [rows[kinds == kind] for kind in np.unique(kinds)]


def _groups(pairs: Array, n: int) -> Array:
    links = sparse.coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), (n, n))
    return np.asarray(connected_components(links, directed=False)[1])


def _strongest_links(weights: sparse.csr_array, count: int) -> Array:
    """Pair some nodes each with its best neighbour, the strongest first, and make no cycle."""
    links = normalised(weights)
    links.setdiag(0)
    links.eliminate_zeros()
    nodes = np.flatnonzero(np.diff(links.indptr))
    order = np.lexsort((-links.data, np.arange(links.shape[0]).repeat(np.diff(links.indptr))))
    best = order[links.indptr[nodes]]
    ends = np.array([nodes, links.indices[best]], np.int32)  # older scipy takes no other type
    picks = sparse.coo_array((2 - links.data[best], tuple(ends)), links.shape)
    forest = sparse.coo_array(minimum_spanning_tree(picks))
    return np.column_stack(forest.coords)[np.argsort(forest.data, kind="stable")[:count]]


def grow_tree(weights: sparse.csr_array, progress: Progress) -> Tree:
    leaders, joins = np.arange(weights.shape[0]), [np.empty((0, 2), int)]
    while (n := len(leaders)) > MOST_DENSE:
        progress.report("Finding kinds")
        pairs = _strongest_links(weights, min(int(_SHARE_CONTRACTED * n), n - MOST_DENSE))
        if not len(pairs):  # nothing is linked any more, so any order will do
            chain = np.column_stack([leaders[:-1], leaders[1:]])
            return Tree(np.concatenate([*joins, chain]), n)
        joins.append(leaders[pairs])
        groups = _groups(pairs, n)
        members = sparse.csr_array((np.ones(n), (groups, np.arange(n))))
        weights = sparse.csr_array(members @ weights @ members.T)
        leaders = leaders[np.unique(groups, return_index=True)[1]]
    if n == 1:
        return Tree(np.concatenate(joins), 1)
    progress.report("Finding kinds")
    reached = np.linalg.inv(np.eye(n) - ALPHA * normalised(weights).toarray())
    reached /= np.linalg.norm(reached, axis=1, keepdims=True)
    progress.check()
    merges = linkage(squareform((1 - reached @ reached.T).clip(0), checks=False), "average")
    leading = leaders.tolist()
    for first in merges[:, 0].astype(int):
        leading.append(leading[first])
    joins.append(np.array(leading)[merges[:, :2].astype(int)])
    return Tree(np.concatenate(joins), 1 + int((merges[:, 2] > 1 - _ONE_KIND).sum()))
