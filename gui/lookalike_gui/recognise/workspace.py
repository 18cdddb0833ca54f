"""The Recognise workspace: rates, and the mistakes behind them."""

from PySide6.QtWidgets import QTabWidget

from lookalike_gui.recognise.mistakes_page import MistakesPage
from lookalike_gui.recognise.rates_page import RatesPage
from lookalike_gui.state import State


class RecogniseWorkspace(QTabWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.rates = RatesPage(state)
        self.mistakes = MistakesPage(state, self.rates, lambda: self.setCurrentIndex(0))
        self.addTab(self.rates, "Rates")
        self.addTab(self.mistakes, "Mistakes")
        self.setAccessibleName("Views of Recognise")
        self.setUsesScrollButtons(False)
        self.rates.mistakes_wanted.connect(lambda: self.setCurrentWidget(self.mistakes))
