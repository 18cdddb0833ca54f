"""The Measure page, which applies a set of strokes or a saved segmenter to every image."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog

from lookalike.errors import LookalikeError
from lookalike.exporting import COLLECTION, Call
from lookalike.items import fields_of
from lookalike.jobs import Progress
from lookalike.segmentation import (
    OBJECTS,
    MaskSource,
    ObjectOptions,
    Segmentation,
    estimates_in_words,
    rule_problem,
    scores_in_words,
    segmenting,
    share_in_words,
    stored_segmentation,
)
from lookalike.wording import counted
from lookalike_gui.segment.class_results import ClassResults
from lookalike_gui.segment.classes import SetBox
from lookalike_gui.segment.export_menu import ExportMenu
from lookalike_gui.segment.model import TrainingPhase
from lookalike_gui.segment.options import ObjectControls
from lookalike_gui.segment.sets import StrokeSetEditor
from lookalike_gui.state import State
from lookalike_gui.widgets.export import ask_folder, export_folder
from lookalike_gui.widgets.layout import (
    Workspace,
    button,
    column,
    frame,
    heading,
    labelled,
    menu_button,
    panel,
)
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.text import Text

_KIND = "segment"
_ABOUT = "It finds your classes in every image, and measures their shares and their objects."
_USE_SAVED, _MOST_PROBLEMS = "Use a saved segmenter…", 3
_STALE = "The strokes have changed since these were measured. Measure every image again."


class MeasurePage(Workspace):
    def __init__(self, state: State, sets: StrokeSetEditor) -> None:
        super().__init__()
        self._state, self._sets = state, sets
        self.found: Segmentation | None = None
        self._saved_path = Path()
        self._saved: MaskSource | None = None
        """A saved segmenter that is in use, in place of the set."""
        self._is_to_remeasure = False
        self._applying = ""  # the key of the set whose job is running
        self.results, self.objects = ClassResults(state), ObjectControls()
        self.totals, self.checked, self.summary = Text(), Text(), Text(role="muted")
        self.use_saved = button(_USE_SAVED, self._open_or_close_saved)
        self.score = button("Score against true masks…", self._score)
        self._exports = ExportMenu(state, self)
        self.export = menu_button("Export", self._exports)
        self.stale = frame(column(Text(_STALE), margin=8), "note")
        middle = column(self.stale, self.results, margin=10)
        middle.setStretchFactor(self.results, 1)
        self.view = Placeholder(frame(middle, "canvas"))
        self.start = RunButton(state, _KIND, "Measure every image", self.apply, self.view)
        self.start.invite("Nothing is measured yet", _ABOUT)
        sorting = labelled("Plot and sort by", self.results.shown)
        parts = (
            sorting,
            self.totals,
            self.results.percentiles,
            self.objects,
            self.export,
            self.score,
        )
        self._figures = frame(column(*parts, self.checked, self.summary, spacing=12))
        self._set_box, self._heading = SetBox(state, sets), heading("Set of strokes")
        left = self._heading, self._set_box, self.start, self.use_saved, 6, self._figures, None
        self.arrange(panel(*left), self.view, panel(self.results.details, None))
        self._exports.as_stored.toggled.connect(self._summarise)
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
        self.results.preview(options)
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
        self._figures.setVisible(found is not None)
        self.results.show_results(found)
        if found is None:
            self._ask_for_paint()
            return
        self.stale.setVisible(found.is_stale)
        self._exports.offer(found)
        shares = {name: [i.shares[name] for i in found.images] for name in found.classes.values()}
        lines = [f"{name}: {share_in_words(own)}" for name, own in shares.items()]
        if any(len(own) > 1 for own in shares.values()):
            lines.append("± is the standard deviation between images.")
        self.totals.setText("\n".join(lines))
        self._summarise()
        show = self.checked.setText
        self._state.jobs.start(
            "checked", lambda _: ["\n\n".join(estimates_in_words(found))], show, on_error=show
        )

    def _summarise(self) -> None:
        """Say how the masks were made, and what is amiss with any."""
        if (found := self.found) is None:
            return
        lines = [found.summary, found.orientation_note(self._exports.as_stored.isChecked())]
        lines += [f"Left out {one.path}: {one.reason}." for one in found.problems[:_MOST_PROBLEMS]]
        if len(found.problems) > _MOST_PROBLEMS:
            lines.append(f"The report lists all {len(found.problems):,}.")
        if count := sum(one.unfamiliar for one in found.images):
            lines.append(f"Unlike the painted images, and so marked: {counted(count, 'image')}.")
        self.summary.setText("\n\n".join(filter(None, lines)))

    def as_python(self) -> object:
        if self.found is None:
            return None
        if self.found.is_stale:
            raise LookalikeError(_STALE)
        if self._saved is None:
            return Call("lookalike.segment", COLLECTION, self._sets.now.name)
        objects = asdict(self._saved.objects)
        return Call("lookalike.segment", COLLECTION, segmenter=self._saved_path, **objects)
