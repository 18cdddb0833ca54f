"""The region and the marks that narrow the current image's search. Each image keeps its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from lookalike.collection.items import Item
from lookalike.collection.query import MAX_EXAMPLES
from lookalike.collection.reading import Source
from lookalike.images.regions import Area
from lookalike_gui.contents import Subject
from lookalike_gui.state import State


@dataclass(frozen=True, eq=False)
class Refinement:
    area: Area | None = None
    more: Sequence[Source] = ()
    less: Sequence[Source] = ()

    def without(self, sources: Sequence[Source]) -> "Refinement":
        def stays(mark: Source) -> bool:
            named = isinstance(mark, Item) and mark.id in ids
            return not named and not any(mark is source for source in sources)

        ids = {source.id for source in sources if isinstance(source, Item)}
        return replace(
            self, more=list(filter(stays, self.more)), less=list(filter(stays, self.less))
        )


class Refiner(QObject):
    changed = Signal()

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._kept: WeakKeyDictionary[Subject, Refinement] = WeakKeyDictionary()

    @property
    def now(self) -> Refinement:
        subject = self._state.subject
        return (subject and self._kept.get(subject)) or Refinement()

    def put(self, subject: Subject, refinement: Refinement) -> None:
        """Make an image current, with this refinement."""
        current = self._state.subject
        self._kept[subject] = refinement
        self._state.show(subject)
        if current is not None and self._state.subject is current:  # it is the same item
            self._kept[current] = refinement
            self.changed.emit()

    def _change(self, refinement: Refinement, *, undoable: bool = True) -> None:
        if (subject := self._state.subject) is not None:
            if undoable:
                before = self.now
                self._state.can_undo_with(lambda: self.put(subject, before))
            self.put(subject, refinement)

    def set_area(self, area: Area | None, first: bool = True) -> None:
        if area is not None or self.now.area is not None:
            self._change(replace(self.now, area=area), undoable=first)

    def mark(self, sources: Sequence[Source], *, more: bool) -> None:
        now = self.now.without(sources)
        if len(now.more) + len(now.less) + len(sources) > MAX_EXAMPLES:
            self._state.jobs.failed.emit(
                f"A search takes at most {MAX_EXAMPLES} marks. Select fewer."
            )
        elif sources and more:
            self._change(replace(now, more=[*now.more, *sources]))
        elif sources:
            self._change(replace(now, less=[*now.less, *sources]))

    def unmark(self, source: Source) -> None:
        self._change(self.now.without([source]))

    def clear_marks(self) -> None:
        self._change(Refinement(self.now.area))
