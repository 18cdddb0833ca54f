"""A view that, while it has nothing to show, says what it is for and offers the next step."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from lookalike_gui.widgets.layout import button, column, frame, row
from lookalike_gui.widgets.text import Text

Step = tuple[str, Callable[[], object]]
"""A button's text, and what it does."""


class Placeholder(QStackedWidget):
    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "canvas")
        self.title, self.detail = Text(role="title"), Text(role="muted")
        self._action: Callable[[], object] | None = None
        self.button = button("", self._act, "primary")
        for label in (self.title, self.detail):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        parts = (None, self.title, self.detail, 8, row(None, self.button, None), None)
        self.addWidget(frame(column(*parts, margin=64)))
        self.addWidget(content)

    def _act(self) -> None:
        if self._action is not None:
            self._action()

    def say(self, title: str, detail: str = "", step: Step | None = None) -> None:
        self.title.setText(title)
        self.detail.setText(detail)
        text, self._action = step or ("", None)
        self.button.setText(text)
        self.button.setVisible(step is not None)
        self.setCurrentIndex(0)

    def show_content(self) -> None:
        self.setCurrentIndex(1)

    @property
    def showing_content(self) -> bool:
        return self.currentIndex() == 1
