"""Which images the grid shows, and how."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from lookalike.images import Array
from lookalike.items import Item, Listing
from lookalike_gui.search.order import SortOrder
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cells
from lookalike_gui.widgets.layout import row, slider
from lookalike_gui.widgets.text import displayable

_ROOMY = 490  # the least width at which the slider shows


def _folded(text: str) -> str:
    """Normalise case and Unicode form, since macOS writes an accent apart from its letter."""
    return unicodedata.normalize("NFKC", text).casefold()


class ScopeChoice(QComboBox):
    """Chooses one label or sub-folder, or all of them."""

    def __init__(self, name: str, everything: str) -> None:
        super().__init__()
        self._names: list[str] = []
        self.addItem(everything)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(9)
        self.setMinimumWidth(84)

    @property
    def chosen(self) -> str | None:
        return self._names[self.currentIndex() - 1] if self.currentIndex() > 0 else None

    def choose(self, name: str | None) -> None:
        self.setCurrentIndex(self._names.index(name) + 1 if name in self._names else 0)

    def offer(self, names: list[str]) -> None:
        if names != self._names:
            chosen, everything, self._names = self.chosen, self.itemText(0), names
            with QSignalBlocker(self):
                self.clear()
                self.addItems([everything, *map(displayable, names)])
                self.choose(chosen)
        self.setEnabled(bool(names))


class Filters(QWidget):
    """The row above the grid: a name, a label, a sub-folder, the size and the order."""

    text_changed = Signal()
    scope_changed = Signal()
    left = Signal()
    """Down was pressed in the text, to reach the grid."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.order = SortOrder(state, self)
        self._names: tuple[object, list[str]] = None, []  # the last items' ids, folded
        self.text = QLineEdit(placeholderText="Name contains…", clearButtonEnabled=True)
        self.text.setAccessibleName("Filter by name")
        self.label = ScopeChoice("Within a label", "All labels")
        self.folder = ScopeChoice("Within a sub-folder", "All folders")
        self.side = slider(
            "Thumbnail size", state.preferences.get("thumbnail_size", 120), 40, 280, 20
        )
        self.side.setFixedWidth(90)
        self.side.setToolTip("Thumbnail size")
        self.setLayout(
            row(
                6, self.text, self.label, self.folder, 4, self.side, self.order.button, 6, spacing=6
            )
        )
        down = QShortcut(QKeySequence("Down"), self.text, self.left.emit)
        down.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.text.textChanged.connect(self.text_changed)
        for scope in (self.label, self.folder):
            scope.currentIndexChanged.connect(self.scope_changed)
        state.contents_changed.connect(self._list)
        state.collection_changed.connect(self._reset)
        self._list()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.side.setVisible(self.width() > _ROOMY)  # the View menu does the same

    @property
    def active(self) -> bool:
        return bool(self.text.text().strip() or self.label.chosen or self.folder.chosen)

    def by_name(self, items: Sequence[Item]) -> Array | None:
        """Say which items' ids hold the typed words, or return None if nothing is typed."""
        if not (words := _folded(self.text.text()).split()):
            return None
        if self._names[0] is not items:
            ids = items.ids if isinstance(items, Listing) else [item.id for item in items]
            self._names = items, _folded("\0".join(ids)).split("\0")[: len(ids)]
        found = [np.array([word in name for name in self._names[1]], bool) for word in words]
        return np.asarray(np.logical_and.reduce(found))

    def passing(self) -> Cells:
        """Return those of the whole collection that pass, in the chosen order."""
        cells = self.order.cells()
        if (named := self.by_name(cells.items)) is not None:
            cells = cells.only(named)
        return cells.only(cells.items.within(self.label.chosen, self.folder.chosen))

    def grow(self, steps: int) -> None:
        self.side.setValue(
            self.side.value() + steps * (20 if self.side.value() + steps < 100 else 40)
        )

    def clear(self) -> None:
        self.text.clear()
        self.label.choose(None)
        self.folder.choose(None)

    def _reset(self) -> None:
        with QSignalBlocker(self):
            self.clear()

    def _list(self) -> None:
        self.label.offer(self._state.contents.labels)
        self.folder.offer(self._state.contents.folders)
