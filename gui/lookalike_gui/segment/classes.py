"""The controls that choose a set of strokes and a class, and that rename or remove them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPixmap, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QToolButton, QWidget

from lookalike_gui.segment.canvas import class_colour
from lookalike_gui.segment.sets import StrokeSetEditor
from lookalike_gui.state import State
from lookalike_gui.widgets.dialogs import ask_name
from lookalike_gui.widgets.export import ask_folder, export_slowly
from lookalike_gui.widgets.layout import choice, column, heading, icon_button, row
from lookalike_gui.widgets.text import displayable, plain_tip

_MOST_ROWS = 8


def swatch(number: int) -> QIcon:
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(class_colour(number).darker(140))
        painter.setBrush(class_colour(number))
        painter.drawEllipse(3, 3, 26, 26)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


class SetBox(QWidget):
    def __init__(self, state: State, sets: StrokeSetEditor) -> None:
        super().__init__()
        self._state, self._sets, self.box = state, sets, choice()
        self.box.setAccessibleName("Set of strokes")
        self.more, menu = icon_button("dots-vertical", "StrokeSetEditor of strokes"), QMenu(self)
        menu.addAction("New set…", partial(self._ask, "New set", "", sets.create))
        menu.addAction("Load a folder of strokes…", lambda: self._load())
        menu.addAction("Load masks in which 0 is a class…", lambda: self._load(zero_is_class=True))
        menu.addAction("Load strokes unchecked…", lambda: self._load(trust_strokes=True))
        self._own = [
            menu.addSeparator(),
            menu.addAction("Rename this set…", self._rename),
            menu.addAction("Export its strokes…", self._export),
            menu.addAction("Delete it", sets.delete),
        ]
        self.more.setMenu(menu)
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setLayout(row(self.box, self.more, spacing=2))
        self.box.currentIndexChanged.connect(self._use)
        sets.loaded.connect(self._fill)
        self._fill()

    def _use(self) -> None:
        self._sets.use(self.box.currentData())

    def _fill(self) -> None:
        with QSignalBlocker(self.box):
            self.box.clear()
            for one in self._sets.saved or [self._sets.now]:
                self.box.addItem(displayable(one.name), one.key)
            self.box.setCurrentIndex(self.box.findData(self._sets.now.key))
        for action in self._own:
            action.setEnabled(self._sets.is_saved)

    def _ask(self, title: str, current: str, then: Callable[[str], object]) -> None:
        ask_name(self, title, "Name of the set of strokes", [], current, then)

    def _rename(self) -> None:
        self._ask("Rename the set", self._sets.now.name, lambda name: self._sets.change(name=name))

    def _load(self, **checks: bool) -> None:
        if folder := ask_folder(self, self._state, "A folder of strokes, named as the images are"):
            self._ask(
                "Load strokes",
                folder.name,
                lambda name: self._sets.load_folder(folder, name, **checks),
            )

    def _export(self) -> None:
        state, one = self._state, self._sets.now
        if (own := state.collection) and (to := ask_folder(self, state, "Export the strokes to")):
            export_slowly(state, to, partial(own.strokes.export, one))


class ClassList(QWidget):
    chosen = Signal()

    def __init__(self, sets: StrokeSetEditor) -> None:
        super().__init__()
        self._sets, self.list = sets, QListWidget()
        self._wanted = 0
        self.list.setAccessibleName("Classes")
        self.list.setIconSize(QSize(14, 14))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.add = icon_button("plus", "Add a class…", self._add)
        self.rename = icon_button("pencil-outline", "Rename the class…", self._rename)
        self.remove = icon_button("trash-can-outline", "Remove the class", self._remove)
        tools = row(heading("Classes"), None, self.add, self.rename, self.remove, spacing=0)
        self.setLayout(column(tools, self.list, spacing=2))
        self.list.currentRowChanged.connect(self._pick)
        self.list.itemClicked.connect(self._pick)
        self.list.itemDoubleClicked.connect(self._rename)
        sets.class_added.connect(self._want)
        sets.loaded.connect(self._fill)
        self._fill()

    @property
    def number(self) -> int | None:
        item = self.list.currentItem()
        return item.data(Qt.ItemDataRole.UserRole) if item else None

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()  # the rows' height is known only once they have their style

    def choose(self, place: int) -> None:
        if place < self.list.count():
            self.list.setCurrentRow(place)
            self._pick()

    def _want(self, number: int) -> None:
        self._wanted = number

    def _pick(self) -> None:
        self._wanted = self.number or 0
        self.chosen.emit()

    def _fill(self) -> None:
        classes, before = self._sets.now.classes, self.number
        with QSignalBlocker(self.list):
            self.list.clear()
            for place, (number, name) in enumerate(classes.items(), 1):
                item = QListWidgetItem(swatch(number), displayable(name), self.list)
                item.setData(Qt.ItemDataRole.UserRole, number)
                item.setToolTip(plain_tip(f"{name}: press {place}" if place < 10 else name))
                if number == self._wanted or place == 1:
                    self.list.setCurrentItem(item)
        rows = min(max(len(classes), 2), _MOST_ROWS)
        self.list.setFixedHeight(rows * max(self.list.sizeHintForRow(0), 24) + 10)
        for tool in (self.rename, self.remove):
            tool.setEnabled(bool(classes))
        if self.number != before:
            self.chosen.emit()

    def _add(self) -> None:
        ask_name(self, "Add a class", "Name of the class", [], "", self._sets.add_class)

    def _rename(self) -> None:
        if number := self.number:
            name, rename = self._sets.now.classes[number], partial(self._sets.name_class, number)
            ask_name(self, "Rename the class", "Name of the class", [], name, rename)

    def _remove(self) -> None:
        if number := self.number:
            self._sets.name_class(number, None)
