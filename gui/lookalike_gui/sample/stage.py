"""The pictures: one sample large, with or without its original, or all of them in rows."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from lookalike.images import Pixels
from lookalike_gui.sample import placing, words
from lookalike_gui.sample.board import Board
from lookalike_gui.sample.canvas import Canvas
from lookalike_gui.sample.card import MARGIN, Card, caption_height
from lookalike_gui.sample.lanes import Lane
from lookalike_gui.sample.reading import Reader
from lookalike_gui.sample.wall import Wall
from lookalike_gui.theme import Theme
from lookalike_gui.widgets.text import Line


def _shape(pixels: Pixels) -> QSize:
    return QSize(pixels.shape[1], pixels.shape[0])


@dataclass
class _Row:
    """A row of the view of all samples."""

    shape: QSize
    heading: Line | None
    references: list[Card]
    cards: list[Card]


class Stage(QWidget):
    """`view` is "beside", "flick" or "all"."""

    view_changed = Signal()

    def __init__(self, theme: Theme, board: Board, reader: Reader) -> None:
        super().__init__()
        self._theme, self._board, self._reader = theme, board, reader
        self.view, self.flicked = "beside", False
        self.original, self.large = Canvas(theme, "Original", self), Canvas(theme, "Sample", self)
        self.wall = Wall(theme, reader, self)
        self.cards: list[Card] = []
        """One for each sample. They are thumbnails, unless all are in view."""
        self.reconstructions: list[Card] = []
        """Of the samples themselves, in the paper's examples."""
        self._rows: list[_Row] = []
        self._placed_shape = QSize()
        self.setAccessibleName("Samples")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(280, 180)
        self.large.clicked.connect(self._click_large)
        board.arranged.connect(self._arrange)
        board.changed.connect(self._follow)
        reader.changed.connect(self._follow_reader)

    def set_view(self, view: str) -> None:
        self.view, self.flicked = view, False
        self._place()
        self._follow()
        self.view_changed.emit()

    def flick(self) -> None:
        """Show the original in the sample's place, or the sample again."""
        if self.view != "flick":
            self.set_view("flick")
        self.flicked = not self.flicked
        self._follow()

    def _click_large(self) -> None:
        if self.view == "flick":
            self.flick()

    def _open(self, index: int) -> None:
        self._select(index)
        if self.view == "all":
            self.set_view("beside")

    def _arrange(self) -> None:
        for row in self._rows:
            for widget in filter(None, (row.heading, *row.references, *row.cards)):
                widget.hide()
                widget.deleteLater()
        self._rows, self.cards, self.reconstructions = [], [], []
        lanes = [lane for lane in self._board.lanes if lane.tracks]
        reconstructs = any(lane.target and lane.target.reconstruction is not None for lane in lanes)
        for lane in lanes:
            self._add_rows(lane, reconstructs)
        self._place()

    def _add_rows(self, lane: Lane, reconstructs: bool) -> None:
        assert lane.target is not None
        make = partial(Card, self._theme, parent=self)
        found, shape = lane.target.reconstruction, _shape(lane.target.original)
        references = [make("Original")]
        references[0].show_pixels(lane.target.original)
        if reconstructs:
            references.append(make("No reconstruction" if found is None else "Reconstruction"))
            references[1].show_pixels(found)
        cards = [make(f"{lane.title}: {track.name}") for track in lane.tracks]
        for card in cards:
            card.setToolTip(card.accessibleName())
            card.setCursor(Qt.CursorShape.PointingHandCursor)
            card.clicked.connect(partial(self._select, len(self.cards)))
            card.opened.connect(partial(self._open, len(self.cards)))
            self.cards.append(card)
        heading = Line(lane.title, "strong")
        heading.setParent(self)
        if lane.example:
            self.reconstructions = [make("Its reconstruction") for _ in cards]
            self._rows.append(_Row(shape, heading, references[:1], cards))
            self._rows.append(_Row(shape, None, references[1:], self.reconstructions))
        else:
            self._rows.append(_Row(shape, heading, references, cards))

    def _select(self, index: int) -> None:
        self._board.select(index)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._place()

    def _place(self) -> None:
        if (sample := self._board.chosen) is None:
            return
        everything, self._placed_shape = self.view == "all", _shape(sample.image)
        for row in self._rows:
            for widget in filter(None, (row.heading, *row.references)):
                widget.setVisible(everything)
            for card in row.cards:
                card.captioned = everything
                card.setVisible(everything or row.heading is not None)
        self.original.setVisible(self.view == "beside")
        for large in (self.large, self.wall):
            large.setVisible(not everything)
        if everything:
            self._place_rows()
        else:
            self._place_focus()

    def _place_rows(self) -> None:
        line = caption_height(self)
        wanted = [(r.shape, len(r.references + r.cards), r.heading is not None) for r in self._rows]
        for row, places in zip(self._rows, placing.in_rows(self.size(), wanted, line), strict=True):
            for card, place in zip(row.references + row.cards, places, strict=True):
                card.setGeometry(place)
            if row.heading is not None:
                left = places[0].x() + MARGIN
                row.heading.setGeometry(left, places[0].y() - line, self.width() - left, line)

    def _place_focus(self) -> None:
        large = [self.original, self.large] if self.view == "beside" else [self.large]
        rows = [row for row in self._rows if row.heading is not None]
        lanes = [(row.shape, len(row.cards)) for row in rows]
        focus = placing.in_focus(
            self.size(), self._placed_shape, len(large), lanes, caption_height(self)
        )
        places = [*focus.pictures, *(place for lane in focus.thumbnails for place in lane)]
        for card, place in zip([*large, *self.cards], places, strict=True):
            card.setGeometry(place)
        self.wall.setGeometry(focus.wall)

    def _follow(self) -> None:
        board, sample = self._board, self._board.chosen
        if sample is None:
            return
        if _shape(sample.image) != self._placed_shape:
            self._place()
        for index, (card, one) in enumerate(zip(self.cards, board.shown, strict=True)):
            word, role = words.verdict(one)
            card.show_pixels(one.image, one.frozen)
            card.set_caption(
                f"Branch: {word.lower()}" if board.tracks[index].is_branch else word, role
            )
            card.set_ringed(index == board.selected)
        name = "Original" if sample.target is board.lane.target else "The image whose code it takes"
        self.original.show_pixels(sample.original)
        self.original.set_caption(name)
        hint = " · click to flick" * (self.view == "flick" and not self.large.has_brush)
        if self.flicked:
            self.large.show_pixels(sample.original)
            self.large.set_caption(name + hint)
        else:
            word, role = words.verdict(sample)
            self.large.show_pixels(sample.image, sample.frozen)
            self.large.set_caption(f"{board.track.name} · {word}{hint}", role)

    def _follow_reader(self) -> None:
        # A branch has its card a moment before its reconstruction.
        for card, pixels in zip(self.reconstructions, self._reader.reconstructions, strict=False):
            card.show_pixels(pixels)
