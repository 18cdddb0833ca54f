"""Why sampling is not reconstruction, on images of two pixels (Fig. 3)."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent

from lookalike.images import MID_GREY
from lookalike.sampling import Toy, two_pixels
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import (
    Workspace,
    button,
    column,
    frame,
    heading,
    labelled,
    number,
    panel,
    row,
    slider,
)
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import Text

_N_SAMPLES, _N_SHOWN = 24, 6
_ABOUT = (
    "An image of two pixels is a point on this square. Its code is one number: how far along the "
    "dashed line it lies. Drag the cross to change the image."
)
_MORAL = (
    "The reconstruction is the one image on the dashed line with that code. But every image in the "
    "shaded band has the code too, and a sample is any one of them.\n\nWith 10,000 pixels and a "
    "code of 50 numbers the band has 9,950 dimensions, and nearly all of it is noise."
)


def _swatch(name: str) -> Picture:
    picture = Picture(name, smooth=False)
    picture.setFixedSize(76, 48)
    return picture


class ToyPage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._seed = state, 0
        self.toy: Toy | None = None
        self.pixels = number(190, 0, 255, 5), number(100, 0, 255, 5)
        self.angle, self.heat = slider("Direction", 35, 0, 180), slider("Temperature", 25, 0, 100)
        self.plot = Plot(state, "All images of two pixels", "First pixel", "Second pixel")
        self.plot.add_legend(2)
        box = self.plot.item.getViewBox()
        box.setAspectLocked(True)
        box.setRange(xRange=(0, 255), yRange=(0, 255), padding=0.02)
        self._band, self._dots = pg.ImageItem(), pg.ScatterPlotItem(size=8, pen=None)
        self._plus = pg.ScatterPlotItem(symbol="+", size=22, pen=None)
        self.cross = pg.TargetItem(symbol="x", size=22, label="Your image")
        for depth, part in enumerate((self._band, self._dots, self._plus, self.cross)):
            part.setZValue(depth * 2 - 1)
            box.addItem(part)
        self.original, self.reconstruction = _swatch("Your image"), _swatch("Reconstruction")
        self.samples = [_swatch(f"Sample {n + 1}") for n in range(_N_SHOWN)]
        self.code = Text(role="title")
        self.button = button("Draw again", self._next_seed, "primary")
        left = panel(
            heading("Two pixels"),
            Text(_ABOUT, "muted"),
            row(labelled("First pixel", self.pixels[0]), labelled("Second", self.pixels[1])),
            labelled("Direction of the line", self.angle, "The subspace"),
            labelled("Temperature", self.heat, "Equation 4's T"),
            self.button,
            None,
        )
        right = panel(
            self.code,
            row(self.original, Text("× Your image")),
            row(self.reconstruction, Text("+ Reconstruction")),
            Text("● Samples"),
            *(row(*self.samples[start : start + 3], None) for start in (0, 3)),
            Text(_MORAL, "muted"),
            None,
        )
        self.arrange(left, frame(column(self.plot, margin=12), "canvas"), right)
        for control in (*self.pixels, self.angle, self.heat):
            control.valueChanged.connect(self._compute)
        self.cross.sigPositionChanged.connect(self._drag)
        state.theme.changed.connect(self._restyle)

    def showEvent(self, event: QShowEvent) -> None:
        self._compute()

    def _next_seed(self) -> None:
        self._seed += 1
        self._compute()

    def _drag(self) -> None:
        for spin, value in zip(self.pixels, self.cross.pos(), strict=True):
            with QSignalBlocker(spin):
                spin.setValue(round(value))
        self._compute()

    def _compute(self) -> None:
        image = np.array([spin.value() for spin in self.pixels])
        with QSignalBlocker(self.cross):
            self.cross.setPos(*image.tolist())
        settings = self.angle.value(), 10 ** (self.heat.value() / 25), _N_SAMPLES, self._seed
        self._state.jobs.start("toy", lambda _: [two_pixels(image, *settings)], self._show)

    def _restyle(self) -> None:
        colour = self._state.theme.colour
        self._dots.setBrush(colour("series0"))
        self._plus.setBrush(colour("series1"))
        self.cross.setPen(colour("text"))
        self.cross.setBrush(colour("text"))
        self.cross.label().setColor(colour("text"))
        shades = [colour("series0", alpha).getRgb() for alpha in range(90)]
        self._band.setLookupTable(np.array(shades, np.uint8))

    def _show(self, toy: Toy) -> None:
        self.toy = toy
        self._band.setImage(toy.weights, levels=(0, 1), rect=(-0.5, -0.5, 256, 256))
        self._dots.setData(*toy.samples.T)
        self._plus.setData(*toy.reconstruction[:, None])
        x, y = MID_GREY + np.outer(toy.direction / np.abs(toy.direction).max(), [-127, 127])
        square = Series(
            "Square", [0, 255, 255, 0, 0], [0, 0, 255, 255, 0], 0, "disabled", 1, None, False
        )
        self.plot.set_series([square, Series("The subspace", x, y, style=1)])
        self.code.setText(f"Code: {toy.code:.0f}")
        images = (toy.image, toy.reconstruction, *toy.samples[:_N_SHOWN])
        for swatch, image in zip(
            (self.original, self.reconstruction, *self.samples), images, strict=True
        ):
            swatch.set_image(to_qimage(image[None]))
