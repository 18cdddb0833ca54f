"""The first results of the current image, under a caption."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from lookalike.search import Ranking
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import PADDING, Cell, caption_height
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import column, row
from lookalike_gui.widgets.text import Line, Text

_SHOWN, _SIDE, _LEAST_SIDE = 30, 88, 44
NO_QUERY = "Click an image in Search, or drop one here, to see its results."


class Results(QWidget):
    """With `one_row`, the pictures are as large as lets a row fill the height."""

    def __init__(self, state: State, name: str, *, one_row: bool = False) -> None:
        super().__init__()
        self._state, self._one_row = state, one_row
        self.caption, self.note = Line(role="strong"), Text(role="muted")
        self.detail = Line(role="muted")
        self.grid = ThumbnailGrid(state, name, side=_SIDE)
        self.grid.setMinimumHeight(_LEAST_SIDE)
        self.header = row(self.caption, self.detail)
        self.header.setStretch(1, 1)
        self.setLayout(column(self.header, self.note, self.grid, spacing=2))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._one_row:
            room = self.grid.height() - caption_height(self.fontMetrics()) - 2 * PADDING
            self.grid.set_side(max(room, _LEAST_SIDE))

    def say(self, caption: str, note: str) -> None:
        self.caption.setText(caption)
        self.detail.setText("")
        self.note.setText(note)
        self.note.show()
        self.grid.set_cells([])

    def show_ranking(self, caption: str, ranking: Ranking, detail: str = "") -> None:
        hits = ranking.hits(_SHOWN)
        subject = self._state.subject
        if subject and subject.item and (label := subject.item.label):
            first = [hit.item.label for hit in hits[:10]]
            caption += f": {first.count(label)} of {len(first)} right"
        self.caption.setText(caption)
        self.caption.setToolTip("Right: among the first results, those with the query's label")
        self.detail.setText(detail)
        self.note.hide()
        self.grid.set_cells([Cell(hit.item, rank) for rank, hit in enumerate(hits, 1)])
