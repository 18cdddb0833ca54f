"""The query, how to rank, and what to show."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QSlider

from lookalike.collection.items import Item
from lookalike.methods import METHODS
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, choice, heading, labelled, panel
from lookalike_gui.widgets.pictures import Picture, load_picture
from lookalike_gui.widgets.text import Line, Text, displayable


class QueryPanel(QObject):
    filter_changed = Signal()

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._labels: list[str] = []
        self.picture = Picture("Query image")
        self.picture.setFixedHeight(208)
        self.name, self.origin = Line(role="strong"), Line(role="muted")
        self._invitation = Text(
            "Click any image to find its look-alikes, or drop or paste one here.", "drop"
        )
        self._invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._invitation.setFixedHeight(208)
        self.method = choice((name, entry.title, entry.summary) for name, entry in METHODS.items())
        self.text = QLineEdit(placeholderText="Name contains…", clearButtonEnabled=True)
        self.text.setAccessibleName("Filter by name")
        self.label = choice([("", "All labels", "")])
        self.label.setAccessibleName("Filter by label")
        self.size = QSlider(Qt.Orientation.Horizontal)
        self.size.setRange(80, 280)
        self.size.setSingleStep(20)
        self.size.setPageStep(40)
        self.size.setValue(state.preferences.get("thumbnail_size", 120))
        self.widget = panel(
            heading("Query"),
            *(self._invitation, self.picture, self.name, self.origin),
            button("Use another image…", state.image_wanted.emit),
            labelled("Rank by", self.method),
            6,
            heading("Show"),
            *(self.text, self.label, labelled("Thumbnail size", self.size)),
            None,
        )
        self.text.textChanged.connect(self.filter_changed)
        self.label.currentIndexChanged.connect(self.filter_changed)
        state.subject_changed.connect(self._show_subject)
        state.contents_changed.connect(self._list_labels)
        state.collection_changed.connect(self.clear_filter)
        self._show_subject()

    @property
    def filtering(self) -> bool:
        return bool(self.text.text().strip()) or self.label.currentIndex() > 0

    def passing(self, items: Sequence[Item]) -> list[bool]:
        words, index = self.text.text().casefold().split(), self.label.currentIndex()
        passes = [index <= 0 or item.label == self._labels[index - 1] for item in items]
        for word in words:
            passes = [ok and word in i.id.casefold() for ok, i in zip(passes, items, strict=True)]
        return passes

    def clear_filter(self) -> None:
        self.text.clear()
        self.label.setCurrentIndex(0)

    def _list_labels(self) -> None:
        labels, index = self._state.contents.labels, self.label.currentIndex()
        if labels == self._labels:
            return
        chosen, self._labels = self._labels[index - 1] if index > 0 else None, labels
        with QSignalBlocker(self.label):
            self.label.clear()
            self.label.addItems(["All labels", *map(displayable, labels)])
            self.label.setCurrentIndex(labels.index(chosen) + 1 if chosen in labels else 0)

    def _show_subject(self) -> None:
        subject, collection = self._state.subject, self._state.collection
        self._invitation.setVisible(subject is None)
        self.picture.setVisible(subject is not None)
        self.name.setText(subject.name if subject else "No query")
        if subject is None:
            self.origin.setText("Showing the whole collection")
            self._state.jobs.cancel("query picture")
            return
        self.origin.setText((subject.item.label or "No label") if subject.item else "Outside image")
        self._state.jobs.start(
            "query picture",
            lambda _: load_picture(subject.source, collection, 640),
            self.picture.set_image,
            on_error=lambda _: self.picture.set_image(None),  # the search itself says why
        )
