"""A collection's kinds: average linkage on the cosines between rows of the diffusion kernel."""

import threading
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import squareform

from lookalike.collection.collection import Collection
from lookalike.errors import require_count
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.jobs import Progress, holding, run_tasks
from lookalike.neighbours.diffusion import ALPHA
from lookalike.neighbours.links import local_scaling
from lookalike.notebook import Rows, Tabular, table_html
from lookalike.organising.item_graph import ItemGraph, WeightedGraph
from lookalike.organising.propagation import normalised
from lookalike.search.methods import DEFAULT_METHOD

MOST_DENSE = 2000
"""A larger graph is first contracted to this many nodes."""
_LEAST_COSINE = 0.35  # the least cosine at which two groups are joined, if no count is given
_SHARE_CONTRACTED = 0.4  # of the nodes, in each round


@dataclass(frozen=True)
class Kind:
    items: list[Item]
    """The most typical first, and the most doubtful last."""

    @property
    def ids(self) -> list[str]:
        return [item.id for item in self.items]


class Kinds(Tabular, list[Kind]):
    def rows(self) -> Rows:
        yield "kind", "id", "label"
        for number, kind in enumerate(self):
            yield from ((number, item.id, item.label) for item in kind.items)

    def _figure(self) -> str:
        rows = ((n, len(kind.items), ", ".join(kind.ids[:3])) for n, kind in enumerate(self))
        return table_html([("kind", "images", "most typical"), *rows])


def kinds(
    collection: Collection,
    count: int | None = None,
    *,
    method: str = DEFAULT_METHOD,
    progress: Progress | None = None,
) -> Kinds:
    """Group the items by their look, the largest kind first. No label is used or changed.

    Args:
        collection: An indexed collection.
        count: How many kinds to make. By default, as many as the collection falls into.
        method: The search method whose likeness counts.
        progress: Reports on the work, and can cancel it.
    """
    linked = ItemGraph.of(collection, progress := progress or Progress(), method)
    if count is not None:
        require_count("number of kinds", count, 1, len(linked.graph))
    tree = dendrogram(linked.graph, progress)
    groups = members(linked.graph, tree.cut(count or tree.natural_count))
    return Kinds(
        sorted((Kind(linked.items_of(rows)) for rows in groups), key=lambda k: -len(k.items))
    )


@dataclass(frozen=True)
class Dendrogram:
    """The order in which rows are joined into ever larger kinds."""

    joins: Array
    """(n_rows - 1, 2): a row from each of two groups that are joined, the most alike first."""
    natural_count: int
    """How many kinds the collection falls into by itself."""

    def cut(self, count: int) -> Array:
        """Cut the tree into `count` kinds, and return the (n_rows,) numbers of the rows' kinds."""
        return _components(self.joins[: len(self.joins) + 1 - count], len(self.joins) + 1)

    def split(self, rows: Array) -> list[Array]:
        """Divide two or more rows in two, at the coarsest cut that parts them."""
        whole, parted = 1, len(self.joins) + 1
        while parted - whole > 1:
            middle = (whole + parted) // 2
            whole, parted = (whole, middle) if np.ptp(self.cut(middle)[rows]) else (middle, parted)
        kinds = self.cut(parted)[rows]
        return [rows[kinds == kind] for kind in np.unique(kinds)]


_DENDROGRAMS: WeakKeyDictionary[WeightedGraph, Dendrogram] = WeakKeyDictionary()
_clustering = threading.Lock()


def dendrogram(graph: WeightedGraph, progress: Progress) -> Dendrogram:
    """Cluster a graph, once for as long as it lives."""
    with holding(_clustering, progress, "Finding kinds"):
        if graph not in _DENDROGRAMS:  # on the pool, so that stopping need not wait for an inverse
            [tree] = run_tasks(lambda w: _average_linkage(w, progress), [graph.weights], progress)
            _DENDROGRAMS[graph] = tree
        return _DENDROGRAMS[graph]


def typicality(graph: WeightedGraph, kinds: Array) -> Array:
    """Score how well each row fits its kind: by its links inside it, and their shortness."""
    if len(graph) == 1:
        return np.ones(1)
    links = graph.weights.tocoo()
    inside = links.data * (kinds[links.row] == kinds[links.col])
    shares = np.bincount(links.row, inside, len(graph)) / graph.weights.sum(axis=1)
    return np.asarray(shares * local_scaling(graph.nearest))


def members(graph: WeightedGraph, kinds: Array) -> list[Array]:
    """List each kind's rows, the most typical first, and the largest kind first."""
    order = np.lexsort((-typicality(graph, kinds), kinds))
    groups = np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)
    return sorted(groups, key=len, reverse=True)


def _components(pairs: Array, n: int) -> Array:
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


def _average_linkage(weights: sparse.csr_array, progress: Progress) -> Dendrogram:
    """Contract the graph until it is small enough to invert, and then join its nodes."""
    leaders, joins = np.arange(weights.shape[0]), [np.empty((0, 2), int)]
    while (n := len(leaders)) > MOST_DENSE:
        progress.report("Finding kinds")
        pairs = _strongest_links(weights, min(int(_SHARE_CONTRACTED * n), n - MOST_DENSE))
        if not len(pairs):  # nothing is linked any more, so any order will do
            chain = np.column_stack([leaders[:-1], leaders[1:]])
            return Dendrogram(np.concatenate([*joins, chain]), n)
        joins.append(leaders[pairs])
        groups = _components(pairs, n)
        merging = sparse.csr_array((np.ones(n), (groups, np.arange(n))))
        weights = sparse.csr_array(merging @ weights @ merging.T)
        leaders = leaders[np.unique(groups, return_index=True)[1]]
    if n == 1:
        return Dendrogram(np.concatenate(joins), 1)
    progress.report("Finding kinds")
    reached = np.linalg.inv(np.eye(n) - ALPHA * normalised(weights).toarray())
    reached /= np.linalg.norm(reached, axis=1, keepdims=True)
    progress.check()
    merges = linkage(squareform((1 - reached @ reached.T).clip(0), checks=False), "average")
    leading = leaders.tolist()
    for first in merges[:, 0].astype(int):
        leading.append(leading[first])
    joins.append(np.array(leading)[merges[:, :2].astype(int)])
    return Dendrogram(np.concatenate(joins), 1 + int((merges[:, 2] > 1 - _LEAST_COSINE).sum()))
