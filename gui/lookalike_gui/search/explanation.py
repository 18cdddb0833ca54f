"""Why the selected result matches: a heat map on it and on the query, and each cue's share."""

from collections.abc import Iterator

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from lookalike.items import Item
from lookalike.jobs import Progress
from lookalike.search import Capability, Explanation, Query, find_method
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column
from lookalike_gui.widgets.pictures import heat_overlay
from lookalike_gui.widgets.text import Line
from lookalike_gui.widgets.zoom import ZoomView

_BAR, _GAP = 6, 4


class CueShares(QWidget):
    """How much each cue gave to a hit, as a bar with its legend."""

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


class ExplanationPanel(QWidget):
    """The heat map and the cues' shares, which a job computes for the selected result."""

    query_map_changed = Signal(object)
    """What to lay over the query's picture, or None."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._asked: tuple[Query, Item] | None = None
        self._found: Explanation | None = None
        self.heat_map = ZoomView("Heat map")
        self.heat_map.setToolTip("Bright and outlined where the query is found in this result")
        self.heat_map.setMinimumHeight(140)
        self.on_query = QCheckBox("On the query too")
        self.on_query.setToolTip("Show which parts of the query this result explains")
        self.on_query.toggled.connect(self._announce)
        self.shares = CueShares(state)
        title = Line("Heat map: bright matches", "heading")
        self.setLayout(column(title, self.heat_map, self.on_query, self.shares, spacing=4))

    def explain(self, query: Query | None, item: Item | None) -> None:
        collection, wanted = self._state.collection, None
        if query and item and query.image is not None:
            has_maps = Capability.HEAT_MAPS in find_method(query.method).capabilities
            wanted = (query, item) if has_maps else None
        self.setVisible(wanted is not None)
        if wanted is not None and wanted == self._asked:
            return
        self._asked = wanted
        self._state.jobs.cancel("explanation")
        self._show(None, None)
        if collection is None or wanted is None:
            return

        def work(progress: Progress) -> Iterator[tuple[Explanation, QImage]]:
            found = collection.explain(*wanted, progress=progress)
            yield found, heat_overlay(found.on_hit)

        # Without its file, there are no patches to explain.
        self._state.jobs.start(
            "explanation", work, lambda found: self._show(*found), on_error=lambda _: self.hide()
        )

    def _show(self, found: Explanation | None, overlay: QImage | None) -> None:
        self._found = found
        self.heat_map.set_overlay(overlay)
        self.shares.show_shares(found.shares if found else {})
        self._announce()

    def _announce(self) -> None:
        found = self._found if self.on_query.isChecked() else None
        self.query_map_changed.emit(found and heat_overlay(found.on_query))
