"""The Organise workspace: see a whole collection, name it, and find what is wrong with it."""

from PySide6.QtWidgets import QTabWidget

from lookalike_gui.organise.arrivals_page import ArrivalsPage
from lookalike_gui.organise.check_page import CheckPage
from lookalike_gui.organise.kinds_page import KindsPage
from lookalike_gui.organise.label_page import LabelPage
from lookalike_gui.organise.map_page import MapPage
from lookalike_gui.state import State


class OrganiseWorkspace(QTabWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.addTab(MapPage(state), "Map")
        self.addTab(KindsPage(state), "Kinds")
        self.addTab(LabelPage(state), "Label")
        self.addTab(CheckPage(state), "Check")
        self.addTab(ArrivalsPage(state), "New arrivals")
        self.setAccessibleName("Views of Organise")
        self.setUsesScrollButtons(False)
