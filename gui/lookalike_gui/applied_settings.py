"""What searches rank with, and changing it as a step that can be undone."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from PySide6.QtCore import SignalInstance

from lookalike.collection import Collection
from lookalike.jobs import Progress
from lookalike.settings import SearchSettings
from lookalike_gui.jobs import Jobs
from lookalike_gui.preferences import Preferences
from lookalike_gui.undo import UndoStacks


class AppliedSettings:
    """Applies and undoes a collection's settings in jobs. `changed` and `told` are `State`'s."""

    def __init__(
        self,
        jobs: Jobs,
        undo: UndoStacks,
        preferences: Preferences,
        changed: SignalInstance,
        told: SignalInstance,
    ) -> None:
        self._changed, self._told = changed, told
        self._jobs, self._undo, self._preferences = jobs, undo, preferences
        self._histogram_bins: int | None = preferences.get("histogram_bins")
        self._collection: Collection | None = None
        self._announced: SearchSettings | None = None

    def follow(self, collection: Collection | None) -> None:
        self._collection, self._announced = collection, collection.settings if collection else None

    @property
    def now(self) -> SearchSettings:
        settings = self._collection.settings if self._collection else SearchSettings()
        return replace(settings, histogram_bins=self._histogram_bins or settings.histogram_bins)

    def set_histogram_bins(self, bins: int) -> None:
        if bins != self.now.histogram_bins:
            self._histogram_bins = bins
            self._preferences.put(histogram_bins=bins)
            self._changed.emit()

    def apply(self, settings: SearchSettings) -> None:
        if (collection := self._collection) is not None:
            self._change(collection, settings.plain, forward=True)

    def undo(self) -> None:
        """Go back to the settings before, even if these were applied on an earlier day."""
        if (collection := self._collection) is not None and collection.indexer.previous_settings:
            self._change(collection, collection.indexer.previous_settings, forward=False)

    def _change(self, collection: Collection, new: SearchSettings, *, forward: bool) -> None:
        """Switch to new settings in a job, and record that as a step to undo."""

        # Each step names the settings that it leads to, so a later one may cancel an earlier.
        def go(settings: SearchSettings, forward: bool, then: Callable[[], object]) -> None:
            def work(progress: Progress) -> Iterator[None]:
                if forward:
                    collection.apply(settings, progress=progress)
                else:
                    collection.indexer.return_to(settings, progress)
                yield

            def show(_: None) -> None:
                self.announce()
                if not forward:
                    self._told.emit(f"Search uses {settings.title} again.", None)
                then()

            self._jobs.start("apply", work, show)

        if (old := collection.settings) != new:
            steps = (
                partial(go, old, not forward, lambda: None),
                partial(go, new, forward, lambda: None),
            )
            go(new, forward, partial(self._undo.record, "change of features", *steps))

    def announce(self) -> None:
        """Signal new settings, which another program may have applied."""
        if self._collection is not None and self._collection.settings != self._announced:
            self._announced = self._collection.settings
            self._changed.emit()
