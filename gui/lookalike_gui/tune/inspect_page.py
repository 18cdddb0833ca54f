"""The current image's model, opened up (Fig. 3)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QGridLayout

from lookalike.exporting import (
    Call,
    Expression,
)
from lookalike.items import read_query
from lookalike.jobs import Progress
from lookalike.settings import MAX_DIMENSION
from lookalike.tuning import InspectedMixture, inspect
from lookalike_gui.state import State
from lookalike_gui.theme import category_colour
from lookalike_gui.widgets.layout import Workspace, column, frame, heading, labelled, number, panel
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.plot import DENSITY, DensityPlot, Plot, Series
from lookalike_gui.widgets.subject import SubjectCard
from lookalike_gui.widgets.text import Line, Text

_ABOUT = (
    "Search knows an image only as a few Gaussians over the features of its 8×8 patches. "
    "Each Gaussian takes charge of one kind of patch."
)
_FIRST_FEATURE = "With the DCT, feature 1 is a patch's brightness, so this is nearly a histogram."


class InspectPage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.inspection: InspectedMixture | None = None
        self.across, self.up = number(1, 1, MAX_DIMENSION), number(2, 1, MAX_DIMENSION)
        self.owners = Picture("Which Gaussian owns each pixel")
        self.histogram, self.density = Plot(state, "Patches and model", "", ""), DensityPlot(state)
        self.histogram.add_legend(2)
        self.weights = Plot(state, "The Gaussians", "Gaussian", "Share of patches (%)")
        self.weights.setFixedHeight(220)
        self._features = Text(role="muted")
        grid = QGridLayout()
        grid.addLayout(
            column(Line(self.owners.accessibleName(), "heading"), self.owners), 0, 0, 1, 2
        )
        for index, plot in enumerate((self.histogram, self.density)):
            grid.addWidget(plot, 1, index)
            grid.setRowStretch(index, 1)
            grid.setColumnStretch(index, 1)
        self.view = Placeholder(frame(column(grid, margin=12)))
        left = panel(
            heading("Model of"),
            SubjectCard(state),
            labelled("Feature across", self.across, "A coordinate of the mixture"),
            labelled("Feature up", self.up),
            Text(_FIRST_FEATURE, "muted"),
            None,
        )
        right = panel(self.weights, Text(_ABOUT, "muted"), self._features, None)
        self.arrange(left, self.view, right)
        self.across.valueChanged.connect(self._draw)
        self.up.valueChanged.connect(self._draw)
        state.subject_changed.connect(self._inspect)
        state.settings_changed.connect(self._inspect)

    def showEvent(self, event: QShowEvent) -> None:
        self._inspect()

    def _inspect(self) -> None:
        state, self.inspection = self._state, None
        subject, settings, items = state.subject, state.settings.now, state.contents.items
        state.jobs.cancel("inspect")
        if subject is None:
            self.weights.set_series([])
            step = ("Choose an image", lambda: state.requests.show_workspace.emit("Search"))
            self.view.say("What does Search see in an image?", _ABOUT, step)
        elif self.isVisible():
            self._features.setText(f"Search uses {settings.mixtures_title}.")

            def work(_: Progress) -> Iterator[InspectedMixture]:
                yield inspect(read_query(subject.source, items).pixels, settings)

            state.jobs.start("inspect", work, self._show, on_error=self._fail)

    def _fail(self, message: str) -> None:
        self.view.say("This image has no model", message)

    def _show(self, inspection: InspectedMixture) -> None:
        weights = inspection.mixture.weights
        colours = [category_colour(index) for index in range(len(weights))]
        rgb = np.array([QColor(colour).getRgb() for colour in colours])[:, :3]
        self.owners.set_image(to_qimage(inspection.painted(rgb)))
        width = min(18, 130 / len(weights))
        self.weights.set_series(
            [
                Series(f"Gaussian {k}", [k, k], [0, 100 * weight], role=colour, width=width)
                for k, (weight, colour) in enumerate(zip(weights, colours, strict=True), 1)
            ]
        )
        self.weights.item.setXRange(0.5, len(weights) + 0.5)
        for box in (self.across, self.up):
            box.setMaximum(len(inspection.samples))
        self.inspection = inspection
        self._draw()
        self.view.show_content()

    def _draw(self) -> None:
        if self.inspection is None:
            return
        across, up = self.across.value(), self.up.value()
        marginal = self.inspection.marginal(across - 1)
        x, y = marginal.histogram
        series = [Series("Patches", x, y, role="muted", width=1, band=(np.zeros_like(y), y))]
        for k, part in enumerate(marginal.components):
            line = Series(f"Gaussian {k + 1}", marginal.grid, part, role=category_colour(k))
            series.append(replace(line, width=1, in_key=False))
        series.append(Series("Model", marginal.grid, marginal.density, role="text"))
        self.histogram.set_labels(f"Feature {across}", "Density")
        self.histogram.set_series(series)
        self.density.view.setVisible(across != up)  # a feature has no density against itself
        self.density.title.setText(DENSITY if across != up else "Choose two different features")
        self.density.setEnabled(across != up)
        if across != up:
            self.density.set_labels(f"Feature {across}", f"Feature {up}")
            self.density.show_density(*self.inspection.joint(across - 1, up - 1))

    def as_python(self) -> object:
        if self.inspection is None or (subject := self._state.subject) is None:
            return None
        pixels = Call("collection.read_query", subject.source)
        return Call("lookalike.tuning.inspect", pixels, Expression("collection.settings"))
