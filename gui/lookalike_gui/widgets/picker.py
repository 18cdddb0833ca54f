"""Choose one of the collection's images, without making it the current one."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from lookalike.items import Item
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cells
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import column


def pick_item(parent: QWidget, state: State, chosen: Callable[[Item], object]) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Click an image")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    grid = ThumbnailGrid(state, "The collection", side=96, searches=False)
    grid.set_cells(Cells.of(state.contents.items))
    grid.chosen.connect(chosen)
    grid.chosen.connect(dialog.accept)
    dialog.setLayout(column(grid))
    dialog.resize(760, 520)
    dialog.open()
