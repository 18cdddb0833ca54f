"""The selected image: a preview to zoom, its facts, and where its score stands."""

import pyqtgraph as pg
from PySide6.QtCore import QObject

from lookalike.collection.items import Item
from lookalike.images.pixels import Array
from lookalike_gui.state import State, Subject, file_name
from lookalike_gui.widgets.cells import Cell, format_score
from lookalike_gui.widgets.layout import button, heading, panel
from lookalike_gui.widgets.pictures import ZoomView, load_picture
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import Line, Text

_PREVIEW_SIDE = 3000
_PLOTTED_RANKS = 60


class Details(QObject):
    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._item: Item | None = None
        self._scores: Array | None = None
        self.preview = ZoomView("Preview")
        self.preview.setMinimumHeight(200)
        self.name, self.label = Line(role="strong"), Line(role="muted")
        self.facts = Text(role="muted")
        self.query_button = button("Find its look-alikes", self._query)
        self.plot = Plot(state, "Score by rank", "Rank", "Score")
        self.plot.setToolTip("A cliff in this curve is where the true look-alikes end")
        self.plot.setFixedHeight(170)
        self._marker = pg.ScatterPlotItem(size=9, pen=None)
        self._marker.setZValue(1)
        self.plot.item.addItem(self._marker, ignoreBounds=True)
        self.widget = panel(
            heading("Selected"),
            *(self.preview, self.name, self.label, self.facts, self.query_button, self.plot),
        )
        state.theme.changed.connect(lambda: self._marker.setBrush(state.theme.colour("series1")))
        self.show_scores(None)
        self.show_cell(None)

    def _query(self) -> None:
        if self._item is not None:
            self._state.show(Subject.of(self._item))

    def show_scores(self, scores: Array | None) -> None:
        self.plot.setVisible(scores is not None)
        if scores is not None and scores is not self._scores:
            self._scores = scores
            shown = scores[:_PLOTTED_RANKS]
            self.plot.set_series([Series("Score", range(1, len(shown) + 1), shown, role="accent")])

    def show_cell(self, cell: Cell | None) -> None:
        self.query_button.setEnabled(cell is not None)
        self.name.setText(file_name(cell.item) if cell else "Nothing selected")
        self.label.setText((cell.item.label or "No label") if cell else "")
        self.facts.setText(
            _facts(cell) if cell else "An image's magnifier, or the arrow keys, preview it here."
        )
        points = [(cell.rank, cell.score)] if cell and cell.rank else []
        self._marker.setData(pos=points)
        item, collection = cell.item if cell else None, self._state.collection
        if item == self._item:
            return
        self._item = item
        if item is None:
            self._state.jobs.cancel("preview")
            self.preview.set_image(None)
        else:
            self._state.jobs.start(
                "preview",
                lambda _: load_picture(item, collection, _PREVIEW_SIDE),
                self.preview.set_image,
            )


def _facts(cell: Cell) -> str:
    picture = cell.item.picture
    lines = [f"{picture.width:,} × {picture.height:,}, {'colour' if picture.colour else 'grey'}"]
    if picture.frames > 1:
        lines.append(f"The first of {picture.frames:,} frames")
    if cell.score is not None:
        lines.insert(0, f"Rank {cell.rank:,}, score {format_score(cell.score)}")
    return "\n".join(lines)
