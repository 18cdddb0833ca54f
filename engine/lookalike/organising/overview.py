"""A collection's items, beside one search method's graph of them."""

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
from lookalike.organising.structure import Structure
from lookalike.search.methods import DEFAULT_METHOD
from lookalike.search.searcher import Searcher

_STRUCTURES: WeakKeyDictionary[Searcher, Structure] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Overview:
    """A *row* is a picture's content, which identical files share."""

    listing: Listing
    searcher: Searcher
    structure: Structure
    """It is the same object for as long as the pictures and the search settings stay."""

    @classmethod
    def of(
        cls, collection: Collection, progress: Progress, method: str = DEFAULT_METHOD
    ) -> "Overview":
        listing, searcher = collection.linked(method, progress)
        assert searcher.graph is not None
        if searcher not in _STRUCTURES:
            _STRUCTURES.setdefault(searcher, Structure(searcher.graph))
        return cls(listing, searcher, _STRUCTURES[searcher])

    @cached_property
    def by_row(self) -> list[list[Item]]:
        found: list[list[Item]] = [[] for _ in range(len(self.structure))]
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
        votes, shape = 1 / np.bincount(rows)[rows], (len(self.structure), len(self.labels))
        return sparse.csr_array((votes, (rows, classes)), shape)
