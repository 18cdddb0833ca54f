"""One class's share of area by label: a dot for each image, and a bar at their mean."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics

from lookalike.segmentation import Segmentation, Segmented
from lookalike_gui.segment.canvas import class_colour
from lookalike_gui.state import State
from lookalike_gui.widgets.plot import Plot
from lookalike_gui.widgets.text import displayable, group_name

_MOST_DOTS, _LEAST_ROOM = 3000, 36


class SharesPlot(Plot):
    chosen = Signal(object)
    """The `Segmented` image whose dot was clicked."""

    def __init__(self, state: State) -> None:
        super().__init__(state, "Share of area by label", "", "Area (%)")
        self._groups: dict[str, list[Segmented]] = {}
        self._name, self._colour = "", QColor()
        self.bars = pg.BarGraphItem(x=[0], height=[0], width=0.7)
        self.dots = pg.ScatterPlotItem(size=7)
        for one in (self.bars, self.dots):
            self.item.addItem(one)
        self.dots.sigClicked.connect(self._choose)
        self.item.getViewBox().sigResized.connect(self._name_groups)
        self.restyle()

    def _choose(self, _: object, points: Any) -> None:
        self.chosen.emit(points[0].data())

    def show_shares(self, found: Segmentation, number: int) -> None:
        groups = found.by_label()
        self._groups = {group_name(label, len(groups)): images for label, images in groups.items()}
        self._name, self._colour = found.classes[number], class_colour(number)
        self.title.setText(f"Share of “{self._name}”, by label")
        self.restyle()

    def _shares(self, images: Sequence[Segmented]) -> list[float]:
        return [100 * image.shares[self._name] for image in images]

    def restyle(self) -> None:
        super().restyle()
        if not (groups := list(self._groups.values())):
            return
        step, theme = sum(map(len, groups)) // _MOST_DOTS + 1, self.state.theme
        places = [place for place, own in enumerate(groups) for _ in own[::step]]
        images = [image for own in groups for image in own[::step]]
        means, ground = [np.mean(self._shares(own)) for own in groups], QColor(self._colour)
        ground.setAlpha(90)
        edge = pg.mkPen(theme.colour("muted"), width=theme.pen_ratio(self))
        self.bars.setOpts(x=np.arange(len(groups)), height=means, brush=ground, pen=edge)
        spread = np.arange(len(places)) * 0.618 % 1 * 0.5 - 0.25
        heights = self._shares(images)
        self.dots.setData(places + spread, heights, data=images, brush=self._colour, pen=edge)
        slack = max(3 - len(groups), 0) / 2  # a lone bar should not fill the plot
        self.item.setXRange(-0.5 - slack, len(groups) - 0.5 + slack, padding=0)
        self.item.setYRange(0, max(1.08 * max(heights), 0.1), padding=0)
        self._name_groups()

    def _name_groups(self) -> None:
        room = self.item.getViewBox().width() / max(len(self._groups), 3)
        step, metrics = (
            int(_LEAST_ROOM // max(room, 0.01)) + 1,
            QFontMetrics(self.state.theme.font()),
        )
        whole, width = list(map(displayable, self._groups))[::step], int(step * room) - 2
        for mode in (Qt.TextElideMode.ElideRight, Qt.TextElideMode.ElideMiddle):
            if len(set(short := [metrics.elidedText(n, mode, width) for n in whole])) == len(whole):
                break
        names = [(step * place, name) for place, name in enumerate(short)]
        self.item.getAxis("bottom").setTicks([names, []])

    def table(self) -> Iterator[Sequence[object]]:
        yield "Label", "File", f"Share of {self._name} (%)"
        for label, images in self._groups.items():
            for image, share in zip(images, self._shares(images), strict=True):
                yield label, image.id, share
