"""The whole collection on one map, beside what is selected on it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QColor, QPixmap, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from lookalike.collection import Collection
from lookalike.exporting import (
    COLLECTION,
    Call,
)
from lookalike.images import Array
from lookalike.items import Item
from lookalike.jobs import Progress, final
from lookalike.organising import ItemGraph, dendrogram, grid_cells, mapping, members
from lookalike.search import Query
from lookalike.wording import counted
from lookalike_gui.contents import Subject
from lookalike_gui.organise.map_view import MapView
from lookalike_gui.organise.page import LivePage
from lookalike_gui.state import State
from lookalike_gui.theme import many_colours
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import (
    button,
    choice,
    column,
    frame,
    icon_button,
    labelled,
    panel,
    row,
)
from lookalike_gui.widgets.text import Line, Text, displayable

_ABOUT = "The map puts pictures that look alike near each other."
_HINT = "Click a picture to see its look-alikes, or lasso several."
_COLOURINGS = [("label", "Label", ""), ("kind", "Kind", ""), ("folder", "Folder", "")]
_N_RESULTS, _MOST_IN_KEY, _NONE = 20, 500, "#8a8f99"
_MOST_ON_A_GRID = 300  # more would be too small to make out


class Colouring(NamedTuple):
    names: list[str]
    """The commonest first. What has none is last, and is called ""."""
    of_rows: Array


class MapFrame(NamedTuple):
    """The map at one moment of its settling."""

    linked: ItemGraph
    items: list[Item]
    colouring: Colouring
    places: Array
    cells: Array | None
    """Each row's cell of a grid, if the rows are few enough to be seen all at once."""


def _colouring(linked: ItemGraph, items: Sequence[Item], by: str, progress: Progress) -> Colouring:
    names = [(item.label or "") if by == "label" else item.id.rpartition("/")[0] for item in items]
    if by == "kind":
        tree = dendrogram(linked.graph, progress)
        for number, rows in enumerate(members(linked.graph, tree.cut(tree.natural_count)), 1):
            for one in rows.tolist():
                names[one] = f"Kind {number}"
    counts = Counter(names)
    ordered = sorted(counts, key=lambda name: (not name, -counts[name], name))
    numbers = {name: number for number, name in enumerate(ordered)}
    return Colouring(ordered, np.array([numbers[name] for name in names]))


class MapPage(LivePage):
    def __init__(self, state: State) -> None:
        super().__init__(state, "map", _ABOUT)
        self._frame: MapFrame | None = None
        self._anew, self._by = False, "label"
        self.map, self.by, self.key = MapView(state), choice(_COLOURINGS), QListWidget()
        self.key.setAccessibleName("Colours. Choose one to select its pictures")
        self.lasso = icon_button("lasso", "Lasso (or Shift and drag)")
        self.dots = icon_button("chart-scatter-plot", "Dots alone")
        for tool in (self.lasso, self.dots):
            tool.setCheckable(True)
            tool.toggled.connect(self._apply_tools)
        whole = icon_button("fit-to-screen-outline", "Show the whole map (0)", self.map.fit)
        tools = row(
            8, Line(_HINT, "muted"), None, self.lasso, self.dots, whole, margin=4, spacing=2
        )
        self.title = Text(role="strong")
        self.grid = ThumbnailGrid(state, "Selected on the map", side=76)
        self.again = button("Lay out again", self._lay_out_again, "quiet")
        left = frame(column(labelled("Colour by", self.by), self.key, self.again))
        right = frame(column(self.title, self.grid))
        (middle := column(tools, self.map, spacing=0)).setStretch(1, 1)
        self.arrange(panel(left), self.hold(frame(middle, "canvas"), left, right), panel(right))
        self.setSizes([204, 760, 236])
        self.by.currentIndexChanged.connect(self._recolour)
        self.key.itemClicked.connect(self._pick_colour)
        self.key.itemActivated.connect(self._pick_colour)
        self.map.picked.connect(self._pick)
        self.map.chosen.connect(lambda row: state.show(Subject.of(self.map.items[row])))
        state.subject_changed.connect(self._locate)

    def _apply_tools(self) -> None:
        self.map.lassoing = self.lasso.isChecked()
        if self.map.shows_pictures == self.dots.isChecked():
            self.map.shows_pictures = not self.dots.isChecked()
            if self._frame is not None:
                self._place(self._frame)
                if self._frame.cells is not None:
                    self.map.fit()

    def _lay_out_again(self) -> None:
        self._anew = True
        self.outdate()

    def _recolour(self) -> None:
        self._by = self.by.currentData()
        self.outdate()

    def compute(
        self, collection: Collection, method: str, progress: Progress
    ) -> Iterator[MapFrame]:
        anew, self._anew = self._anew, False
        linked = ItemGraph.of(collection, progress, method)
        items = [identical[0] for identical in linked.by_row]
        colouring = _colouring(linked, items, self._by, progress)
        settling = mapping(collection, linked, progress, anew=anew)
        if len(items) <= _MOST_ON_A_GRID:
            yield MapFrame(linked, items, colouring, places := final(settling), grid_cells(places))
        else:
            yield from (MapFrame(linked, items, colouring, places, None) for places in settling)

    def take(self, result: MapFrame) -> None:
        before, self._frame = self._frame, result
        if before is None or before.linked.graph is not result.linked.graph:
            self.map.selection, self.map.query, self.map.results = np.zeros(0, int), None, ()
            self.map.fit()
        self.map.items = result.items
        self._place(result)
        if before is None or before.linked is not result.linked:
            self._colour(result.colouring)
            self._pick(self.map.selection)

    def _place(self, settled: MapFrame) -> None:
        if settled.cells is None or self.dots.isChecked():
            self.map.show_places(settled.places)
        else:
            self.map.show_places(settled.cells, is_grid=True)

    def _colour(self, colouring: Colouring) -> None:
        names, counts = colouring.names, np.bincount(colouring.of_rows)
        colours = [
            c if name else QColor(_NONE) for name, c in zip(names, many_colours(), strict=False)
        ]
        self.map.colours = np.array([one.rgb() for one in colours], np.uint32)[colouring.of_rows]
        self.key.clear()
        for name, colour, count in islice(zip(names, colours, counts, strict=True), _MOST_IN_KEY):
            (swatch := QPixmap(12, 12)).fill(colour)
            text = displayable(name) or f"No {self.by.currentText().lower()}"
            self.key.addItem(QListWidgetItem(swatch, f"{text}  {count:,}"))

    def _pick_colour(self, entry: QListWidgetItem) -> None:
        if self._frame is not None:
            self._pick(np.flatnonzero(self._frame.colouring.of_rows == self.key.row(entry)))

    def _pick(self, rows: Array) -> None:
        self.map.selection = rows
        if self._frame is not None and len(rows):
            items = self._frame.linked.items_of(rows)
            self.title.setText(f"{counted(len(items), 'image')} selected")
            self.grid.set_cells([Cell(item) for item in items])
            self.grid.selectAll()
            self.grid.setFocus()
        self._locate()
        self.map.update()

    def _locate(self) -> None:
        """Mark the current image and its look-alikes, which the grid shows unless it is in use."""
        subject, collection = self.state.subject, self.state.collection
        self.map.query, self.map.results = None, ()
        self.state.jobs.cancel("map query")
        if not len(self.map.selection):
            self.title.setText(f"Like {subject.name}" if subject else "Nothing selected")
            self.grid.set_cells([])
        if subject is None or collection is None or self._frame is None:
            return
        self.map.query = self._frame.linked.row_of(subject.source)
        query = Query(subject.source, method=self.method, rerank=True)

        def work(progress: Progress) -> Iterator[list[Item]]:
            ranking = collection.rank(query, progress)
            yield [hit.item for hit in ranking.hits(_N_RESULTS)]

        if self.isVisible():
            self.state.jobs.start("map query", work, self._mark, on_error=lambda _: None)

    def _mark(self, items: list[Item]) -> None:
        assert self._frame is not None
        rows = map(self._frame.linked.row_of, items)
        self.map.results = [one for one in rows if one is not None]
        self.map.update()
        if not len(self.map.selection):
            self.grid.set_cells([Cell(item, rank) for rank, item in enumerate(items, 1)])

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._locate()

    def as_python(self) -> object:
        call = Call("lookalike.organising.map_places", COLLECTION, self.method)
        return call if self.view.showing_content else None
