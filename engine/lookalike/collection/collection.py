"""A folder of images: opening it, keeping its index current, and searching it."""

import os
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from lookalike.collection import library
from lookalike.collection.common_range import stored_ranges
from lookalike.collection.indexing import Update
from lookalike.collection.notes import propose_margin, reading_notes
from lookalike.collection.painting import Painting
from lookalike.collection.readiness import Ranker, Readiness, indexed_extractors
from lookalike.collection.scan import Problem, is_away
from lookalike.collection.watching import Watch
from lookalike.dask_cluster import connected
from lookalike.errors import LookalikeError, OutOfDateError, require_count
from lookalike.images.decode import Decoded
from lookalike.images.items import Item, natural_key
from lookalike.images.layout import Layout, Margin
from lookalike.images.listing import Listing
from lookalike.images.pixels import Pixels
from lookalike.images.sources import Source, read_alike, read_query
from lookalike.jobs import Progress, final, holding
from lookalike.ranking.settings import SearchSettings
from lookalike.search.explanation import Explanation, explain
from lookalike.search.query import Query
from lookalike.search.ranking import Hit, Ranking
from lookalike.search.searcher import Searcher
from lookalike.store.database import CorruptStoreError, DamagedStoreError
from lookalike.store.features import FeatureStore
from lookalike.store.folders import claim, disk_use, find_store, owner_of, same_folder
from lookalike.store.user import UserStore, settings_from_json, settings_to_json

_MAX_UNDO = 10
_MOST_UPDATES = 8  # that one search may need, while files keep changing under it


class Updated(NamedTuple):
    """How far an update has come."""

    n_indexed: int
    is_listed: bool = False
    """Whether every item can be searched now, though the network may still have to see them."""


class Collection(Painting):
    """Made by `Collection.open`. One thread may search while another updates."""

    def __init__(
        self, folder: Path, layout: Layout, features: FeatureStore, user: UserStore
    ) -> None:
        super().__init__(folder, layout, user, features.index)
        self.features, self._readiness = features, Readiness(folder, features)
        self._applied = self._stored_settings()
        self._update_lock = threading.Lock()
        self.watch = Watch(folder, {})
        with suppress(DamagedStoreError):  # the next update mends it, or says how to
            self._catalogue.refresh()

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
        self._readiness.searchers.clear()
        self.features.close()
        self.user.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def problems(self) -> list[Problem]:
        """What the last finished update left out, and why."""
        reasons = self.features.index.problems()
        return [Problem(path, reasons[path]) for path in sorted(reasons, key=natural_key)]

    @property
    def passed_over(self) -> dict[str, int]:
        """How many files the last finished update took for no images, by extension, as ".txt"."""
        return dict(self.features.index.fact("passed_over", {}))

    @property
    def notes(self) -> list[str]:
        """Sentences on what was chosen in reading the files, and on what else was set aside."""
        return [*reading_notes(self.listing), *self.features.index.fact("notes", [])]

    @property
    def proposed_margin(self) -> Margin | None:
        """A margin that would crop the data bars that the files seem to have but do not state."""
        proposal = propose_margin(self.listing)
        return proposal.margin if proposal else None

    @property
    def settings(self) -> SearchSettings:
        """What searches rank with."""
        return self._applied[-1]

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
        with self.on_cluster(scheduler, progress=progress):
            return final(self.updating(progress, rebuild=rebuild)).n_indexed

    @contextmanager
    def on_cluster(
        self, scheduler: str | None, *, progress: Progress | None = None
    ) -> Iterator[None]:
        """Within this block, run on Dask whatever any search or study does image by image.

        Args:
            scheduler: The address of a Dask scheduler. None changes nothing.
            progress: Can cancel the wait for a worker.
        """
        before = self.features.cluster
        with connected(scheduler, self.folder, progress or Progress()) as cluster:
            self.features.cluster = cluster or before
            try:
                yield
            finally:
                self.features.cluster = before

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
        searcher, _ = self._readiness.searcher(asked, self.settings, listing, wait=False)
        return explain(
            searcher, listing, asked, listing.find(image) or image, progress or Progress()
        )

    def apply(self, settings: SearchSettings, *, progress: Progress | None = None) -> None:
        """Refit every model beside the present ones, then search with these settings from now on.

        Args:
            settings: The new settings. If this is cancelled or fails, the present ones stay.
            progress: Reports on the work, and can cancel it.
        """
        plain = settings_from_json(settings_to_json(settings))
        with self._changing(progress := progress or Progress()):
            if plain != self.settings:
                self._switch_to([*self._applied[-_MAX_UNDO:], plain], progress)

    def undo_apply(self, *, progress: Progress | None = None) -> SearchSettings:
        """Go back to the settings before the last `apply`, and return them.

        Args:
            progress: Reports on the work, and can cancel it.
        """
        with self._changing(progress := progress or Progress()):
            if self.previous_settings is None:
                raise LookalikeError("No settings have been applied, so there is nothing to undo.")
            self._switch_to(self._applied[:-1], progress)
        return self.settings

    # What follows serves the window and the studies, and is not part of the public API.

    @property
    def previous_settings(self) -> SearchSettings | None:
        return self._applied[-2] if len(self._applied) > 1 else None

    def return_to(self, settings: SearchSettings, progress: Progress) -> None:
        """Undo every `apply` since these settings were in use, or else apply them."""
        with self._changing(progress):
            places = [n for n, one in enumerate(self._applied, 1) if one == settings]
            applied = self._applied[: places[-1]] if places else [*self._applied, settings]
            self._switch_to(applied, progress)

    def _stored_settings(self) -> list[SearchSettings]:
        """Read the settings in use, after those that undoing returns to."""
        return list(map(settings_from_json, self.user.get("search", []))) or [SearchSettings()]

    @contextmanager
    def _changing(self, progress: Progress) -> Iterator[None]:
        """Be the one job that changes the index, starting from what another program applied."""
        with holding(self._update_lock, progress, "Waiting for indexing to finish"):
            self._applied = self._stored_settings()
            yield

    def settled_items(self, progress: Progress) -> Listing:
        """Return the items once any indexing has ended, since a study of a part would mislead."""
        with holding(self._update_lock, progress, "Waiting for indexing to finish"):
            return self._listing()

    def linked(self, progress: Progress) -> tuple[Listing, Searcher]:
        """Return the items and the default method's linked searcher, once indexing has ended."""
        with holding(self._update_lock, progress, "Waiting for indexing to finish"):
            listing = self._listing()
        searcher, _ = self._readiness.searcher(Query(""), self.settings, listing, wait=True)
        searcher.lasting = True
        searcher.prepare(listing, progress)
        return listing, searcher

    def _listing(self) -> Listing:
        if not self.listing and (problems := self.problems):
            raise LookalikeError(
                f"No image in {self.folder} can be used. For example, {problems[0].path} was "
                f"skipped: {problems[0].reason}."
            )
        return super()._listing()

    def _switch_to(self, applied: list[SearchSettings], progress: Progress) -> None:
        try:
            self._prepare(applied[-1], progress)
        except OutOfDateError:
            final(self._update(progress))
            self._prepare(applied[-1], progress)
        progress.check()
        self.user.put(search=[settings_to_json(settings) for settings in applied])
        # Models are kept for one undo, and the default ones because Tune maps them.
        kept = (*applied[-2:], self.settings, SearchSettings())
        self._applied = applied
        self.features.drop("mpe/", [one for each in kept for one in indexed_extractors(each)])

    def _prepare(self, settings: SearchSettings, progress: Progress) -> None:
        self._readiness.prepare(settings, self.listing, progress)

    def updating(self, progress: Progress, *, rebuild: bool = False) -> Iterator[Updated]:
        """Run `update` as a job, in two stages: the quick features first, and then the slow."""
        with self._changing(progress):
            self._readiness.is_indexing = True
            try:
                if rebuild:
                    with suppress(DamagedStoreError):  # first, while the old thumbnails are there
                        final(self._update(progress))
                    self._readiness.searchers.clear()
                    with suppress(CorruptStoreError):
                        self.features.clear()
                try:
                    n_indexed = yield from self._update(progress)
                except CorruptStoreError:
                    n_indexed = yield from self._update(progress)
                with suppress(OutOfDateError):  # another program has seen newer changes
                    if not self._readiness.has_slow_features(self.settings, self.listing):
                        self._prepare(self.settings.without_network, progress)
                        yield Updated(n_indexed, is_listed=True)
                    self._prepare(self.settings, progress)
            finally:
                self._readiness.is_indexing = False

    def _update(self, progress: Progress) -> Generator[Updated, None, int]:
        layouts = [self.layout.key, self.user.get("previous_layout", "")]
        layouts.append(Layout(**self.user.get("layout", {})).key)  # another program's, perhaps
        if (owner := owner_of(self.user.folder)) and not same_folder(owner, self.folder):
            raise LookalikeError(f"This collection has moved to {owner}. Open it there.")
        stores = self.features, self.user, self._catalogue
        update = Update(self.folder, indexed_extractors(self.settings.without_network), *stores)
        yield from map(Updated, update.run(progress, layouts))
        self.watch = update.watch
        yield Updated(update.n_indexed)
        return update.n_indexed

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
            return self._readiness.ranker_among(query, settings, self.listing.only(among), progress)
        return self._readiness.ranker(query, settings, self._listing(), progress, wait=True)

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
                yield from self._readiness.ranker(*asked, wait=wait)(query)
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
        found = self.features.thumbnails([item.picture.key for item in items])
        return ((item, found[item.picture.key]) for item in items if item.picture.key in found)
