"""The region, marks and words that narrow the current image's search. Each image keeps its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from lookalike.images import Area
from lookalike.items import Item, Source
from lookalike.search import MAX_EXAMPLES
from lookalike_gui.contents import Subject, file_name
from lookalike_gui.state import State


@dataclass(frozen=True, eq=False)
class QueryEdits:
    """What the user has added to the search for one image."""

    area: Area | None = None
    more: Sequence[Source] = ()
    less: Sequence[Source] = ()
    words: str = ""
    pixel_size: float | None = None
    """An outside image's, if the user typed one."""
    earlier: "QueryEdits | None" = None
    """What they were before the last change."""
    drawn_on: str | None = None
    """The key of the item's picture when the area was drawn, which holds for no other pixels."""

    def without(self, sources: Sequence[Source]) -> "QueryEdits":
        def stays(mark: Source) -> bool:
            named = isinstance(mark, Item) and mark.identity in ids
            return not named and not any(mark is source for source in sources)

        ids = {source.identity for source in sources if isinstance(source, Item)}
        return replace(
            self, more=list(filter(stays, self.more)), less=list(filter(stays, self.less))
        )


class QueryEditor(QObject):
    """Keeps each image's `QueryEdits`, and records every change as a step to undo."""

    changed = Signal()

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._of_items: dict[tuple[int, str], QueryEdits] = {}
        self._of_others: WeakKeyDictionary[Subject, QueryEdits] = WeakKeyDictionary()
        self._of_words = QueryEdits()  # the search that has no image
        state.collection_changed.connect(self._forget)
        state.subject_changed.connect(self._drop_stale_area)
        state.jobs.changed.connect(self._follow_files)

    def _forget(self) -> None:
        self._of_items, self._of_words = {}, QueryEdits()

    def _of(self, subject: Subject | None) -> QueryEdits:
        if subject is None:
            return self._of_words
        found = (
            self._of_items.get(subject.item.identity)
            if subject.item
            else self._of_others.get(subject)
        )
        return found or QueryEdits()

    def _drop_stale_area(self) -> None:
        item, now = self._state.subject and self._state.subject.item, self.now
        if item and now.area and now.drawn_on != item.picture.key:
            self._of_items[item.identity] = replace(now, area=None, earlier=None, drawn_on=None)
            news = f"{file_name(item)} has changed, so the region on it was taken off."
            self._state.told.emit(news, None)

    @property
    def now(self) -> QueryEdits:
        return self._of(self._state.subject)

    def put(self, subject: Subject | None, edits: QueryEdits, *, undoable: bool = True) -> None:
        """Make an image current, with these edits."""
        current, before = self._state.subject, self._of(subject)
        if undoable:
            # Whatever is there when it is undone comes back, since a drag goes on from here.
            states = [before]

            def swap() -> None:
                states.append(self._of(subject))
                self.put(subject, states.pop(0), undoable=False)

            changes = {
                "words": before.words != edits.words,
                "region": before.area is not edits.area,
                "pixel size": before.pixel_size != edits.pixel_size,
            }
            what = next((name for name, differs in changes.items() if differs), "marks")
            self._state.undo.record(what, swap, swap)
        if subject is None:
            self._of_words = edits if edits.words else QueryEdits()
        elif subject.item:
            drawn_on = edits.drawn_on or subject.item.picture.key
            self._of_items[subject.item.identity] = replace(edits, drawn_on=drawn_on)
        else:
            self._of_others[subject] = edits
        self._state.show(subject)
        if self._state.subject is current:
            self._drop_stale_area()  # which undo may have brought back
            self.changed.emit()

    def _change(self, edits: QueryEdits, *, undoable: bool = True) -> None:
        earlier = self.now if undoable else self.now.earlier
        self.put(self._state.subject, replace(edits, earlier=earlier), undoable=undoable)

    def step_back(self) -> None:
        """Take back this image's last mark or region, whatever else has been done since."""
        self.put(self._state.subject, self.now.earlier or QueryEdits())

    def _follow_files(self, kind: str) -> None:
        """After an update, marks go with their renamed files, and those on deleted ones go."""
        state, now = self._state, self.now
        marks = [mark for mark in (*now.more, *now.less) if isinstance(mark, Item)]
        if kind != "index" or not state.up_to_date or (present := state.collection) is None:
            return
        if all(present.find(mark) == mark for mark in marks):
            return

        def followed(sources: Sequence[Source]) -> list[Source]:
            found = (present.find(s) if isinstance(s, Item) else s for s in sources)
            return [source for source in found if source is not None]

        if gone := [file_name(mark) for mark in marks if not present.find(mark)]:
            state.told.emit(f"Marks were taken off images that have gone: {', '.join(gone)}", None)
        self._change(replace(now, more=followed(now.more), less=followed(now.less)), undoable=False)

    def set_area(self, area: Area | None, first: bool = True) -> None:
        if area is not None or self.now.area is not None:
            self._change(replace(self.now, area=area, drawn_on=None), undoable=first)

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
        self._change(replace(self.now, more=(), less=()))

    def set_words(self, words: str) -> None:
        if words != self.now.words:
            self._change(replace(self.now, words=words))

    def set_pixel_size(self, metres: float | None) -> None:
        if metres != self.now.pixel_size:
            self._change(replace(self.now, pixel_size=metres))

    def show_everything(self) -> None:
        self.put(None, QueryEdits(), undoable=bool(self._of_words.words))
