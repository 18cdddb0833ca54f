"""Above the pictures: how the selected one was made, its filters, the brushes, and the views."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from lookalike.images import Array
from lookalike.sampling import SamplingRun, filter_switches
from lookalike_gui.sample import captions
from lookalike_gui.sample.canvas import PaintableCard
from lookalike_gui.sample.pictures import PicturesView
from lookalike_gui.sample.runs import RunModel
from lookalike_gui.widgets.layout import Part, icon_button, icon_menu, row
from lookalike_gui.widgets.text import Line

# name: (icon, title, tooltip)
_BRUSHES = {
    "freeze": (
        "snowflake",
        "Freeze",
        "Paint on the sample to keep a part as it is, or on the original to copy a part in (Z).\n"
        "The right button thaws.",
    ),
    "scramble": ("blur", "Scramble", "Paint noise on the sample, and watch it heal (X)"),
}
_VIEWS = {
    "beside": ("view-split-vertical", "Beside the original (1)"),
    "flick": ("crop-square", "Alone, to flick to the original and back (2)"),
    "all": ("view-grid-outline", "All samples (3)"),
}
_WIDE = 44  # heights of a line: from this width, the brushes are named


class RunToolbar(QWidget):
    def __init__(self, model: RunModel, pictures: PicturesView) -> None:
        super().__init__()
        self._model, self._pictures = model, pictures
        self.brush: str | None = None
        self.title, self.recipe = Line(role="strong"), Line(role="muted")
        self.brushes: dict[str, QToolButton] = {}
        for name, (icon, title, tip) in _BRUSHES.items():
            tool = self.brushes[name] = icon_button(icon, title, partial(self.toggle_brush, name))
            tool.setToolTip(tip)
        self.thaw = icon_button("snowflake-melt", "Thaw everything", self._thaw_all)
        self.filters = icon_menu("filter-variant", "Switch filters off, and watch what is lost")
        self.filters.menu().aboutToShow.connect(self._list_filters)
        self.views = {
            name: icon_button(icon, title, partial(pictures.set_view, name))
            for name, (icon, title) in _VIEWS.items()
        }
        for tool in (*self.brushes.values(), *self.views.values()):
            tool.setCheckable(True)
        tools: list[Part] = [
            self.thaw,
            self.filters,
            *self.brushes.values(),
            12,
            *self.views.values(),
        ]
        layout = row(4, self.title, 8, self.recipe, 8, *tools, spacing=2)
        layout.setStretchFactor(self.recipe, 1)
        self.recipe.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(layout)
        for canvas in (pictures.original, pictures.large):
            canvas.painted.connect(partial(self._paint, canvas))
        pictures.view_changed.connect(self._follow_view)
        model.changed.connect(self._follow)
        self._follow_view()

    def resizeEvent(self, event: QResizeEvent) -> None:
        named = self.width() > _WIDE * self.fontMetrics().height()
        for name, tool in self.brushes.items():
            tool.setText(_BRUSHES[name][1] if named else "")
            styles = Qt.ToolButtonStyle
            tool.setToolButtonStyle(
                styles.ToolButtonTextBesideIcon if named else styles.ToolButtonIconOnly
            )

    def toggle_brush(self, name: str) -> None:
        self.brush = None if name == self.brush else name
        self._follow_brush()
        self._pictures.set_view("beside" if self._pictures.view == "all" else self._pictures.view)

    def _follow_view(self) -> None:
        for name, tool in self.views.items():
            tool.setChecked(name == self._pictures.view)
        if self._pictures.view == "all":
            self.brush = None
            self._follow_brush()
        self._follow()

    def _follow_brush(self) -> None:
        for name, tool in self.brushes.items():
            tool.setChecked(name == self.brush)
        self._pictures.large.set_brush(self.brush is not None)
        self._pictures.original.set_brush(self.brush == "freeze")

    def _paint(self, canvas: PaintableCard, part: Array, erasing: bool) -> None:
        pictures, sample = self._pictures, self._model.chosen
        if sample is None:
            return
        if erasing:
            if (sample.frozen & part).any():
                self._change(SamplingRun.thaw, part)
        elif self.brush == "scramble":
            if pictures.flicked:
                pictures.flick()
            self._change(SamplingRun.scramble, part)
        else:
            self._change(
                SamplingRun.paste
                if canvas is pictures.original or pictures.flicked
                else SamplingRun.freeze,
                part,
            )

    def _list_filters(self) -> None:
        menu, sample = self.filters.menu(), self._model.chosen
        menu.clear()
        if sample is None:
            return
        code = sample.target.representation
        for names, noun in zip(filter_switches(code), ("filters", "scale"), strict=True):
            for name in names:
                title = "LoG" if name == "log" else captions.capitalised(name)
                without = code.without ^ {name}
                action = menu.addAction(f"{title} {noun}", partial(self._switch_filters, without))
                action.setCheckable(True)
                action.setChecked(name not in code.without)
                action.setEnabled(bool(replace(code, without=without).kept_filters.any()))
            menu.addSeparator()
        menu.addAction("All on", partial(self._switch_filters, frozenset())).setEnabled(
            bool(code.without)
        )

    def _switch_filters(self, without: frozenset[str]) -> None:
        self._model.change(lambda run: run.switch_filters(without), play=True)

    def _thaw_all(self) -> None:
        if sample := self._model.chosen:
            self._change(SamplingRun.thaw, np.ones_like(sample.frozen))

    def _change(self, paint: Callable[[SamplingRun, Array], None], part: Array) -> None:
        """A sample that had ended goes on by itself, to heal. One that was paused waits."""
        model = self._model
        ended = model.shown[model.selected].finished
        model.change(lambda run: paint(run, part), play=ended or model.running)

    def _follow(self) -> None:
        if sample := self._model.chosen:
            has_headings = self._pictures.view == "all"
            self.title.setText(self._model.entry.name if has_headings else sample.target.title)
            self.recipe.setText(captions.recipe(sample, self._model.entry, dated=False))
            self.filters.setVisible(any(filter_switches(sample.target.representation)))
            self.thaw.setVisible(bool(sample.frozen.any()))
