"""Suggested labels, which follow every label that is given."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget

from lookalike import Change
from lookalike.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.exporting import (
    COLLECTION,
    Call,
)
from lookalike.items import Item, natural_key
from lookalike.jobs import Progress
from lookalike.organising import (
    NEIGHBOURS,
    ItemGraph,
    Suggestion,
    most_uncertain,
    percent,
    store_suggestions,
    suggest_and_list_problems,
    suggestion_rows,
    waiting_suggestions,
)
from lookalike.recognition import available_recognisers, recognisers
from lookalike.tables import write_csv
from lookalike.wording import counted
from lookalike_gui.organise.page import LivePage
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.dialogs import NameBox
from lookalike_gui.widgets.export import save_as
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import (
    Collapsible,
    button,
    choice,
    column,
    frame,
    labelled,
    panel,
    row,
    slider,
)
from lookalike_gui.widgets.pictures import Picture, load_picture
from lookalike_gui.widgets.text import Line, Text, displayable

_ABOUT = "Lookalike suggests a label for each picture that has none, and learns as you go."
_ASK = "Ask me next"
_HINTS = {
    _ASK: "A label for one of these would teach the most.",
    "Unknown": "These are unlike every labelled picture, and are never accepted in bulk.",
}
_N_KEYS = 9


class Piles(NamedTuple):
    """The items of each pile, and the suggestions for those that have no label."""

    by_title: dict[str, list[Item]]
    suggestions: dict[Item, Suggestion]


def _sort_into_piles(
    collection: Collection, method: str, progress: Progress, *, keep_waiting: bool
) -> Piles:
    """Suggest labels, and sort the items. With `keep_waiting`, stored suggestions come first."""
    linked = ItemGraph.of(collection, progress)
    unlabelled = [item for item in linked.listing if not item.label]
    found: list[Suggestion] = []
    waiting = {one.image: one for one in waiting_suggestions(collection)}
    if waiting and not keep_waiting:
        store_suggestions(collection, [])
    if unlabelled and len(linked.labels) > 1:
        found = suggest_and_list_problems(collection, None, method, progress).suggestions
    suggestions = {one.image: one for one in found if isinstance(one.image, Item)}
    for item in suggestions.keys() & waiting.keys() if keep_waiting else ():
        own, kept = suggestions[item], waiting[item]
        runner_up = own.runner_up if own.label == kept.label else own.label
        suggestions[item] = replace(
            own, label=kept.label, confidence=kept.confidence, runner_up=runner_up
        )
    sure = [(i, suggestions[i].confidence if i in suggestions else 0.0) for i in unlabelled]
    by_label, by_origin = defaultdict(list), defaultdict(list)
    for item, one in sorted(suggestions.items(), key=lambda pair: -pair[1].confidence):
        by_label["" if one.unknown else one.label].append(item)
    for item, origin in collection.label_origins().items():
        by_origin[origin].append(item)
    piles = {_ASK: most_uncertain(linked, sure, progress), "Unknown": by_label.pop("", [])[::-1]}
    piles |= {f"{label}?": by_label[label] for label in sorted(by_label, key=natural_key)}
    piles |= {
        "Unlabelled": unlabelled,
        "Typed": by_origin["typed"],
        "Accepted": by_origin["accepted"],
    }
    piles |= {"From a file": by_origin["file"], "From sub-folders": by_origin["folder"]}
    return Piles({title: items for title, items in piles.items() if items}, suggestions)


class LabelPage(LivePage):
    def __init__(self, state: State) -> None:
        super().__init__(state, "suggest", _ABOUT)
        self.found, self._is_first = Piles({}, {}), True
        self._numbered: list[str] = []
        self.piles, self.hint, self.suggest_by = QListWidget(), Line(role="muted"), choice()
        self.piles.setAccessibleName("Piles")
        self.grid = ThumbnailGrid(state, "Pictures to label", side=104, searches=False)
        self.least, self._least_title = slider("Least confidence", 90, 0, 99), Text(role="muted")
        self.accept_sure = button("", lambda: self._accept(self._sure()))
        self.export = button("Export CSV…", self._export, "quiet")
        self.preview, self.example = Picture("The picture"), Picture("The nearest labelled")
        self.prediction, self.keys, self.example_name = (
            Text(),
            Text(role="muted"),
            Line(role="muted"),
        )
        self.name, self.accept = NameBox(), button("Accept", self._accept_selected, "primary")
        self._arrange()
        self._list_methods()
        self.grid.menu.offer("Accept the suggestion", ["A"], self._accept_selected)
        for number in range(_N_KEYS):
            action = self.grid.menu.offer(
                "", [str(number + 1)], partial(self._give_numbered, number)
            )
            self.grid.menu.removeAction(action)
        if line := self.name.lineEdit():
            line.returnPressed.connect(self._accept_selected)
            line.returnPressed.connect(self.grid.setFocus)
        self.piles.currentRowChanged.connect(lambda: self._show_pile(keep_place=False))
        self.grid.selected.connect(self._show_selected)
        self.least.valueChanged.connect(self._count_sure)
        self.suggest_by.activated.connect(self._change_method)
        state.models_changed.connect(self._list_methods)
        state.work_changed.connect(self._note_work)
        state.collection_changed.connect(self._begin_anew)

    def _arrange(self) -> None:
        more = Collapsible("Method", labelled("Suggest by", self.suggest_by), self.export)
        self._bulk = frame(column(self._least_title, self.least, self.accept_sure, spacing=4))
        left = frame(column(self.piles, self._bulk, more))
        self.preview.setMinimumHeight(110)
        self.example.setFixedHeight(96)
        self._example = frame(column(self.example, self.example_name, spacing=2))
        tip = "Choose or type another to correct it"
        naming = labelled("Label", self.name, tip), self.accept, self.prediction
        right = frame(column(self.preview, *naming, self._example, self.keys))
        middle = frame(column(row(self.hint), self.grid, margin=10, spacing=4), "canvas")
        self.arrange(panel(left), self.hold(middle, left, right), panel(right))

    def _list_methods(self) -> None:
        chosen = self.suggest_by.currentData()
        self.suggest_by.clear()
        self.suggest_by.addItem("Neighbours (instant)", NEIGHBOURS)
        for place, name in enumerate(available_recognisers(), 1):
            self.suggest_by.addItem(recognisers()[name].title, name)
            self.suggest_by.setItemData(
                place, recognisers()[name].summary, Qt.ItemDataRole.ToolTipRole
            )
        self.suggest_by.setCurrentIndex(max(self.suggest_by.findData(chosen), 0))
        self.method = self.suggest_by.currentData()

    def _begin_anew(self) -> None:
        self._is_first, self._numbered = True, []

    def _note_work(self) -> None:
        self._is_first = False

    def _change_method(self) -> None:
        self._is_first = False
        self.go_by(self.suggest_by.currentData())

    def compute(self, collection: Collection, method: str, progress: Progress) -> Iterator[Piles]:
        yield _sort_into_piles(collection, method, progress, keep_waiting=self._is_first)

    @property
    def pile(self) -> str:
        return next(iter(list(self.found.by_title)[max(self.piles.currentRow(), 0) :]), "")

    def take(self, result: Piles) -> None:
        title, place, labels = self.pile, self.piles.currentRow(), self.state.contents.labels
        self.found, titles = result, list(result.by_title)
        with QSignalBlocker(self.piles):
            self.piles.clear()
            self.piles.addItems([f"{displayable(t)}  {len(result.by_title[t]):,}" for t in titles])
            fallback = min(max(place, 0), len(titles) - 1)
            self.piles.setCurrentRow(titles.index(title) if title in titles else fallback)
        # A label keeps its key when others come.
        self._numbered = list(dict.fromkeys([*self._numbered, *labels]))[:_N_KEYS]
        self.keys.setText("\n".join(f"{n}  {label}" for n, label in enumerate(self._numbered, 1)))
        self._show_pile(keep_place=title == self.pile)
        self._count_sure()

    def _cell(self, item: Item) -> Cell:
        if (one := self.found.suggestions.get(item)) is None:
            return Cell(item)
        return Cell(
            item,
            note=("unknown", "") if one.unknown else (f"{one.label}?", percent(one.confidence)),
        )

    def _show_pile(self, *, keep_place: bool) -> None:
        items = self.found.by_title.get(self.pile, [])
        is_done = "Unlabelled" not in self.found.by_title
        self.hint.setText(_HINTS.get(self.pile, "Every picture has a label." if is_done else ""))
        self._fill(list(map(self._cell, items)), keep_place=keep_place)

    def _fill(self, cells: list[Cell], *, keep_place: bool) -> None:
        place = self.grid.currentIndex().row() if keep_place else 0
        self.grid.set_cells(cells, keep_place=keep_place)
        if self.grid.current is None:
            self.grid.select(min(max(place, 0), len(cells) - 1))

    def _sure(self) -> dict[Item, str]:
        least, found = self.least.value() / 100, self.found.suggestions
        return {i: s.label for i, s in found.items() if s.confidence >= least and not s.unknown}

    def _count_sure(self) -> None:
        count = len(self._sure())
        self._bulk.setVisible(bool(self.found.suggestions))
        self.export.setEnabled(bool(self.found.suggestions))
        self._least_title.setText(f"In all piles, at least {self.least.value()}% sure")
        self.accept_sure.setText(f"Accept these {count:,}")
        self.accept_sure.setEnabled(bool(count))

    def _show_selected(self) -> None:
        if (cell := self.grid.current) is None:
            return
        state, one = self.state, self.found.suggestions.get(cell.item)
        if not self.name.hasFocus():  # what is being typed stays
            self.name.offer(state.contents.labels, self._offered_label(cell.item))
        lines = []
        if one is not None:
            sure = f"{one.label}, {percent(one.confidence)} sure"
            lines.append(f"Unknown; nearest to {one.label}" if one.unknown else sure)
            if one.runner_up:
                lines.append(f"Runner-up: {one.runner_up}")
        self.prediction.setText("\n".join(lines))
        nearest = one.nearest if one else None
        self._example.setVisible(nearest is not None)
        self.example_name.setText(f"Nearest labelled: {nearest.label}" if nearest else "")
        for picture, item in ((self.preview, cell.item), (self.example, nearest)):
            if item is not None:
                self._load(picture, item)

    def _load(self, picture: Picture, item: Item) -> None:
        load = partial(load_picture, item, self.state.collection, 640, self.state.contrast)
        self.state.jobs.start(picture.accessibleName(), lambda _: load(), picture.set_image)

    def _offered_label(self, item: Item) -> str:
        one = self.found.suggestions.get(item)
        return item.label or (one.label if one and not one.unknown else "")

    def _accept_selected(self) -> None:
        """Give each selected picture its suggestion, or give them all a label that was typed."""
        if (cell := self.grid.current) is None:
            return
        picked = self.grid.picked or [cell.item]
        if self.name.name and self.name.name != self._offered_label(cell.item):
            self._give(picked, self.name.name)
        elif own := {i: label for i in picked if not i.label and (label := self._offered_label(i))}:
            self._accept(own)

    def _give_numbered(self, number: int) -> None:
        if number < len(self._numbered) and self.grid.picked:
            self._give(self.grid.picked, self._numbered[number])

    def _give(self, items: list[Item], label: str) -> None:
        labels = dict.fromkeys(items, label)
        self.state.change_work(f"labelling as {label}", lambda one: one.set_labels(labels))
        self._move_past(items)

    def _accept(self, labels: dict[Item, str]) -> None:
        def tell(change: Change | None) -> None:
            if kept := len(labels) - (len(change.edits) if change else 0):
                note = f"{counted(kept, 'image')} had been labelled meanwhile, and kept that label."
                self.state.told.emit(note, None)

        self.state.change_work("accepting labels", lambda one: one.accept_labels(labels), tell)
        self._move_past(list(labels))

    def _move_past(self, items: list[Item]) -> None:
        """Take pictures off the grid at once, so that a quick second key goes to the next one."""
        self.drop_job()
        done = set(items)
        self.name.clearFocus()
        self._fill([cell for cell in self.grid.cells if cell.item not in done], keep_place=True)
        self.grid.setFocus()

    def _export(self) -> None:
        rows = suggestion_rows(list(self.found.suggestions.values()))
        save_as(self, self.state, "Suggested labels", "csv", lambda path: write_csv(path, rows))

    def as_python(self) -> object:
        if not self.found.suggestions or (collection := self.state.collection) is None:
            return None
        if self._is_first and self.method == NEIGHBOURS and waiting_suggestions(collection):
            raise LookalikeError("These were suggested earlier. Choose a method to suggest anew.")
        return Call("lookalike.suggest_labels", COLLECTION, method=self.method)
