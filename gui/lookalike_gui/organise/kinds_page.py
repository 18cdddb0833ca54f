"""The collection's kinds, to be named one after another."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QSignalBlocker

from lookalike.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.exporting import (
    COLLECTION,
    Call,
)
from lookalike.images import Array
from lookalike.items import Item
from lookalike.jobs import Progress
from lookalike.organising import Dendrogram, ItemGraph, dendrogram, members
from lookalike.wording import counted
from lookalike_gui.organise.page import LivePage
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.dialogs import NameBox
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import button, column, frame, heading, panel, row, slider
from lookalike_gui.widgets.text import Line, Text

_ABOUT = "Lookalike sorts the pictures into kinds. Name a kind, and all its pictures are labelled."
_STEPS_IN_AN_OCTAVE, _OCTAVES = 4, 3
_N_DOUBTFUL = 12


def _commonest_label(items: list[Item]) -> tuple[str, int]:
    """Find the commonest label, and how many have it."""
    return next(iter(Counter(i.label for i in items if i.label).most_common(1)), ("", 0))


class KindsPage(LivePage):
    def __init__(self, state: State) -> None:
        super().__init__(state, "kinds", _ABOUT)
        self.groups: list[Array] = []
        """Each kind's rows, the most typical first."""
        self._found: tuple[ItemGraph, Dendrogram] | None = None
        reach = _STEPS_IN_AN_OCTAVE * _OCTAVES
        self.fineness = slider("Coarser or finer", 0, -reach, reach)
        self.summary = Line(role="strong")
        self.kinds = ThumbnailGrid(state, "Kinds. Ctrl selects several", side=84, searches=False)
        self.grid = ThumbnailGrid(
            state, "Its pictures, the most typical first", side=84, searches=False
        )
        self.doubtful = ThumbnailGrid(state, "Its most doubtful", side=84, searches=False)
        self.name, self.label = NameBox(), button("", self._label, "primary")
        self.name.setAccessibleName("This kind's name")
        self.split, self.merge = button("Split", self._split), button("Merge", self._merge)
        self.merge.setToolTip("Select several kinds first, with Ctrl")
        self.drop = button("Drop the selected", self._drop)
        self.drop.setToolTip("Make them a kind of their own (Delete)")
        ends = row(
            Text("Coarser", "muted", wrap=False), self.fineness, Text("Finer", "muted", wrap=False)
        )
        left = frame(column(self.summary, ends, self.kinds, row(self.split, self.merge)))
        right = frame(column(heading("Most doubtful"), self.doubtful, self.drop))
        (top := row(self.name, self.label)).setStretch(0, 1)
        middle = column(top, heading("Most typical first"), self.grid, margin=10, spacing=6)
        self.arrange(panel(left), self.hold(frame(middle, "canvas"), left, right), panel(right))
        self.setSizes([280, 670, 250])
        self.fineness.valueChanged.connect(self._cut)
        self.kinds.selectionModel().selectionChanged.connect(self._show_kind)
        self.kinds.chosen.connect(self._focus_name)
        for grid in (self.grid, self.doubtful):
            grid.menu.offer("Drop from this kind", ["Delete"], self._drop)
            grid.selectionModel().selectionChanged.connect(self._enable_drop)
        if line := self.name.lineEdit():
            line.setPlaceholderText("Name this kind, and press Enter")
            line.returnPressed.connect(self._label)

    def compute(
        self, collection: Collection, method: str, progress: Progress
    ) -> Iterator[tuple[ItemGraph, Dendrogram]]:
        linked = ItemGraph.of(collection, progress, method)
        yield linked, dendrogram(linked.graph, progress)

    def take(self, result: tuple[ItemGraph, Dendrogram]) -> None:
        before, self._found = self._found, result
        if before is not None and before[1] is result[1]:  # only labels have changed
            self._list(keep_place=True)
        else:
            self._cut()
            self._focus_name()

    def _cut(self) -> None:
        if self._found is not None:
            graph, tree = self._found[0].graph, self._found[1]
            wanted = tree.natural_count * 2 ** (self.fineness.value() / _STEPS_IN_AN_OCTAVE)
            self._set_groups(members(graph, tree.cut(min(max(round(wanted), 1), len(graph)))), 0)

    def _set_groups(self, groups: list[Array], place: int) -> None:
        self.groups = groups
        self._list(keep_place=False)
        self.kinds.select(min(place, len(groups) - 1))

    def _items(self, place: int) -> list[Item]:
        return self._found[0].items_of(self.groups[place]) if self._found else []

    def _list(self, *, keep_place: bool) -> None:
        cells = []
        for place in range(len(self.groups)):
            name, n_named = _commonest_label(items := self._items(place))
            share = "" if n_named in (0, len(items)) else f"{n_named / len(items):.0%}"
            cells.append(Cell(items[0], note=(f"{len(items):,}", share), title=name or "Unnamed"))
        with QSignalBlocker(self.kinds.selectionModel()):
            self.kinds.set_cells(cells, keep_place=keep_place)
        unnamed = sum(not _commonest_label(self._items(place))[1] for place in range(len(cells)))
        count = counted(len(cells), "kind")
        self.summary.setText(f"{count}, {unnamed:,} unnamed" if unnamed else count)
        if keep_place:
            self._show_members(keep_place=True)

    @property
    def _picked(self) -> list[int]:
        return sorted(index.row() for index in self.kinds.selectedIndexes())

    def _members(self) -> list[Item]:
        return [item for place in self._picked for item in self._items(place)]

    def _show_members(self, *, keep_place: bool = False) -> None:
        items, picked = self._members(), self._picked
        self.grid.set_cells([Cell(item) for item in items], keep_place=keep_place)
        last = [i for place in picked for i in self._items(place)[1:][::-1][:_N_DOUBTFUL]]
        self.doubtful.set_cells([Cell(item) for item in last], keep_place=keep_place)
        self.label.setText(f"Label all {len(items):,}")
        self.label.setEnabled(bool(items))
        self.split.setEnabled(len(picked) == 1 and len(self.groups[picked[0]]) > 1)
        self.merge.setEnabled(len(picked) > 1)
        self._enable_drop()

    def _show_kind(self) -> None:
        self._show_members()
        self.name.offer(self.state.contents.labels, _commonest_label(self._members())[0])

    def _enable_drop(self) -> None:
        self.drop.setEnabled(bool(self.grid.picked or self.doubtful.picked))

    def _focus_name(self) -> None:
        self.name.setFocus()
        if line := self.name.lineEdit():
            line.selectAll()

    def _label(self) -> None:
        if not (name := self.name.name) or not (items := self._members()):
            return
        labels = dict.fromkeys(items, name)
        self.state.change_work(f"naming {name}", lambda one: one.set_labels(labels))
        if (following := self._picked[-1] + 1) < len(self.groups):
            self.kinds.select(following)
            self.kinds.scrollTo(self.kinds.currentIndex())
            self._focus_name()

    def _regroup(self, text: str, parts: list[Array]) -> None:
        """Put some groups in place of the selected ones, as a step to undo."""
        picked, found, before = self._picked, self._found, self.groups
        after = [rows for place, rows in enumerate(before) if place not in picked]
        after[picked[0] : picked[0]] = [rows for rows in parts if len(rows)]

        def put(groups: list[Array]) -> None:
            if self._found and found and self._found[1] is found[1]:
                self._set_groups(groups, picked[0])

        self.state.undo.record(text, lambda: put(before), lambda: put(after))
        put(after)

    def _split(self) -> None:
        if self._found is not None:
            parts = self._found[1].split(self.groups[self._picked[0]])
            self._regroup("splitting a kind", sorted(parts, key=len, reverse=True))

    def _merge(self) -> None:
        self._regroup("merging kinds", [np.concatenate([self.groups[n] for n in self._picked])])

    def _drop(self) -> None:
        if self._found is not None and (items := self.grid.picked + self.doubtful.picked):
            strays = np.unique([self._found[0].row_of(item) or 0 for item in items])
            rest = [self.groups[n][~np.isin(self.groups[n], strays)] for n in self._picked]
            self._regroup("dropping strays", [*rest, strays])

    def as_python(self) -> object:
        if self._found is None or not self.view.showing_content:
            return None
        (linked, tree), count = self._found, len(self.groups)
        as_cut = members(linked.graph, tree.cut(count))
        if set(map(frozenset, as_cut)) != set(map(frozenset, self.groups)):
            raise LookalikeError("Code cannot repeat kinds that were changed by hand. Label them.")
        return Call("lookalike.kinds", COLLECTION, count, method=linked.method)
