"""A figure's panels, in their rows."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QSizePolicy, QWidget

from lookalike.papers import Curves, Density, Panel, Pictures, Table
from lookalike_gui.papers.plots import CurvesView, DensityView
from lookalike_gui.papers.rates import RatesView
from lookalike_gui.papers.strips import StripsView
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column, row
from lookalike_gui.widgets.plot import Plot

_VIEWS: dict[type, Any] = {
    Curves: CurvesView,
    Density: DensityView,
    Table: RatesView,
    Pictures: StripsView,
}


class Panels(QWidget):
    """It is built once for a figure, since every result of one figure has the same layout."""

    def __init__(self, state: State, panels: Sequence[Sequence[Panel]]) -> None:
        super().__init__()
        rows = [[_VIEWS[type(panel)](state, panel) for panel in some] for some in panels]
        self.views = [view for some in rows for view in some]
        if isinstance(alone := self.views[0], Plot) and len(self.views) == 1:
            alone.export_button.hide()  # the figure's own button is just above it
        self.setLayout(layout := column())
        for some in rows:
            layout.addLayout(across := row(spacing=12), 1)
            for view in some:
                view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
                across.addWidget(view, 1)

    def show_panels(self, panels: Sequence[Sequence[Panel]]) -> None:
        for view, panel in zip(self.views, (one for some in panels for one in some), strict=True):
            view.show_panel(panel)
