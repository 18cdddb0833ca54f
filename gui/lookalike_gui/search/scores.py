"""Score against rank, with the selected result marked."""

import pyqtgraph as pg

from lookalike.search import Ranking
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.plot import Plot, Series

_PLOTTED_RANKS = 60


class ScorePlot(Plot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Score by rank", "Rank", "Score")
        self._ranking: Ranking | None = None
        self.setToolTip("A cliff is where the true look-alikes end. Scores hold for one search")
        self.setFixedHeight(142)
        self._marker = pg.ScatterPlotItem(size=9, pen=None)
        self._marker.setZValue(1)
        self.item.addItem(self._marker, ignoreBounds=True)

    def restyle(self) -> None:
        super().restyle()
        self._marker.setBrush(self.state.theme.colour("series1"))

    def show_scores(self, ranking: Ranking | None) -> None:
        self.setVisible(ranking is not None)
        if ranking is not None and ranking is not self._ranking:
            _, ranks, scores = ranking.best(_PLOTTED_RANKS)
            self.set_series([Series("Score", ranks, scores, role="accent")])
        self._ranking = ranking

    def mark(self, cell: Cell | None) -> None:
        self._marker.setData(pos=[(cell.rank, cell.score)] if cell and cell.rank else [])
