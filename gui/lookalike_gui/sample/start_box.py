"""What samples start from: noise or a picture, on which a region can be painted to freeze it."""

from pathlib import Path

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from lookalike.items import Source
from lookalike.sampling import StartOptions
from lookalike_gui.state import State
from lookalike_gui.widgets.brush import Strokes
from lookalike_gui.widgets.layout import button, choice, column, labelled, menu_button, row
from lookalike_gui.widgets.picker import pick_item
from lookalike_gui.widgets.pictures import Picture, load_picture
from lookalike_gui.widgets.text import Text


class MaskPainter(Picture):
    """Dragging paints; dragging with the right button erases."""

    painted = Signal()

    def __init__(self) -> None:
        super().__init__("Picture to start from or freeze")
        self.strokes, self._last = Strokes(), QPointF()
        self.setFixedHeight(150)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def fill_middle(self) -> None:
        self.strokes.line(QPointF(0.5, 0.5), QPointF(0.5, 0.5), width=0.54)
        self._done()

    def clear(self) -> None:
        self.strokes.clear()
        self._done()

    def _done(self) -> None:
        self.update()
        self.painted.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last = self.share_at(event.position())
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        start, self._last = self._last, self.share_at(event.position())
        self.strokes.line(
            start, self._last, erase=bool(event.buttons() & Qt.MouseButton.RightButton)
        )
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._done()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            self.strokes.paint(painter, self.area())


class StartBox(QWidget):
    changed = Signal()

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._original: Source | None = None
        self._other: Source | None = None
        self.start = choice([("noise", "Noise", ""), ("picture", "This picture", "")])
        self.painter = MaskPainter()
        menu = QMenu(self)
        menu.addAction("The original", lambda: self.use(None))
        menu.addAction("From the collection…", lambda: pick_item(self, state, self.use))
        menu.addAction("From a file…", self._ask)
        self.picture = menu_button("Change the picture", menu)
        self.middle = button("Middle", self.painter.fill_middle)
        self.clear = button("Clear", self.painter.clear)
        self.middle.setToolTip("Freeze the middle")
        self.setLayout(
            column(
                labelled("Start from", self.start),
                self.painter,
                self.picture,
                Text("Paint on it to freeze that part in every sample.", "muted"),
                row(self.middle, self.clear),
            )
        )
        self.start.currentIndexChanged.connect(self.changed)
        self.painter.painted.connect(self.changed)
        state.collection_changed.connect(lambda: self.use(None))

    def _ask(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Start from or freeze an image")[0]:
            self.use(Path(path))

    def use(self, other: Source | None) -> None:
        self._other = other
        self._load()
        self.changed.emit()

    def set_original(self, original: Source) -> None:
        self._original = original
        self._load()

    @property
    def _source(self) -> Source | None:
        return self._original if self._other is None else self._other

    def _load(self) -> None:
        source, collection = self._source, self._state.collection
        if source is not None:
            self._state.jobs.start(
                "start picture",
                lambda _: load_picture(source, collection, 400, 0),
                self.painter.set_image,
                on_error=lambda _: self.painter.set_image(None),  # the rows say why
            )

    def value(self) -> StartOptions:
        mask = self.painter.strokes.mask
        start = self._source if self.start.currentData() == "picture" else None
        return StartOptions(start, mask, self._other) if mask.any() else StartOptions(start)
