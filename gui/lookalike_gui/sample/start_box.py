"""What samples start from: noise or a picture, on which a region can be painted to freeze it."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from lookalike.items import Source
from lookalike.sampling import StartOptions
from lookalike_gui.state import State
from lookalike_gui.widgets.brush import MaskPainter
from lookalike_gui.widgets.grid import pick_item
from lookalike_gui.widgets.layout import button, choice, column, labelled, menu_button, row
from lookalike_gui.widgets.pictures import load_picture
from lookalike_gui.widgets.text import Text


class StartBox(QWidget):
    changed = Signal()

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._original: Source | None = None
        self._other: Source | None = None
        self._value: StartOptions | None = None
        self.changed.connect(self._forget_value)
        self.start = choice([("noise", "Noise", ""), ("picture", "This picture", "")])
        self.painter = MaskPainter("Picture to start from or freeze")
        self.painter.setFixedHeight(150)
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
        if original is not self._original:
            self._original, self._value = original, None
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

    def _forget_value(self) -> None:
        self._value = None

    def value(self) -> StartOptions:
        """Return the same object for as long as nothing has changed."""
        if self._value is None:
            mask = self.painter.painted_mask
            start = self._source if self.start.currentData() == "picture" else None
            self._value = (
                StartOptions(start, mask, self._other) if mask.any() else StartOptions(start)
            )
        return self._value
