"""One small chart of the wall. Any thread may shape it, so that the window's only has to paint."""

from typing import NamedTuple, Self

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QImage, QPainterPath

from lookalike.images import Array, Pixels
from lookalike_gui.widgets.pictures import to_qimage


class Miniature(NamedTuple):
    """The original's bars and the sample's line, in a unit square with y upwards."""

    bars: QPainterPath
    line: QPainterPath
    icon: QImage | None

    @classmethod
    def of(cls, wanted: Array, drawn: Array, picture: Pixels | None = None) -> Self:
        values = np.array([wanted, drawn], float)
        low, high = min(values.min(), 0), max(values.max(), 1e-9)
        (tops, heights), zero = (values - low) / (high - low), [-low / (high - low)]
        sides = np.arange(len(tops) + 1) / len(tops)
        middles = np.concatenate([[0], (sides[1:] + sides[:-1]) / 2, [1]])
        return cls(
            pg.arrayToQPath(sides.repeat(2), np.concatenate([zero, tops.repeat(2), zero])),
            pg.arrayToQPath(middles, np.concatenate([heights[:1], heights, heights[-1:]])),
            None if picture is None else to_qimage(picture),
        )
