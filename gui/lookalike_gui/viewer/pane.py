"""One of the viewer's pictures, which loads as much detail as its zoom calls for."""

from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent

from lookalike.items import read_source
from lookalike_gui.contents import Subject
from lookalike_gui.state import State
from lookalike_gui.widgets.region import RegionPicture
from lookalike_gui.widgets.zoom import load_pyramid, paint_scale_bar

_FULL_SIDE = 16_000  # a picture this large already takes a gigabyte to show


class Pane(RegionPicture):
    def __init__(self, state: State, name: str) -> None:
        super().__init__(name)
        self._state, self._kind = state, f"viewer {name}"
        self.subject: Subject | None = None
        self._side, self._is_stale = 0, True
        self._outside_size: float | None = None
        self.setToolTip("")
        self.take_tool(None)
        self.changed.connect(self.show_area)
        state.contents_changed.connect(self.update)

    def show_subject(self, subject: Subject, pixel_size: float | None = None) -> None:
        """Show a picture. `pixel_size` is what the user typed for an outside image."""
        if subject.same_as(self.subject):
            return
        self.subject, item, screen = subject, subject.item, self.screen()
        self.full_size = QSize(item.picture.width, item.picture.height) if item else QSize()
        self.show_area(None)
        self.set_overlay(None)
        fitted = round(
            max(screen.size().width(), screen.size().height()) * screen.devicePixelRatio()
        )
        self._load(fitted if item else _FULL_SIDE, anew=True)
        self._sharpen()
        self._measure(subject, pixel_size)

    def _measure(self, subject: Subject, typed: float | None) -> None:
        self._outside_size, source = typed, subject.source
        self._state.jobs.cancel(kind := f"{self._kind} size")
        if isinstance(source, Path) and typed is None:
            self._state.jobs.start(
                kind,
                lambda _: [read_source(source, 1).reading.pixel_size],
                self._take_size,
                on_error=lambda _: None,  # loading the picture says why
            )

    def _take_size(self, metres: float | None) -> None:
        self._outside_size = metres
        self.update()

    @property
    def pixel_size(self) -> float | None:
        item = self.subject and self.subject.item
        return self._state.as_it_is_now(item).pixel_size if item else self._outside_size

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if (size := self.pixel_size) and not self._is_stale:
            per_point = size * self.devicePixelRatioF() / self.magnification
            with QPainter(self) as painter:
                paint_scale_bar(painter, self.area() & QRectF(self.rect()), per_point)

    def look_at(self, zoom: float, centre: QPointF) -> None:
        super().look_at(zoom, centre)
        self._sharpen()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.moved.emit()

    def _sharpen(self) -> None:
        longest = max(self.full_size.width(), self.full_size.height())
        if self.zoom > 1 and self._side < min(longest, _FULL_SIDE):
            self._load(_FULL_SIDE, anew=False)

    def _load(self, side: int, *, anew: bool) -> None:
        assert self.subject is not None
        state, source = self._state, self.subject.source
        collection, contrast = state.collection, state.contrast
        self._side, self._is_stale = side, anew or self._is_stale
        state.jobs.start(
            self._kind, lambda _: load_pyramid(source, collection, side, contrast), self._take
        )

    def _take(self, levels: list[QImage]) -> None:
        """A thumbnail comes first, and never replaces a sharper view of its own picture."""
        if self._is_stale or levels[0].width() >= self.image.width():
            self._is_stale = False
            self.set_levels(levels)
            self.moved.emit()
