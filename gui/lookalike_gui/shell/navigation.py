"""The rail of workspaces, and the header that names the collection."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QButtonGroup, QFrame, QMenu, QToolButton

from lookalike.wording import counted
from lookalike_gui.state import State
from lookalike_gui.theme import with_icon
from lookalike_gui.widgets.layout import button, column, row
from lookalike_gui.widgets.text import Line, menu_text, plain_tip


class Rail(QFrame):
    def __init__(self, state: State, icons: Mapping[str, str]) -> None:
        super().__init__()
        self.setProperty("role", "rail")
        group = QButtonGroup(self)
        self.buttons = {name: QToolButton() for name in icons}
        width = max(map(self.fontMetrics().horizontalAdvance, icons)) + 12
        for name, tab in self.buttons.items():
            tab.setText(name)
            tab.setCheckable(True)
            tab.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            tab.setIconSize(QSize(24, 24))
            tab.setFixedSize(width, 54)
            tab.clicked.connect(lambda _=False, name=name: state.workspace_wanted.emit(name))
            with_icon(tab, icons[name])
            group.addButton(tab)
        self.setLayout(column(*self.buttons.values(), None, margin=4, spacing=2))
        self.setFixedWidth(width + 9)


class Header(QFrame):
    def __init__(self, state: State, recent: QMenu, show_settings: Callable[[], object]) -> None:
        super().__init__()
        self._state = state
        self.setProperty("role", "header")
        self.name = QToolButton()
        self.name.setProperty("role", "collection")
        self.name.setAccessibleName("Collection, and recent folders")
        self.name.setMenu(recent)
        self.name.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.name.setMaximumWidth(420)
        self.counts = Line(role="muted")
        self.open = button("Open folder…", state.folder_wanted.emit)
        self.labels = button("Load labels…", state.labels_wanted.emit, "quiet")
        self.settings = button("Collection settings…", show_settings, "quiet")
        layout = row(self.name, self.counts, None, self.labels, self.settings, self.open)
        layout.setContentsMargins(6, 7, 14, 7)
        self.setLayout(layout)
        state.contents_changed.connect(self._describe)
        self._describe()

    def _describe(self) -> None:
        collection, contents = self._state.collection, self._state.contents
        self.labels.setEnabled(bool(contents.items))
        self.settings.setEnabled(collection is not None)
        if collection is None:
            self.name.setText("No folder")
            self.counts.setText("")
            return
        self.name.setText(menu_text(collection.folder.name or str(collection.folder)))
        self.name.setToolTip(plain_tip(str(collection.folder)))
        labels = counted(len(contents.labels), "label") if contents.labels else "no labels"
        self.counts.setText(f"{counted(len(contents.items), 'image')}, {labels}")
