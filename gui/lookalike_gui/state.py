"""What the workspaces share: one collection, one current image, and the signals between them."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from lookalike.collection import (
    LAST_SEARCH,
    Collection,
    demo_folder,
    demo_query,
    demo_sample,
    fetch_orl_faces,
    forget,
    is_away,
    make_demo,
    paint_demo,
    relink,
)
from lookalike.errors import LookalikeError
from lookalike.items import Item
from lookalike.jobs import Progress
from lookalike.search import Query
from lookalike.tables import LabelReport
from lookalike_gui.applied_settings import AppliedSettings
from lookalike_gui.contents import Contents, Subject
from lookalike_gui.jobs import Jobs
from lookalike_gui.model_changes import ModelChanges
from lookalike_gui.preferences import Preferences
from lookalike_gui.theme import Theme
from lookalike_gui.undo import UndoStacks

Result = TypeVar("Result")

_OUTLASTING = ("open", "model", "copy", "compile")  # jobs that go on when a collection closes
_MAX_RECENT = 8
_MAX_HISTORY = 100
# Results that reshuffle more often than this cannot be clicked.
_PUBLISH_SECONDS = 1.0
_PATIENCE_SECONDS = 5  # for which a scan gives way to the opening search


class Requests(QObject):
    """What one part of the window asks of another, which it may not import."""

    choose_folder = Signal()
    choose_moved_folder = Signal()
    choose_labels = Signal()
    choose_image = Signal()
    show_workspace = Signal(str)
    """Its name and, after a slash, perhaps that of a tab."""
    open_viewer = Signal(object)
    """A `ViewerRequest`."""
    run_search = Signal(object)
    """A `Query`."""
    start_class = Signal(object, object)
    """An `Item` and an `Area` of it, with which Segment is to start a class."""


class State(QObject):
    """The open collection and the current image.

    Views read it and follow its signals. They change it only through its methods.
    """

    collection_changed = Signal()
    """Another collection is open, or none. The next three signals follow it."""
    subject_changed = Signal()
    """Another image is the current one."""
    settings_changed = Signal()
    """Searches rank with other settings."""
    contents_changed = Signal()
    """The items or their labels have changed."""
    work_changed = Signal()
    """Something that the user said of a picture has been saved, or undone."""
    merged = Signal()
    """Another store's searches and runs have been merged in."""
    models_changed = Signal()
    """A model was installed, added or removed, so that there are other representations."""
    contrast_changed = Signal()

    leaving = Signal()
    """The collection is about to be closed, so this is the last chance to save."""
    stores_found = Signal(object)
    """A list of other `StoredCollection`s that hold work on these pictures."""
    told = Signal(str, object)
    """News for the user, and perhaps the name and the action of a next step."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs, self.theme, self.preferences = Jobs(self), Theme(self), Preferences()
        self.requests = Requests(self)
        self.collection: Collection | None = None
        self.contents = Contents()
        self.up_to_date = True
        """Whether the last indexing ran to its end."""
        self._history: list[Subject | None] = [None]
        self._position = 0
        self._awaited_id: str | None = None
        self.subject_is_offered = False
        """Whether the current image is one that the demo opened on, and not the user's choice."""
        self.undo = UndoStacks(self)
        self.settings = AppliedSettings(
            self.jobs, self.undo, self.preferences, self.settings_changed, self.told
        )
        self.jobs.changed.connect(self._catch_up)
        self.models = ModelChanges(self.jobs)
        self.models.made.connect(self._announce_models, Qt.ConnectionType.QueuedConnection)
        self.contrast: float = 0
        """How much the window stretches what it shows, from 0 to 1. The data is not changed."""

    # The collection

    @property
    def is_demo(self) -> bool:
        return self.collection is not None and self.collection.folder == demo_folder()

    def open_demo(self) -> None:
        self.open_folder(demo_folder(), demo_query())

    def open_orl_faces(self) -> None:
        self.jobs.start("open", lambda progress: [fetch_orl_faces(progress)], self.open_folder)

    def open_folder(self, folder: Path, query_id: str | None = None, **reading: Any) -> None:
        """Open a folder in a job. The present collection stays until the new one has opened."""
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
        """Show a collection that has just opened, on its last search, and start its update."""
        folder = str(collection.folder)
        recent = [folder, *(other for other in self.recent_folders() if other != folder)]
        self.preferences.put(recent=recent[:_MAX_RECENT])
        self._switch_to(collection, contents)
        self._awaited_id = query_id
        if last is not None:
            self.requests.run_search.emit(last)
        self._show_awaited()
        self.update()

    def _switch_to(self, collection: Collection | None, contents: Contents) -> None:
        """Cancel the present collection's jobs, close it, and announce another, or none."""
        self.up_to_date = True
        self.jobs.cancel(*(kind for kind in self.jobs.running if not kind.startswith(_OUTLASTING)))
        if self.collection is not None:
            self.jobs.save(self.collection.close)
        self.collection, self.contents = collection, contents
        self._history, self._position, self._awaited_id = [None], 0, None
        self.subject_is_offered = False
        self.undo.clear()
        self.settings.follow(collection)
        self.collection_changed.emit()
        self.subject_changed.emit()
        self.settings_changed.emit()
        self.contents_changed.emit()

    def forget(self, folder: Path, then: Callable[[], object] = lambda: None) -> None:
        """Delete a collection's data, closing it first if it is open."""
        if self.collection and self.collection.folder == folder:
            self._switch_to(None, Contents())
        self.preferences.put(recent=[f for f in self.recent_folders() if f != str(folder)])
        self.jobs.save(lambda: forget(folder), lambda _: then())

    def offer_relink(self, collection: Collection) -> None:
        """Say that a collection's folder is not where it was. Any thread may call this."""
        self.told.emit(
            f"{collection.folder} is not there now. Plain searches work; connect its drive for the "
            "rest.",
            ("It has moved…", self.requests.choose_moved_folder.emit),
        )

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

    def update(self, *, rebuild: bool = False) -> None:
        """Index what is new or changed. It also resumes a paused run."""
        if (collection := self.collection) is None:
            return

        def work(progress: Progress) -> Iterator[tuple[Contents, bool]]:
            due, patience = 0.0, time.monotonic() + _PATIENCE_SECONDS
            if is_away(collection.folder) and collection.listing:
                self.offer_relink(collection)
                yield Contents.of(collection), True
                return
            for n_indexed, is_listed in collection.indexer.updating(progress, rebuild=rebuild):
                # The scan of a large folder would slow the search that the window opens with.
                while "query" in self.jobs.running and time.monotonic() < patience:
                    time.sleep(0.02)
                    progress.check()
                patience, began = 0, time.monotonic()
                if is_listed or (n_indexed and began >= due):
                    yield Contents.of(collection), False
                    # The larger the collection, the dearer each listing and the rarer it comes.
                    due = began + max(_PUBLISH_SECONDS, 20 * (time.monotonic() - began))
            paint_demo(collection)
            yield Contents.of(collection), True
            if others := collection.other_stores:
                self.stores_found.emit(others)

        self.up_to_date = False
        self.jobs.cancel("listing")
        self.jobs.start("index", work, lambda result: self._publish(*result))

    def _catch_up(self, kind: str) -> None:
        """Read the collection again after a job that may have got further than it said."""
        if kind in self.jobs.running or (collection := self.collection) is None:
            return

        def work(progress: Progress) -> Iterator[Contents]:
            with suppress(LookalikeError):  # it has no items
                collection.wait_for_items(Progress(lambda _: progress.check()))  # quietly
            yield Contents.of(collection)

        if kind == "index" and not self.up_to_date:
            self.jobs.start("listing", work, self._publish, on_error=lambda _: None)
        elif kind == "apply":
            self.jobs.start(
                "settings", work, lambda _: self.settings.announce(), on_error=lambda _: None
            )

    def _publish(self, contents: Contents, complete: bool | None = None) -> None:
        """Show newer contents. `complete` says whether indexing has ended, if that is known."""
        self.up_to_date = self.up_to_date if complete is None else complete
        if contents != self.contents:
            self.contents = contents
            self._follow_files()
            self.contents_changed.emit()
        self.settings.announce()
        self._show_awaited()
        if complete:
            self.work_changed.emit()  # another program's, or the demo's strokes
        if complete and contents.items and self.subject is None and (collection := self.collection):
            # A search that nobody sees loads the models, so that the first click need not.
            warm = partial(collection.rank, Query(contents.items[0]))
            self.jobs.start("warm", lambda p: [warm(p)], lambda _: None, on_error=lambda _: None)

    def _follow_files(self) -> None:
        """Keep the current and earlier images with their pictures, through renames and edits."""
        current = self.subject
        for place, subject in enumerate(self._history):
            old = subject and subject.item
            new = old and self.collection and self.collection.find(old)
            if old and new and (new.id, new.picture) != (old.id, old.picture):
                self._history[place] = Subject.of(new)
        if self.subject is not current:
            self.subject_changed.emit()

    def _show_awaited(self) -> None:
        if self._awaited_id and (item := self.contents.items.with_id(self._awaited_id)):
            self.show(Subject.of(item), offered=True)

    def offer_whole_subject(self) -> None:
        """Go from the demo's first query to a whole face, unless the user has chosen an image."""
        if self.subject_is_offered and (item := self.contents.items.with_id(demo_sample())):
            self.show(Subject.of(item), offered=True)

    def close(self) -> list[str]:
        """Finish saving, and return the messages of whatever could not be saved."""
        self.leaving.emit()
        failures = self.jobs.shut_down()
        self.preferences.save()
        if self.collection is not None:
            self.collection.close()
        return failures

    def set_contrast(self, amount: float) -> None:
        self.contrast = amount
        self.contrast_changed.emit()

    def _announce_models(self, news: str) -> None:
        self.models_changed.emit()
        self.update()  # first, so that searches do not wait for the network
        self.settings_changed.emit()
        if news:
            self.told.emit(news, None)

    # What the user makes

    def change_work(
        self,
        text: str,
        change: Callable[[Collection], Result],
        then: Callable[[Result], object] = lambda _: None,
    ) -> None:
        """Make a change to the work on the saving thread, and record it as a step to undo.

        `change` returns a `Change`, a `LabelReport` or None, which `then` is given afterwards.
        """
        if (collection := self.collection) is None:
            return
        last: int | None = None  # the number of the step's latest change; only the saver uses it

        def make() -> Result:
            nonlocal last
            made = change(collection)
            last = made.change if isinstance(made, LabelReport) else getattr(made, "number", None)
            return made

        def reverse() -> None:
            nonlocal last
            last = last and collection.undo(last).number

        def save(action: Callable[[], Any], then: Callable[[Any], object]) -> None:
            def show(done: tuple[Any, Contents]) -> None:
                if collection is self.collection:
                    self._publish(done[1])
                    then(done[0])
                    self.work_changed.emit()

            self.jobs.save(lambda: (action(), Contents.of(collection)), show, withdraw)

        def finish(made: Result) -> None:
            if last is None:
                withdraw()
            then(made)

        withdraw = self.undo.record(
            text,
            lambda: save(reverse, lambda _: self.told.emit(f"Undone: {text}.", None)),
            lambda: save(reverse, lambda _: self.told.emit(f"Done again: {text}.", None)),
        )
        save(make, finish)

    # The current image

    def as_it_is_now(self, item: Item) -> Item:
        """Return an item with its present name and label, or as it was if it has gone."""
        return (self.collection and self.collection.find(item)) or item

    @property
    def subject(self) -> Subject | None:
        return self._history[self._position]

    def show(self, subject: Subject | None, *, offered: bool = False) -> None:
        """Make an image current; None goes back to the whole collection."""
        self._awaited_id, self.subject_is_offered = None, offered
        if not (subject.same_as(self.subject) if subject else self.subject is None):
            self._history = [*self._history[: self._position + 1], subject][-_MAX_HISTORY:]
            self._move_to(len(self._history) - 1)

    def can_step(self, step: int) -> bool:
        return 0 <= self._position + step < len(self._history)

    def step(self, step: int) -> None:
        """Go back (-1) or forward (+1) among the images that were current."""
        if self.can_step(step):
            self.subject_is_offered = False
            self._move_to(self._position + step)

    def _move_to(self, position: int) -> None:
        self._position = position
        self.subject_changed.emit()
