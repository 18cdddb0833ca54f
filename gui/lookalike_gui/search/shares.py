"""How much each cue gave to a hit, as a bar with its key."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lookalike_gui.state import State

_BAR, _GAP = 6, 4


class Shares(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._theme = state.theme
        self.shares: dict[str, float] = {}
        self.setToolTip("How much of this result's lead over a typical picture each cue gave")
        self.setFixedHeight(0)

    def show_shares(self, shares: dict[str, float]) -> None:
        """Show shares. With none it keeps its height, so the panel holds still between results."""
        self.shares = shares if len(shares) > 1 else {}
        if shares:
            lines = len(self.shares) * self.fontMetrics().height()
            self.setFixedHeight(lines and _BAR + _GAP + lines)
        self.setAccessibleName(", ".join(f"{name} {share:.0%}" for name, share in shares.items()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        left, line, width = 0.0, self.fontMetrics().height(), self.width()
        with QPainter(self) as painter:
            painter.setPen(self._theme.colour("muted"))
            for place, (name, share) in enumerate(self.shares.items()):
                colour, top = self._theme.colour(f"series{place}"), _BAR + _GAP + place * line
                painter.fillRect(QRectF(left, 0, share * width, _BAR), colour)
                painter.fillRect(QRectF(0, top + (line - _BAR) / 2, _BAR, _BAR), colour)
                text = QRectF(2 * _BAR, top, width - 2 * _BAR, line)
                painter.drawText(text, Qt.AlignmentFlag.AlignLeft, name)
                painter.drawText(text, Qt.AlignmentFlag.AlignRight, f"{share:.0%}")
                left += share * width
