"""Pictures at full size, one at a time or two side by side."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QContextMenuEvent, QImage
from PySide6.QtWidgets import QAbstractButton, QDialog, QFrame, QPushButton, QToolButton, QWidget

from lookalike.images import Area
from lookalike.jobs import Progress
from lookalike.lengths import optional_length
from lookalike.search import Capability, Query, find_method
from lookalike_gui.contents import Subject
from lookalike_gui.state import State
from lookalike_gui.viewer.pane import Pane
from lookalike_gui.widgets.banner import Banner
from lookalike_gui.widgets.cells import Cell, ViewerRequest, describe_cell, describe_file
from lookalike_gui.widgets.layout import (
    action_button,
    column,
    frame,
    heading,
    keyed_action,
    panel,
    row,
)
from lookalike_gui.widgets.picture_menu import PictureMenu
from lookalike_gui.widgets.pictures import heat_overlay
from lookalike_gui.widgets.text import Line, Text


class ViewerToolbar(QFrame):
    """Each control has a key, so none takes the focus from the picture."""

    def __init__(self) -> None:
        super().__init__()
        self.buttons: dict[QAction, QToolButton] = {}
        self.previous = self._add("chevron-left", "Previous", "Left")
        self.next = self._add("chevron-right", "Next", "Right")
        self.actual = self._add("numeric-1-box-outline", "Actual pixels", "1")
        self.fit = self._add("fit-to-screen-outline", "Fit the screen", "0")
        self.compare = self._add("compare", "Side by side", "C", switch=True)
        self.heat = self._add(
            "fire", "Heat map: what matches is bright and outlined", "H", switch=True
        )
        self.box = self._add("selection-drag", "Draw a box", "R", switch=True)
        self.brush = self._add("brush-outline", "Paint a region", "B", switch=True)
        self.details = self._add("information-outline", "Details", "I", switch=True)
        self.leave = self._add("close", "Close", "Space")
        tools = QActionGroup(self)
        tools.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        tools.addAction(self.box)
        tools.addAction(self.brush)
        self.position, self.zoom = Text(role="muted", wrap=False), Text(role="muted", wrap=False)
        self.search = QPushButton()
        self.search.setProperty("role", "primary")
        self.search.setToolTip("Enter")
        previous, following, actual, fit, *switches, leave = self.buttons.values()
        tools_row = row(self.zoom, 4, actual, fit, 16, *switches, 16, self.search, spacing=4)
        layout = row(previous, following, self.position, None, tools_row, leave, margin=6)
        self.setProperty("role", "header")
        self.setLayout(layout)
        for control in self.findChildren(QAbstractButton):
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def _add(self, icon: str, text: str, key: str, *, switch: bool = False) -> QAction:
        action = keyed_action(self, text, key, icon=icon, checkable=switch)
        self.buttons[action] = action_button(action)
        return action


class Viewer(QDialog):
    """A full-screen dialog that steps through the pictures of a `ViewerRequest`."""

    searched = Signal(object, object)
    """A `Subject`, and an `Area` of it or None."""

    def __init__(self, parent: QWidget, state: State, request: ViewerRequest) -> None:
        super().__init__(parent)
        self._state, self._request, self.place = state, request, request.place
        self._query = request.query if request.query and request.query.image is not None else None
        self._pinned: Query | None = None  # it stands in where there is no query
        self.setWindowTitle("Viewer")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setModal(True)
        self.bar = ViewerToolbar()
        self.picture, self.beside = Pane(state, "The picture"), Pane(state, "The one beside it")
        self.name = Line(role="strong")
        self.beside_name = Line(role="strong")
        self.description = Text()
        self.menu = PictureMenu(self, state, self._picked, lambda: self.cell)
        self._arrange()
        self._connect()
        state.theme.dress(self)
        self._go(0)
        self.bar.compare.setChecked(request.side_by_side)
        if self._is_query:
            self._offer_region()
        self.picture.setFocus()

    def _arrange(self) -> None:
        for name in (self.name, self.beside_name):
            name.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.beside.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._left = frame(column(self.beside, self.beside_name, spacing=4))
        self._details = panel(heading("Details"), self.description, None)
        self._details.setFixedWidth(22 * self.fontMetrics().height())
        halves = row(self._left, frame(column(self.picture, self.name, spacing=4)), margin=6)
        for half in (0, 1):
            halves.setStretch(half, 1)
        stage = frame(halves, "canvas")
        self.banner = Banner(stage)
        self.setLayout(column(self.bar, row(stage, self._details, spacing=0), spacing=0))
        self.bar.search.setDefault(True)
        self._left.hide()
        self._details.hide()

    def _connect(self) -> None:
        bar, state = self.bar, self._state
        bar.previous.triggered.connect(lambda: self._go(-1))
        bar.next.triggered.connect(lambda: self._go(1))
        bar.actual.triggered.connect(self.picture.actual_pixels)
        bar.fit.triggered.connect(self.picture.fit)
        bar.compare.toggled.connect(self._compare)
        bar.heat.toggled.connect(self._explain)
        bar.details.toggled.connect(self._describe)
        bar.leave.triggered.connect(self.reject)
        bar.search.clicked.connect(self._search)
        for tool in (bar.box, bar.brush):
            tool.toggled.connect(self._take_tool)
        self.picture.changed.connect(self._name_search)
        self.picture.moved.connect(self._lead)
        self.beside.moved.connect(self._follow)
        self.menu.leaving.connect(self.reject)
        state.jobs.failed.connect(self.banner.show_error)
        state.told.connect(self.banner.show_news)
        state.contents_changed.connect(self._describe)
        state.collection_changed.connect(self.reject)

    @property
    def cell(self) -> Cell | None:
        """The present picture as it is now, unless it is an outside image."""
        shown = self._request.pictures[self.place]
        if shown.item is None:
            return None
        item = self._state.as_it_is_now(shown.item)
        return shown._replace(item=item) if isinstance(shown, Cell) else Cell(item)

    @property
    def _subject(self) -> Subject:
        shown = self._request.pictures[self.place]
        return shown if isinstance(shown, Subject) else Subject.of(shown.item)

    @property
    def _is_query(self) -> bool:
        return self._query is not None and self._query.image is self._subject.source

    @property
    def _typed_size(self) -> float | None:
        return optional_length(self._query.pixel_size) if self._query else None

    def _picked(self) -> list[Cell]:
        return [cell] if (cell := self.cell) else []

    def _go(self, step: int) -> None:
        """Show the picture that is this many further on."""
        count = len(self._request.pictures)
        self.place = min(max(self.place + step, 0), count - 1)
        self.bar.previous.setEnabled(self.place > 0)
        self.bar.next.setEnabled(self.place < count - 1)
        self.bar.position.setText(f"{self.place + 1:,} of {count:,}" if count > 1 else "")
        self.name.setText(self._subject.name)
        self.banner.hide()
        self.picture.outline_box(cell.box if (cell := self.cell) else None)
        self.picture.show_subject(self._subject, self._typed_size if self._is_query else None)
        self._name_search()
        self._explain()
        self._describe()

    def done(self, result: int) -> None:
        if self.place != self._request.place:
            self._request.follow(self.place)
        super().done(result)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.cell is not None and self.picture.tool != "brush":  # whose right button erases
            self.menu.popup(event.globalPos())

    # Two pictures

    def _compare(self, on: bool) -> None:
        self._pinned = Query(self._subject.source, name=self._subject.name) if on else None
        self._left.setVisible(on)
        if on and (query := self._query or self._pinned) and query.image is not None:
            subject = Subject.of(query.image, query.name)
            self.beside.show_subject(subject, self._typed_size)
            self.beside.show_area(query.region if isinstance(query.region, Area) else None)
            self.beside_name.setText(subject.name)
        self._explain()

    def _lead(self) -> None:
        self.beside.look_at(self.picture.zoom, self.picture.centre)
        self.bar.zoom.setText(f"{self.picture.magnification:.0%}")

    def _follow(self) -> None:
        self.picture.look_at(self.beside.zoom, self.beside.centre)
        self._lead()

    def _explain(self) -> None:
        """Lay the heat maps over both pictures, if they are switched on."""
        query, source = self._query or self._pinned, self._subject.source
        collection = self._state.collection
        self.bar.heat.setEnabled(query is not None and query.image is not source)
        self._state.jobs.cancel("viewer heat")
        self._overlay((None, None))
        if not (collection and query and self.bar.heat.isChecked() and self.bar.heat.isEnabled()):
            return
        if Capability.HEAT_MAPS not in find_method(query.method).capabilities:
            self.banner.show_news(f"{find_method(query.method).title} has no heat maps.")
            return

        def work(progress: Progress) -> Iterator[tuple[QImage, QImage]]:
            found = collection.explain(query, source, progress=progress)
            yield heat_overlay(found.on_hit), heat_overlay(found.on_query)

        self._state.jobs.start("viewer heat", work, self._overlay)

    def _overlay(self, maps: tuple[QImage | None, QImage | None]) -> None:
        self.picture.set_overlay(maps[0])
        self.beside.set_overlay(maps[1])

    # Regions

    def _offer_region(self) -> None:
        region = self._query.region if self._query else None
        area = region if isinstance(region, Area) else None
        self.picture.show_area(area)
        (self.bar.box if area is None or area.mask is None else self.bar.brush).setChecked(True)
        self._name_search()

    def _take_tool(self) -> None:
        box, brush = self.bar.box.isChecked(), self.bar.brush.isChecked()
        self.picture.take_tool("box" if box else "brush" if brush else None)

    def _name_search(self) -> None:
        self.bar.search.setText("Find this part" if self.picture.region else "Find look-alikes")

    def _search(self) -> None:
        subject, region = self._subject, self.picture.region
        self.accept()
        self.searched.emit(subject, region)

    # Details

    def _describe(self) -> None:
        self._details.setVisible(self.bar.details.isChecked())
        if not self.bar.details.isChecked():
            return
        cell, source = self.cell, self._subject.source
        known = list(describe_cell(cell)) if cell else ["An outside image"]
        self._list(known)
        if path := cell.item.path if cell else source if isinstance(source, Path) else None:
            self._state.jobs.start(
                "viewer details", lambda _: [known + describe_file(path)], self._list
            )

    def _list(self, lines: list[str]) -> None:
        # A zero-width space lets a long path wrap.
        self.description.setText(
            "\n\n".join(lines).replace("/", "/\u200b").replace("\\", "\\\u200b")
        )
