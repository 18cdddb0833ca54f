"""A plot of a density over two features."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from lookalike.images import Array
from lookalike_gui.state import State
from lookalike_gui.widgets.plot import Plot

DENSITY = "Density over two features (log scale)"
_DECADES = 4  # of density, from the darkest colour to the brightest


class DensityPlot(Plot):
    def __init__(self, state: State) -> None:
        super().__init__(state, DENSITY, "", "")
        self.grid: tuple[Array, Array, Array] | None = None
        self._image = pg.ImageItem(axisOrder="row-major", colorMap=pg.colormap.get("magma"))
        self.item.addItem(self._image)

    def show_density(self, x: Array, y: Array, density: Array) -> None:
        self.grid = (x, y, density)
        shades = np.log10(np.maximum(density / max(density.max(), 1e-300), 10.0**-_DECADES))
        area = QRectF(x[0], y[0], x[-1] - x[0], y[-1] - y[0])
        self._image.setImage(shades, levels=(-_DECADES, 0), rect=area)
        self.item.setRange(area, padding=0)

    def table(self) -> Iterator[Sequence[object]]:
        yield [*self.labels, "Density"]
        if self.grid is not None:
            x, y, density = self.grid
            for (up, across), value in np.ndenumerate(density):
                yield [float(x[across]), float(y[up]), float(value)]
