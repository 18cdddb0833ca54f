"""The current image's first results: under a method, or at one or two points of the curves."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from lookalike.images import Array
from lookalike.search import Ranking
from lookalike.tuning import Place, PointPreview, TuningRun
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import PADDING, Cell, caption_height
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import button, column, row
from lookalike_gui.widgets.text import Line, Text

_SHOWN, _SIDE, _LEAST_SIDE = 30, 88, 44
NO_QUERY = "Click an image in Search, or drop one here, to see its results."
_PIN_TIP = "Keep these results on show, to compare another point with them (P, or double-click)"


class ResultGrid(QWidget):
    """Results under a caption. With `one_row`, they are as large as lets a row fill the height."""

    def __init__(self, state: State, name: str, *, one_row: bool = False) -> None:
        super().__init__()
        self._state, self._one_row = state, one_row
        self.caption, self.note = Line(role="strong"), Text(role="muted")
        self.detail = Line(role="muted")
        self.grid = ThumbnailGrid(state, name, side=_SIDE)
        self.grid.setMinimumHeight(_LEAST_SIDE)
        self.header = row(self.caption, self.detail)
        self.header.setStretch(1, 1)
        self.setLayout(column(self.header, self.note, self.grid, spacing=2))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._one_row:
            room = self.grid.height() - caption_height(self.fontMetrics()) - 2 * PADDING
            self.grid.set_side(max(room, _LEAST_SIDE))

    def say(self, caption: str, note: str) -> None:
        self.caption.setText(caption)
        self.detail.setText("")
        self.note.setText(note)
        self.note.show()
        self.grid.set_cells([])

    def show_ranking(self, caption: str, ranking: Ranking, detail: str = "") -> None:
        hits = ranking.hits(_SHOWN)
        subject = self._state.subject
        if subject and subject.item and (label := subject.item.label):
            first = [hit.item.label for hit in hits[:10]]
            caption += f": {first.count(label)} of {len(first)} right"
        self.caption.setText(caption)
        self.caption.setToolTip("Right: among the first results, those with the query's label")
        self.detail.setText(detail)
        self.note.hide()
        self.grid.set_cells([Cell(hit.item, rank) for rank, hit in enumerate(hits, 1)])


class Side(NamedTuple):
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
        self._shown: tuple[TuningRun, Sequence[Side]] | None = None
        names = ("Results at this point", "Results at the other point")
        self.sides = [ResultGrid(state, name, one_row=True) for name in names]
        self.pins = [button("Pin", partial(self._toggle, side), "quiet") for side in (0, 1)]
        for results, pin in zip(self.sides, self.pins, strict=True):
            results.header.addWidget(pin)
            pin.setToolTip(_PIN_TIP)
        self.setLayout(layout := row(*self.sides, spacing=12))
        for side in (0, 1):
            layout.setStretch(side, 1)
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
        self.sides[1].hide()
        self.pins[0].hide()

    def show_sides(self, run: TuningRun, sides: Sequence[Side]) -> None:
        state = self._state
        collection, subject = state.collection, state.subject
        if collection is None or subject is None or not state.contents.items:
            self.clear(NO_QUERY)
            return
        made_for = (run.reference, run.options, id(state.contents))
        if self._preview is None or made_for != self._made_for:
            self._forget_scores()
            self._preview, self._made_for = PointPreview(collection, run), made_for
        explorer, self._shown = self._preview, (run, sides)
        n_searched, n_all = len(explorer.items), len(state.contents.items)
        among = f", among {n_searched:,} images" if n_searched < n_all else ""
        self.sides[1].setVisible(len(sides) > 1)
        for side, results, pin in zip(sides, self.sides, self.pins, strict=False):
            pin.setText("Unpin" if side.is_pinned else "Pin")
            pin.show()
            if (scores := self._scores.get(side.place[0])) is None:
                results.caption.setText(f"{side.title}: searching…")
            else:
                ranking = explorer.ranking(scores, side.place[1], subject.source)
                results.show_ranking(side.title, ranking, f"for {subject.name}{among}")
        missing = list(dict.fromkeys(s.place[0] for s in sides if s.place[0] not in self._scores))
        if missing and not (set(missing) <= set(self._awaited) and "point" in state.jobs.running):
            self._awaited = missing
            state.jobs.start(
                "point",
                lambda progress: [
                    {name: explorer.scores(run, name, subject.source, progress) for name in missing}
                ],
                self._keep,
                on_error=self.clear,
            )

    def _keep(self, scores: dict[str, Array]) -> None:
        self._scores |= scores
        if self._shown is not None:
            self.show_sides(*self._shown)
