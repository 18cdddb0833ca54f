"""A grid of thumbnails that paints and loads only what is on screen."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QMimeData,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QSize,
    QStringListModel,
    Qt,
    QUrl,
    Signal,
)
from PySide6.QtGui import (
    QContextMenuEvent,
    QDrag,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
    QWidget,
)
from shiboken6 import isValid

from lookalike.items import Item
from lookalike.search import Query
from lookalike_gui.contents import Subject
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import (
    PADDING,
    SMALL,
    Cell,
    CellPainter,
    Cells,
    Tool,
    ViewerRequest,
    caption_height,
    rows_of,
    tool_area,
)
from lookalike_gui.widgets.layout import column, menu_button
from lookalike_gui.widgets.picture_menu import PictureMenu
from lookalike_gui.widgets.text import displayable, plain_tip
from lookalike_gui.widgets.thumbnails import ThumbnailLoader

_INSET = QPoint(10, 10)
_MOST_NAMED = 10_000
_Index = QModelIndex | QPersistentModelIndex


class _Delegate(QStyledItemDelegate):
    def __init__(self, grid: "ThumbnailGrid", state: State) -> None:
        super().__init__(grid)
        self._grid, self._theme = grid, state.theme
        self.thumbnails = ThumbnailLoader(state, self)
        self._restyle()
        state.theme.changed.connect(self._restyle)

    def _restyle(self) -> None:
        self._painter = CellPainter(self._theme)

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return self._grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        cell, rect, flags = self._grid.cells[index.row()], option.rect, QStyle.StateFlag
        room, ratio = self._grid.room, self._grid.devicePixelRatioF()
        state = option.state
        selected, hovered = bool(state & flags.State_Selected), bool(state & flags.State_MouseOver)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if selected or hovered:
            self._painter.paint_ground(painter, rect, selected, bool(state & flags.State_HasFocus))
        self._painter.paint(painter, rect, room, cell, self.thumbnails.get(cell.item, room, ratio))
        for place, tool in enumerate(self._grid.usable_tools if hovered else ()):
            self._painter.paint_tool(painter, tool_area(rect, place), tool)
        if selected and self._grid.is_small:
            self._painter.paint_outline(painter, rect)
        if cell.close:
            self._painter.paint_divider(painter, rect, *self._grid.borders_on_rest(index.row()))


class ThumbnailGrid(QListView):
    """A grid of `Cell`s.

    A click or Enter makes an image current. Arrow keys, Ctrl and Shift only select.
    """

    selected = Signal()
    chosen = Signal(object)
    """The item that was clicked. Unless the grid `searches`, nothing else happens."""

    def __init__(
        self,
        state: State,
        name: str,
        *,
        side: int,
        columns: int | None = None,
        searches: bool = True,
    ) -> None:
        super().__init__()
        if searches:
            self.chosen.connect(self._query)
        self.cells: Sequence[Cell] = []
        self.tools: Sequence[Tool] = ()
        self.query: Query | None = None
        """What the cells are results of, for the viewer."""
        self._columns, self._n_columns = columns, 1
        self._implied = False  # whether the selection is one that the user is not making now
        self.room = QSize(side, side)  # for the picture in a cell
        self._state, self._side, self._pressed_row = state, side, -1
        # Qt's own model: laying out a Python one calls back once for every row.
        self._names = QStringListModel(self)
        self._delegate = _Delegate(self, state)
        self._delegate.thumbnails.loaded.connect(self.viewport().update)
        self.setModel(self._names)
        self.setItemDelegate(self._delegate)
        self.setAccessibleName(name)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setDragDropMode(QListView.DragDropMode.DragOnly)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMouseTracking(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().currentChanged.connect(self._name_current)
        self.selectionModel().currentChanged.connect(self.selected)
        self.menu = PictureMenu(self, state, lambda: self.picked_cells, lambda: self.current)
        self.menu.offer("View large", ["Space"], self.view_large)
        self.menu.labelled.connect(self.end_selection)
        self.count = menu_button("", self.menu, "floating")
        self.count.setParent(self)
        self.count.setAccessibleName("The selection")
        self.count.hide()
        self.selectionModel().selectionChanged.connect(self._show_count)
        self._names.modelReset.connect(self._show_count)

    @property
    def current(self) -> Cell | None:
        row = self.currentIndex().row()
        return self.cells[row] if 0 <= row < len(self.cells) else None

    @property
    def picked_cells(self) -> list[Cell]:
        """The selected cells, in the grid's order."""
        return [self.cells[row] for row in self._picked_rows() if row < len(self.cells)]

    @property
    def picked(self) -> list[Item]:
        return [cell.item for cell in self.picked_cells]

    @property
    def is_small(self) -> bool:
        return self._side < SMALL

    @property
    def usable_tools(self) -> Sequence[Tool]:
        return () if self.is_small else self.tools

    def _spans(self) -> Iterator[range]:
        ranges = self.selectionModel().selection()
        return (range(ranges.at(n).top(), ranges.at(n).bottom() + 1) for n in range(ranges.count()))

    def _picked_rows(self) -> list[int]:
        return sorted(set(chain(*self._spans())))

    def _n_picked(self) -> int:
        return sum(map(len, self._spans()))

    def _name_current(self, index: QModelIndex) -> None:
        """In a large grid, a row gets its name only when a screen reader may ask for it."""
        if index.isValid() and len(self.cells) > _MOST_NAMED and (cell := self.current):
            self._names.setData(index, displayable(cell.item.id))

    def _show_count(self) -> None:
        count = self._n_picked()
        self.count.setText(f"{count:,} selected")
        self.count.setVisible(count > 1)
        self.count.resize(size := self.count.sizeHint())
        self.count.move(self.viewport().geometry().bottomRight() - QPoint(*size.toTuple()) - _INSET)

    def borders_on_rest(self, row: int) -> tuple[bool, bool]:
        """Say whether results that are not close lie under a cell, and after it in its line."""
        under, after = min(row + self._n_columns, len(self.cells) - 1), row + 1
        is_last_line = under // self._n_columns == row // self._n_columns
        has_next = after < len(self.cells) and after % self._n_columns > 0
        return (
            not is_last_line and not self.cells[under].close,
            has_next and not self.cells[after].close,
        )

    def view_large(self) -> None:
        """Open the viewer: on two selected pictures side by side, or else on the current one."""
        picked, cells = self.picked_cells, self.cells
        if len(picked) == 2:
            self._state.requests.open_viewer.emit(
                ViewerRequest(picked[1:], 0, Query(picked[0].item), True)
            )
        elif len(picked) > 2:
            self._state.requests.open_viewer.emit(ViewerRequest(picked, 0, self.query))
        elif cells:

            def follow(row: int) -> None:
                if isValid(self) and self.cells is cells:
                    self.select(row)

            place = max(self.currentIndex().row(), 0)
            self._state.requests.open_viewer.emit(
                ViewerRequest(cells, place, self.query, follow=follow)
            )

    def set_cells(self, cells: Sequence[Cell], *, keep_place: bool = False) -> None:
        """Show these; `keep_place` keeps the scroll position and the selected items."""
        current = [self.current.item] if keep_place and self.current else []
        picked = self.picked if keep_place and self._n_picked() <= _MOST_NAMED else []
        scroll, implied = self.verticalScrollBar().value() if keep_place else 0, self._implied
        self.cells = cells
        self.set_side(self._side)
        self._make_rows()
        selection, flags = self.selectionModel(), QItemSelectionModel.SelectionFlag
        ranges = QItemSelection()
        for row in rows_of(cells, picked):
            ranges.select(self._names.index(row), self._names.index(row))
        for row in rows_of(cells, current):
            selection.setCurrentIndex(self._names.index(row), flags.NoUpdate)
        selection.select(ranges, flags.Select)
        self._implied = implied
        self.scroll_to(scroll)

    def _make_rows(self) -> None:
        """Laying out a large grid stalls, so it keeps its rows if they are the right number."""
        if (count := len(self.cells)) <= _MOST_NAMED:
            self._names.setStringList([displayable(cell.item.id) for cell in self.cells])
        elif count != self._names.rowCount():
            self._names.setStringList([])
            self._names.insertRows(0, count)
        else:
            self.selectionModel().reset()
            self._show_count()
            self.viewport().update()

    def scroll_to(self, position: int) -> None:
        self.executeDelayedItemsLayout()
        self.verticalScrollBar().setValue(position)

    def select(self, row: int) -> None:
        only = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.selectionModel().setCurrentIndex(self._names.index(row), only)
        self._implied = True

    def end_selection(self) -> None:
        """Note that the selection has been acted on, so that the next Ctrl+click starts another."""
        self._implied = True

    def set_side(self, side: int) -> None:
        """Thumbnails are about this large, stretched so that the columns fill the width."""
        self._side = side
        # Cells take the shape of a typical image, so that photographs leave no bands of nothing.
        shape = min(max(self._state.contents.typical_shape, 0.6), 1.25)
        whole = self.viewport().width() - 2
        gap, caption = (
            (4, 0) if self.is_small else (2 * PADDING, caption_height(self.fontMetrics()))
        )
        self._n_columns = self._columns or max(1, round(whole / (side / shape**0.5 + gap)))
        width = max(whole // self._n_columns - gap, 8)
        self.room = QSize(width, round(width * shape))
        size = self.room + QSize(gap, gap + caption)
        if size != self.gridSize():
            self.setGridSize(size)

    def updateGeometries(self) -> None:
        super().updateGeometries()
        self.verticalScrollBar().setSingleStep(32)  # Qt's step is a whole row, which jumps

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_side(self._side)
        super().resizeEvent(event)
        if self.count.isVisible():
            self._show_count()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.isVisible():
            self.set_side(self._side)  # captions grow in presentation mode

    def _query(self, item: Item) -> None:
        self._state.show(Subject.of(item))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        if self._implied and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.clearSelection()
        self._implied = False
        self._pressed_row = self.indexAt(event.position().toPoint()).row() if is_plain else -1
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        row, self._pressed_row = self._pressed_row, -1
        if row >= 0 and row == self.indexAt(point := event.position().toPoint()).row():
            tool = self._tool_at(point)
            (tool.act if tool else self.chosen.emit)(self.cells[row].item)

    def _tool_at(self, point: QPoint) -> Tool | None:
        cell = self.visualRect(self.indexAt(point))
        tools = enumerate(self.usable_tools)
        return next((tool for n, tool in tools if tool_area(cell, n).contains(point)), None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignored: the first click has searched, and another image is under the pointer now."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current:
            self.chosen.emit(self.current.item)
        else:
            before = self.selectionModel().selection()
            super().keyPressEvent(event)
            self._implied &= before == self.selectionModel().selection()

    def startDrag(self, actions: Qt.DropAction) -> None:
        self._pressed_row = -1
        if paths := dict.fromkeys(item.path for item in self.picked):
            drag, data = QDrag(self), QMimeData()
            data.setUrls([QUrl.fromLocalFile(path) for path in paths])
            drag.setMimeData(data)
            drag.exec(Qt.DropAction.CopyAction)  # never a move: the user's files stay put

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.picked:
            self.menu.popup(event.globalPos())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (index := self.indexAt(event.pos())).isValid():
            tool = self._tool_at(event.pos())
            tip = tool.tip if tool else self.cells[index.row()].item.id
            QToolTip.showText(event.globalPos(), plain_tip(tip), self)
            return True
        return super().viewportEvent(event)


def pick_item(parent: QWidget, state: State, chosen: Callable[[Item], object]) -> None:
    """Let the user choose one of the collection's images, without making it the current one."""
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
