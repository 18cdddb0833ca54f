"""The Organise workspace: see a whole collection, name it, and find what is wrong with it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget

from lookalike.search import DEFAULT_METHOD, available_methods
from lookalike_gui.organise.arrivals_page import ArrivalsPage
from lookalike_gui.organise.check_page import CheckPage
from lookalike_gui.organise.kinds_page import KindsPage
from lookalike_gui.organise.label_page import LabelPage
from lookalike_gui.organise.map_page import MapPage
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import choice, frame, row
from lookalike_gui.widgets.text import Text, displayable, plain_tip


class OrganiseWorkspace(QTabWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        pages = map_page, kinds, check = MapPage(state), KindsPage(state), CheckPage(state)
        self._following = pages
        self.addTab(map_page, "Map")
        self.addTab(kinds, "Kinds")
        self.addTab(LabelPage(state), "Label")
        self.addTab(check, "Check")
        self.addTab(ArrivalsPage(state), "New arrivals")
        self.setAccessibleName("Views of Organise")
        self.setUsesScrollButtons(False)
        self.method = choice()
        self.method.setAccessibleName("Alike by")
        self.method.setToolTip("What the map, the kinds and the check go by")
        self.method.setMinimumContentsLength(16)
        self._corner = frame(row(Text("Alike by", "muted", wrap=False), self.method, 4))
        self.setCornerWidget(self._corner)
        self._list_methods()
        self.method.activated.connect(self._pass_on_method)
        self.currentChanged.connect(self._show_corner)
        state.models_changed.connect(self._list_methods)

    def _list_methods(self) -> None:
        chosen = self.method.currentData() or DEFAULT_METHOD
        self.method.clear()
        for place, (name, one) in enumerate(available_methods().items()):
            self.method.addItem(displayable(one.title), name)
            self.method.setItemData(place, plain_tip(one.summary), Qt.ItemDataRole.ToolTipRole)
        self.method.setCurrentIndex(max(self.method.findData(chosen), 0))
        self._pass_on_method()

    def _pass_on_method(self) -> None:
        for page in self._following:
            page.go_by(self.method.currentData())

    def _show_corner(self) -> None:
        self._corner.setVisible(self.currentWidget() in self._following)
