"""The collection's images that a sample is ranked against, when it is tried as a query."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array, Pixels
from lookalike.items.item import Item
from lookalike.items.sources import Source
from lookalike.jobs import Progress
from lookalike.representations.representation import FunctionRepresentation, Representation
from lookalike.representations.sampleable import Sampleable
from lookalike.search.methods import PAPERS_METHOD
from lookalike.search.query import Query

MOST_RIVALS = 1999  # with the original, as many as Search scores in full under any method
_FEWEST_RIVALS, _MOST_READ_PIXELS = 100, 400_000_000
_COPY_SHARE = 1e-4  # of the greatest distance: a code that is nearer is the original's own


@dataclass(frozen=True, eq=False)
class SearchRivals:
    """Search's own stored codes, and its distance with nearest first."""

    searched: Representation
    matrix: Array
    """Packed. The first row is the original's."""
    has_colour: bool
    n_left_out: int
    """How many of the collection's images were too far from the original to be included."""

    @classmethod
    def of(
        cls,
        searched: Representation,
        own: Array,
        codes: Sequence[Array],
        has_colour: bool,
        n_left_out: int,
    ) -> "SearchRivals":
        matrix = searched.pack([own, *codes], 3 if has_colour else 1)
        return cls(searched, matrix, has_colour, n_left_out)

    def __len__(self) -> int:
        return len(self.matrix) - 1

    def distances(self, pixels: Pixels, sampled: Sampleable, code: Array) -> Array:
        """Measure from a picture to the original and then to each rival. Copies are at infinity."""
        descriptor = self.searched.describe(pixels, 3 if self.has_colour else 1)
        matrix = sampled.masked(self.matrix)
        found = self.searched.distances(sampled.masked(descriptor), matrix)
        is_copy = (matrix[1:] == matrix[0]).reshape(len(self), -1)
        return np.append(found[0], np.where(is_copy.all(axis=1), np.inf, found[1:]))


@dataclass(frozen=True, eq=False)
class CodedRivals:
    """Images that were coded as the sample is: under a subspace, or a variant that Search lacks."""

    codes: Array
    n_left_out: int

    def __len__(self) -> int:
        return len(self.codes)

    def distances(self, pixels: Pixels, sampled: Sampleable, code: Array) -> Array:
        codes = np.concatenate([code[None], sampled.masked(self.codes)])
        from_original, found = sampled.pairwise(np.stack([code, sampled.encode(pixels)]), codes)
        is_copy = from_original[1:] <= _COPY_SHARE * from_original.max()
        return np.append(found[0], np.where(is_copy, np.inf, found[1:]))


Rivals = SearchRivals | CodedRivals


def most_to_read(items: Sequence[Item], representation: Representation) -> int:
    """Say how many of these images can be read and coded in about a minute."""
    if representation.is_slow:
        return _FEWEST_RIVALS
    some = items[:: len(items) // 256 + 1]
    pixels = np.mean([item.picture.height * item.picture.width for item in some])
    return int(np.clip(_MOST_READ_PIXELS / pixels, _FEWEST_RIVALS, MOST_RIVALS))


def rival_items(
    collection: Collection, image: Source, entry: Representation, most: int, progress: Progress
) -> tuple[list[Item], int]:
    """List the other images, or if there are too many, those that Search finds nearest.

    Also count those that are left out.
    """
    listing = collection.listing
    if len(listing) <= most + 1:
        items, own = list(listing), listing.find(image)
        return [one for one in items if not own or one.picture.key != own.picture.key], 0
    method = entry.name if "search" in entry.uses else PAPERS_METHOD
    ranking = collection.rank(Query(image, method=method, rerank=False, same_scale=False), progress)
    items = [ranking.items[place] for place in sorted(ranking.best(most).places)]
    return items, len(ranking.items) - len(ranking.left_out) - len(items)


def measure(
    collection: Collection,
    items: Sequence[Item],
    function: Callable[[Pixels], Array],
    progress: Progress,
    stored_as: str | None = None,
) -> Array:
    """Stack a function of each item's pixels. With a key, its vectors are kept for next time."""
    rows = FunctionRepresentation(f"sampling/{stored_as}", lambda pixels: function(pixels)[None])
    store, keep = collection.feature_store, stored_as is not None
    return np.concatenate(store.get(rows, items, progress, "Reading images", keep=keep))
