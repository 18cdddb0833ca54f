"""What the workspaces share: one collection and one current image."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from PySide6.QtCore import QObject, Signal

from lookalike.collection.collection import Collection
from lookalike.collection.demo import demo_folder, demo_query, make_demo
from lookalike.collection.items import Item, Problem, natural_key
from lookalike.collection.reading import Source
from lookalike.jobs import Progress
from lookalike.methods.settings import SearchSettings
from lookalike_gui.jobs import Jobs
from lookalike_gui.preferences import Preferences
from lookalike_gui.theme import Theme

_MAX_RECENT = 8
_MAX_HISTORY = 100
# Results that reshuffle more often than this cannot be clicked.
_PUBLISH_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Subject:
    """The current image: an item, an outside file, or pixels."""

    source: Source
    name: str

    @property
    def item(self) -> Item | None:
        return self.source if isinstance(self.source, Item) else None

    @classmethod
    def of(cls, source: Item | Path) -> "Subject":
        return cls(source, file_name(source) if isinstance(source, Item) else source.name)


def file_name(item: Item) -> str:
    return item.id.rpartition("/")[2]


@dataclass(frozen=True)
class Contents:
    """A collection's items at one moment."""

    items: list[Item] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    by_id: dict[str, Item] = field(default_factory=dict)
    typical_shape: float = 1.0  # height over width

    @classmethod
    def of(cls, collection: Collection) -> "Contents":
        items = collection.items
        labels = sorted({item.label for item in items if item.label}, key=natural_key)
        shape = median([item.picture.height / item.picture.width for item in items] or [1.0])
        return cls(items, labels, collection.problems, {item.id: item for item in items}, shape)


class State(QObject):
    collection_changed = Signal()
    contents_changed = Signal()
    subject_changed = Signal()
    settings_changed = Signal()
    """What searches rank with: another collection's settings, or newly applied ones."""
    folder_wanted = Signal()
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

    # The collection

    def open_demo(self) -> None:
        self.open_folder(demo_folder(), demo_query())

    def open_folder(self, folder: Path, query_id: str | None = None) -> None:
        """The present collection stays until the new one has opened."""

        def work(progress: Progress) -> Iterator[tuple[Collection, Contents]]:
            progress.report("Opening")
            if folder == demo_folder():
                make_demo(progress)
            collection = Collection.open(folder)
            yield collection, Contents.of(collection)

        self.jobs.start("open", work, lambda opened: self._adopt(*opened, query_id))

    def _adopt(self, collection: Collection, contents: Contents, query_id: str | None) -> None:
        self.jobs.cancel(*(kind for kind in self.jobs.running if kind != "open"))
        if self.collection is not None:
            self.jobs.in_background(self.collection.close)
        self.collection, self.contents = collection, contents
        self._history, self._position, self._awaited_id = [None], 0, query_id
        folder = str(collection.folder)
        recent = [folder, *(other for other in self.recent_folders() if other != folder)]
        self.preferences.put(recent=recent[:_MAX_RECENT], query=query_id)
        self.collection_changed.emit()
        self.subject_changed.emit()
        self.settings_changed.emit()
        self.contents_changed.emit()
        self._show_awaited()
        self.update()

    def recent_folders(self) -> list[str]:
        return list(self.preferences.get("recent", []))

    def update(self) -> None:
        """Index what is new or changed. It also resumes a paused run."""
        if (collection := self.collection) is None:
            return

        def work(progress: Progress) -> Iterator[tuple[Contents, bool]]:
            due = 0.0
            for n_indexed in collection.updating(progress):
                if n_indexed and (began := time.monotonic()) >= due:
                    yield Contents.of(collection), False
                    # The larger the collection, the dearer each listing and the rarer it comes.
                    due = began + max(_PUBLISH_SECONDS, 20 * (time.monotonic() - began))
            yield Contents.of(collection), True

        self.up_to_date = False
        self.jobs.start("index", work, lambda result: self._publish(*result))

    def _publish(self, contents: Contents, complete: bool) -> None:
        self.up_to_date = complete
        if contents != self.contents:
            self.contents = contents
            self.contents_changed.emit()
        self._show_awaited()

    def _show_awaited(self) -> None:
        if item := self.contents.by_id.get(self._awaited_id or ""):
            self.show(Subject.of(item))

    def close(self) -> None:
        self.jobs.shut_down()
        self.preferences.save()
        if self.collection is not None:
            self.collection.close()

    # How to rank

    @property
    def search_settings(self) -> SearchSettings:
        settings = self.collection.settings if self.collection else SearchSettings()
        return replace(settings, histogram_bins=self._histogram_bins or settings.histogram_bins)

    def set_histogram_bins(self, count: int) -> None:
        if count != self.search_settings.histogram_bins:
            self._histogram_bins = count
            self.preferences.put(histogram_bins=count)
            self.settings_changed.emit()

    def apply_settings(self, settings: SearchSettings) -> None:
        if (collection := self.collection) is not None:
            self._change_settings(lambda progress: collection.apply(settings, progress=progress))

    def undo_settings(self) -> None:
        if (collection := self.collection) is not None:
            self._change_settings(lambda progress: collection.undo_apply(progress=progress))

    def _change_settings(self, change: Callable[[Progress], object]) -> None:
        self.jobs.start("apply", lambda p: [change(p)], lambda _: self.settings_changed.emit())

    # The current image

    @property
    def subject(self) -> Subject | None:
        return self._history[self._position]

    def show(self, subject: Subject | None) -> None:
        """Make an image current; None goes back to the whole collection."""
        self._awaited_id = None
        current = self.subject
        same_item = subject and current and subject.item and subject.item == current.item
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

    def remember_subject(self) -> None:
        item = self.subject.item if self.subject else None
        self.preferences.put(query=item.id if item else self._awaited_id)
