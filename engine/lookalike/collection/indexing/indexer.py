"""Keeping a collection's index current, with its folder and with its settings."""

import threading
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import NamedTuple

from lookalike.collection.current_items import CurrentItems
from lookalike.collection.indexing.scan import FolderWatch, is_away
from lookalike.collection.indexing.update import Update
from lookalike.errors import LookalikeError, OutOfDateError, StoreError
from lookalike.items.layout import Layout
from lookalike.items.listing import Listing
from lookalike.jobs import Progress, final, holding
from lookalike.search.searchers import Searchers, indexed_representations
from lookalike.settings import SearchSettings
from lookalike.store.anchors import anchors_in_use
from lookalike.store.database import CorruptStoreError, DamagedStoreError
from lookalike.store.features import FeatureStore
from lookalike.store.folders import owner_of, same_folder
from lookalike.store.user import UserStore, settings_from_json, settings_to_json

_MAX_UNDO = 10


class UpdateStep(NamedTuple):
    """How far an update has come."""

    n_indexed: int
    is_listed: bool = False
    """Whether every item can be searched now, though the network may still have to see them."""


class Indexer:
    """Updates a collection's features, and applies settings. One job at a time may do either."""

    def __init__(self, items: CurrentItems, features: FeatureStore, user: UserStore) -> None:
        self._items, self._features, self._user = items, features, user
        self.searchers = Searchers(features, partial(is_away, items.root))
        self.watch = FolderWatch(items.root, {})
        self._applied, self._lock = self._stored_settings(), threading.Lock()

    @property
    def settings(self) -> SearchSettings:
        return self._applied[-1]

    def apply(self, settings: SearchSettings, progress: Progress) -> None:
        """Refit every model beside the present ones, and then switch to these settings."""
        plain = settings_from_json(settings_to_json(settings))
        with self._changing(progress):
            if plain != self.settings:
                self._switch_to([*self._applied[-_MAX_UNDO:], plain], progress)

    def undo_apply(self, progress: Progress) -> SearchSettings:
        with self._changing(progress):
            if self.previous_settings is None:
                raise LookalikeError("No settings have been applied, so there is nothing to undo.")
            self._switch_to(self._applied[:-1], progress)
        return self.settings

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
        return list(map(settings_from_json, self._user.get("search", []))) or [SearchSettings()]

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    def follow_stored_settings(self) -> None:
        """Search with the settings that are stored, unless a job is about to read them anyway."""
        if not self.is_busy:
            self._applied = self._stored_settings()

    def idle(self, progress: Progress) -> AbstractContextManager[None]:
        """Wait for any job that changes the index, and let none start within this block."""
        return holding(self._lock, progress, "Waiting for indexing to finish")

    def wait_for_items(self, progress: Progress) -> Listing:
        """Return the items once any job that changes the index has ended."""
        with self.idle(progress):
            return self._items.required()

    @contextmanager
    def _changing(self, progress: Progress) -> Iterator[None]:
        """Be the one job that changes the index, starting from what another program applied."""
        with self.idle(progress):
            self._applied = self._stored_settings()
            yield

    def _switch_to(self, applied: list[SearchSettings], progress: Progress) -> None:
        """Compute what the last of these settings needs, and then store them all as applied."""
        try:
            self._prepare(applied[-1], progress)
        except OutOfDateError:
            final(self._update(progress))
            self._prepare(applied[-1], progress)
        progress.check()
        self._user.put(search=[settings_to_json(settings) for settings in applied])
        # Models are kept for one undo, and the default ones because Tune maps them.
        kept = (*applied[-2:], self.settings, SearchSettings())
        self._applied = applied
        self._features.drop("mpe/", [one for each in kept for one in indexed_representations(each)])

    def _prepare(self, settings: SearchSettings, progress: Progress) -> None:
        self.searchers.prepare(settings, self._items.listing(), progress)

    def updating(self, progress: Progress, *, rebuild: bool = False) -> Iterator[UpdateStep]:
        """Run `Collection.update` as a job: the quick features first, and then the slow."""
        with self._changing(progress):
            self.searchers.is_indexing = True
            try:
                yield UpdateStep(0)  # from here on, a query takes what is there
                if rebuild:
                    with suppress(DamagedStoreError):  # first, while the old thumbnails are there
                        final(self._update(progress))
                    self.searchers.clear()
                    with suppress(CorruptStoreError):
                        self._features.clear()
                try:
                    n_indexed = yield from self._update(progress)
                except CorruptStoreError:
                    n_indexed = yield from self._update(progress)
                with suppress(OutOfDateError):  # another program has seen newer changes
                    if not self.searchers.has_slow_features(self.settings, self._items.listing()):
                        self._prepare(self.settings.without_network, progress)
                        yield UpdateStep(n_indexed, is_listed=True)
                    self._prepare(self.settings, progress)
            finally:
                self.searchers.is_indexing = False

    def _update(self, progress: Progress) -> Generator[UpdateStep, None, int]:
        """Run one pass over the folder, and return how many items it modelled."""
        layouts = [key := self._items.layout.key, self._user.get("previous_layout", key)]
        layouts.append(Layout(**self._user.get("layout", {})).key)  # another program's, perhaps
        if (owner := owner_of(self._user.folder)) and not same_folder(owner, self._items.root):
            raise LookalikeError(f"This collection has moved to {owner}. Open it there.")
        representations = indexed_representations(self.settings.without_network)
        update = Update(self._items, representations, self._features, self._user)
        counts = update.run(progress, layouts)
        try:
            yield from map(UpdateStep, counts)
        finally:
            with suppress(StoreError):  # a job may be dropped after its collection was closed
                counts.close()
        if self._user.get("lacks_fingerprints"):  # a project holds none
            self._items.anchors.keep(one for _, one in anchors_in_use(self._user.database.rows))
            self._user.put(lacks_fingerprints=False)
        self.watch = update.watch
        yield UpdateStep(update.n_indexed)
        return update.n_indexed
