"""The pictures: one sample large, with or without its original, or all of them in rows."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from lookalike.images import Pixels
from lookalike_gui.sample import captions, geometry
from lookalike_gui.sample.canvas import PaintableCard
from lookalike_gui.sample.card import MARGIN, Card, caption_height
from lookalike_gui.sample.codes import CodeCharts, CodeComparer
from lookalike_gui.sample.rows import SampleRow
from lookalike_gui.sample.runs import RunModel
from lookalike_gui.theme import Theme
from lookalike_gui.widgets.text import Line


def _shape(pixels: Pixels) -> QSize:
    return QSize(pixels.shape[1], pixels.shape[0])


@dataclass
class _CardRow:
    """A strip of the view of all samples."""

    shape: QSize
    heading: Line | None
    references: list[Card]
    cards: list[Card]


class PicturesView(QWidget):
    """`view` is "beside", "flick" or "all"."""

    view_changed = Signal()

    def __init__(self, theme: Theme, model: RunModel, comparer: CodeComparer) -> None:
        super().__init__()
        self._theme, self._model, self._comparer = theme, model, comparer
        self.view, self.flicked = "beside", False
        self.original, self.large = (
            PaintableCard(theme, "Original", self),
            PaintableCard(theme, "Sample", self),
        )
        self.code_charts = CodeCharts(theme, comparer, self)
        self.cards: list[Card] = []
        """One for each sample. They are thumbnails, unless all are in view."""
        self.reconstructions: list[Card] = []
        """Of the samples themselves, in the paper's examples."""
        self._card_rows: list[_CardRow] = []
        self._placed_shape = QSize()
        self.setAccessibleName("Samples")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(280, 180)
        self.large.clicked.connect(self._click_large)
        model.arranged.connect(self._arrange)
        model.changed.connect(self._follow)
        comparer.changed.connect(self._follow_comparer)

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
        self._model.select(index)
        if self.view == "all":
            self.set_view("beside")

    def _arrange(self) -> None:
        for strip in self._card_rows:
            for widget in filter(None, (strip.heading, *strip.references, *strip.cards)):
                widget.hide()
                widget.deleteLater()
        self._card_rows, self.cards, self.reconstructions = [], [], []
        rows = [row for row in self._model.rows if row.runs]
        reconstructs = any(row.target and row.target.reconstruction is not None for row in rows)
        for row in rows:
            self._add_rows(row, reconstructs)
        self._place()

    def _add_rows(self, row: SampleRow, reconstructs: bool) -> None:
        assert row.target is not None
        make = partial(Card, self._theme, parent=self)
        found, shape = row.target.reconstruction, _shape(row.target.original)
        references = [make("Original")]
        references[0].show_pixels(row.target.original)
        if reconstructs:
            references.append(make("No reconstruction" if found is None else "Reconstruction"))
            references[1].show_pixels(found)
        cards = [make(f"{row.title}: {entry.name}") for entry in row.runs]
        for card in cards:
            card.setToolTip(card.accessibleName())
            card.setCursor(Qt.CursorShape.PointingHandCursor)
            card.clicked.connect(partial(self._model.select, len(self.cards)))
            card.opened.connect(partial(self._open, len(self.cards)))
            self.cards.append(card)
        heading = Line(row.title, "strong")
        heading.setParent(self)
        if row.example:
            self.reconstructions = [make("Its reconstruction") for _ in cards]
            self._card_rows.append(_CardRow(shape, heading, references[:1], cards))
            self._card_rows.append(_CardRow(shape, None, references[1:], self.reconstructions))
        else:
            self._card_rows.append(_CardRow(shape, heading, references, cards))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._place()

    def _place(self) -> None:
        if (sample := self._model.chosen) is None:
            return
        everything, self._placed_shape = self.view == "all", _shape(sample.image)
        for strip in self._card_rows:
            for widget in filter(None, (strip.heading, *strip.references)):
                widget.setVisible(everything)
            for card in strip.cards:
                card.captioned = everything
                card.setVisible(everything or strip.heading is not None)
        self.original.setVisible(self.view == "beside")
        for large in (self.large, self.code_charts):
            large.setVisible(not everything)
        if everything:
            self._place_rows()
        else:
            self._place_focus()

    def _place_rows(self) -> None:
        line = caption_height(self)
        wanted = [
            (r.shape, len(r.references + r.cards), r.heading is not None) for r in self._card_rows
        ]
        for strip, places in zip(
            self._card_rows, geometry.in_rows(self.size(), wanted, line), strict=True
        ):
            for card, place in zip(strip.references + strip.cards, places, strict=True):
                card.setGeometry(place)
            if strip.heading is not None:
                left = places[0].x() + MARGIN
                strip.heading.setGeometry(left, places[0].y() - line, self.width() - left, line)

    def _place_focus(self) -> None:
        large = [self.original, self.large] if self.view == "beside" else [self.large]
        headed = [strip for strip in self._card_rows if strip.heading is not None]
        counts = [(strip.shape, len(strip.cards)) for strip in headed]
        focus = geometry.in_focus(
            self.size(), self._placed_shape, len(large), counts, caption_height(self)
        )
        places = [*focus.pictures, *(place for row in focus.thumbnails for place in row)]
        for card, place in zip([*large, *self.cards], places, strict=True):
            card.setGeometry(place)
        self.code_charts.setGeometry(focus.code_charts)

    def _follow(self) -> None:
        model, sample = self._model, self._model.chosen
        if sample is None:
            return
        if _shape(sample.image) != self._placed_shape:
            self._place()
        for index, (card, one) in enumerate(zip(self.cards, model.shown, strict=True)):
            word, role = captions.verdict(one)
            card.show_pixels(one.image, one.frozen)
            card.set_caption(
                f"Branch: {word.lower()}" if model.runs[index].is_branch else word, role
            )
            card.set_ringed(index == model.selected)
        name = (
            "Original"
            if captions.takes_own_code(sample, model.row)
            else "The image whose code it takes"
        )
        self.original.show_pixels(sample.original)
        self.original.set_caption(name)
        hint = " · click to flick" if self.view == "flick" and not self.large.brush.in_hand else ""
        if self.flicked:
            self.large.show_pixels(sample.original)
            self.large.set_caption(name + hint)
        else:
            word, role = captions.verdict(sample)
            self.large.show_pixels(sample.image, sample.frozen)
            self.large.set_caption(f"{model.entry.name} · {word}{hint}", role)

    def _follow_comparer(self) -> None:
        # A branch has its card a moment before its reconstruction.
        for card, pixels in zip(self.reconstructions, self._comparer.reconstructions, strict=False):
            card.show_pixels(pixels)
