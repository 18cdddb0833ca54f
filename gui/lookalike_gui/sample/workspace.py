"""The Sample workspace: samples of the current image, and a toy that explains them."""

from PySide6.QtWidgets import QTabWidget

from lookalike_gui.sample.samples_page import SamplesPage
from lookalike_gui.sample.toy_page import ToyPage
from lookalike_gui.state import State


class SampleWorkspace(QTabWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.samples, self.toy = SamplesPage(state), ToyPage(state)
        self.addTab(self.samples, "Samples")
        self.addTab(self.toy, "Why sampling is not reconstruction")
        self.setAccessibleName("Views of Sample")
        self.setUsesScrollButtons(False)
        state.models_changed.connect(self.samples.follow_models)
