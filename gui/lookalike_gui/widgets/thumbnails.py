"""Thumbnails, decoded and scaled off the GUI thread, and only for what is on screen."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QPixmap, QPixmapCache

from lookalike.images import more_contrast
from lookalike.items import Item
from lookalike.jobs import Progress
from lookalike_gui.state import State
from lookalike_gui.widgets.pictures import paint_rounded, to_qimage

_BATCH, _MOST_WANTED = 8, 600
_Batch = list[tuple[tuple[str, str], QImage]]  # each image, with the keys to cache it under


def _fitted(image: QImage, room: QSize, ratio: float) -> QImage:
    size = image.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
    size = size.expandedTo(QSize(2, 2))
    result = QImage(size * ratio, QImage.Format.Format_ARGB32_Premultiplied)
    result.setDevicePixelRatio(ratio)
    result.fill(Qt.GlobalColor.transparent)
    with QPainter(result) as painter:
        paint_rounded(painter, QRectF(0, 0, size.width(), size.height()), image)
    return result


def _sized(key: str, room: QSize, ratio: float, contrast: float) -> str:
    return f"{key}/{room.width()}x{room.height()}@{ratio}+{contrast}"


class ThumbnailLoader(QObject):
    """Serves thumbnails from a cache, and loads the missing ones in a job."""

    loaded = Signal()

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._kind = state, f"thumbnails {id(self)}"
        self._wanted: dict[str, Item] = {}
        self._asked: set[str] = set()
        self._size = (QSize(), 1.0, 0.0)
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._load)
        state.jobs.changed.connect(self._carry_on)
        state.contrast_changed.connect(self.loaded)

    def get(self, item: Item, room: QSize, ratio: float) -> QPixmap | None:
        """The thumbnail at this size; or, while that loads, at its last size if it had one."""
        key, pixmap = item.picture.key, QPixmap()
        size = (room, ratio, self._state.contrast)
        if QPixmapCache.find(_sized(key, *size), pixmap):
            return pixmap
        if size != self._size:
            self._size = size
            self._asked.clear()
        if key not in self._asked:
            self._wanted[key] = item
            self._timer.start()
        return pixmap if QPixmapCache.find(key, pixmap) else None

    def _carry_on(self, kind: str) -> None:
        if kind == self._kind and kind not in self._state.jobs.running:
            self._asked.clear()
            if self._wanted:
                self._timer.start()

    def _load(self) -> None:
        collection, (room, ratio, contrast) = self._state.collection, self._size
        if collection is None or not self._wanted or self._kind in self._state.jobs.running:
            return
        # After a quick scroll, only the last that were asked for are still on screen.
        wanted, self._wanted = dict(list(self._wanted.items())[-_MOST_WANTED:]), {}
        items, self._asked = list(wanted.values()), set(wanted)

        def work(_: Progress) -> Iterator[_Batch]:
            for start in range(0, len(items), _BATCH):
                found = collection.thumbnails(items[start : start + _BATCH])
                yield [
                    (
                        (item.picture.key, _sized(item.picture.key, room, ratio, contrast)),
                        _fitted(to_qimage(more_contrast(pixels, contrast)), room, ratio),
                    )
                    for item, pixels in found
                ]

        self._state.jobs.start(self._kind, work, self._keep, every_result=True)

    def _keep(self, batch: _Batch) -> None:
        for keys, image in batch:
            pixmap = QPixmap.fromImage(image)
            for key in keys:
                QPixmapCache.insert(key, pixmap)
        if batch:
            self.loaded.emit()
