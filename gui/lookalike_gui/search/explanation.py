"""Why the selected result matches: a heat map on it and on the query, and each cue's share."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from lookalike.items import Item
from lookalike.jobs import Progress, final
from lookalike.search import Option, Query, find_method
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column, row
from lookalike_gui.widgets.pictures import Picture, heat_overlay, load_picture
from lookalike_gui.widgets.text import Line

_TIPS = {
    "On this result": "Yellow where this result's patches are likely under the query's model",
    "On the query": "Yellow where the query's patches are likely under this result's model",
}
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
    overlaid = Signal(object, object)
    """What to lay over the large pictures of the result and of the query; None for nothing."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._asked: tuple[Query, Item] | None = None
        self.maps, halves = [Picture(title) for title in _TIPS], row()
        for picture, (title, tip) in zip(self.maps, _TIPS.items(), strict=True):
            caption = Line(title, "muted")
            caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
            picture.setToolTip(tip)
            picture.setFixedHeight(88)
            halves.addLayout(column(picture, caption, spacing=2), 1)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.large = QCheckBox("Large")
        self.large.setToolTip("Also lay the heat maps over the large pictures")
        self.large.toggled.connect(self._announce)
        self.shares = CueShares(state)
        top = row(Line("Yellow is what matches", "heading"), None, self.large)
        self.setLayout(column(top, halves, self.shares, spacing=4))

    def explain(self, query: Query | None, item: Item | None) -> None:
        collection, contrast = self._state.collection, self._state.contrast
        has_maps = (
            query
            and query.image is not None
            and Option.HEAT_MAPS in find_method(query.method).options
        )
        wanted = (query, item) if query and item and has_maps else None
        self.setVisible(wanted is not None)
        if wanted is not None and wanted == self._asked:
            return
        self._asked = wanted
        self._state.jobs.cancel("explanation")
        self._show([(None, None)] * 2, {})
        if collection is None or wanted is None:
            return

        def work(
            progress: Progress,
        ) -> Iterator[tuple[list[tuple[QImage, QImage]], dict[str, float]]]:
            found, image = collection.explain(*wanted, progress=progress), wanted[0].image
            assert image is not None
            pairs = ((wanted[1], found.on_hit), (image, found.on_query))
            maps = [
                (final(load_picture(s, collection, 320, contrast)), heat_overlay(h))
                for s, h in pairs
            ]
            yield maps, found.shares

        # Without its file, there are no patches to explain.
        self._state.jobs.start(
            "explanation", work, lambda found: self._show(*found), on_error=lambda _: self.hide()
        )

    def _show(
        self, pairs: Sequence[tuple[QImage | None, QImage | None]], shares: dict[str, float]
    ) -> None:
        self.shares.show_shares(shares)
        for picture, (image, overlay) in zip(self.maps, pairs, strict=True):
            picture.set_image(image)
            picture.set_overlay(overlay)
        self._announce()

    def _announce(self) -> None:
        self.overlaid.emit(*(one.overlay if self.large.isChecked() else None for one in self.maps))
