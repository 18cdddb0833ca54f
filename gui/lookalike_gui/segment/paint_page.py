"""Painting: the image, large, under its strokes and outlines."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QToolButton

from lookalike.exporting import (
    COLLECTION,
    Call,
)
from lookalike.images import Area
from lookalike.items import Field, Item, dab_of_area, fields_of
from lookalike.jobs import Progress
from lookalike.segmentation import rule_problem, rules
from lookalike_gui.contents import Subject
from lookalike_gui.segment.canvas import Canvas
from lookalike_gui.segment.classes import ClassList, SetBox
from lookalike_gui.segment.model import TrainingPhase
from lookalike_gui.segment.options import SegmenterOptions
from lookalike_gui.segment.outliner import Outliner
from lookalike_gui.segment.sets import StrokeSetEditor
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cells, rows_of
from lookalike_gui.widgets.dialogs import ask_name
from lookalike_gui.widgets.export import export_button
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import (
    Workspace,
    button,
    choice,
    column,
    frame,
    heading,
    icon_button,
    labelled,
    panel,
    refill,
    row,
    slider,
)
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.text import Line, Text, displayable

_ABOUT = "Paint a few strokes on one image, and Segment measures that stuff in all of them."


class PaintPage(Workspace):
    measuring_wanted = Signal()

    def __init__(self, state: State, sets: StrokeSetEditor) -> None:
        super().__init__()
        self._state, self._sets = state, sets
        self.canvas, self.set_box, self.classes = Canvas(), SetBox(state, sets), ClassList(sets)
        self.outliner, self.view = Outliner(state, sets, self.canvas), Placeholder(self.canvas)
        self.options = SegmenterOptions(sets)
        self.title, self.advice = Line(role="strong"), Text(role="muted")
        self.rule = choice((name, *words) for name, words in rules().items())
        self.measure = button("Measure every image", self.measuring_wanted.emit, "primary")
        self.brush = slider("Brush size", self.canvas.brush, 2, 80, 2, "Brush size: [ and ]")
        self.brush.setFixedWidth(96)
        self.eraser = self._switch("eraser", "Eraser", "E")
        self.outlines = self._switch("vector-polygon", "Show the outlines", "O")
        self.doubt = self._switch("help-rhombus-outline", "Show where it is unsure", "U")
        self.outlines.setChecked(True)
        self.most_uncertain = button("Which needs a stroke?", self._find_most_uncertain)
        self.most_uncertain.setToolTip("Go to the image that the classifier is least sure of")
        self.grid = ThumbnailGrid(state, "Images to paint on", side=96)
        self._listed: tuple[object, ...] = ("",)
        self._lay_out()
        self._connect()

    def _switch(self, icon: str, name: str, key: str) -> QToolButton:
        tool = icon_button(icon, f"{name} ({key})")
        tool.setCheckable(True)
        QShortcut(QKeySequence(key), self, tool.toggle)
        return tool

    def _lay_out(self) -> None:
        left = panel(
            *(heading("Set of strokes"), self.set_box, 6, self.classes, 6),
            *(labelled("Rule", self.rule), self.options, self.measure, self.advice, None),
        )
        undo = icon_button("undo", "Undo", self._state.undo.undo)
        fit = icon_button("fit-to-screen-outline", "Fit the image (0)", self.canvas.fit)
        tools = self.brush, self.eraser, undo, 10, self.outlines, self.doubt, 10, fit
        export = export_button(self._state, self.canvas, "Outlines")
        middle = column(row(self.title, None, *tools, export, spacing=2), self.view, margin=10)
        right = frame(column(self.most_uncertain, self.grid, margin=8), "canvas")
        self.arrange(left, frame(middle, "canvas"), right)
        self.setSizes([240, 900, 250])

    def _connect(self) -> None:
        state, canvas = self._state, self.canvas
        for place in range(9):
            QShortcut(QKeySequence(str(place + 1)), self, partial(self.classes.choose, place))
        for key, step in (("[", -1), ("]", 1)):
            QShortcut(QKeySequence(key), self, partial(self._resize_brush, step))
        self.brush.valueChanged.connect(canvas.set_brush)
        self.outlines.toggled.connect(partial(canvas.show_layer, "outlines"))
        self.doubt.toggled.connect(partial(canvas.show_layer, "doubt"))
        self.eraser.toggled.connect(self._take_class)
        self.classes.chosen.connect(self._drop_eraser)
        self.rule.currentIndexChanged.connect(self._change_rule)
        self._state.models_changed.connect(self._list_rules)
        canvas.painted.connect(self._sets.paint)
        self.outliner.changed.connect(self._speak)
        state.requests.start_class.connect(self._start_class)
        for signal in (self._sets.loaded, state.subject_changed, state.contrast_changed):
            signal.connect(self._follow)
        self._take_class()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()
        self.canvas.setFocus(Qt.FocusReason.OtherFocusReason)

    def hideEvent(self, event: QHideEvent) -> None:
        self.outliner.rest()

    def _resize_brush(self, step: int) -> None:
        self.brush.setValue(self.brush.value() + step * self.brush.singleStep())

    def _drop_eraser(self) -> None:
        self.eraser.setChecked(False)
        self._take_class()

    def _take_class(self) -> None:
        self.canvas.number = 0 if self.eraser.isChecked() else self.classes.number

    def _change_rule(self) -> None:
        self._sets.change(rule=self.rule.currentData())

    def _field(self) -> Field | None:
        """Take the current image; or else stay where it is; or else start on a painted one."""
        state, shown = self._state, self.outliner.field
        wishes = [state.subject and state.subject.item, shown and shown.item]
        wishes += [field.item for field in self._sets.now.strokes]
        wishes += state.contents.items[:1]
        found = (state.collection.find(one) for one in wishes if one and state.collection)
        return next(map(Field.of, filter(None, found)), None)

    def _follow(self) -> None:
        if not self.isVisible():
            return
        with QSignalBlocker(self.rule):
            rule = self._sets.now.rule
            self.rule.setPlaceholderText(displayable(rule))  # which shows if it has gone
            self.rule.setCurrentIndex(self.rule.findData(rule))
        self._list_images()
        if field := self._field():
            self.outliner.follow(field)
            self._highlight(field)
        self._speak()

    def _list_images(self) -> None:
        items = self._state.contents.items
        found = (items.place(field.item) for field in self._sets.now.strokes)
        painted = sorted(place for place in found if place is not None)
        key, (old_key, *listed) = self._sets.now.key, self._listed
        if [items, painted] != listed:
            self._listed, rest = (
                (key, items, painted),
                np.setdiff1d(items.field_places, painted, True),
            )
            notes = dict.fromkeys(painted, ("Painted", ""))
            cells = Cells(items, np.append(painted, rest).astype(int), notes.get)
            self.grid.set_cells(cells, keep_place=key == old_key)

    def _highlight(self, field: Field) -> None:
        if not self.grid.current or Field.of(self.grid.current.item) != field:
            self.grid.select(next(iter(rows_of(self.grid.cells, [field.item])), -1))

    def _speak(self) -> None:
        model, field, has_images = self._sets.model, self.canvas.field, self._state.contents.items
        if not has_images:
            self.view.say(
                "No images yet", _ABOUT, ("Open a folder…", self._state.requests.choose_folder.emit)
            )
        elif self.outliner.unreadable:
            self.view.say("This image cannot be shown", self.outliner.unreadable)
        else:
            self.view.show_content()
        self.title.setText(field.id if field and has_images else "")
        for control in (self.set_box, self.classes, self.rule):
            control.setEnabled(bool(has_images))
        self.measure.setEnabled(model.phase is not TrainingPhase.UNTRAINED)
        self.most_uncertain.setEnabled(model.segmenter is not None)
        self.options.refresh()
        self.advice.setText(self.outliner.problem or self._advice())

    def _advice(self) -> str:
        model, strokes = self._sets.model, self._sets.now
        if problem := rule_problem(strokes.rule):
            return problem
        if model.phase is TrainingPhase.UNTRAINED:
            bare = [name for n, name in strokes.classes.items() if n not in strokes.counts]
            text = f"Paint a stroke on {bare[0]}." if bare else "Add a class."
            text += " Outlines appear once two classes have paint. Scroll to zoom, and drag with "
            text += "the right button to move."
        else:
            text = "Paint where the outlines are wrong.\n\n"
            text += (
                model.options.summary
                if model.phase is TrainingPhase.CHOSEN
                else "Choosing the options…"
            )
        return "\n\n".join([text, *(one.sentence for one in strokes.unused[:3])])

    def _find_most_uncertain(self) -> None:
        trainer, segmenter = self.outliner.trainer, self._sets.model.segmenter
        items, painted = self._state.contents.items, self._sets.now.strokes

        def work(progress: Progress) -> Iterator[Field]:
            assert segmenter is not None
            fields = fields_of(items[(places := items.field_places)[:: len(places) // 1000 + 1]])
            yield trainer.most_uncertain(
                segmenter, [f for f in fields if f not in painted] or fields, progress
            )

        def show(field: Field) -> None:
            self.doubt.setChecked(True)
            self._state.show(Subject.of(field.item))

        if segmenter is not None and items:
            self._state.jobs.start("most_uncertain", work, show)

    def _start_class(self, item: Item, area: Area) -> None:
        def add(name: str) -> None:
            self._sets.add_class(name, dab_of_area(item, area))

        ask_name(self, "Start a class", "Name of the class that this region shows", [], "", add)

    def _list_rules(self) -> None:
        """The set keeps its rule, even if that has gone."""
        with QSignalBlocker(self.rule):
            refill(self.rule, ((name, *words) for name, words in rules().items()))
            self.rule.setCurrentIndex(self.rule.findData(self._sets.now.rule))

    def as_python(self) -> object:
        strokes = self._sets.now
        call = Call("lookalike.segment", COLLECTION, strokes.name)
        return call if len(strokes.counts) > 1 else None
