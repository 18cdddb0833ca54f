"""The query, how to rank, and what to show."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QSlider

from lookalike.collection.items import Item
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, choice, heading, labelled, panel
from lookalike_gui.widgets.methods import bins_control, method_choice
from lookalike_gui.widgets.subject import SubjectCard
from lookalike_gui.widgets.text import Text, displayable


class QueryPanel(QObject):
    filter_changed = Signal()

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._labels: list[str] = []
        self.card = SubjectCard(
            state, "Click any image to find its look-alikes, or drop or paste one here."
        )
        self.method, self.bins = method_choice("best"), bins_control(state)
        self.features = Text(role="muted")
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
            self.card,
            button("Use another image…", state.image_wanted.emit),
            labelled("Rank by", self.method),
            self.features,
            self.bins,
            6,
            heading("Show"),
            *(self.text, self.label, labelled("Thumbnail size", self.size)),
            None,
        )
        self.text.textChanged.connect(self.filter_changed)
        self.label.currentIndexChanged.connect(self.filter_changed)
        self.method.currentIndexChanged.connect(self._show_method)
        state.settings_changed.connect(self._show_method)
        state.contents_changed.connect(self._list_labels)
        state.collection_changed.connect(self.clear_filter)
        self._show_method()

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

    def _show_method(self) -> None:
        name = self.method.currentData()
        self.bins.setVisible(name == "histogram")
        self.features.setVisible(name in ("best", "mpe"))
        self.features.setText(f"Using {self._state.search_settings.title}")
