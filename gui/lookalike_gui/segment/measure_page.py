"""Applying a set of strokes to every image, and what was measured."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu

from lookalike.items import fields_of
from lookalike.jobs import Progress
from lookalike.segmentation import (
    Segmentation,
    Segmented,
    require_two_classes,
    segmenting,
    share_in_words,
    stored_segmentation,
)
from lookalike.wording import counted
from lookalike_gui.segment.classes import SetBox, swatch
from lookalike_gui.segment.details import Details
from lookalike_gui.segment.model import Phase
from lookalike_gui.segment.sets import Sets
from lookalike_gui.segment.shares_plot import SharesPlot
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.export import ask_file, ask_folder, export_slowly
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import (
    Workspace,
    choice,
    column,
    frame,
    heading,
    labelled,
    menu_button,
    panel,
)
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.starter import Starter
from lookalike_gui.widgets.text import Line, Text, displayable

_KIND = "segment"
_ABOUT = "It finds your classes in every image, and measures their shares and their objects."
_STALE = "The strokes have changed since these were measured. Measure every image again."


class MeasurePage(Workspace):
    def __init__(self, state: State, sets: Sets) -> None:
        super().__init__()
        self._state, self._sets = state, sets
        self.found: Segmentation | None = None
        self._sorted: list[Segmented] = []
        self._applying = ""  # the key of the set whose job is running
        self.plot, self.details = SharesPlot(state), Details(state)
        self.grid = ThumbnailGrid(state, "Images by share", side=128, searches=False)
        self.title, self.stale = Line(role="heading"), frame(column(Text(_STALE), margin=8), "note")
        middle = column(self.stale, self.plot, self.title, self.grid, margin=10)
        middle.setStretchFactor(self.plot, 2)
        middle.setStretchFactor(self.grid, 3)
        self.view = Placeholder(frame(middle, "canvas"))
        self.start = Starter(state, _KIND, "Measure every image", self.apply, self.view)
        self.start.invite("Nothing is measured yet", _ABOUT)
        self.shown, self.totals, self.summary = choice(), Text(), Text(role="muted")
        self.export = menu_button("Export", self._export_menu())
        sorting = labelled("Plot and sort by", self.shown)
        self._results = frame(column(sorting, self.totals, self.export, self.summary, spacing=12))
        left = heading("Set of strokes"), SetBox(state, sets), self.start, 6, self._results, None
        self.arrange(panel(*left), self.view, panel(self.details, None))
        self.shown.currentIndexChanged.connect(self._sort)
        self.grid.selected.connect(self._show_details)
        state.contrast_changed.connect(self._show_details)
        self.plot.chosen.connect(self._select)
        sets.loaded.connect(self._follow)
        state.jobs.changed.connect(self._follow_job)
        state.collection_changed.connect(partial(self._take, None))
        self._take(None)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def apply(self) -> None:
        collection, strokes = self._state.collection, self._sets.now
        choice = self._sets.model.final_choice

        def work(progress: Progress) -> Iterator[Segmentation]:
            assert collection is not None
            require_two_classes(strokes)
            fields = fields_of(collection.settled_items(progress))
            yield from segmenting(collection, strokes, fields, progress, choice=choice)

        if collection is not None:
            self._applying = strokes.key
            self._state.jobs.cancel("measured")
            self.start.run(work, self._take)

    def _follow_job(self, kind: str) -> None:
        if kind == _KIND and not self.start.running and self.found is not None:
            self._follow()  # it may have got further than it said, or names may have changed

    def _follow(self) -> None:
        collection, strokes = self._state.collection, self._sets.now
        if self.start.running and self._applying != strokes.key:
            self._state.jobs.cancel(_KIND)
        if collection is not None and self.isVisible() and not self.start.running:
            load = partial(stored_segmentation, collection, strokes)
            self._state.jobs.start("measured", lambda _: [load()], self._take)

    def _take(self, found: Segmentation | None) -> None:
        self.found = found = found if found and found.images and found.classes else None
        self.start.set_empty(found is None)
        for part in (self._results, self.details):
            part.setVisible(found is not None)
        if found is None:
            self.grid.set_cells([])
            if self._sets.model.phase is Phase.UNTAUGHT and not self.start.running:
                step = "Paint", partial(self._state.workspace_wanted.emit, "Segment/Paint")
                self.view.say("Paint two classes first", _ABOUT, step)
            return
        self.stale.setVisible(found.is_stale)
        with QSignalBlocker(self.shown):
            before = self.shown.currentData()
            self.shown.clear()
            for number, name in found.classes.items():
                self.shown.addItem(swatch(number), displayable(name), number)
            self.shown.setCurrentIndex(max(self.shown.findData(before), 0))
        shares = {name: [i.shares[name] for i in found.images] for name in found.classes.values()}
        self.totals.setText("\n".join(f"{n}: {share_in_words(own)}" for n, own in shares.items()))
        left_out = [f"Left out {one.path}: {one.reason}." for one in found.problems[:3]]
        self.summary.setText("\n\n".join([found.summary, *left_out]))
        self._sort()

    def _sort(self) -> None:
        if (found := self.found) is None:
            return
        name = found.classes[number := self.shown.currentData()]
        self._sorted = sorted(found.images, key=lambda image: -image.shares[name])
        count = counted(len(found.fields), "image")
        if len(found.images) < len(found.fields):
            count = f"{len(found.images):,} of {count}"
        self.title.setText(f"{count}, with the most {name} first")
        self.plot.show_shares(found, number)
        is_at_top = self.grid.currentIndex().row() <= 0
        self.grid.set_cells(
            [
                Cell(i.item, note=(i.item.label or "", f"{i.shares[name]:.1%}"))
                for i in self._sorted
            ],
            keep_place=True,
        )
        if is_at_top or self.grid.current is None:
            self.grid.select(0)
        self._show_details()

    def _select(self, image: Segmented) -> None:
        self.grid.select(self._sorted.index(image))

    def _show_details(self) -> None:
        if self.found is not None and self.grid.current is not None:
            self.details.show_image(self.found, self._sorted[self.grid.currentIndex().row()])

    def _export_menu(self) -> QMenu:
        menu = QMenu(self)
        entries: dict[str, tuple[str, Callable[[Segmentation, Path, Progress], object]]] = {
            "A report…": ("Shares.html", lambda f, to, p: f.save_report(to, progress=p)),
            "Each class, as CSV…": ("Shares.csv", lambda f, to, _: f.save_table(to)),
            "Each object, as CSV…": (
                "Objects.csv",
                lambda f, to, _: f.save_table(to, objects=True),
            ),
            "Masks, as PNG…": ("", lambda f, to, p: f.save_masks(to, format="indexed", progress=p)),
            "Masks, as TIFF…": ("", lambda f, to, p: f.save_masks(to, format="tiff", progress=p)),
            "Overlays…": ("", lambda f, to, p: f.save_overlays(to, progress=p)),
        }
        for text, entry in entries.items():
            menu.addAction(text, partial(self._export, *entry))
        return menu

    def _export(self, file: str, write: Callable[[Segmentation, Path, Progress], object]) -> None:
        state, found = self._state, self.found
        name, _, suffix = file.partition(".")
        to = ask_file(self, state, name, suffix) if file else ask_folder(self, state, "Export to")
        if found is not None and to is not None:
            export_slowly(state, to, partial(write, found))
