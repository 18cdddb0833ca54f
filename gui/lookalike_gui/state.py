"""What the workspaces share: one collection and one current image."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from lookalike.collection.collection import Collection
from lookalike.collection.demo import demo_folder, demo_query, make_demo
from lookalike.collection.library import forget, relink
from lookalike.collection.query import Query
from lookalike.collection.saved import LAST_SEARCH
from lookalike.collection.scan import is_away
from lookalike.errors import LookalikeError
from lookalike.jobs import Progress
from lookalike.methods.settings import SearchSettings
from lookalike.store.home import store_folder
from lookalike.store.labels import SaidOfFiles
from lookalike_gui.contents import Contents, Subject
from lookalike_gui.jobs import Jobs
from lookalike_gui.preferences import Preferences
from lookalike_gui.theme import Theme

Result = TypeVar("Result")

_MAX_RECENT = 8
_MAX_HISTORY = 100
# Results that reshuffle more often than this cannot be clicked.
_PUBLISH_SECONDS = 1.0


class State(QObject):
    collection_changed = Signal()
    contents_changed = Signal()
    subject_changed = Signal()
    settings_changed = Signal()
    """What searches rank with: another collection's settings, or newly applied ones."""
    contrast_changed = Signal()
    leaving = Signal()
    """The collection is about to be closed."""
    search_found = Signal(object)
    """The `Query` that the collection was left on, just after it has opened."""
    told = Signal(str, object)
    """News for the user, and perhaps the name and the action of a next step."""
    forgotten = Signal()
    folder_wanted = Signal()
    labels_wanted = Signal()
    lost = Signal(str)
    """The collection's folder is not where it was."""
    image_wanted = Signal()
    workspace_wanted = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs, self.theme, self.preferences = Jobs(self), Theme(self), Preferences()
        self.collection: Collection | None = None
        self.contents = Contents()
        self.up_to_date = True
        self._history: list[Subject | None] = [None]
        self._position = 0
        self._histogram_bins: int | None = self.preferences.get("histogram_bins")
        self._awaited_id: str | None = None
        self._announced: SearchSettings | None = None
        self._undoings: deque[tuple[str, Callable[[], object]]] = deque(maxlen=_MAX_HISTORY)
        self.jobs.changed.connect(self._catch_up)
        self.contrast: float = 0
        """How much the window stretches what it shows, from 0 to 1. The data is not changed."""

    # The collection

    def open_demo(self) -> None:
        self.open_folder(demo_folder(), demo_query())

    def open_folder(self, folder: Path, query_id: str | None = None, **reading: Any) -> None:
        """The present collection stays until the new one has opened."""
        self.leaving.emit()
        saved = self.jobs.saved_so_far()

        def work(progress: Progress) -> Iterator[tuple[Collection, Contents, Query | None]]:
            progress.report("Opening")
            saved.result()
            if folder == demo_folder():
                make_demo(progress)
            collection, last = Collection.open(folder, **reading), None
            with suppress(LookalikeError):  # there is none, or its image has gone
                last = collection.saved_search(LAST_SEARCH)
            yield collection, Contents.of(collection), last

        self.jobs.start("open", work, lambda opened: self._adopt(*opened, query_id))

    def _adopt(
        self, collection: Collection, contents: Contents, last: Query | None, query_id: str | None
    ) -> None:
        folder = str(collection.folder)
        recent = [folder, *(other for other in self.recent_folders() if other != folder)]
        self.preferences.put(recent=recent[:_MAX_RECENT])
        self._switch_to(collection, contents)
        self._awaited_id = query_id
        if last is not None:
            self.search_found.emit(last)
        self._show_awaited()
        self.update()

    def _switch_to(self, collection: Collection | None, contents: Contents) -> None:
        self.up_to_date = True
        self.jobs.cancel(*(kind for kind in self.jobs.running if kind != "open"))
        if self.collection is not None:
            self.jobs.in_turn(self.collection.close)
        self.collection, self.contents = collection, contents
        self._history, self._position, self._awaited_id = [None], 0, None
        self._undoings.clear()
        self.collection_changed.emit()
        self.subject_changed.emit()
        self._announced = collection.settings if collection else None
        self.settings_changed.emit()
        self.contents_changed.emit()

    def forget(self, folder: Path) -> None:
        """Delete a collection's data, closing it first if it is open."""
        if self.collection and store_folder(self.collection.folder) == store_folder(folder):
            self._switch_to(None, Contents())
        self.preferences.put(recent=[f for f in self.recent_folders() if f != str(folder)])
        self.jobs.save(lambda: forget(folder), lambda _: self.forgotten.emit())

    def relink(self, folder: Path) -> None:
        if (collection := self.collection) is not None:
            old = collection.folder
            self.leaving.emit()
            self.jobs.save(lambda: relink(old, folder), lambda _: self._moved(old, folder))

    def _moved(self, old: Path, new: Path) -> None:
        self.preferences.put(recent=[f for f in self.recent_folders() if f != str(old)])
        self.open_folder(new)

    def recent_folders(self) -> list[str]:
        return list(self.preferences.get("recent", []))

    def update(self) -> None:
        """Index what is new or changed. It also resumes a paused run."""
        if (collection := self.collection) is None:
            return

        def work(progress: Progress) -> Iterator[tuple[Contents, bool]]:
            due = 0.0
            if is_away(collection.folder) and collection.items:
                self.lost.emit(str(collection.folder))
                yield Contents.of(collection), True
                return
            for n_indexed in collection.updating(progress):
                if n_indexed and (began := time.monotonic()) >= due:
                    yield Contents.of(collection), False
                    # The larger the collection, the dearer each listing and the rarer it comes.
                    due = began + max(_PUBLISH_SECONDS, 20 * (time.monotonic() - began))
            yield Contents.of(collection), True

        self.up_to_date = False
        self.jobs.cancel("listing")
        self.jobs.start("index", work, lambda result: self._publish(*result))

    def _catch_up(self, kind: str) -> None:
        """A job that was stopped, or failed, may have got further than it said."""
        if kind in self.jobs.running or (collection := self.collection) is None:
            return

        def work(progress: Progress) -> Iterator[Contents]:
            with suppress(LookalikeError):  # it has no items
                collection.settled_items(Progress(lambda _: progress.check()))  # quietly
            yield Contents.of(collection)

        if kind == "index" and not self.up_to_date:
            self.jobs.start("listing", work, self._publish, on_error=lambda _: None)
        elif kind == "apply":
            self.jobs.start(
                "settings", work, lambda _: self._announce_settings(), on_error=lambda _: None
            )

    def _publish(self, contents: Contents, complete: bool | None = None) -> None:
        self.up_to_date = self.up_to_date if complete is None else complete
        if contents != self.contents:
            self.contents = contents
            self.contents_changed.emit()
        self._announce_settings()
        self._show_awaited()
        if complete and contents.items and self.subject is None and (collection := self.collection):
            # A search that nobody sees loads the models, so that the first click need not.
            warm = partial(collection.rank, Query(contents.items[0]))
            self.jobs.start("warm", lambda p: [warm(p)], lambda _: None, on_error=lambda _: None)

    def _show_awaited(self) -> None:
        if item := self.contents.by_id.get(self._awaited_id or ""):
            self.show(Subject.of(item))

    def close(self) -> None:
        self.leaving.emit()
        self.jobs.shut_down()
        self.preferences.save()
        if self.collection is not None:
            self.collection.close()

    def set_contrast(self, amount: float) -> None:
        self.contrast = amount
        self.contrast_changed.emit()

    # What the user makes

    def can_undo(self, kind: str, action: Callable[[], object]) -> None:
        self._undoings.append((kind, action))

    def undo(self, *kinds: str) -> bool:
        """The last change of these kinds, if there is one. The region counts among the marks."""
        for entry in reversed(self._undoings):
            if (kind := entry[0]) in kinds:
                self._undoings.remove(entry)
                entry[1]()
                if kind not in ("marks", "features"):  # those speak for themselves
                    self.told.emit(f"Undid the last change to the {kind}.", None)
                return True
        return False

    def change_labels(
        self,
        change: Callable[[Collection], Result],
        then: Callable[[Result], object] = lambda _: None,
    ) -> None:
        if (collection := self.collection) is None:
            return

        def show(done: tuple[SaidOfFiles, Result, Contents]) -> None:
            self.can_undo("labels", lambda: self._restore_labels(collection, done[0]))
            self._publish(done[2])
            then(done[1])

        self.jobs.save(
            lambda: (collection.user.labels.all(), change(collection), Contents.of(collection)),
            show,
        )

    def _restore_labels(self, collection: Collection, said: SaidOfFiles) -> None:
        def restore() -> Contents:
            collection.restore_labels(said)
            return Contents.of(collection)

        self.jobs.save(restore, self._publish)

    # How to rank

    @property
    def search_settings(self) -> SearchSettings:
        settings = self.collection.settings if self.collection else SearchSettings()
        return replace(settings, histogram_bins=self._histogram_bins or settings.histogram_bins)

    def set_histogram_bins(self, bins: int) -> None:
        if bins != self.search_settings.histogram_bins:
            self._histogram_bins = bins
            self.preferences.put(histogram_bins=bins)
            self.settings_changed.emit()

    def apply_settings(self, settings: SearchSettings) -> None:
        if (collection := self.collection) is not None:
            self._change_settings(
                lambda progress: collection.apply(settings, progress=progress),
                lambda _: self.can_undo("features", self.undo_settings),
            )

    def undo_settings(self) -> None:
        if (collection := self.collection) is not None:
            self._change_settings(
                lambda progress: collection.undo_apply(progress=progress),
                lambda back: self.told.emit(f"Search uses {back.title} again.", None),
            )

    def _change_settings(
        self, change: Callable[[Progress], Result], then: Callable[[Result], object]
    ) -> None:
        def show(result: Result) -> None:
            self._announce_settings()
            then(result)

        self.jobs.start("apply", lambda progress: [change(progress)], show)

    def _announce_settings(self) -> None:
        """They also change when another program has applied some."""
        if self.collection is not None and self.collection.settings != self._announced:
            self._announced = self.collection.settings
            self.settings_changed.emit()

    # The current image

    @property
    def subject(self) -> Subject | None:
        return self._history[self._position]

    def show(self, subject: Subject | None) -> None:
        """Make an image current; None goes back to the whole collection."""
        self._awaited_id = None
        current = self.subject
        same_item = (
            subject
            and current
            and subject.item
            and current.item
            and subject.item.id == current.item.id
        )
        if subject is not current and not same_item:
            self._history = [*self._history[: self._position + 1], subject][-_MAX_HISTORY:]
            self._move_to(len(self._history) - 1)

    def can_step(self, step: int) -> bool:
        return 0 <= self._position + step < len(self._history)

    def step(self, step: int) -> None:
        """Go back (-1) or forward (+1) among the images that were current."""
        if self.can_step(step):
            self._move_to(self._position + step)

    def _move_to(self, position: int) -> None:
        self._position = position
        self.subject_changed.emit()
