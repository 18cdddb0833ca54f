"""The current image's first results: under a method, or at one or two points of the curves."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from lookalike.images import Array
from lookalike.search import Ranking
from lookalike.tuning import Place, PointPreview, TuningRun
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import PADDING, SMALL, Cell, caption_height
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import button, column, row
from lookalike_gui.widgets.pictures import CORNER_RADIUS, Picture, load_picture
from lookalike_gui.widgets.text import Line, Text

_SHOWN, _COUNTED = 30, 10
_SIDE, _LEAST_SIDE, _QUERY_SIDE = 88, 44, 512  # pixels
NO_QUERY = "Click an image in Search, or drop one here, to see its results."
_PIN_TIP = "Keep these results on show, to compare another point with them (P, or double-click)"


class MarkedGrid(ThumbnailGrid):
    """It frames and crosses the results that have another label than the query's."""

    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name, side=_SIDE)
        self._theme = state.theme
        self.right_label: str | None = None

    @property
    def wrong_rows(self) -> list[int]:
        """An image without a label is not known to be wrong."""
        cells = self.cells if self.right_label else ()
        return [
            n for n, cell in enumerate(cells) if cell.item.label not in (None, self.right_label)
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        ink, ground = self._theme.colour("bad"), self._theme.colour("canvas")
        side = self.fontMetrics().height() + 2
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for cell in (self.visualRect(self.model().index(n, 0)) for n in self.wrong_rows):
                inset = (cell.width() - self.room.width()) // 2
                area = QRectF(cell.topLeft() + QPoint(inset, inset), self.room)
                painter.setPen(QPen(ink, 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(area, CORNER_RADIUS, CORNER_RADIUS)
                badge = QRectF(area.right() - side, area.top(), side, side)
                painter.fillRect(badge, ink)
                painter.setPen(ground)
                painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, "✗")


class QueryThumbnail(QWidget):
    """The current image, in line with the strip of its results."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.title, self.picture = Line("Query", "strong"), Picture("Query")
        self.name, self.label = Line(), Line(role="muted")
        self._gap = QWidget()
        parts = self.title, self._gap, self.picture, 3, self.name, self.label, None
        self.setLayout(column(*parts, spacing=0))
        state.subject_changed.connect(self._load)

    def showEvent(self, event: QShowEvent) -> None:
        self._load()

    def line_up(self, grid: ThumbnailGrid, side: int) -> None:
        self.title.setFixedHeight(grid.y() - 2)
        self._gap.setFixedHeight(2 + (2 if grid.is_small else PADDING))
        self.picture.setFixedSize(side, side)
        self.setFixedWidth(side)
        for line in (self.name, self.label):
            line.setVisible(not grid.is_small)

    def _load(self) -> None:
        state, subject, collection = self._state, self._state.subject, self._state.collection
        if subject is not None and self.isVisible():
            self.name.setText(subject.name)
            self.label.setText(_present_label(state) or "")
            state.jobs.start(
                "point's query",
                lambda _: load_picture(subject.source, collection, _QUERY_SIDE, state.contrast),
                self.picture.set_image,
                on_error=lambda _: self.picture.set_image(None),  # the results say why
            )


def _present_label(state: State) -> str | None:
    """Return the current image's label, which may have changed since it was chosen."""
    item = state.subject.item if state.subject else None
    found = item and state.collection and state.collection.find(item)
    return found.label if found else None


class ResultGrid(QWidget):
    """Results under a caption. In a strip, they are sized so that whole rows fill the height."""

    resized = Signal(int)
    """The height of the strip's pictures, all rows together."""

    def __init__(self, state: State, name: str, *, is_strip: bool = False) -> None:
        super().__init__()
        self._state, self._is_strip = state, is_strip
        self.caption, self.note = Line(role="strong"), Text(role="muted")
        self.caption.elision = Qt.TextElideMode.ElideRight
        self.detail = Line(role="muted")
        self.detail.elision = self.caption.elision
        self.grid = MarkedGrid(state, name)
        self.grid.setMinimumHeight(_LEAST_SIDE)
        self.header = row(self.caption, self.detail)
        self.header.setStretch(1, 1)
        self.setLayout(column(self.header, self.note, self.grid, spacing=2))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self._is_strip:
            return
        height = self.grid.height()
        side, n_rows = height - caption_height(self.fontMetrics()) - 2 * PADDING, 1
        if side < SMALL:  # which has no caption
            n_rows = max(height // (_LEAST_SIDE + PADDING), 1)
            side = max(min(height // n_rows - PADDING, SMALL - 1), _LEAST_SIDE)
        for tried in range(side, side // 2, -2):  # a grid stretches its cells to fill its width
            self.grid.set_side(tried)
            if self.grid.room.height() <= side:
                break
        unused = max(height - n_rows * self.grid.gridSize().height(), 0)
        self.grid.setViewportMargins(0, 0, 0, unused)
        self.resized.emit(side * n_rows)

    def say(self, caption: str, note: str) -> None:
        self.caption.setText(caption)
        self.detail.setText("")
        self.note.setText(note)
        self.note.show()
        self.grid.set_cells([])

    def show_ranking(self, caption: str, ranking: Ranking, detail: str = "") -> None:
        hits = ranking.hits(_SHOWN)
        self.grid.right_label = label = _present_label(self._state)
        if label and (first := [hit.item.label for hit in hits if hit.item.label][:_COUNTED]):
            caption += f": {first.count(label)} of the first {len(first)} right"
        self.caption.setText(caption)
        self.caption.setToolTip(
            "Right: among the first labelled results, those with the query's label"
        )
        self.detail.setText(detail)
        self.note.hide()
        self.grid.set_cells([Cell(hit.item, rank) for rank, hit in enumerate(hits, 1)])


class PreviewedPoint(NamedTuple):
    """A point of a curve whose results are on show."""

    place: Place
    title: str
    is_pinned: bool


class PointResults(QWidget):
    """Results at a point, or at two. A curve's dimensions are scored together: a drag is free."""

    pin_toggled = Signal(object)
    """The place whose button was pressed."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._preview: PointPreview | None = None
        self._made_for: tuple[object, ...] = ()
        self._scores: dict[str, Array] = {}
        self._awaited: list[str] = []
        self._shown: tuple[TuningRun, Sequence[PreviewedPoint]] | None = None
        names = ("Results at this point", "Results at the other point")
        self.sides = [ResultGrid(state, name, is_strip=True) for name in names]
        self.pins = [button("Pin", partial(self._toggle, side), "quiet") for side in (0, 1)]
        for results, pin in zip(self.sides, self.pins, strict=True):
            results.header.addWidget(pin)
            pin.setToolTip(_PIN_TIP)
        self.query = QueryThumbnail(state)
        self.setLayout(layout := row(self.query, *self.sides, spacing=12))
        for results in self.sides:
            layout.setStretchFactor(results, 1)
        self.sides[0].resized.connect(partial(self.query.line_up, self.sides[0].grid))
        state.subject_changed.connect(self._forget_scores)
        self.clear("")

    def _toggle(self, side: int) -> None:
        if self._shown is not None:
            self.pin_toggled.emit(self._shown[1][side].place)

    def _forget_scores(self) -> None:
        self._state.jobs.cancel("point")
        self._scores = {}

    def clear(self, note: str) -> None:
        self._forget_scores()
        self._preview = self._shown = None
        self.sides[0].say(self.sides[0].grid.accessibleName(), note)
        for part in (self.query, self.sides[1], self.pins[0]):
            part.hide()

    def show_sides(self, run: TuningRun, sides: Sequence[PreviewedPoint]) -> None:
        state = self._state
        collection, subject = state.collection, state.subject
        if collection is None or subject is None or not state.contents.items:
            self.clear(NO_QUERY)
            return
        made_for = (run.reference, run.options, id(state.contents))
        if self._preview is None or made_for != self._made_for:
            self._forget_scores()
            self._preview, self._made_for = PointPreview(collection, run), made_for
        preview, self._shown = self._preview, (run, sides)
        n_searched, n_all = len(preview.items), len(state.contents.items)
        among = f"among {n_searched:,}" if n_searched < n_all and len(sides) == 1 else ""
        self.sides[1].setVisible(len(sides) > 1)
        for side, results, pin in zip(sides, self.sides, self.pins, strict=False):
            pin.setText("Unpin" if side.is_pinned else "Pin")
            pin.show()
            if (scores := self._scores.get(side.place[0])) is None:
                results.caption.setText(f"{side.title}: searching…")
            else:
                ranking = preview.ranking(scores, side.place[1], subject.source)
                results.show_ranking(side.title, ranking, among)
                self.query.show()
        missing = list(dict.fromkeys(s.place[0] for s in sides if s.place[0] not in self._scores))
        if missing and not (set(missing) <= set(self._awaited) and "point" in state.jobs.running):
            self._awaited = missing
            state.jobs.start(
                "point",
                lambda progress: [
                    {name: preview.scores(run, name, subject.source, progress) for name in missing}
                ],
                self._keep,
                on_error=self.clear,
            )

    def _keep(self, scores: dict[str, Array]) -> None:
        self._scores |= scores
        if self._shown is not None:
            self.show_sides(*self._shown)
