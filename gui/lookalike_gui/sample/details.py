"""The selected sample: its verdict, its code, and what can be done with it."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from lookalike.images.encode import write_animation, write_png
from lookalike.images.pixels import Array, Pixels
from lookalike.jobs import Progress, serial_blas
from lookalike.representations import REPRESENTATIONS
from lookalike.representations.representation import Marginal
from lookalike.sampling.run import Run, Sample
from lookalike_gui.sample.board import Board
from lookalike_gui.sample.code_view import CodeView
from lookalike_gui.sample.stage import Stage, verdict
from lookalike_gui.state import State
from lookalike_gui.widgets.export import save_as
from lookalike_gui.widgets.layout import button, column, frame, menu_button, row
from lookalike_gui.widgets.text import Text

_KIND = "sample's code"
_REST_SECONDS = 0.2
_MEANINGS = {
    "Matched": "{name} cannot tell it from {whose}, however it looks to you.",
    "Sampling…": "The picture is being drawn towards the code of {whose}.",
    "Not matched": "Its code is still too far from that of {whose}, so it proves nothing.",
}


def _figure(distance: float) -> str:
    return f"{distance:,.0f}" if distance >= 100 else f"{distance:.3g}"


class Details(QWidget):
    query_wanted = Signal(object)

    def __init__(self, state: State, board: Board, stage: Stage) -> None:
        super().__init__()
        self._state, self._board, self._stage = state, board, stage
        self._inspected: Sample | None = None
        self.word, self.meaning = Text(role="title"), Text(role="muted")
        names = ("At the start", "Real neighbours", "This sample")
        self.values = [Text(role="strong", wrap=False) for _ in names]
        self._distances = frame(
            column(
                *(
                    row(Text(n, wrap=False), None, v)
                    for n, v in zip(names, self.values, strict=True)
                ),
                spacing=2,
            )
        )
        self.gibbs = button("Continue with Gibbs", lambda: board.play(first=Run.turn_to_gibbs))
        self.gibbs.setToolTip(
            "The quick sampler lands among the matching pictures; only Gibbs draws from equation 4"
        )
        self.query = button("Use as query", lambda: self.query_wanted.emit(board.chosen))
        menu = QMenu(self)
        menu.addAction("Picture (PNG)…", self._export_picture)
        menu.addAction("Animation (GIF)…", self._export_animation)
        self.export = menu_button("Export", menu)
        self.code = CodeView(state)
        actions = row(self.query, self.export)
        self.setLayout(
            column(self.word, self.meaning, self._distances, self.gibbs, actions, self.code)
        )
        self.layout().setStretchFactor(self.code, 1)  # type: ignore[union-attr]
        board.changed.connect(self._follow)
        state.jobs.changed.connect(lambda kind: self._inspect() if kind == _KIND else None)
        self._follow()

    def _follow(self) -> None:
        board, sample = self._board, self._board.chosen
        self.setVisible(sample is not None)
        if sample is None:
            return
        word, role = verdict(sample, board.running)
        self.word.setText(word)
        self.word.set_role("title" if role == "muted" else role)
        own = any(lane.target is sample.target for lane in board.lanes)
        entry, whose = (
            REPRESENTATIONS[sample.target.name],
            "the original" if own else "another image",
        )
        meaning = _MEANINGS[word].format(name=entry.observer or entry.title, whose=whose)
        self.meaning.setText(f"{meaning} {sample.caveat}".strip())
        distances = (sample.start_distance, sample.neighbour_distance, sample.distance)
        for label, distance in zip(self.values, distances, strict=True):
            label.setText(_figure(distance))
        self._distances.setToolTip(
            f"Distances between codes. Real neighbours are {sample.target.neighbours}, each from\n"
            f"its nearest. A sample has matched within {_figure(sample.target.tolerance)}."
        )
        # Beside the words that this sample is not Gibbs's, the button would seem to be about it.
        self.gibbs.setVisible(not sample.caveat and any(r.can_turn_to_gibbs for r in board.runs))
        self._inspect()

    def _inspect(self) -> None:
        """One job at a time, or a quick run would cancel each before it ended."""
        sample, jobs = self._board.chosen, self._state.jobs
        if sample is None or _KIND in jobs.running:
            return
        if self._inspected is not None and sample.image is self._inspected.image:
            return
        self._inspected, cards = sample, self._stage.reconstructions
        examples, rest = self._board.shown if cards else [], _REST_SECONDS * self._board.running

        def work(_: Progress) -> Iterator[tuple[Array, list[Marginal], list[Pixels | None]]]:
            representation = sample.target.representation
            with serial_blas():
                code = representation.encode(sample.image)
                marginals = sample.target.marginals and representation.marginals(sample.image)
                pictures = [one.target.reconstruct(one.image) for one in examples]
            yield code, marginals, pictures
            time.sleep(rest)  # so that its plot is not painted with every frame

        def show(result: tuple[Array, list[Marginal], list[Pixels | None]]) -> None:
            self.code.show_code(sample.target, *result[:2])
            if cards is self._stage.reconstructions:
                for card, pixels in zip(cards, result[2], strict=True):
                    card.show_pixels(pixels)

        jobs.start(_KIND, work, show)

    def _export_picture(self) -> None:
        if sample := self._board.chosen:
            save_as(self, self._state, "Sample", "png", partial(write_png, sample.image))

    def _export_animation(self) -> None:
        if sample := self._board.chosen:

            def write(path: Path) -> None:
                job = partial(write_animation, sample.original, sample.pictures, path)
                self._state.jobs.save(job)

            save_as(self, self._state, "Sample", "gif", write)
