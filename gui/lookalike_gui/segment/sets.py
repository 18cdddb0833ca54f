"""The collection's sets of strokes: which is in use, and saving changes to it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from lookalike.collection import Collection, StrokeSet
from lookalike.items import Dab
from lookalike.jobs import Progress
from lookalike.segmentation import PREVIOUS
from lookalike_gui.segment.model import SegmentModel
from lookalike_gui.state import State


class StrokeSetEditor(QObject):
    """Loads the set that is in use into `model`, and saves each edit as a step of the history."""

    loaded = Signal()
    class_added = Signal(int)

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self.model = state, SegmentModel()
        self.saved: list[StrokeSet] = []
        self._blank = self.model.strokes  # stands in until something is stored
        self._wanted: str = state.preferences.get("strokes", "")
        state.collection_changed.connect(self._forget)
        state.models_changed.connect(self._forget_options)
        for signal in (state.work_changed, state.contents_changed, state.jobs.failed):
            signal.connect(self._load)
        self._load()

    @property
    def now(self) -> StrokeSet:
        return self.model.strokes

    @property
    def is_saved(self) -> bool:
        return self.now.key in {one.key for one in self.saved}

    def _forget(self) -> None:
        self.model, self.saved = SegmentModel(), []
        self._blank = self.model.strokes
        self.loaded.emit()

    def _forget_options(self) -> None:
        self.model.forget()
        self._load()

    def use(self, key: str) -> None:
        self._wanted = key
        self._state.preferences.put(strokes=key)
        self._load()

    def _load(self) -> None:
        collection, wanted, blank = self._state.collection, self._wanted, self._blank

        def work(_: Progress) -> Iterator[tuple[list[StrokeSet], StrokeSet]]:
            if collection is not None:
                saved = collection.strokes.unpainted()
                one = next((one for one in saved if one.key == wanted), (saved or [blank])[0])
                yield saved, collection.strokes.with_paint(one) if saved else blank

        # Every save that is still to come loads again, and this would show it undone.
        if not self._state.jobs.saving:
            self._state.jobs.start("strokes", work, self._take, on_error=self._warn)

    def _warn(self, message: str) -> None:
        self._state.told.emit(message, None)  # as a failure, it would start another load

    def _take(self, found: tuple[list[StrokeSet], StrokeSet]) -> None:
        if not self._state.jobs.saving:
            self.saved = found[0]
            self.model.take(found[1])
            self.loaded.emit()

    def _save(self, text: str, change: Callable[[Collection, StrokeSet], object]) -> None:
        one = self.now
        self._state.change_work(text, lambda collection: change(collection, one))

    def paint(self, dab: Dab, number: int) -> None:
        text, used = "the stroke" if number else "erasing", self.model.chosen
        options = {PREVIOUS: [used.scale, used.normalised]} if used else {}
        self._save(text, lambda c, one: c.strokes.paint(one, dab, number, **options))

    def add_class(self, name: str, dab: Dab | None = None) -> None:
        """Add a class. One that comes with paint takes the place of a blank set's first."""
        number = min(self.now.classes) if dab and not self.is_saved else None
        self._save("adding a class", lambda c, one: c.strokes.name_class(one, number, name, dab))
        self.class_added.emit(number or max([self.now.last_number, *self.now.classes]) + 1)

    def name_class(self, number: int, name: str | None) -> None:
        text = "removing a class" if name is None else "renaming a class"
        self._save(text, lambda c, one: c.strokes.name_class(one, number, name))

    def change(self, **changes: Any) -> None:
        self._save(
            f"the change of {' and '.join(changes)}", lambda c, s: c.strokes.change(s, **changes)
        )

    def change_options(self, text: str, group: str, changes: Mapping[str, Any]) -> None:
        """Change some entries in one group of the set's options. None removes an entry."""

        def change(collection: Collection, one: StrokeSet) -> object:
            now = next((s for s in collection.strokes.unpainted() if s.key == one.key), one)
            merged = {**now.options.get(group, {}), **changes}
            entries = {name: value for name, value in merged.items() if value is not None}
            return collection.strokes.change(one, options={**now.options, group: entries})

        self._save(text, change)

    def create(self, name: str) -> None:
        new = replace(SegmentModel().strokes, name=name)
        self._state.change_work(
            "the new set", lambda c: c.strokes.change(new, name=name), lambda _: self.use(new.key)
        )

    def delete(self) -> None:
        self._save("deleting the set", lambda c, one: c.delete_strokes(one.name))

    def load_folder(self, folder: Path, name: str, **checks: Any) -> None:
        def use(_: object) -> None:
            if collection := self._state.collection:
                self.use(collection.strokes.unpainted()[-1].key)

        self._state.change_work(
            "loading strokes", lambda c: c.save_strokes(name, folder, **checks), use
        )
