"""The selected image: a preview to zoom, its description, why it matches, and its score."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QSizePolicy, QWidget

from lookalike.items import Item
from lookalike.search import Query, Ranking
from lookalike_gui.contents import Subject, file_name
from lookalike_gui.search.explanation import ExplanationPanel
from lookalike_gui.search.query_editor import QueryEditor
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell, describe_cell
from lookalike_gui.widgets.layout import button, column, icon_button, panel, row
from lookalike_gui.widgets.text import Line, Text
from lookalike_gui.widgets.zoom import ZoomView, load_pyramid

if TYPE_CHECKING:
    from lookalike_gui.search.scores import ScorePlot

_PREVIEW_SIDE = 3000
_INVITATION = "The arrow keys preview an image here, and Space shows it large."


class HitDetails(QObject):
    """Search's right panel, which is its `widget`."""

    def __init__(self, state: State, editor: QueryEditor, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._item: Item | None = None
        self.plot: ScorePlot | None = None
        self._previewed: tuple[str, float] | None = None
        self.preview = ZoomView("Preview")
        self.preview.setMinimumHeight(140)
        self.name, self.description = Line(role="strong"), Text(role="muted")
        self.explanation = ExplanationPanel(state)
        self.more = icon_button("thumb-up-outline", "More like this (+)", lambda: self._mark(True))
        self.less = icon_button(
            "thumb-down-outline", "Less like this (−)", lambda: self._mark(False)
        )
        self._editor = editor
        self.query_button = button("Find its look-alikes", self._query)
        self._room, self._filler = column(), QWidget()
        self._filler.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.widget = panel(
            self.preview,
            column(self.name, self.description, spacing=2),
            row(self.query_button, self.more, self.less, spacing=4),
            *(self.explanation, self._room, self._filler),
        )
        for part, stretch in ((self.preview, 2), (self.explanation, 3)):  # two pictures of a size
            policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
            policy.setVerticalStretch(stretch)
            part.setSizePolicy(policy)
        self.show_cell(None, None)

    def _query(self) -> None:
        if self._item is not None:
            self._state.show(Subject.of(self._item))

    def _mark(self, more: bool) -> None:
        if self._item is not None:
            self._editor.mark([self._item], more=more)

    def show_scores(self, ranking: Ranking | None) -> None:
        if self.plot is None and ranking is not None:
            from lookalike_gui.search.scores import ScorePlot  # pyqtgraph is slow to import

            self.plot = ScorePlot(self._state)
            self._room.addWidget(self.plot)
            self._state.theme.dress(self.plot)
        if self.plot is not None:
            self.plot.show_scores(ranking)

    def show_cell(self, cell: Cell | None, query: Query | None) -> None:
        for part in (self.preview, self.query_button):
            part.setVisible(cell is not None)
        self._filler.setVisible(cell is None)
        for mark in (self.more, self.less):
            mark.setVisible(cell is not None and query is not None)
        self.preview.outline_box(cell.box if cell else None)
        self.explanation.explain(query, cell.item if cell else None)
        self.name.setText(file_name(cell.item) if cell else "Nothing selected")
        self.description.setText("\n".join(describe_cell(cell)) if cell else _INVITATION)
        if self.plot is not None:
            self.plot.mark(cell)
        item, collection = cell.item if cell else None, self._state.collection
        self._item, contrast = item, self._state.contrast
        wanted = (item.picture.key, contrast) if item else None
        if wanted == self._previewed:
            return
        self._previewed = wanted
        if item is None:
            self._state.jobs.cancel("preview")
            self.preview.set_image(None)
        else:
            self.preview.fit()
            self.explanation.heat_map.fit()
            self._state.jobs.start(
                "preview",
                lambda _: load_pyramid(item, collection, _PREVIEW_SIDE, contrast),
                self._show_picture,
            )

    def _show_picture(self, levels: list[QImage]) -> None:
        self.preview.set_levels(levels)
        self.explanation.heat_map.set_levels(levels)
