"""The Tune workspace: which features and options suit a collection."""

from PySide6.QtWidgets import QTabWidget

from lookalike_gui.state import State
from lookalike_gui.tune.bias_variance_page import BiasVariancePage
from lookalike_gui.tune.compare_page import ComparePage
from lookalike_gui.tune.curves_page import CurvesPage
from lookalike_gui.tune.inspect_page import InspectPage
from lookalike_gui.tune.invariance_page import InvariancePage
from lookalike_gui.tune.ranking_page import RankingPage


class TuneWorkspace(QTabWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.curves, self.compare = CurvesPage(state), ComparePage(state)
        self.inspect, self.bend = InspectPage(state), BiasVariancePage(state)
        self.ranking, self.invariance = RankingPage(state), InvariancePage(state)
        self.addTab(self.curves, "Curves")
        self.addTab(self.ranking, "Ranking options")
        self.addTab(self.compare, "Compare methods")
        self.addTab(self.invariance, "Invariance")
        self.addTab(self.inspect, "Inspect a model")
        self.addTab(self.bend, "Why curves bend")
        self.setAccessibleName("Views of Tune")
        self.setUsesScrollButtons(False)
