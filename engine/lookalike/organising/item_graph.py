"""A collection's items on one search method's weighted neighbour graph."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.items.item import Item, natural_key
from lookalike.items.listing import Listing
from lookalike.jobs import Progress
from lookalike.neighbours.graph import Graph
from lookalike.neighbours.links import affinities, fitted_reach
from lookalike.search.methods import DEFAULT_METHOD
from lookalike.search.searcher import Searcher
from lookalike.settings import Blend

_FAINT = 1e-6  # the weight of a link past the reach, which only orders what is otherwise apart
_LEAST_DISTANCE = 0.1


def log_distances(distances: Array) -> Array:
    """Take the logarithm of a graph's distances, which may be 0."""
    return np.asarray(np.log(distances.clip(0) + _LEAST_DISTANCE))


class WeightedGraph:
    """Each row's `nearest` neighbours, and the symmetric (n_rows, n_rows) `weights` of links."""

    def __init__(self, nearest: Graph) -> None:
        self.nearest, (n, width) = nearest, nearest.neighbours.shape
        self.weights = sparse.csr_array(_FAINT * sparse.eye_array(n))
        if width:
            lists = np.ones(n * width), nearest.neighbours.ravel(), np.arange(n + 1) * width
            listed = sparse.csr_array(lists, (n, n))
            links = affinities(nearest, fitted_reach(nearest, Blend.neighbours))
            strong = sparse.csr_array(tuple(links), (n, n))
            strong.sort_indices()
            self.weights = sparse.csr_array(strong + _FAINT * listed.maximum(listed.T))

    def __len__(self) -> int:
        return len(self.nearest.keys)


_GRAPHS: WeakKeyDictionary[Searcher, WeightedGraph] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class ItemGraph:
    """The items and labels on a graph. A *row* is a node: a content that identical files share."""

    method: str
    listing: Listing
    searcher: Searcher
    graph: WeightedGraph
    """It is the same object for as long as the pictures and the search settings stay."""

    @classmethod
    def of(
        cls, collection: Collection, progress: Progress, method: str = DEFAULT_METHOD
    ) -> "ItemGraph":
        """Link a collection by a search method, or take the links that it has already."""
        listing, searcher = collection.queries.neighbour_graph(method, progress)
        assert searcher.graph is not None
        if searcher not in _GRAPHS:
            _GRAPHS.setdefault(searcher, WeightedGraph(searcher.graph))
        return cls(method, listing, searcher, _GRAPHS[searcher])

    @cached_property
    def by_row(self) -> list[list[Item]]:
        """The items that have each row's content."""
        found: list[list[Item]] = [[] for _ in range(len(self.graph))]
        for item, row in zip(self.listing, self.listing.rows.of_items.tolist(), strict=True):
            found[row].append(item)
        return found

    def items_of(self, rows: Array) -> list[Item]:
        return [item for row in rows.tolist() for item in self.by_row[row]]

    def row_of(self, image: object) -> int | None:
        place = self.listing.place(image)
        return None if place is None else int(self.listing.rows.of_items[place])

    @cached_property
    def labels(self) -> list[str]:
        return sorted({item.label for item in self.listing if item.label}, key=natural_key)

    @cached_property
    def classes(self) -> Array:
        """Each item's place in `labels`, or -1."""
        numbers: dict[str | None, int] = {label: n for n, label in enumerate(self.labels)}
        return np.array([numbers.get(item.label, -1) for item in self.listing])

    @cached_property
    def indicators(self) -> sparse.csr_array:
        """(n_rows, n_labels): each labelled row's one vote, which identical files share."""
        is_labelled = self.classes >= 0
        rows, classes = self.listing.rows.of_items[is_labelled], self.classes[is_labelled]
        votes, shape = 1 / np.bincount(rows)[rows], (len(self.graph), len(self.labels))
        return sparse.csr_array((votes, (rows, classes)), shape)
