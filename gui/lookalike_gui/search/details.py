"""The selected image: a preview to zoom, its facts, why it matches, and where its score stands."""

import pyqtgraph as pg
from PySide6.QtCore import QObject

from lookalike.collection.items import Item
from lookalike.collection.query import Query
from lookalike.images.pixels import Array
from lookalike_gui.contents import Subject, file_name
from lookalike_gui.search.reasons import Reasons
from lookalike_gui.search.refinement import Refiner
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell, format_score
from lookalike_gui.widgets.layout import button, column, icon_button, panel, row
from lookalike_gui.widgets.pictures import ZoomView, load_picture
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import Line, Text

_PREVIEW_SIDE = 3000
_PLOTTED_RANKS = 60


class Details(QObject):
    def __init__(self, state: State, refiner: Refiner, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._item: Item | None = None
        self._scores: Array | None = None
        self._previewed: tuple[str, float] | None = None
        self.preview = ZoomView("Preview")
        self.preview.setMinimumHeight(140)
        self.name, self.facts = Line(role="strong"), Text(role="muted")
        self.reasons = Reasons(state)
        self.more = icon_button("thumb-up-outline", "More like this (+)", lambda: self._mark(True))
        self.less = icon_button(
            "thumb-down-outline", "Less like this (−)", lambda: self._mark(False)
        )
        self._refiner = refiner
        self.query_button = button("Find its look-alikes", self._query)
        self.plot = Plot(state, "Score by rank", "Rank", "Score")
        self.plot.setToolTip("A cliff in this curve is where the true look-alikes end")
        self.plot.setFixedHeight(142)
        self._marker = pg.ScatterPlotItem(size=9, pen=None)
        self._marker.setZValue(1)
        self.plot.item.addItem(self._marker, ignoreBounds=True)
        self.widget = panel(
            self.preview,
            column(self.name, self.facts, spacing=2),
            row(self.query_button, self.more, self.less, spacing=4),
            *(self.reasons, self.plot),
        )
        state.theme.changed.connect(lambda: self._marker.setBrush(state.theme.colour("series1")))
        self.show_scores(None)
        self.show_cell(None, None)

    def _query(self) -> None:
        if self._item is not None:
            self._state.show(Subject.of(self._item))

    def _mark(self, more: bool) -> None:
        if self._item is not None:
            self._refiner.mark([self._item], more=more)

    def show_scores(self, scores: Array | None) -> None:
        self.plot.setVisible(scores is not None)
        if scores is not None and scores is not self._scores:
            self._scores = scores
            shown = scores[:_PLOTTED_RANKS]
            self.plot.set_series([Series("Score", range(1, len(shown) + 1), shown, role="accent")])

    def show_cell(self, cell: Cell | None, query: Query | None) -> None:
        self.query_button.setEnabled(cell is not None)
        for mark in (self.more, self.less):
            mark.setVisible(cell is not None and query is not None)
        self.reasons.explain(query, cell.item if cell else None)
        self.name.setText(file_name(cell.item) if cell else "Nothing selected")
        self.facts.setText(
            _facts(cell) if cell else "An image's magnifier, or the arrow keys, preview it here."
        )
        points = [(cell.rank, cell.score)] if cell and cell.rank else []
        self._marker.setData(pos=points)
        item, collection = cell.item if cell else None, self._state.collection
        self._item, contrast = item, self._state.contrast
        wanted = (item.picture.key, contrast) if item else None
        if wanted == self._previewed:
            return
        self._previewed = wanted
        if item is None:
            self._state.jobs.cancel("preview")
            self.preview.set_image(None)
        else:
            self._state.jobs.start(
                "preview",
                lambda _: load_picture(item, collection, _PREVIEW_SIDE, contrast),
                self.preview.set_image,
            )


def _facts(cell: Cell) -> str:
    picture = cell.item.picture
    label = (cell.item.label or "No label") + (
        f", group {cell.item.group}" if cell.item.group else ""
    )
    lines = [
        f"{label}; {picture.width:,} × {picture.height:,}, {'colour' if picture.colour else 'grey'}"
    ]
    if picture.frames > 1:
        lines.append(f"The first of {picture.frames:,} frames")
    if cell.score is not None:
        lines.insert(0, f"Rank {cell.rank:,}, score {format_score(cell.score)}")
    return "\n".join(lines)
