"""Keeping a collection's index current, with its folder and with its settings."""

import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lookalike.collection.indexing import Update
from lookalike.collection.notes import propose_margin, reading_notes
from lookalike.collection.painting import Painting
from lookalike.collection.scan import Problem, is_away
from lookalike.collection.watching import Watch
from lookalike.dask_cluster import connected
from lookalike.errors import LookalikeError, OutOfDateError, StoreError
from lookalike.items.item import natural_key
from lookalike.items.layout import Layout, Margin
from lookalike.items.listing import Listing
from lookalike.jobs import Progress, final, holding
from lookalike.search.query import Query
from lookalike.search.searcher import Searcher
from lookalike.search.searchers import Searchers, indexed_representations
from lookalike.settings import SearchSettings
from lookalike.store.database import CorruptStoreError, DamagedStoreError
from lookalike.store.features import FeatureStore
from lookalike.store.folders import disk_use, owner_of, same_folder
from lookalike.store.user import UserStore, settings_from_json, settings_to_json

_MAX_UNDO = 10


class Updated(NamedTuple):
    """How far an update has come."""

    n_indexed: int
    is_listed: bool = False
    """Whether every item can be searched now, though the network may still have to see them."""


class Upkeep(Painting):
    """The part of `Collection` that changes the index. One job at a time may."""

    def __init__(
        self, folder: Path, layout: Layout, features: FeatureStore, user: UserStore
    ) -> None:
        super().__init__(folder, layout, user, features.index)
        self.feature_store, self._searchers = (
            features,
            Searchers(features, partial(is_away, folder)),
        )
        self._applied = self._stored_settings()
        self._update_lock = threading.Lock()
        self.watch = Watch(folder, {})
        with suppress(DamagedStoreError):  # the next update mends it, or says how to
            self._catalogue.refresh()

    @property
    def problems(self) -> list[Problem]:
        """What the last finished update left out, and why."""
        reasons = self.feature_store.index.problems()
        return [Problem(path, reasons[path]) for path in sorted(reasons, key=natural_key)]

    @property
    def passed_over(self) -> dict[str, int]:
        """How many files the last finished update took for no images, by extension, as ".txt"."""
        return dict(self.feature_store.index.fact("passed_over", {}))

    @property
    def notes(self) -> list[str]:
        """Sentences on what was chosen in reading the files, and on what else was set aside."""
        return [*reading_notes(self.listing), *self.feature_store.index.fact("notes", [])]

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

    def linked(self, method: str, progress: Progress) -> tuple[Listing, Searcher]:
        """Return the items and a method's searcher with its graph, once indexing has ended."""
        with holding(self._update_lock, progress, "Waiting for indexing to finish"):
            listing = self._listing()
        searcher, _ = self._searchers.searcher(
            Query("", method=method, rerank=True), self.settings, listing, wait=True
        )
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
        self.feature_store.drop(
            "mpe/", [one for each in kept for one in indexed_representations(each)]
        )

    def _prepare(self, settings: SearchSettings, progress: Progress) -> None:
        self._searchers.prepare(settings, self.listing, progress)

    def updating(self, progress: Progress, *, rebuild: bool = False) -> Iterator[Updated]:
        """Run `update` as a job, in two stages: the quick features first, and then the slow."""
        with self._changing(progress):
            self._searchers.is_indexing = True
            try:
                yield Updated(0)  # from here on, a query takes what is there
                if rebuild:
                    with suppress(DamagedStoreError):  # first, while the old thumbnails are there
                        final(self._update(progress))
                    self._searchers.clear()
                    with suppress(CorruptStoreError):
                        self.feature_store.clear()
                try:
                    n_indexed = yield from self._update(progress)
                except CorruptStoreError:
                    n_indexed = yield from self._update(progress)
                with suppress(OutOfDateError):  # another program has seen newer changes
                    if not self._searchers.has_slow_features(self.settings, self.listing):
                        self._prepare(self.settings.without_network, progress)
                        yield Updated(n_indexed, is_listed=True)
                    self._prepare(self.settings, progress)
            finally:
                self._searchers.is_indexing = False

    def _update(self, progress: Progress) -> Generator[Updated, None, int]:
        layouts = [self.layout.key, self.user.get("previous_layout", "")]
        layouts.append(Layout(**self.user.get("layout", {})).key)  # another program's, perhaps
        if (owner := owner_of(self.user.folder)) and not same_folder(owner, self.folder):
            raise LookalikeError(f"This collection has moved to {owner}. Open it there.")
        stores = self.feature_store, self.user, self._catalogue
        update = Update(
            self.folder, indexed_representations(self.settings.without_network), *stores
        )
        counts = update.run(progress, layouts)
        try:
            yield from map(Updated, counts)
        finally:
            with suppress(StoreError):  # a job may be dropped after its collection was closed
                counts.close()
        self.watch = update.watch
        yield Updated(update.n_indexed)
        return update.n_indexed
