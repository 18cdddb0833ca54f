"""Applying a set of strokes to every image, and what was measured."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from lookalike.items import fields_of
from lookalike.jobs import Progress
from lookalike.segmentation import (
    Segmentation,
    Segmented,
    objects_in_words,
    overlay,
    rule_problem,
    segmenting,
    share_in_words,
    stored_segmentation,
)
from lookalike.wording import counted
from lookalike_gui.contents import Subject
from lookalike_gui.segment.classes import SetBox, swatch
from lookalike_gui.segment.model import TrainingPhase
from lookalike_gui.segment.sets import Sets
from lookalike_gui.segment.shares_plot import SharesPlot
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.export import ask_file, ask_folder, export_slowly
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import (
    Workspace,
    button,
    choice,
    column,
    frame,
    heading,
    labelled,
    menu_button,
    panel,
)
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.text import Line, Text, displayable

_KIND, _SIDE = "segment", 560
_ABOUT = "It finds your classes in every image, and measures their shares and their objects."
_STALE = "The strokes have changed since these were measured. Measure every image again."


class ImageDetails(QWidget):
    """One segmented image under its outlines, with its measurements."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self.picture = state, Picture("The selected image, under its outlines")
        self._image: Segmented | None = None
        self.picture.fill_width()
        self.name, self.measures = Line(role="strong"), Text()
        self.paint = button("Paint on this image", self._paint)
        self.setLayout(column(self.picture, self.name, self.measures, self.paint, None))

    def show_image(self, found: Segmentation, image: Segmented) -> None:
        def work(_: Progress) -> Iterator[tuple[QImage, str]]:
            lines = [
                f"{name}: {image.shares[name]:.1%}\n{objects_in_words(areas, image)}"
                for name, areas in found.areas(image).items()
            ]
            yield to_qimage(np.asarray(overlay(found, image, _SIDE, contrast))), "\n\n".join(lines)

        self._image, contrast = image, self._state.contrast
        self.name.setText(image.id)
        self._state.jobs.start("overlay", work, self._take, on_error=self._refuse)

    def _take(self, result: tuple[QImage | None, str]) -> None:
        self.picture.set_image(result[0])
        self.measures.setText(result[1])

    def _refuse(self, message: str) -> None:
        self._take((None, message))

    def _paint(self) -> None:
        if self._image is not None:
            self._state.show(Subject.of(self._image.item))
            self._state.requests.show_workspace.emit("Segment/Paint")


class MeasurePage(Workspace):
    def __init__(self, state: State, sets: Sets) -> None:
        super().__init__()
        self._state, self._sets = state, sets
        self.found: Segmentation | None = None
        self._sorted: list[Segmented] = []
        self._as_stored = False
        self._applying = ""  # the key of the set whose job is running
        self.plot, self.details = SharesPlot(state), ImageDetails(state)
        self.grid = ThumbnailGrid(state, "Images by share", side=128, searches=False)
        self.title, self.stale = Line(role="heading"), frame(column(Text(_STALE), margin=8), "note")
        middle = column(self.stale, self.plot, self.title, self.grid, margin=10)
        middle.setStretchFactor(self.plot, 2)
        middle.setStretchFactor(self.grid, 3)
        self.view = Placeholder(frame(middle, "canvas"))
        self.start = RunButton(state, _KIND, "Measure every image", self.apply, self.view)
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
        options = self._sets.model.final_options

        def work(progress: Progress) -> Iterator[Segmentation]:
            assert collection is not None
            fields = fields_of(collection.wait_for_items(progress))
            yield from segmenting(collection, strokes, fields, progress, options)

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
            if self._sets.model.phase is TrainingPhase.UNTRAINED and not self.start.running:
                step = "Paint", partial(self._state.requests.show_workspace.emit, "Segment/Paint")
                problem = rule_problem(self._sets.now.rule)
                title = "Choose another rule" if problem else "Paint two classes first"
                self.view.say(title, problem or _ABOUT, step)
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
        if len(found.problems) > len(left_out):
            left_out.append(f"The report lists all {len(found.problems):,}.")
        self._turning.setVisible(bool(note := found.orientation_note(self._as_stored)))
        self.summary.setText("\n\n".join(filter(None, [found.summary, note, *left_out])))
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
            "Masks for napari or Python, as grey PNG…": ("", partial(self._save_masks, "png")),
            "Masks for Fiji, as TIFF…": ("", partial(self._save_masks, "tiff")),
            "Masks to look at, as indexed PNG…": ("", partial(self._save_masks, "indexed")),
            "Overlays…": ("", lambda f, to, p: f.save_overlays(to, progress=p)),
        }
        for text, entry in entries.items():
            menu.addAction(text, partial(self._export, *entry))
        menu.addSeparator()
        self._turning = menu.addAction("Lay masks as their files store them, for Fiji")
        self._turning.setCheckable(True)
        self._turning.toggled.connect(self._turn_masks)
        return menu

    def _turn_masks(self, as_stored: bool) -> None:
        self._as_stored = as_stored
        self._take(self.found)

    def _save_masks(self, format: str, found: Segmentation, to: Path, progress: Progress) -> None:
        found.save_masks(to, format=format, as_stored=self._as_stored, progress=progress)

    def _export(self, file: str, write: Callable[[Segmentation, Path, Progress], object]) -> None:
        state, found = self._state, self.found
        name, _, suffix = file.partition(".")
        to = ask_file(self, state, name, suffix) if file else ask_folder(self, state, "Export to")
        if found is not None and to is not None:
            export_slowly(state, to, partial(write, found))
