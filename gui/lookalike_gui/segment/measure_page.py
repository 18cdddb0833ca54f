"""Applying a set of strokes to every image, and what was measured."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from lookalike.errors import LookalikeError
from lookalike.exporting import (
    COLLECTION,
    Call,
)
from lookalike.items import fields_of
from lookalike.jobs import Progress
from lookalike.segmentation import (
    OBJECTS,
    MaskSource,
    ObjectOptions,
    Objects,
    Segmentation,
    Segmented,
    estimates_in_words,
    image_in_words,
    overlay,
    rule_problem,
    scores_in_words,
    segmenting,
    share_in_words,
    sizes_in_words,
    stored_segmentation,
)
from lookalike.wording import counted
from lookalike_gui.contents import Subject
from lookalike_gui.segment.classes import SetBox, swatch
from lookalike_gui.segment.model import TrainingPhase
from lookalike_gui.segment.options import ObjectControls
from lookalike_gui.segment.sets import Sets
from lookalike_gui.segment.shares_plot import SharesPlot
from lookalike_gui.segment.sizes_plot import SizesPlot
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.export import ask_file, ask_folder, export_folder, export_slowly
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
    row,
)
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.text import Line, Text, displayable

_KIND, _SIDE = "segment", 560
_ABOUT = "It finds your classes in every image, and measures their shares and their objects."
_USE_SAVED, _MOST_LABELS = "Use a saved segmenter…", 6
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

    def show_image(
        self, found: Segmentation, image: Segmented, marked: Objects | None = None
    ) -> None:
        def work(_: Progress) -> Iterator[tuple[QImage, str]]:
            picture = np.asarray(overlay(found, image, _SIDE, contrast, marked))
            yield to_qimage(picture), "\n\n".join(image_in_words(found, image))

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
        self._as_stored, self._saved_path = False, Path()
        self._saved: MaskSource | None = None
        """A saved segmenter that is in use, in place of the set."""
        self._marked: dict[str, Objects] = {}
        """By image, the objects of the bar that was clicked."""
        self._is_to_remeasure = False
        self.sizes_plot, self.objects = SizesPlot(state), ObjectControls()
        self.percentiles, self.checked = Text(), Text()
        self.use_saved = button(_USE_SAVED, self._open_or_close_saved)
        self.score = button("Score against true masks…", self._score)
        self._applying = ""  # the key of the set whose job is running
        self.plot, self.details = SharesPlot(state), ImageDetails(state)
        self.grid = ThumbnailGrid(state, "Images by share", side=128, searches=False)
        self.title, self.stale = Line(role="heading"), frame(column(Text(_STALE), margin=8), "note")
        plots = row(self.plot, self.sizes_plot)
        middle = column(self.stale, plots, self.title, self.grid, margin=10)
        middle.setStretchFactor(plots, 2)
        middle.setStretchFactor(self.grid, 3)
        self.view = Placeholder(frame(middle, "canvas"))
        self.start = RunButton(state, _KIND, "Measure every image", self.apply, self.view)
        self.start.invite("Nothing is measured yet", _ABOUT)
        self.shown, self.totals, self.summary = choice(), Text(), Text(role="muted")
        self.export = menu_button("Export", self._export_menu())
        sorting = labelled("Plot and sort by", self.shown)
        parts = sorting, self.totals, self.percentiles, self.objects, self.export, self.score
        self._results = frame(column(*parts, self.checked, self.summary, spacing=12))
        self._set_box, self._heading = SetBox(state, sets), heading("Set of strokes")
        left = self._heading, self._set_box, self.start, self.use_saved, 6, self._results, None
        self.arrange(panel(*left), self.view, panel(self.details, None))
        self.shown.currentIndexChanged.connect(self._sort)
        self.grid.selected.connect(self._show_details)
        state.contrast_changed.connect(self._show_details)
        self.plot.chosen.connect(self._select)
        self.sizes_plot.chosen.connect(self._mark)
        self.objects.changed.connect(self._change_objects)
        sets.loaded.connect(self._follow)
        state.jobs.changed.connect(self._follow_job)
        for signal in (state.contents_changed, sets.loaded):
            signal.connect(self._ask_for_paint)
        state.collection_changed.connect(partial(self._take, None))
        self._take(None)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    @property
    def _source(self) -> MaskSource:
        return self._saved or MaskSource.of_strokes(self._sets.now)

    def _open_or_close_saved(self) -> None:
        if self._saved is not None:
            self._use(None)
            return
        start = str(export_folder(self._state))
        path, _ = QFileDialog.getOpenFileName(self, "A saved segmenter", start, "*.segmenter;;*")
        if path:
            self._saved_path = Path(path)
            self._state.jobs.start("segmenter", lambda _: [MaskSource.of_file(path)], self._use)

    def _use(self, saved: MaskSource | None) -> None:
        self._saved, self._is_to_remeasure = saved, saved is not None
        self._heading.setText(saved.strokes.name if saved else "Set of strokes")
        self._set_box.setVisible(saved is None)
        self.use_saved.setText("Go back to the strokes" if saved else _USE_SAVED)
        self._follow()

    def _change_objects(self, options: ObjectOptions) -> None:
        """Show them on the selected image at once, and then measure all the masks again."""
        if self.found is not None:
            self.found = replace(self.found, source=replace(self.found.source, objects=options))
            self._show_details()
        if self._saved is not None:
            self._use(replace(self._saved, objects=options))
        else:
            self._is_to_remeasure = True
            self._sets.change_options("the change of objects", OBJECTS, asdict(options))

    def _score(self) -> None:
        def work(found: Segmentation, folder: Path, progress: Progress) -> Iterator[str]:
            is_physical = all(one.item.pixel_size for one in found.images)
            yield "\n\n".join(scores_in_words(found.score(folder, progress=progress), is_physical))

        if self.found and (folder := ask_folder(self, self._state, "A folder of true masks")):
            self._state.jobs.start(
                "checked", partial(work, self.found, folder), self.checked.setText
            )

    def apply(self) -> None:
        collection, source = self._state.collection, self._source
        options = self._sets.model.final_options

        def work(progress: Progress) -> Iterator[Segmentation]:
            assert collection is not None
            fields = fields_of(collection.wait_for_items(progress))
            yield from segmenting(collection, source, fields, progress, options)

        if collection is not None:
            self._applying = source.strokes.key
            self._state.jobs.cancel("measured")
            self.start.run(work, self._take)

    def _follow_job(self, kind: str) -> None:
        if kind == _KIND and not self.start.running and self.found is not None:
            self._follow()  # it may have got further than it said, or names may have changed

    def _follow(self) -> None:
        collection, source = self._state.collection, self._source
        self.objects.show_options(source.objects)
        if self.start.running and self._applying != source.strokes.key:
            self._state.jobs.cancel(_KIND)
        if self._is_to_remeasure:
            self._is_to_remeasure = False
            self.apply()
        elif collection is not None and self.isVisible() and not self.start.running:
            load = partial(stored_segmentation, collection, source)
            self._state.jobs.start(
                "measured", lambda _: [load()], self._take, on_error=self.summary.setText
            )

    def _ask_for_paint(self) -> None:
        """Replace the button's invitation, whenever that is shown, if there is nothing to apply."""
        is_untrained = self._sets.model.phase is TrainingPhase.UNTRAINED and not self._saved
        if is_untrained and self.found is None and not self.start.running:
            step = "Paint", partial(self._state.requests.show_workspace.emit, "Segment/Paint")
            problem = rule_problem(self._sets.now.rule)
            title = "Choose another rule" if problem else "Paint two classes first"
            self.view.say(title, problem or _ABOUT, step)

    def _take(self, found: Segmentation | None) -> None:
        self.found = found = found if found and found.images and found.classes else None
        self.start.set_empty(found is None)
        for part in (self._results, self.details):
            part.setVisible(found is not None)
        if found is None:
            self.grid.set_cells([])
            self._ask_for_paint()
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
        if strangers := sum(one.unfamiliar for one in found.images):
            left_out.append(
                f"Unlike the painted images, and so marked: {counted(strangers, 'image')}."
            )
        self._state.jobs.start(
            "checked",
            lambda _: ["\n\n".join(estimates_in_words(found))],
            self.checked.setText,
            on_error=self.checked.setText,
        )
        self._turning.setVisible(bool(note := found.orientation_note(self._as_stored)))
        self.summary.setText("\n\n".join(filter(None, [found.summary, note, *left_out])))
        self._sort()

    def _sort(self) -> None:
        if (found := self.found) is None:
            return
        name = found.classes[number := self.shown.currentData()]
        count = counted(len(found.fields), "image")
        if len(found.images) < len(found.fields):
            count = f"{len(found.images):,} of {count}"
        self.title.setText(f"{count}, with the most {name} first")
        self.plot.show_shares(found, number)
        self._marked = {}
        self._list({one.id: (one.shares[name], f"{one.shares[name]:.1%}") for one in found.images})

        def show_sizes(sizes: tuple[dict[str | None, Objects], bool]) -> None:
            self.sizes_plot.show_sizes(*sizes, number)
            words = ((label, sizes_in_words(own, sizes[1])) for label, own in sizes[0].items())
            lines = [f"{label}: {text}" if label else text for label, text in words if text]
            self.percentiles.setText("\n".join(lines[:_MOST_LABELS]))

        self._state.jobs.start(
            "sizes", lambda _: [found.sizes(name)], show_sizes, on_error=self.percentiles.setText
        )

    def _list(self, amounts: dict[str, tuple[float, str]]) -> None:
        """Show the images that have an amount, each with its caption, the greatest first."""
        images = (one for one in self.found.images if one.id in amounts) if self.found else ()
        self._sorted = sorted(images, key=lambda one: -amounts[one.id][0])
        notes = (
            ("Unfamiliar" if i.unfamiliar else i.item.label or "", amounts[i.id][1])
            for i in self._sorted
        )
        is_at_top = self.grid.currentIndex().row() <= 0
        cells = [Cell(one.item, note=note) for one, note in zip(self._sorted, notes, strict=True)]
        self.grid.set_cells(cells, keep_place=True)
        if is_at_top or self.grid.current is None:
            self.grid.select(0)
        self._show_details()

    def _mark(self, least: float, most: float) -> None:
        """Show the images that have whole objects of these diameters, with a ring around each."""
        if (found := self.found) is None:
            return
        name = found.classes[self.shown.currentData()]

        def show(marked: dict[str, Objects]) -> None:
            if not marked:
                self._sort()
                return
            self._marked, counts = marked, {id: len(own.area) for id, own in marked.items()}
            self.title.setText(f"{counted(sum(counts.values()), 'object')} of that size")
            self._list({id: (count, f"{count:,}") for id, count in counts.items()})

        self._state.jobs.start("marked", lambda _: [found.objects_between(name, least, most)], show)

    def _select(self, image: Segmented) -> None:
        if self._marked:
            self._sort()
        self.grid.select(self._sorted.index(image))

    def _show_details(self) -> None:
        if self.found is not None and self.grid.current is not None:
            image = self._sorted[self.grid.currentIndex().row()]
            self.details.show_image(self.found, image, self._marked.get(image.id))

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
            "The segmenter, for other folders…": (
                "Segmenter.segmenter",
                lambda f, to, _: f.save_segmenter(to),
            ),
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

    def as_python(self) -> object:
        if self.found is None:
            return None
        if self.found.is_stale:
            raise LookalikeError(_STALE)
        if self._saved is None:
            return Call("lookalike.segment", COLLECTION, self._sets.now.name)
        objects = asdict(self._saved.objects)
        return Call("lookalike.segment", COLLECTION, segmenter=self._saved_path, **objects)
