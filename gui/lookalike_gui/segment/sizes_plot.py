"""The distribution of one class's objects' diameters, by label."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal

from lookalike.segmentation import Objects, pooled
from lookalike_gui.segment.canvas import class_colour
from lookalike_gui.state import State
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import displayable, group_name

_N_BINS, _MOST_LINES = 20, 6


class SizesPlot(Plot):
    """Bars for all the whole objects, and a line for each label's."""

    chosen = Signal(float, float)
    """The least and the greatest diameter of the bar that was clicked."""

    def __init__(self, state: State) -> None:
        super().__init__(state, "Sizes by label", "Diameter", "Objects (%)")
        self.edges, self._unit = np.empty(0), 1.0
        self.bars = pg.BarGraphItem(x=[0], height=[0], width=1, pen=None)
        self.item.addItem(self.bars)
        self.item.setLimits(yMin=0)
        self.add_legend(3)
        self.view.scene().sigMouseClicked.connect(self._choose)

    def _choose(self, event: Any) -> None:
        place = np.searchsorted(self.edges, self.item.vb.mapSceneToView(event.scenePos()).x())
        if 0 < place < len(self.edges):
            self.chosen.emit(*(self.edges[place - 1 : place + 1] / self._unit).tolist())

    def show_sizes(
        self, groups: Mapping[str | None, Objects], is_physical: bool, number: int
    ) -> None:
        self._unit, whole = 1e6 if is_physical else 1, pooled(groups.values())
        [top] = whole.diameter_percentiles([100]) or [1 / self._unit]
        self.edges = np.linspace(0, 1.02 * top * self._unit, _N_BINS + 1)

        def heights(objects: Objects) -> Any:
            counts = np.histogram(
                objects.diameter * self._unit, self.edges, weights=objects.weight
            )[0]
            return 100 * counts / (objects.weight.sum() or 1)

        (colour := class_colour(number)).setAlpha(110)
        middles, width = (self.edges[1:] + self.edges[:-1]) / 2, 0.92 * self.edges[1]
        self.bars.setOpts(x=middles, height=heights(whole), width=width, brush=colour, pen=None)
        sized = [(label, objects) for label, objects in groups.items() if objects.weight.sum()]
        lines = [
            Series(displayable(group_name(label, len(groups))), middles, heights(objects), style)
            for style, (label, objects) in enumerate(sized[:_MOST_LINES])
        ]
        axis = f"Diameter ({'µm' if is_physical else 'pixels'})"
        self.set_labels(axis if lines else "No object lies wholly within its image", "Objects (%)")
        self.set_series(lines)
