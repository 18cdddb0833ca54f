"""The pictures: a row for each representation, with its original, reconstruction and samples."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QLayout, QSizePolicy, QWidget

from lookalike.images.pixels import Pixels
from lookalike.sampling.run import Sample
from lookalike.sampling.samplers import SAMPLERS
from lookalike_gui.sample.board import Board, Lane
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column, frame, row
from lookalike_gui.widgets.pictures import CORNER_RADIUS, paint_rounded, to_qimage
from lookalike_gui.widgets.text import Line, Text

_RING = 4


def verdict(sample: Sample, running: bool) -> tuple[str, str]:
    """A word, and its colour's role."""
    if sample.matched:
        return "Matched", "good"
    return ("Sampling…", "muted") if running and not sample.finished else ("Not matched", "bad")


class Card(QAbstractButton):
    """A picture over its caption. Those of samples can be selected."""

    def __init__(self, state: State, name: str, model: Pixels, *, selectable: bool = False) -> None:
        super().__init__()
        self._theme, self._shape = state.theme, QSize(model.shape[1], model.shape[0])
        self.image, self._role = QImage(), "muted"
        self._pixels: Pixels | None = None
        self.setAccessibleName(name)
        self.setText(name)
        self.setCheckable(selectable)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if selectable else Qt.FocusPolicy.NoFocus)
        if selectable:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumSize(40, 60)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_pixels(self, pixels: Pixels | None) -> None:
        if pixels is not None and pixels is not self._pixels:
            self.image, self._pixels = to_qimage(pixels), pixels
            self.update()

    def set_caption(self, text: str, role: str) -> None:
        self._role = role
        self.setText(text)

    def paintEvent(self, event: QPaintEvent) -> None:
        line = self.fontMetrics().height() + 4
        room = self.size() - QSize(2 * _RING, 2 * _RING + line)
        size = self._shape.scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
        area = QRectF(QPointF((self.width() - size.width()) // 2, _RING), QSizeF(size))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.image.isNull():
                painter.setPen(QPen(self._theme.colour("border"), 1, Qt.PenStyle.DashLine))
                painter.drawRoundedRect(area, CORNER_RADIUS, CORNER_RADIUS)
            else:
                # Square pixels show a sample's grain, but only at a size where all are alike.
                paint_rounded(
                    painter, area, self.image, smooth=size.width() < 2 * self.image.width()
                )
            if self.isChecked() or self.hasFocus():
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.setPen(
                    QPen(self._theme.colour("accent" if self.isChecked() else "text"), 2)
                )
                painter.drawRoundedRect(area.adjusted(-3, -3, 3, 3), 8, 8)
            painter.setPen(self._theme.colour(self._role))
            text = self.fontMetrics().elidedText(
                self.text(), Qt.TextElideMode.ElideRight, self.width()
            )
            caption = QRectF(0, area.bottom() + _RING, self.width(), line)
            painter.drawText(caption, Qt.AlignmentFlag.AlignCenter, text)


class Stage(QWidget):
    def __init__(self, state: State, board: Board) -> None:
        super().__init__()
        self._state, self._board = state, board
        self.cards: list[Card] = []
        self.reconstructions: list[Card] = []
        """Of the samples themselves, in the paper's examples."""
        self._notes: list[tuple[Line, int]] = []
        self._body = frame(column())
        self._layout = column(self._body)
        self.setLayout(self._layout)
        board.arranged.connect(self._arrange)
        board.changed.connect(self._follow)

    def _arrange(self) -> None:
        self.cards, self.reconstructions, self._notes = [], [], []
        layout = column(spacing=2)
        reconstructs = any(
            lane.target and lane.target.reconstruction is not None for lane in self._board.lanes
        )
        for lane in self._board.lanes:
            note = Line(role="muted")
            layout.addLayout(row(Text(lane.title, "strong", wrap=False), note, None, margin=_RING))
            if lane.runs:
                self._notes.append((note, len(self.cards)))
                for cards in self._rows(lane, reconstructs):
                    layout.addLayout(cards, 1)
            else:
                layout.addWidget(Text(lane.problem, "drop"))
        self._body.hide()
        self._body.deleteLater()
        self._body = frame(layout)
        self._layout.addWidget(self._body)

    def _rows(self, lane: Lane, reconstructs: bool) -> Sequence[QLayout]:
        assert lane.target is not None
        make = partial(Card, self._state, model=lane.target.original)
        found = lane.target.reconstruction
        original = make("Original")
        reconstruction = make("No reconstruction" if found is None else "Reconstruction")
        original.show_pixels(lane.target.original)
        reconstruction.show_pixels(found)
        samples = [make(f"Sample {n}", selectable=True) for n, _ in enumerate(lane.runs, 1)]
        for card in samples:
            card.clicked.connect(partial(self._select, len(self.cards)))
            self.cards.append(card)
        if not lane.is_example:
            return [row(original, *[reconstruction] * reconstructs, *samples, spacing=2)]
        self.reconstructions = [make("Its reconstruction") for _ in samples]
        return [
            row(original, *samples, spacing=2),
            row(reconstruction, *self.reconstructions, spacing=2),
        ]

    def _select(self, index: int) -> None:
        self._board.select(index)

    def _follow(self) -> None:
        samples = self._board.shown
        for index, (card, sample) in enumerate(zip(self.cards, samples, strict=True)):
            card.show_pixels(sample.image)
            card.set_caption(*verdict(sample, self._board.running))
            card.setChecked(index == self._board.selected)
        for note, first in self._notes:
            sample = samples[first]
            made_by = ["quick"] * (sample.began_quick and sample.sampler != "quick") + [
                sample.sampler
            ]
            height, width = sample.image.shape[:2]
            note.setText(
                f"{', then '.join(SAMPLERS[n] for n in made_by)} sampler · {width}×{height}"
            )
