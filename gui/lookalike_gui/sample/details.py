"""The selected sample: its verdict, how it was made, its plots, and what can be done with it."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QToolButton, QWidget

from lookalike.io import write_animation, write_png
from lookalike.sampling import SAMPLERS, Sample
from lookalike_gui.sample import captions
from lookalike_gui.sample.codes import CodeComparer, CodePart, as_steps
from lookalike_gui.sample.runs import RunModel
from lookalike_gui.state import State
from lookalike_gui.widgets.export import copy_as_python, save_as
from lookalike_gui.widgets.layout import button, column, frame, icon_button, menu_button, row
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import Text

_DISTANCE, _TEMPERATURE = "Distance", "Temperature"
_PLOT_MS = 250  # a plot that was painted with every frame would stall the pictures
_N_TICKS = 5
_DISTANCES = ("At the start", "Real neighbours", "This sample")


class SamplePlots(QWidget):
    """One full plot at a time: the distance, the temperature, or a part of the code."""

    def __init__(self, state: State, model: RunModel, comparer: CodeComparer) -> None:
        super().__init__()
        self._model, self._comparer = model, comparer
        self.wanted = _DISTANCE
        self.distance = Plot(state, "Distance", "Step", "Neighbours = 1")
        self.temperature = Plot(state, "Temperature", "Step", "T")
        self.code = Plot(state, "Coefficients", "Component", "Coefficient")
        self._plots = QStackedWidget()
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._list)
        for plot in (self.distance, self.temperature, self.code):
            self._plots.addWidget(plot)
            others = icon_button("chevron-down", "Other plots")
            others.setMenu(self.menu)
            others.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
            plot.tools.insertWidget(1, others)
        for plot in (self.distance, self.temperature):
            plot.use_log_scale()
        for plot in (self.distance, self.code):
            plot.add_legend(1)
        self._plots.setMinimumHeight(210)
        self.setLayout(column(self._plots))
        self._due = QTimer(self, singleShot=True, interval=_PLOT_MS)
        self._due.timeout.connect(self._draw)
        for signal in (model.changed, comparer.changed):
            signal.connect(self._follow)

    def show_chart(self, name: str) -> None:
        self.wanted = name
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def _follow(self) -> None:
        if not self._due.isActive():
            self._due.start()

    def _list(self) -> None:
        sample, code = self._model.chosen, (one.name for one in self._comparer.parts)
        is_heated = sample is not None and SAMPLERS[sample.sampler].has_temperature
        self.menu.clear()
        for name in (_DISTANCE, *([_TEMPERATURE] if is_heated else []), *code):
            self.menu.addAction(name, partial(self.show_chart, name))

    def _draw(self) -> None:
        """Draw the wanted plot, or the distance if this sample has no such plot."""
        if (sample := self._model.chosen) is None or not self.isVisible():
            return
        end = max(self._model.entry.run.last_step, 1)
        if part := next((one for one in self._comparer.parts if one.name == self.wanted), None):
            self._draw_code(part)
        elif self.wanted == _TEMPERATURE and SAMPLERS[sample.sampler].has_temperature:
            self._draw_temperature(sample, end)
        else:
            self._draw_distance(sample, end)

    def _draw_distance(self, sample: Sample, end: int) -> None:
        unit = sample.neighbour_distance or 1
        shares = [distance / unit for distance in sample.distances]
        limit = [sample.target.tolerance / unit] * 2
        self.distance.set_series(
            [
                Series("This sample", range(len(shares)), shares, role="accent"),
                Series("Neighbours", [0, end], [1, 1], 2, "muted", 1.5),
                Series("A match", [0, end], limit, 1, "good", 1.5),
            ]
        )
        self._plots.setCurrentWidget(self.distance)

    def _draw_temperature(self, sample: Sample, end: int) -> None:
        known = {step: t for step, t in enumerate(sample.temperatures) if t is not None}
        self.temperature.set_series([Series("T", [*known], [*known.values()], role="accent")])
        self.temperature.item.setXRange(0, end)
        self._plots.setCurrentWidget(self.temperature)

    def _draw_code(self, part: CodePart) -> None:
        labels, ticks, first = ("Component", "Coefficient"), None, 0.5
        if part.edges is not None:
            # Bins are drawn equally wide, whatever responses they span.
            labels, first = ("Response (grey levels)", "Pixels (%)"), 0
            places = np.unique(np.linspace(0.1, 0.9, _N_TICKS) * len(part.edges) // 1).astype(int)
            ticks = [[(place + 1, f"{round(float(part.edges[place]))}") for place in places]]
        if (part.name, labels) != (self.code.title.text(), self.code.labels):
            self.code.title.setText(part.name)
            self.code.set_labels(*labels)
            self.code.item.getAxis("bottom").setTicks(ticks)
        (x, wanted), (_, drawn) = as_steps(part.wanted), as_steps(part.drawn)
        original = Series("Original", x + first, wanted, role="disabled", width=4)
        self.code.set_series(
            [original, Series("Sample", x + first, drawn, role="accent", width=1.5)]
        )
        self._plots.setCurrentWidget(self.code)


class SampleDetails(QWidget):
    query_wanted = Signal(object)

    def __init__(self, state: State, model: RunModel, comparer: CodeComparer) -> None:
        super().__init__()
        self._state, self._model = state, model
        self.word, self.meaning = Text(role="title"), Text(role="muted")
        self.meaning.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.meaning.setMinimumHeight(3 * self.fontMetrics().lineSpacing())  # so the rest stays put
        self.values = [Text(role="strong", wrap=False) for _ in _DISTANCES]
        pairs = zip(_DISTANCES, self.values, strict=True)
        rows = (row(Text(name, wrap=False), None, value) for name, value in pairs)
        self._distances = frame(column(*rows, spacing=2))
        self.rank = Text(role="strong", wrap=False)
        self._rank_row = frame(row(Text("Original's rank", wrap=False), None, self.rank))
        self.recipe = Text(role="muted")
        self.query = button("Use as query", lambda: self.query_wanted.emit(model.chosen))
        menu = QMenu(self)
        menu.addAction("Picture (PNG)…", self._export_picture)
        menu.addAction("Animation (GIF)…", self._export_animation)
        menu.addAction("Copy as Python", partial(copy_as_python, state, self))
        self.export = menu_button("Export", menu)
        self.charts = SamplePlots(state, model, comparer)
        actions = row(self.query, self.export)
        layout = column(
            self.word,
            self.meaning,
            self._distances,
            self._rank_row,
            actions,
            self.charts,
            self.recipe,
        )
        layout.setStretchFactor(self.charts, 1)
        self.setLayout(layout)
        model.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        model, sample = self._model, self._model.chosen
        self.setVisible(sample is not None)
        if sample is None:
            return
        word, role = captions.verdict(sample)
        self.word.setText(word)
        self.word.set_role("title" if role == "muted" else role)
        self.meaning.setText(captions.meaning(sample, model.row))
        self.recipe.setText(captions.recipe(sample, model.entry, dated=True))
        distances = (sample.start_distance, sample.neighbour_distance, sample.distance)
        for label, distance in zip(self.values, distances, strict=True):
            label.setText(captions.figure(distance))
        rivals, rank = sample.target.rivals, sample.original_rank
        self._rank_row.setVisible(rivals is not None)
        self.rank.setText(
            f"{rank:,} of {len(rivals) + 1:,}" if rivals is not None and rank else "…"
        )
        self._rank_row.setToolTip(sample.query_result or "The finished sample is tried as a query.")
        self._distances.setToolTip(
            f"Distances between codes. Real neighbours are {sample.target.neighbours}, each from\n"
            f"its nearest. A match is within {captions.figure(sample.target.tolerance)}."
        )

    def _export_picture(self) -> None:
        if sample := self._model.chosen:
            save_as(self, self._state, "Sample", "png", partial(write_png, sample.image))

    def _export_animation(self) -> None:
        if sample := self._model.chosen:

            def write(path: Path) -> None:
                job = partial(write_animation, sample.original, sample.pictures, path)
                self._state.jobs.save(job)

            save_as(self, self._state, "Sample", "gif", write)
