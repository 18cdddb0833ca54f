"""Labels that show text as text: a file name is never taken for markup."""

import html
import re

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel

_SURROGATE = re.compile("[\ud800-\udfff]")


def displayable(text: str) -> str:
    """Put a replacement mark for each byte of a file name that is not UTF-8."""
    return _SURROGATE.sub("\ufffd", text)


def plain_tip(text: str) -> str:
    """Escape a text for a tooltip, which would otherwise guess whether it holds markup."""
    return f"<p style='white-space:pre'>{html.escape(displayable(text))}</p>"


def menu_text(text: str) -> str:
    """Escape a text for a menu or a button, in which & would mark a shortcut."""
    return displayable(text).replace("&", "&&")


class Text(QLabel):
    """Wrapped text. `role` selects its look in the style sheet."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setProperty("role", role)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(displayable(text))

    def set_role(self, role: str) -> None:
        if role != self.property("role"):
            self.setProperty("role", role)
            self.style().polish(self)


class Line(Text):
    """One line that is shortened in the middle rather than widen its panel."""

    elision = Qt.TextElideMode.ElideMiddle

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, role, wrap=False)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(plain_tip(text) if text else "")

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), self.elision, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def group_name(label: str | None, n_groups: int) -> str:
    """Name the images that have a label, or have none, among so many groups by label."""
    return label or ("No label" if n_groups > 1 else "All images")
