"""One of a collection's files, as some settings would read, crop and cut it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from PySide6.QtCore import QLineF, QRectF, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent

from lookalike.collection import propose_margin
from lookalike.images import fit_within
from lookalike.io import DecodedImage
from lookalike.items import NO_MARGIN, Item, Layout, Listing
from lookalike.jobs import Progress
from lookalike_gui.state import State
from lookalike_gui.widgets.pictures import Picture, to_qimage

_SIDE = 900
KINDS: dict[str, Callable[[Item], object]] = {
    "A stack": lambda item: item.picture.frames > 1,
    "Channels": lambda item: item.picture.reading.channels,
    "Alpha": lambda item: item.picture.reading.has_alpha,
    "A deep image": lambda item: item.picture.reading.bulks,
    "Colour": lambda item: item.picture.colour,
}


def telling_files(items: Listing, current: Item | None) -> dict[str, Item]:
    """Find a file of each kind that some setting bears on, by the kind's name."""
    proposal = propose_margin(items)
    found = {
        "A data bar": items[int(proposal.files[0])] if proposal else None,
        "The current image": current,
    }
    some = [*items.unusual_files(), *items[:: len(items) // 1000 + 1]]
    found |= {name: next(filter(is_one, some), None) for name, is_one in KINDS.items()}
    found["The first image"] = next(iter(items), None)
    return {name: item for name, item in found.items() if item is not None}


class ReadingPreview(Picture):
    """A picture of one file, with its margin shaded and its tiles ruled."""

    loaded = Signal()

    def __init__(self, state: State) -> None:
        super().__init__("How a file is read, cropped and cut")
        self._state, self._layout = state, Layout()
        self._asked: object = None
        self.file: DecodedImage | None = None
        self.problem = ""
        self.setMinimumSize(340, 260)

    def show_file(self, item: Item, layout: Layout) -> None:
        def work(_: Progress) -> Iterator[tuple[DecodedImage, QImage]]:
            image = layout.levelled(layout.whole(item.path, _SIDE**2, item.page))
            small = fit_within(image.pixels, _SIDE)
            yield replace(image, pixels=small), to_qimage(small)

        self._layout = layout
        self.update()
        asked = item, replace(layout, tiles=(1, 1), margin=NO_MARGIN, native=False, pixel_size=None)
        if asked != self._asked:
            self._asked = asked
            self._state.jobs.start("layout", work, self._take, on_error=self._fail)

    def _take(self, loaded: tuple[DecodedImage, QImage]) -> None:
        self.file, self.problem = loaded[0], ""
        self.set_image(loaded[1])
        self.loaded.emit()

    def _fail(self, message: str) -> None:
        self.file, self.problem = None, message
        self.set_image(None)
        self.loaded.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.file is None:
            return
        area, (rows, columns) = self.area(), self._layout.tiles
        margin = self._layout.margin_of(self.file.reading)
        top, right, bottom, left = (n * area.width() / self.file.width for n in margin)
        kept, shade = area.adjusted(left, top, -right, -bottom), QPainterPath()
        kept = kept if kept.isValid() else QRectF()
        shade.addRect(area)
        shade.addRect(kept)
        with QPainter(self) as painter:
            painter.fillPath(shade, QColor(200, 40, 40, 150))
            painter.setPen(QColor(255, 215, 70))
            for y in (kept.top() + kept.height() * n / rows for n in range(1, rows)):
                painter.drawLine(QLineF(kept.left(), y, kept.right(), y))
            for x in (kept.left() + kept.width() * n / columns for n in range(1, columns)):
                painter.drawLine(QLineF(x, kept.top(), x, kept.bottom()))
