"""A folder of images: opening it, and searching it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, Self

from lookalike.collection import library
from lookalike.collection.common_range import stored_ranges
from lookalike.collection.scan import is_away
from lookalike.collection.upkeep import Upkeep
from lookalike.collection.vectors import feature_vectors
from lookalike.errors import LookalikeError, OutOfDateError, require_count
from lookalike.images.pixels import Array, Pixels
from lookalike.io.decode import Decoded
from lookalike.items.item import Item
from lookalike.items.layout import Layout, Margin
from lookalike.items.sources import Source, read_alike, read_query
from lookalike.jobs import Progress, final
from lookalike.search.explanation import Explanation, explain
from lookalike.search.query import Query
from lookalike.search.ranking import Hit, Ranking
from lookalike.search.searchers import Ranker
from lookalike.settings import SearchSettings
from lookalike.store.features import FeatureStore
from lookalike.store.folders import claim, find_store
from lookalike.store.user import UserStore

_MOST_UPDATES = 8  # that one search may need, while files keep changing under it


class Collection(Upkeep):
    """Made by `Collection.open`. One thread may search while another updates."""

    @classmethod
    def open(
        cls,
        folder: str | os.PathLike[str],
        *,
        tiles: tuple[int, int] | None = None,
        native: bool | None = None,
        margin: Margin | None = None,
        intensity: str | tuple[float, float] | None = None,
        plane: str | None = None,
        channel: int | str | None = None,
        alpha: str | None = None,
        pixel_size: str | float | None = None,
        folder_labels: bool | None = None,
    ) -> Self:
        """Open a folder with what was indexed of it so far; `update` does the rest.

        The options say how its files are read, and are remembered: None means as before.

        Args:
            folder: The folder of images, which is only ever read.
            tiles: The rows and columns that each image is cut into.
            native: Whether images keep their full resolution.
            margin: The pixels to crop off the top, right, bottom and left.
            intensity: "auto", "stretch", or the values of black and white in deep images.
            plane: What a stack shows: "auto", "first", "sharpest", "max" or "mean"; or "each",
                which makes every page an item.
            channel: "all", or the number from 1 of the one to read.
            alpha: "auto", "ignore" or "transparency".
            pixel_size: That of the files that state none: metres, a text such as "5 nm", or "none".
            folder_labels: Whether an image without a label of its own takes its sub-folder's name.
        """
        root = library.resolved(folder)
        if os.path.isfile(root):
            raise LookalikeError(f"{folder} is a file. Give the folder that holds your images.")
        store, is_there = find_store(root), os.path.isdir(root)
        if not is_there and store is None:
            raise LookalikeError(f"There is no folder {folder}. Check its name and its drive.")
        given: dict[str, Any] = {
            "tiles": tiles,
            "native": native,
            "margin": margin,
            "intensity": intensity,
        }
        given |= {"plane": plane, "channel": channel, "alpha": alpha, "pixel_size": pixel_size}
        given |= {"folder_labels": folder_labels}
        changes = {name: v for name, v in given.items() if v is not None}
        Layout(**changes)  # so that a mistake is found before anything is written
        store = store or library.store_for_new_folder(root)
        with ExitStack() as on_error:
            user = on_error.enter_context(closing(UserStore(store)))
            features = on_error.enter_context(closing(FeatureStore(store)))
            claim(store, root)
            before = Layout(**user.get("layout", {}))
            if (layout := replace(before, **changes)) != before:
                if is_away(root) and features.index.has_files():
                    raise LookalikeError(f"{folder} is away, so how it is read cannot change now.")
                previous = {"previous_layout": before.key} if before.key != layout.key else {}
                user.put(layout=layout.settings, **previous)
            layout = replace(layout, common=stored_ranges(user, layout))
            if not is_away(root) and user.get("identity") != library.identity(root):
                user.put(identity=library.identity(root))
            collection = cls(root, layout, features, user)
            on_error.pop_all()
        return collection

    def close(self) -> None:
        """Release the collection's files. Leaving a `with` block does it too."""
        self._searchers.clear()
        self.feature_store.close()
        self.user.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def search(
        self,
        query: Source | Sequence[Source] | Query | None = None,
        *,
        top: int | None = 20,
        settings: SearchSettings | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> list[Hit]:
        """Return the items most like a query, best first.

        Args:
            query: An item, which is left out of its own results; a path; an array; a list of
                these, which count alike; or a `Query`. With `words`, it may be left out.
            top: How many to return. None ranks them all.
            settings: These stand in for the collection's own, just this once.
            progress: Reports on any features that have to be computed, and can cancel that.
            **options: Fields of `Query`, such as `method` and `region`.
        """
        if top is not None:
            require_count("number of results", top, 0)
        return self.rank(Query.of(query, options), progress or Progress(), settings).hits(top)

    def explain(
        self,
        query: Source | Query,
        hit: Source | Hit,
        *,
        progress: Progress | None = None,
        **options: Any,
    ) -> Explanation:
        """Return heat maps of why the query's method matches two images, and each cue's share.

        Args:
            query: An image or a `Query`.
            hit: One of its results, or any other image.
            progress: Can cancel the work.
            **options: Fields of `Query`.
        """
        listing, image = self._listing(), hit.item if isinstance(hit, Hit) else hit
        asked = Query.of(query, options).among(listing)
        searcher, _ = self._searchers.searcher(asked, self.settings, listing, wait=False)
        return explain(
            searcher, listing, asked, listing.find(image) or image, progress or Progress()
        )

    def features(self, name: str, *, progress: Progress | None = None) -> Array:
        """Return a representation's (n_items, n_values) vectors, in the order of `items`.

        Args:
            name: A representation whose code is a vector. A subspace is fitted to the collection.
            progress: Reports on any features that have to be computed, and can cancel that.
        """
        items = self.settled_items(progress := progress or Progress())
        return feature_vectors(self.feature_store, items, name, self.settings, progress)

    # What follows serves the window and the studies, and is not part of the public API.

    def ranker(
        self,
        query: Query,
        progress: Progress,
        settings: SearchSettings | None = None,
        among: Sequence[Item] | None = None,
    ) -> Ranker:
        """Prepare a query's method and switches, for all the items or only `among` some."""
        settings = settings or self.settings
        if among is not None:
            return self._searchers.ranker_among(query, settings, self.listing.only(among), progress)
        return self._searchers.ranker(query, settings, self._listing(), progress, wait=True)

    def rankings(
        self,
        query: Query,
        progress: Progress,
        settings: SearchSettings | None = None,
        *,
        wait: bool = True,
    ) -> Iterator[Ranking]:
        """Run a query as a job. If a file that it needs has changed, update first.

        Without `wait`, the default method leaves out the network until indexing is complete.
        """
        for attempts_left in reversed(range(_MOST_UPDATES)):
            before = self._listing()
            try:
                asked = query, settings or self.settings, before, progress
                yield from self._searchers.ranker(*asked, wait=wait)(query)
                return
            except OutOfDateError:
                if not attempts_left or is_away(self.folder):
                    raise
                self.update(progress=progress)
                if attempts_left < _MOST_UPDATES - 1 and self.listing is before:
                    raise

    def rank(
        self, query: Query, progress: Progress, settings: SearchSettings | None = None
    ) -> Ranking:
        return final(self.rankings(query, progress, settings))

    def decode(self, source: Source, enough_pixels: int) -> Decoded:
        """Read any image, cropped and scaled in intensity as this collection's own are."""
        listing = self.listing
        return read_alike(listing.find(source) or source, listing, enough_pixels)

    def read(self, source: Source, enough_pixels: int) -> Pixels:
        return self.decode(source, enough_pixels).pixels

    def read_query(self, source: Source) -> Pixels:
        """Read any image at the size at which it is searched with."""
        listing = self.listing
        return read_query(listing.find(source) or source, listing).pixels

    def thumbnails(self, items: Sequence[Item]) -> Iterator[tuple[Item, Pixels]]:
        found = self.feature_store.thumbnails([item.picture.key for item in items])
        return ((item, found[item.picture.key]) for item in items if item.picture.key in found)
