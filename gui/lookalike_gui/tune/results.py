"""The first results of the current image, under a caption."""

from itertools import islice

from PySide6.QtWidgets import QWidget

from lookalike.search.ranking import Ranking
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import column
from lookalike_gui.widgets.text import Line, Text

_SHOWN = 30
NO_QUERY = "Click an image in Search, or drop one here, to see its results."


class Results(QWidget):
    def __init__(self, state: State, name: str) -> None:
        super().__init__()
        self._state = state
        self.caption, self.note = Line(role="heading"), Text(role="muted")
        self.grid = ThumbnailGrid(state, name, side=88)
        self.setLayout(column(self.caption, self.note, self.grid, spacing=4))

    def say(self, caption: str, note: str) -> None:
        self.caption.setText(caption)
        self.note.setText(note)
        self.note.show()
        self.grid.set_cells([])

    def show_ranking(self, caption: str, ranking: Ranking) -> None:
        hits = list(islice(ranking, _SHOWN))
        subject = self._state.subject
        if subject and subject.item and (label := subject.item.label):
            first = [hit.item.label for hit in hits[:10]]
            caption += f": {first.count(label)} of {len(first)} right"
        self.caption.setText(caption)
        self.caption.setToolTip("Right: among the first results, those with the query's label")
        self.note.hide()
        self.grid.set_cells([Cell(hit.item, rank) for rank, hit in enumerate(hits, 1)])
