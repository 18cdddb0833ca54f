"""The selected sample: its verdict, how it was made, its plots, and what can be done with it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from lookalike.io import write_animation, write_png
from lookalike_gui.sample import words
from lookalike_gui.sample.board import Board
from lookalike_gui.sample.charts import Charts
from lookalike_gui.sample.reading import Reader
from lookalike_gui.state import State
from lookalike_gui.widgets.export import save_as
from lookalike_gui.widgets.layout import button, column, frame, menu_button, row
from lookalike_gui.widgets.text import Text

_DISTANCES = ("At the start", "Real neighbours", "This sample")


class Details(QWidget):
    query_wanted = Signal(object)

    def __init__(self, state: State, board: Board, reader: Reader) -> None:
        super().__init__()
        self._state, self._board = state, board
        self.word, self.meaning = Text(role="title"), Text(role="muted")
        self.meaning.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.meaning.setMinimumHeight(3 * self.fontMetrics().lineSpacing())  # so the rest stays put
        self.values = [Text(role="strong", wrap=False) for _ in _DISTANCES]
        pairs = zip(_DISTANCES, self.values, strict=True)
        rows = (row(Text(name, wrap=False), None, value) for name, value in pairs)
        self._distances = frame(column(*rows, spacing=2))
        self.recipe = Text(role="muted")
        self.query = button("Use as query", lambda: self.query_wanted.emit(board.chosen))
        menu = QMenu(self)
        menu.addAction("Picture (PNG)…", self._export_picture)
        menu.addAction("Animation (GIF)…", self._export_animation)
        self.export = menu_button("Export", menu)
        self.charts = Charts(state, board, reader)
        actions = row(self.query, self.export)
        layout = column(self.word, self.meaning, self._distances, actions, self.charts, self.recipe)
        layout.setStretchFactor(self.charts, 1)
        self.setLayout(layout)
        board.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        board, sample = self._board, self._board.chosen
        self.setVisible(sample is not None)
        if sample is None:
            return
        word, role = words.verdict(sample)
        self.word.setText(word)
        self.word.set_role("title" if role == "muted" else role)
        self.meaning.setText(words.meaning(sample, board.lane))
        self.recipe.setText(words.recipe(sample, board.track, dated=True))
        distances = (sample.start_distance, sample.neighbour_distance, sample.distance)
        for label, distance in zip(self.values, distances, strict=True):
            label.setText(words.figure(distance))
        self._distances.setToolTip(
            f"Distances between codes. Real neighbours are {sample.target.neighbours}, each from\n"
            f"its nearest. A sample has matched within {words.figure(sample.target.tolerance)}."
        )

    def _export_picture(self) -> None:
        if sample := self._board.chosen:
            save_as(self, self._state, "Sample", "png", partial(write_png, sample.image))

    def _export_animation(self) -> None:
        if sample := self._board.chosen:

            def write(path: Path) -> None:
                job = partial(write_animation, sample.original, sample.pictures, path)
                self._state.jobs.save(job)

            save_as(self, self._state, "Sample", "gif", write)
