"""What lies over the picture on the canvas: doubt, outlines and paint."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QImage

from lookalike.images import Array
from lookalike.io import PALETTE, outlined
from lookalike_gui.widgets.pictures import with_alpha

_TINT = 0.1
_PAINT = np.column_stack([PALETTE, 215 * (np.arange(256) > 0)]).astype(np.uint8)
_DOUBT = np.array([(255, 40, 90, round(0.75 * level)) for level in range(256)], np.uint8)


def _coloured(table: Array, numbers: Array) -> Array:
    return np.asarray(table.view(np.uint32)[numbers].view(np.uint8))


def _sampled(start: float, extent: float, count: int, side: int) -> Array:
    shares = start + (np.arange(count) + 0.5) * extent / count
    return np.asarray((shares * side).astype(int).clip(0, side - 1))


_LOOKS: dict[str, Callable[[Array], Array]] = {
    "outlines": lambda numbers: outlined(numbers, _TINT),
    "doubt": lambda levels: _coloured(_DOUBT, levels),
    "paint": lambda numbers: _coloured(_PAINT, numbers),
}


class Layers:
    """Each is an array at the picture's own size, of which only the part in view is coloured."""

    def __init__(self, paint: Array) -> None:
        self.arrays: dict[str, Array] = {
            name: np.zeros(paint.shape, np.uint8) for name in ("outlines", "doubt")
        }
        self.arrays["paint"] = paint
        self._drawn: dict[str, tuple[object, QImage]] = {}

    def outdate(self, *names: str) -> None:
        for name in names:
            self._drawn.pop(name, None)

    def image(self, name: str, part: QRectF, size: QSize) -> QImage:
        """Draw a part of a layer, which is given in shares of its sides, at a size."""
        if (view := (part, size)) != self._drawn.get(name, [None])[0]:
            array = self.arrays[name]
            rows = _sampled(part.top(), part.height(), size.height(), array.shape[0])
            columns = _sampled(part.left(), part.width(), size.width(), array.shape[1])
            self._drawn[name] = view, with_alpha(_LOOKS[name](array[rows].take(columns, axis=1)))
        return self._drawn[name][1]
