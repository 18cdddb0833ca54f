"""The order in which the whole collection is shown."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QActionGroup

from lookalike.images import Array
from lookalike.items import Listing, natural_key
from lookalike.jobs import Progress
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cells, format_date, format_size
from lookalike_gui.widgets.layout import icon_menu

# Each order's entry in the menu, and what the grid's title says of it, forwards and reversed.
_ORDERS = {
    "name": ("Name", "", "by name, reversed"),
    "date": ("Date changed", "newest first", "oldest first"),
    "size": ("File size", "largest file first", "smallest file first"),
    "pixels": ("Size in pixels", "most pixels first", "fewest pixels first"),
    "label": ("Label", "by label", "by label, reversed"),
}


def sorted_cells(items: Listing, by: str, reverse: bool, progress: Progress) -> Cells:
    """Sort a collection. Ties keep their names' order; what has no label or file comes last."""
    if by == "name":
        return Cells.of(items)[:: -1 if reverse else 1]
    values = _VALUES[by](items, progress)
    order = np.argsort(values if reverse else -values, kind="stable")

    def note(place: int) -> tuple[str, str] | None:
        if by == "label" or np.isnan(value := values[place]):
            return None
        if by == "pixels":
            return f"{items[place].picture.width:,} × {items[place].picture.height:,}", ""
        return format_date(value) if by == "date" else format_size(int(value)), ""

    return Cells(items, order, note)


def _by_label(items: Listing, _: Progress) -> Array:
    names = sorted(filter(None, set(labels := items.labels.tolist())), key=natural_key)
    places = {name: -place for place, name in enumerate(names)}
    return np.array([places.get(label, np.nan) for label in labels], float)


def _by_pixels(items: Listing, _: Progress) -> Array:
    return np.asarray(1.0 * items.inventory.facts["height"] * items.inventory.facts["width"])


def _by_file(fact: str, items: Listing, progress: Progress) -> Array:
    starts = items.inventory.starts
    values = np.full(len(starts) - 1, np.nan)
    for done, path in enumerate(items.inventory.paths[starts[:-1]]):
        if done % 500 == 0:
            progress.report("Sorting", done, len(values))
        with suppress(OSError):
            values[done] = getattr((items.root / path).stat(), fact)
    return np.repeat(values, np.diff(starts))


_VALUES: dict[str, Callable[[Listing, Progress], Array]] = {
    "date": partial(_by_file, "st_mtime"),
    "size": partial(_by_file, "st_size"),
    "pixels": _by_pixels,
    "label": _by_label,
}


class SortOrder(QObject):
    """The sort button, and the collection as a job has sorted it."""

    changed = Signal(bool)
    """Whether the user chose another order, rather than the collection changing."""

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._by = state.preferences.get("sort_by", "name")
        self._sorted: Cells | None = None
        self.button = icon_menu("sort", "Sort the collection")
        menu, group = self.button.menu(), QActionGroup(self)
        for by, (title, _, _) in _ORDERS.items():
            action = menu.addAction(title, partial(self._choose, by))
            action.setCheckable(True)
            action.setChecked(by == self._by)
            group.addAction(action)
        menu.addSeparator()
        self._reverse = menu.addAction("Reversed", lambda: self._choose(self._by))
        self._reverse.setCheckable(True)
        self._reverse.setChecked(state.preferences.get("sort_reversed", False))
        state.collection_changed.connect(self._forget)
        state.contents_changed.connect(lambda: self._sort(chosen=False))

    @property
    def title(self) -> str:
        return "" if self._sorted is None else _ORDERS[self._by][1 + self._reverse.isChecked()]

    def cells(self) -> Cells:
        return Cells.of(self._state.contents.items) if self._sorted is None else self._sorted

    def _forget(self) -> None:
        self._sorted = None

    def _choose(self, by: str) -> None:
        self._by = by
        self._state.preferences.put(sort_by=by, sort_reversed=self._reverse.isChecked())
        self._sort(chosen=True)

    def _sort(self, *, chosen: bool) -> None:
        def take(cells: Cells | None) -> None:
            self._sorted = cells
            self.changed.emit(chosen)

        order = (self._by, self._reverse.isChecked())
        if order != ("name", False):
            work = partial(sorted_cells, self._state.contents.items, *order)
            self._state.jobs.start("sort", lambda progress: [work(progress)], take)
        elif chosen:
            self._state.jobs.cancel("sort")
            take(None)
