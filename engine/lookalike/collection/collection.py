"""`Collection`: the public face of a folder of images. Its parts do the work."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from lookalike.collection import project, stored_collections
from lookalike.collection.annotation_transfer import SetAside
from lookalike.collection.current_items import CurrentItems
from lookalike.collection.feature_matrix import feature_vectors
from lookalike.collection.indexing.indexer import Indexer
from lookalike.collection.indexing.scan import Problem, is_away
from lookalike.collection.labels import Dismissible, Doubt, Labels
from lookalike.collection.loaded_vectors import (
    GivenVectors,
    VectorReport,
    VectorSets,
)
from lookalike.collection.notes import (
    propose_margin,
    reading_notes,
    scan_notes,
    set_aside_notes,
)
from lookalike.collection.opening import open_stores
from lookalike.collection.queries import QueryRunner
from lookalike.collection.saved_searches import SavedSearches
from lookalike.collection.stored_collections import StoredCollection
from lookalike.collection.stroke_sets import GivenStrokes, StrokeSets
from lookalike.dask_cluster import connected
from lookalike.errors import LookalikeError, require_count
from lookalike.images.pixels import Array, Pixels
from lookalike.io.decode import DecodedImage
from lookalike.items.item import Item, natural_key
from lookalike.items.layout import Layout, Margin
from lookalike.items.listing import Listing
from lookalike.items.sources import Source, read_alike, read_query
from lookalike.jobs import Progress, final
from lookalike.lengths import optional_length
from lookalike.search.explanation import Explanation
from lookalike.search.query import Query
from lookalike.search.ranking import Hit, Ranking
from lookalike.settings import SearchSettings
from lookalike.store.features import FeatureStore
from lookalike.store.folders import disk_use
from lookalike.store.history import Change
from lookalike.store.user import UserStore
from lookalike.tables.columns import LabelFileChoices
from lookalike.tables.label_files import LabelReport


class Collection:
    """A folder of images, with its index and the user's work on it. `Collection.open` makes one.

    One thread may search while another updates. Each member passes its work to one of the parts
    that `__init__` makes.
    """

    def __init__(
        self, folder: Path, layout: Layout, features: FeatureStore, user: UserStore
    ) -> None:
        self.folder, self.user, self.feature_store = folder, user, features
        self._items = items = CurrentItems(folder, layout, user, features.index)
        self.indexer = Indexer(items, features, user)
        self.labels = Labels(items, user)
        self.strokes = StrokeSets(items, user)
        self.searches = SavedSearches(items, user)
        self.vectors = VectorSets(items, user.vectors)
        self.queries = QueryRunner(items, self.indexer, self.searches, self.vectors)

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
        options = {
            "tiles": tiles,
            "native": native,
            "margin": margin,
            "intensity": intensity,
            "plane": plane,
            "channel": channel,
            "alpha": alpha,
            "pixel_size": pixel_size,
            "folder_labels": folder_labels,
        }
        changes = {name: value for name, value in options.items() if value is not None}
        return cls(*open_stores(folder, changes))

    def close(self) -> None:
        """Release the collection's files. Leaving a `with` block does it too."""
        self.vectors.close()
        self.indexer.searchers.clear()
        self.feature_store.close()
        self.user.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The items, and the index

    @property
    def items(self) -> list[Item]:
        """What can be searched now, in natural order."""
        return self.listing.as_list()

    def find(self, item: Item) -> Item | None:
        """Return an item as it is now, or None if its picture has left the collection.

        Args:
            item: An item that was fetched before its file was renamed, edited or labelled.
        """
        return self._items.find(item, self.listing)

    @property
    def problems(self) -> list[Problem]:
        """What the last finished update left out, and why."""
        return self._items.problems()

    @property
    def passed_over(self) -> dict[str, int]:
        """How many files the last finished update took for no images, by extension, as ".txt"."""
        return dict(self.feature_store.index.fact("passed_over", {}))

    @property
    def notes(self) -> list[str]:
        """Sentences on what was chosen in reading the files, and on what is left out."""
        return [
            *reading_notes(self.listing),
            *scan_notes(self.feature_store.index.fact("passed_by", {})),
            *set_aside_notes(self.set_aside),
        ]

    @property
    def set_aside(self) -> list[SetAside]:
        """The work that is kept but not in use, since the pixels that it was made on are not."""
        found = self._items.set_aside() + self.strokes.set_aside() + self.searches.set_aside()
        return sorted(found, key=lambda one: natural_key(one.id))

    @property
    def proposed_margin(self) -> Margin | None:
        """A margin that would crop the data bars that the files seem to have but do not state."""
        proposal = propose_margin(self.listing)
        return proposal.margin if proposal else None

    @property
    def settings(self) -> SearchSettings:
        """What searches rank with."""
        return self.indexer.settings

    @property
    def disk_use(self) -> int:
        """The bytes that Lookalike keeps for this collection."""
        return disk_use(self.user.folder)

    def update(
        self,
        *,
        progress: Progress | None = None,
        scheduler: str | None = None,
        rebuild: bool = False,
    ) -> int:
        """Scan the folder, index what is new or changed, and return how many items were modelled.

        Args:
            progress: Reports on the work, and can cancel it.
            scheduler: The address of a Dask scheduler whose workers are to do it.
            rebuild: Whether to compute everything again. Labels and other work are left alone.
        """
        progress = progress or Progress()
        self.vectors.refresh()
        with self.on_cluster(scheduler, progress=progress):
            return final(self.indexer.updating(progress, rebuild=rebuild)).n_indexed

    @contextmanager
    def on_cluster(
        self, scheduler: str | None, *, progress: Progress | None = None
    ) -> Iterator[None]:
        """Within this block, run on Dask whatever any search or study does image by image.

        Args:
            scheduler: The address of a Dask scheduler. None changes nothing.
            progress: Can cancel the wait for a worker.
        """
        before = self.feature_store.cluster
        with connected(scheduler, self.folder, progress or Progress()) as cluster:
            self.feature_store.cluster = cluster or before
            try:
                yield
            finally:
                self.feature_store.cluster = before

    def apply(self, settings: SearchSettings, *, progress: Progress | None = None) -> None:
        """Refit every model beside the present ones, then search with these settings from now on.

        Args:
            settings: The new settings. If this is cancelled or fails, the present ones stay.
            progress: Reports on the work, and can cancel it.
        """
        self.indexer.apply(settings, progress or Progress())

    def undo_apply(self, *, progress: Progress | None = None) -> SearchSettings:
        """Go back to the settings before the last `apply`, and return them.

        Args:
            progress: Reports on the work, and can cancel it.
        """
        return self.indexer.undo_apply(progress or Progress())

    # Labels, and all else that the user says of a picture

    def set_labels(self, labels: Mapping[Item, str | None]) -> Change | None:
        """Label items, in place of their sub-folders' names. Fetch `items` again afterwards.

        Args:
            labels: A label for each item; None is no label. It goes to the item's picture, even if
                the file has been renamed since the item was fetched.

        Returns:
            The change, or None if every item had that label already.
        """
        return self.labels.assign(labels)

    def accept_labels(self, labels: Mapping[Item, str]) -> Change | None:
        """Label items as `set_labels` does, as accepted suggestions, if they still have none.

        Args:
            labels: A label for each item.
        """
        return self.labels.accept(labels)

    def load_labels(
        self,
        path: str | os.PathLike[str],
        *,
        file_column: str | int | None = None,
        label_column: str | int | None = None,
        group_column: str | int | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
    ) -> LabelReport:
        """Load labels and groups from a CSV file or a workbook. If it is refused, none changes.

        Args:
            path: A file with a column of file names, and one of labels or of groups.
            file_column: The heading of the column of names, or its number from 1. Any option that
                is None is found from the file.
            label_column: The same for labels; 0 loads none.
            group_column: The same for groups; 0 loads none.
            encoding: That of a CSV file, such as "Windows-1251".
            sheet: The name of a workbook's sheet, or its number from 1.
        """
        choices = LabelFileChoices(file_column, label_column, group_column, encoding, sheet)
        return self.labels.load(Path(os.path.expanduser(path)), choices)

    def label_origins(self) -> dict[Item, str]:
        """Say of each labelled item if its label is "typed", "accepted", "file" or "folder".

        The last two are a label file and a sub-folder's name.
        """
        return self.labels.origins()

    def set_pixel_size(
        self, items: Item | Iterable[Item], size: str | float | None
    ) -> Change | None:
        """Give some items' files a pixel size, in place of any that they state.

        Args:
            items: One item or several. The tiles and pages of a file share one size.
            size: Metres, or a text such as "5 nm". None takes back a size that was given.

        Returns:
            The change, which can be undone; or None if nothing changed.
        """
        return self.labels.set_pixel_size(items, optional_length(size))

    @property
    def excluded(self) -> list[Item]:
        """The items that have been left out. Their files and their labels are as they were."""
        return self._items.excluded()

    def exclude(self, items: Item | Iterable[Item]) -> Change | None:
        """Leave items out of `items`, and so of every search and study.

        Args:
            items: One item or several.
        """
        return self.labels.exclude(items)

    def include(self, items: Item | Iterable[Item]) -> Change | None:
        """Bring items back.

        Args:
            items: One or some of `excluded`.
        """
        return self.labels.include(items)

    def dismiss(self, finding: Dismissible) -> Change | None:
        """Keep a finding out of later checks.

        Args:
            finding: One of those that `check` returns.
        """
        return self.labels.dismiss(finding)

    def history(self, count: int | None = None) -> list[Change]:
        """List the changes to labels and other work, newest first, whichever program made them.

        Args:
            count: How many to list. None lists them all.
        """
        if count is not None:
            require_count("number of changes", count, 0, 2**62)
        return self.user.history.changes(-1 if count is None else int(count))

    def undo(self, change: Change | int | None = None) -> Change:
        """Revert one change, wherever no later change has replaced its values.

        Args:
            change: One from `history`, or its number. None takes the last that still stands.

        Returns:
            The reverting change. Undoing that one does the first again.
        """
        number = change.number if isinstance(change, Change) else change
        if number is not None:
            require_count("number of a change", number, 1, 2**62)
        made = self._after_any_change(self.user.history.undo(number and int(number)))
        assert made is not None
        return made

    @property
    def doubts(self) -> list[Doubt]:
        """The files whose past an update could not tell. They have no work until `settle`."""
        return self.labels.doubts()

    def settle(self, doubts: Doubt | Iterable[Doubt], *, same: bool) -> Change | None:
        """Say whether doubtful files are the pictures that went.

        Args:
            doubts: One or some of `doubts`.
            same: If true, each file gets the labels, groups and marks of the one that has gone.
        """
        return self.labels.settle([doubts] if isinstance(doubts, Doubt) else doubts, same=same)

    @property
    def other_stores(self) -> list[StoredCollection]:
        """Collections whose folders are missing, with these pictures and work that this lacks."""
        return stored_collections.other_stores(self.folder, self.user)

    def merge(self, folder: str | os.PathLike[str]) -> Change | None:
        """Bring in another collection's labels, strokes, searches and runs. That one stays.

        Args:
            folder: The other collection's folder, as in `other_stores`. It need not exist.

        Returns:
            The change, or None if nothing was new. Of two labels for a picture, the later one wins.
        """
        return self._after_any_change(stored_collections.merge_into(self.user, folder))

    def _after_any_change(self, number: int | None) -> Change | None:
        """Catch up with a change that may have touched vectors and settings too."""
        self.vectors.refresh()
        self.indexer.follow_stored_settings()
        return self._items.after_change(number)

    def export_project(self, path: str | os.PathLike[str]) -> None:
        """Write all of your work, its history and the collection's settings as one file.

        Args:
            path: Where to write it. An earlier project there is replaced, but no other file.
        """
        project.export_project(self._items, self.user, Path(os.path.expanduser(path)))

    def import_project(
        self, path: str | os.PathLike[str], *, progress: Progress | None = None
    ) -> project.ProjectReport:
        """Merge in a project's work, as one change. Its pictures are found by their contents.

        Args:
            path: A file from `export_project`. If it is refused, nothing changes.
            progress: Reports on the updates before and after it, and can cancel that.
        """
        if not is_away(self.folder):
            self.update(progress=progress)
        before = set(self.set_aside)
        report = self.merge_project(Path(os.path.expanduser(path)))
        if report.change and not is_away(self.folder):
            self.update(progress=progress)
        aside = [one for one in self.set_aside if one not in before]
        return replace(report, notes=[*report.notes, *set_aside_notes(aside)])

    # Vectors that were made elsewhere

    def load_vectors(self, name: str, source: GivenVectors) -> VectorReport:
        """Keep a vector for each item, as a representation to search, tune and recognise by.

        Args:
            name: What to call it. Vectors of that name are replaced, which `undo` takes back.
            source: A vector for each item; or a CSV file whose lines start with the items' ids;
                or an .npz file with the arrays `ids` and `vectors`.
        """
        return self.vectors.load(name, source)

    def delete_vectors(self, name: str) -> Change | None:
        """Remove some loaded vectors. Undoing the change brings them back.

        Args:
            name: As it was given to `load_vectors`.
        """
        return self.vectors.delete(name)

    # Saved searches and strokes

    @property
    def saved_searches(self) -> list[str]:
        """The names of the saved searches."""
        return self.searches.names()

    def save_search(self, name: str, query: Source | Query, **options: Any) -> Change | None:
        """Keep a search with its marks, in place of any of that name, which `undo` brings back.

        Args:
            name: One line of text.
            query: An image or a `Query`, as for `search`.
            **options: Fields of `Query`.
        """
        return self.searches.save(name, Query.of(query, options))

    def saved_search(self, name: str) -> Query:
        """Return a saved search, ready for `search`.

        Args:
            name: One of `saved_searches`.
        """
        return self.searches.load(name)

    def delete_search(self, name: str) -> Change | None:
        """Delete a saved search. Undoing the change brings it back.

        Args:
            name: One of `saved_searches`.
        """
        return self.searches.delete(name)

    @property
    def stroke_sets(self) -> list[str]:
        """The names of the saved sets of strokes."""
        return self.strokes.names()

    def save_strokes(
        self,
        name: str,
        strokes: GivenStrokes,
        *,
        classes: Mapping[int, str] | None = None,
        zero_is_class: bool = False,
        trust_strokes: bool = False,
        progress: Progress | None = None,
    ) -> Change | None:
        """Keep some strokes as a new set, which the window can go on with.

        Args:
            name: One line of text, which no other set has.
            strokes: As for `segment`.
            classes: Names for some of the classes' numbers.
            zero_is_class: Whether files or arrays are whole masks, in which 0 is a class too.
            trust_strokes: Whether to take files or arrays that would be refused as doubtful.
            progress: Reports on the reading, and can cancel it.
        """
        checks = {"zero_is_class": zero_is_class, "trust_strokes": trust_strokes}
        return self.strokes.save(name, strokes, classes or {}, progress or Progress(), **checks)

    def delete_strokes(self, name: str) -> Change | None:
        """Delete a set of strokes. Undoing the change brings it back.

        Args:
            name: One of `stroke_sets`.
        """
        return self.strokes.delete(name)

    # Searching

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
        image = hit.item if isinstance(hit, Hit) else hit
        return self.queries.explain(Query.of(query, options), image, progress or Progress())

    def features(self, name: str, *, progress: Progress | None = None) -> Array:
        """Return a representation's (n_items, n_values) vectors, in the order of `items`.

        Args:
            name: A representation whose code is a vector. A subspace is fitted to the collection.
            progress: Reports on any features that have to be computed, and can cancel that.
        """
        items = self.wait_for_items(progress := progress or Progress())
        return feature_vectors(self.feature_store, items, name, self.settings, progress)

    # What follows serves the window and the studies, and is not part of the public API.

    @property
    def layout(self) -> Layout:
        """How its files are read."""
        return self._items.layout

    @property
    def listing(self) -> Listing:
        """The `items` as a lazy sequence, which costs nothing however many there are."""
        return self._items.listing()

    @property
    def listing_with_excluded(self) -> Listing:
        """What a name is looked up in, so that an excluded file's name never means another."""
        return self._items.everything()

    def merge_project(self, path: Path) -> project.ProjectReport:
        """Import a project, and leave the updates to the caller."""
        if self.indexer.is_busy:
            raise LookalikeError("The collection is being indexed. Import it once that has ended.")
        with self.indexer.idle(Progress()):
            report = project.import_project(self.user, path)
        self._after_any_change(report.change)
        return report

    def wait_for_items(self, progress: Progress) -> Listing:
        """Return the items once any indexing has ended, since a study of a part would mislead."""
        return self.indexer.wait_for_items(progress)

    def rank(
        self, query: Query, progress: Progress, settings: SearchSettings | None = None
    ) -> Ranking:
        """Score every item for a query."""
        return final(self.queries.rankings(query, progress, settings))

    def decode(self, source: Source, enough_pixels: int) -> DecodedImage:
        """Read any image, cropped and scaled in intensity as this collection's own are."""
        listing = self.listing
        return read_alike(listing.find(source) or source, listing, enough_pixels)

    def read(self, source: Source, enough_pixels: int) -> Pixels:
        """Return the pixels that `decode` gives."""
        return self.decode(source, enough_pixels).pixels

    def read_query(self, source: Source) -> Pixels:
        """Read any image at the size at which it is searched with."""
        listing = self.listing
        return read_query(listing.find(source) or source, listing).pixels

    def thumbnails(self, items: Sequence[Item]) -> Iterator[tuple[Item, Pixels]]:
        """Yield the stored thumbnail of each item that has one."""
        found = self.feature_store.thumbnails([item.picture.key for item in items])
        return ((item, found[item.picture.key]) for item in items if item.picture.key in found)
