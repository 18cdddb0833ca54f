"""Saved searches, and exporting results."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QMenu, QWidget

from lookalike.errors import LookalikeError, StoreError
from lookalike.items import Item
from lookalike.search import Query
from lookalike.wording import counted
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import CopyKind
from lookalike_gui.widgets.dialogs import ask_name
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import menu_button, row
from lookalike_gui.widgets.picture_menu import copy_to_folder, export_cells
from lookalike_gui.widgets.text import menu_text

_SHEET = 48
_REMEMBER_MS = 2000


class SavedSearchList(QWidget):
    """The Saved and Export menus. `asking` returns the query that the controls describe."""

    opened = Signal(object)
    """A `Query`."""

    def __init__(
        self, state: State, grid: ThumbnailGrid, asking: Callable[[], Query | None]
    ) -> None:
        super().__init__()
        self._state, self._grid, self._asking, self._name = state, grid, asking, ""
        self.searches, self.exports = QMenu(self), QMenu(self)
        self.searches.aboutToShow.connect(self._list)
        self._copying = self.exports.addAction(
            "", lambda: copy_to_folder(self, state, self._alike())
        )
        self.exports.aboutToShow.connect(self._count_alike)
        self.exports.addAction("These results as CSV…", partial(self._export, "csv", None))
        self.exports.addAction(
            f"A contact sheet of the first {_SHEET}…", partial(self._export, "png", _SHEET)
        )
        self.button = menu_button("Saved", self.searches, "quiet")
        self.export = menu_button("Export", self.exports, "quiet")
        self.setLayout(row(self.button, self.export, spacing=0))
        self._due = QTimer(self, singleShot=True, interval=_REMEMBER_MS)
        self._due.timeout.connect(self._remember)
        self._changed = self._has_searched = False
        state.leaving.connect(self._remember)
        state.requests.run_search.connect(self.opened)
        state.collection_changed.connect(self._start_afresh)
        state.subject_changed.connect(self._follow_subject)

    def _start_afresh(self) -> None:
        self._due.stop()
        self._changed = self._has_searched = False

    def _follow_subject(self) -> None:
        self._name = ""
        self._has_searched |= self._state.subject is not None

    def note_change(self) -> None:
        """The search is kept a moment after each change, so that not even a crash loses marks."""
        self._changed = True
        self._has_searched |= self._asking() is not None
        self._due.start()

    def _remember(self) -> None:
        """Store the present search, for the next start to return to."""
        collection, items = self._state.collection, self._state.contents.items
        query = self._asking()
        changed, self._changed = self._changed, False
        if collection is None or not items or not changed or not self._has_searched:
            return  # one that was kept but could not be opened, as under other tiles, stays

        def keep() -> None:
            try:
                collection.searches.keep_last(query)
            except StoreError:
                raise
            except LookalikeError:
                pass  # the search itself says if its image or its region cannot be used

        self._state.jobs.save(keep)

    def _list(self) -> None:
        menu, collection = self.searches, self._state.collection
        for inner in menu.findChildren(QMenu):
            inner.deleteLater()
        menu.clear()
        menu.addAction("Save this search…", self.ask_name).setEnabled(self._asking() is not None)
        if collection is not None and (names := collection.saved_searches):
            menu.addSeparator()
            for name in names:
                menu.addAction(menu_text(name), partial(self._open, name))
            menu.addSeparator()
            deleting = menu.addMenu("Delete")
            for name in names:
                deleting.addAction(menu_text(name), partial(self._delete, name))

    def ask_name(self) -> None:
        collection, query = self._state.collection, self._asking()
        if collection is None or query is None:
            self._state.jobs.failed.emit("There is no search to save. Click an image first.")
            return

        def save(name: str) -> None:
            hint = (
                "Edit > Undo brings back the one before"
                if name in collection.saved_searches
                else "It is under Saved"
            )
            self._name = name
            self._state.change_work(
                "saving a search",
                lambda one: one.searches.save(name, query, is_undoable=True),
                lambda _: self._state.told.emit(f"Saved as “{name}”. {hint}.", None),
            )

        ask_name(
            self,
            "Save this search",
            "Name",
            collection.saved_searches,
            self._name or query.name,
            save,
        )

    def _open(self, name: str) -> None:
        def take(query: Query) -> None:
            self.opened.emit(query)
            self._name = name

        if (collection := self._state.collection) is not None:
            self._state.jobs.start("saved", lambda _: [collection.saved_search(name)], take)

    def _delete(self, name: str) -> None:
        news = f"Deleted the search “{name}”. Edit > Undo brings it back."
        self._state.change_work(
            "deleting a search",
            lambda one: one.delete_search(name),
            lambda _: self._state.told.emit(news, None),
        )

    def _alike(self) -> list[Item]:
        """List the query's own items, and the look-alikes on show that are not its copies."""
        query = self._asking()
        own = [one for one in (query.image, *query.more) if isinstance(one, Item)] if query else []
        alike = [
            cell.item for cell in self._grid.cells if cell.close and cell.copy is not CopyKind.EXACT
        ]
        return own + alike if alike else []

    def _count_alike(self) -> None:
        count = len({item.path for item in self._alike()})
        self._copying.setText(f"Copy all {counted(count, 'file')} like this to a folder…")
        self._copying.setVisible(count > 0)

    def _export(self, kind: str, limit: int | None) -> None:
        export_cells(self, self._state, self._grid.cells[:limit], "Look-alikes", kind)
