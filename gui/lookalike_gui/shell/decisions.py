"""What only the user can decide: whose work a doubtful file gets, and whether to merge stores.

It also says when work has been set aside.
"""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from lookalike import Change, Doubt
from lookalike.collection import SetAside, StoredCollection, set_aside_notes
from lookalike.wording import counted
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import button, row
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.table import show_table
from lookalike_gui.widgets.text import Text

_ABOUT = (
    "Files with work on them were replaced, or moved in a way that cannot be followed. "
    "Each picture here may be the one named under it. Until you say so, it gets none of that work."
)


class Decisions(QObject):
    """After an update, offers to settle doubts or to merge, and tells of work that is set aside."""

    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        self._told: set[SetAside] = set()
        state.collection_changed.connect(self._told.clear)
        state.stores_found.connect(self._offer_merge)
        state.jobs.changed.connect(self._after_job)

    def show_doubts(self) -> None:
        DoubtsDialog(self._window, self._state).open()

    def _after_job(self, kind: str) -> None:
        state = self._state
        if kind != "index" or not state.up_to_date or (collection := state.collection) is None:
            return
        if doubts := state.contents.doubts:
            files = counted(len({doubt.was for doubt in doubts}), "file")
            message = f"It is not clear where the work on {files} belongs now."
            state.told.emit(message, ("Decide…", self.show_doubts))
        else:
            state.jobs.start("set aside", lambda _: [collection.set_aside], self._tell_set_aside)

    def _tell_set_aside(self, found: list[SetAside]) -> None:
        if new := [one for one in found if one not in self._told]:
            rows = [
                (one.id, f"{one.kind.capitalize()} {one.name}", one.cause.name.capitalize())
                for one in found
            ]
            table = "Work that is set aside", ["Image", "Work", "Its picture is"], rows
            show = partial(show_table, self._window, self._state, *table)
            self._state.told.emit(" ".join(set_aside_notes(new)), ("Show all", show))
        self._told.clear()
        self._told.update(found)

    def _offer_merge(self, others: list[StoredCollection]) -> None:
        state, folder = self._state, others[0].folder

        def tell(change: Change | None) -> None:
            count = counted(len(change.edits) if change else 0, "value")
            state.told.emit(f"Merged its work, which changed {count}.", None)
            state.merged.emit()

        merge = partial(state.change_work, "merging labels", lambda one: one.merge(folder), tell)
        state.told.emit(f"{folder} holds work on these pictures too.", ("Merge it in", merge))


class DoubtsDialog(Dialog):
    """Shows each doubtful file, for the user to say whether it is the picture that went."""

    def __init__(self, parent: QWidget, state: State) -> None:
        super().__init__(parent, "Files in doubt")
        self._state = state
        self._doubts: list[Doubt] = []
        self.grid = ThumbnailGrid(state, "Files in doubt", side=170, searches=False)
        self.view = Placeholder(self.grid)
        self.same = button("Same picture", partial(self._settle, True))
        self.different = button("Another picture", partial(self._settle, False))
        everything = button("Select all", self.grid.selectAll, "quiet")
        self.arrange(Text(_ABOUT), self.view, row(self.same, self.different, everything, None))
        self.resize(820, 520)
        state.contents_changed.connect(self._list)
        self._list()

    def _list(self) -> None:
        self._doubts = self._state.contents.doubts
        notes = [(f"was {one.was}?", (one.label or "")[:14]) for one in self._doubts]
        self.grid.set_cells(
            [Cell(d.item, note=n) for d, n in zip(self._doubts, notes, strict=True)]
        )
        self.grid.select(0)
        for choice in (self.same, self.different):
            choice.setEnabled(bool(self._doubts))
        if self._doubts:
            self.view.show_content()
        else:
            self.view.say("No file is in doubt", "No work waits for your decision.")

    def _settle(self, same: bool) -> None:
        chosen = [self._doubts[index.row()] for index in self.grid.selectedIndexes()]
        self._state.change_work("settling doubts", lambda one: one.settle(chosen, same=same))
