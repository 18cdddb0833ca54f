"""The order in which the whole collection is shown."""

from collections.abc import Sequence
from functools import cache, partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QToolButton

from lookalike.images.items import Item, natural_key
from lookalike.jobs import Progress
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.facts import format_date, format_size
from lookalike_gui.widgets.layout import icon_button

# Each order's entry in the menu, and what the grid's title says of it, forwards and reversed.
_ORDERS = {
    "name": ("Name", "", "by name, reversed"),
    "date": ("Date changed", "newest first", "oldest first"),
    "size": ("File size", "largest file first", "smallest file first"),
    "pixels": ("Size in pixels", "most pixels first", "fewest pixels first"),
    "label": ("Label", "by label", "by label, reversed"),
}


def sorted_cells(items: Sequence[Item], by: str, reverse: bool, progress: Progress) -> list[Cell]:
    """Equals stay in the order of their names. What has no label, or no file, comes last."""
    if by == "name":
        return list(map(Cell, items[::-1] if reverse else items))
    if by == "label":
        key = cache(natural_key)
        named = sorted((i for i in items if i.label), key=lambda i: key(i.label), reverse=reverse)
        return list(map(Cell, named + [item for item in items if not item.label]))
    measured, rest = [], []
    for done, item in enumerate(items):
        if done % 500 == 0:
            progress.report("Sorting", done, len(items))
        try:
            value, text = _measure(item, by)
        except OSError:
            rest.append(Cell(item))
        else:
            measured.append((value, Cell(item, note=(text, ""))))
    measured.sort(key=lambda pair: pair[0], reverse=not reverse)
    return [cell for _, cell in measured] + rest


def _measure(item: Item, by: str) -> tuple[float, str]:
    if by == "pixels":
        width, height = item.picture.width, item.picture.height
        return width * height, f"{width:,} × {height:,}"
    status = item.path.stat()
    if by == "date":
        return status.st_mtime, format_date(status.st_mtime)
    return status.st_size, format_size(status.st_size)


class Order(QObject):
    changed = Signal(bool)
    """Whether the user chose another order, rather than the collection changing."""

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._by = state.preferences.get("sort_by", "name")
        self._sorted: list[Cell] | None = None
        self.button = icon_button("sort", "Sort the collection")
        menu, group = QMenu(self.button), QActionGroup(self)
        for by, (title, _, _) in _ORDERS.items():
            action = menu.addAction(title, partial(self._choose, by))
            action.setCheckable(True)
            action.setChecked(by == self._by)
            group.addAction(action)
        menu.addSeparator()
        self._reverse = menu.addAction("Reversed", lambda: self._choose(self._by))
        self._reverse.setCheckable(True)
        self._reverse.setChecked(state.preferences.get("sort_reversed", False))
        self.button.setMenu(menu)
        self.button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        state.collection_changed.connect(self._forget)
        state.contents_changed.connect(lambda: self._sort(chosen=False))

    @property
    def title(self) -> str:
        return "" if self._sorted is None else _ORDERS[self._by][1 + self._reverse.isChecked()]

    def cells(self) -> list[Cell]:
        return list(map(Cell, self._state.contents.items)) if self._sorted is None else self._sorted

    def _forget(self) -> None:
        self._sorted = None

    def _choose(self, by: str) -> None:
        self._by = by
        self._state.preferences.put(sort_by=by, sort_reversed=self._reverse.isChecked())
        self._sort(chosen=True)

    def _sort(self, *, chosen: bool) -> None:
        def take(cells: list[Cell] | None) -> None:
            self._sorted = cells
            self.changed.emit(chosen)

        order = (self._by, self._reverse.isChecked())
        if order != ("name", False):
            work = partial(sorted_cells, self._state.contents.items, *order)
            self._state.jobs.start("sort", lambda progress: [work(progress)], take)
        elif chosen:
            self._state.jobs.cancel("sort")
            take(None)
