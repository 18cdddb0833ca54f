"""The viewer's controls. Each has a key, so none takes the focus from the picture."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QFrame, QPushButton, QToolButton

from lookalike_gui.widgets.layout import action_button, row
from lookalike_gui.widgets.text import Text


class Bar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.buttons: dict[QAction, QToolButton] = {}
        self.previous = self._add("chevron-left", "Previous", "Left")
        self.next = self._add("chevron-right", "Next", "Right")
        self.actual = self._add("numeric-1-box-outline", "Actual pixels", "1")
        self.fit = self._add("fit-to-screen-outline", "Fit the screen", "0")
        self.compare = self._add("compare", "Side by side", "C", switch=True)
        self.heat = self._add("fire", "Heat map: yellow is what matches", "H", switch=True)
        self.box = self._add("selection-drag", "Draw a box", "R", switch=True)
        self.brush = self._add("brush-outline", "Paint a region", "B", switch=True)
        self.details = self._add("information-outline", "Details", "I", switch=True)
        self.leave = self._add("close", "Close", "Space")
        tools = QActionGroup(self)
        tools.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        tools.addAction(self.box)
        tools.addAction(self.brush)
        self.position, self.zoom = Text(role="muted", wrap=False), Text(role="muted", wrap=False)
        self.search = QPushButton()
        self.search.setProperty("role", "primary")
        self.search.setToolTip("Enter")
        previous, following, actual, fit, *switches, leave = self.buttons.values()
        tools_row = row(self.zoom, 4, actual, fit, 16, *switches, 16, self.search, spacing=4)
        layout = row(previous, following, self.position, None, tools_row, leave, margin=6)
        self.setProperty("role", "header")
        self.setLayout(layout)
        for control in self.findChildren(QAbstractButton):
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def _add(self, icon: str, text: str, key: str, *, switch: bool = False) -> QAction:
        action = QAction(text, self, checkable=switch)
        action.setShortcut(QKeySequence(key))
        action.setToolTip(f"{text} ({key})")
        action.setProperty("icon_name", icon)
        self.addAction(action)
        self.buttons[action] = action_button(action)
        return action
