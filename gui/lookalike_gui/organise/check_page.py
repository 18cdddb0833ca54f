"""One list of what may be wrong with the collection, each with its evidence and its remedies."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QPushButton

from lookalike.collection import Collection
from lookalike.exporting import (
    COLLECTION,
    Call,
)
from lookalike.items import Item
from lookalike.jobs import Progress
from lookalike.organising import (
    Check,
    Copies,
    Finding,
    Outlier,
    SimilarShots,
    SuspectLabel,
    check,
    evidence,
    headline,
    report,
)
from lookalike.wording import counted
from lookalike_gui.contents import file_name
from lookalike_gui.organise.page import LivePage
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.export import save_as
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import button, column, frame, panel, row
from lookalike_gui.widgets.text import Line, Text, displayable

_ABOUT = "The check finds copies, suspect labels, and pictures that do not belong."
_ADVICE = {
    Copies: "Select the one to go by. No file is ever deleted, moved or changed.",
    SimilarShots: "These have one layout, but they differ by more than copies do.",
    SuspectLabel: "The first picture is the suspect, and the others are the nearest to it.",
    Outlier: "Even the nearest pictures, which follow it here, are far from the first.",
}


class Excluded(NamedTuple):
    items: list[Item]


class CheckPage(LivePage):
    def __init__(self, state: State) -> None:
        super().__init__(state, "check", _ABOUT)
        self.found = Check([], [], [], [])
        self.entries: list[Finding | Excluded] = []
        self.list, self.summary = QListWidget(), Text(role="muted")
        self.list.setAccessibleName("Findings")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.title, self.advice = Line(role="title"), Text(role="muted")
        self.grid = ThumbnailGrid(state, "The evidence", side=220, searches=False)
        self.fix, self.exclude = button("", self._fix, "primary"), button("", self._exclude)
        self.dismiss = button("Dismiss", self._dismiss)
        self.all_copies = button("Keep one of every set", self._keep_one_of_each, "quiet")
        self.all_copies.setToolTip(
            "Exclude all but the first of each set of copies if it has their label and group"
        )
        self.report = button("Export a report…", self._export, "quiet")
        for key, one in zip("FXD", (self.fix, self.exclude, self.dismiss), strict=True):
            one.setToolTip(f"Press {key}")
            QShortcut(QKeySequence(key), self, partial(self._press, one))
        left = frame(column(self.summary, self.list, self.all_copies, self.report))
        remedies = row(self.fix, self.exclude, self.dismiss, None)
        middle = frame(column(self.title, self.advice, remedies, self.grid, margin=12), "canvas")
        self.arrange(panel(left), self.hold(middle, left))
        self.setSizes([320, 880])
        self.list.currentRowChanged.connect(self._show_entry)

    def _press(self, one: QPushButton) -> None:
        if one.isVisible():
            one.click()

    def compute(
        self, collection: Collection, method: str, progress: Progress
    ) -> Iterator[tuple[Check, list[Item]]]:
        yield check(collection, method=method, progress=progress), collection.excluded

    def take(self, result: tuple[Check, list[Item]]) -> None:
        self.found, excluded = result
        counts = (
            f"{counted(len(self.found.duplicates), 'set')} of copies",
            counted(len(self.found.suspect_labels), "suspect label"),
            f"{len(self.found.outliers):,} unlike the rest",
            f"{counted(len(self.found.similar), 'set')} of similar shots",
        )
        self.summary.setText(", ".join(counts))
        self.all_copies.setVisible(len(self._plain_copies()) > 1)
        self._list([*self.found.findings, *([Excluded(excluded)] if excluded else [])])

    @property
    def entry(self) -> Finding | Excluded | None:
        return (
            self.entries[place]
            if 0 <= (place := self.list.currentRow()) < len(self.entries)
            else None
        )

    def _list(self, entries: list[Finding | Excluded]) -> None:
        before, place, self.entries = self.entry, self.list.currentRow(), entries
        with QSignalBlocker(self.list):
            self.list.clear()
            self.list.addItems(
                [displayable(f"{_headline(e)}\n{file_name(e.items[0])}") for e in entries]
            )
            fallback = min(max(place, 0), len(entries) - 1)
            self.list.setCurrentRow(entries.index(before) if before in entries else fallback)
        if self.entry is None:
            self.view.say("Nothing needs a look", _ABOUT, ("Export a report…", self._export))
        elif self.entry != before:
            self._show_entry()

    def _show_entry(self) -> None:
        if (entry := self.entry) is None:
            return
        self.title.setText(_headline(entry))
        if isinstance(entry, Excluded):
            self.advice.setText(
                "These take no part in searches or studies. Their files are as they were."
            )
            cells, fix, exclude = (
                [Cell(item) for item in entry.items],
                "Bring back the selected",
                "",
            )
        else:
            self.advice.setText(_ADVICE[type(entry)])
            cells = [
                Cell(item, note=(" · ".join(filter(None, (item.label, item.group))), words))
                for item, words in evidence(entry)
            ]
            fix, exclude = "", "Exclude it"
        if isinstance(entry, Copies):
            fix = "Give all its label" if len({item.label for item in entry.items}) > 1 else ""
            exclude = "Keep it, exclude the others"
        elif isinstance(entry, SuspectLabel):
            fix = "Give it their label"
        elif isinstance(entry, SimilarShots):
            exclude = "Exclude the selected"
        for one, text in ((self.fix, fix), (self.exclude, exclude)):
            one.setText(text)
            one.setVisible(bool(text))
        self.dismiss.setVisible(not isinstance(entry, Excluded))
        self.grid.set_cells(cells)
        self.grid.select(0)

    def _act(self, text: str, change: Callable[[Collection], object]) -> None:
        """Save a remedy, and go on to the next finding without waiting for a new check."""
        self.state.change_work(text, change)
        self.drop_job()
        self._list([entry for entry in self.entries if entry is not self.entry])

    @property
    def _selected(self) -> Item:
        return (self.grid.current or self.grid.cells[0]).item

    def _fix(self) -> None:
        if isinstance(entry := self.entry, Excluded):
            items = self.grid.picked or [self._selected]
            self._act("bringing back", lambda collection: collection.include(items))
        elif entry is not None:
            label = entry.suggested if isinstance(entry, SuspectLabel) else self._selected.label
            if not label:  # which would take the others' labels away
                self.state.told.emit("Select a picture that has a label.", None)
                return
            labels = dict.fromkeys(entry.items, label)
            self._act("relabelling", lambda collection: collection.set_labels(labels))

    def _exclude(self) -> None:
        if isinstance(entry := self.entry, SimilarShots):
            picked = self.grid.picked or [self._selected]
            self._act("excluding", lambda collection: collection.exclude(picked))
        elif entry is not None and not isinstance(entry, Excluded):
            kept = self._selected if isinstance(entry, Copies) else None
            items = [item for item in entry.items if item != kept]
            self._act("excluding", lambda collection: collection.exclude(items))

    def _dismiss(self) -> None:
        if isinstance(entry := self.entry, Finding):
            self._act("dismissing", lambda collection: collection.dismiss(entry))

    def _plain_copies(self) -> list[Copies]:
        """List the sets of which the first has every label and group that the others have."""
        return [
            one
            for one in self.found.duplicates
            if {i.label for i in one.items} <= {one.items[0].label, None}
            and {i.group for i in one.items} <= {one.items[0].group, None}
        ]

    def _keep_one_of_each(self) -> None:
        items = [item for one in self._plain_copies() for item in one.items[1:]]
        news = f"Set aside {counted(len(items), 'picture')}. Edit > Undo brings them back."
        self.state.change_work(
            "excluding copies",
            lambda collection: collection.exclude(items),
            lambda _: self.state.told.emit(news, None),
        )

    def _export(self) -> None:
        if (collection := self.state.collection) is not None:
            save_as(self, self.state, "Check", "html", partial(report, collection, self.found))

    def as_python(self) -> object:
        call = Call("lookalike.check", COLLECTION, method=self.method)
        return call if self.state.contents.items else None


def _headline(entry: Finding | Excluded) -> str:
    return f"{len(entry.items):,} excluded" if isinstance(entry, Excluded) else headline(entry)
