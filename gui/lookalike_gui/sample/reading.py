"""The selected sample's code, measured off the GUI thread for the views that draw it."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from lookalike.images import Array, Pixels
from lookalike.jobs import Progress, serial_blas
from lookalike.sampling import Sample
from lookalike_gui.sample.board import Board
from lookalike_gui.sample.miniature import Miniature
from lookalike_gui.state import State

_KIND = "sample's code"
_REST_SECONDS = 0.08
COEFFICIENTS = "Coefficients"


class Comparison(NamedTuple):
    """One part of the code, of the original and of the sample."""

    name: str
    wanted: Array
    drawn: Array
    miniature: Miniature
    edges: Array | None = None
    """Between the bins, if it is a histogram."""


def as_steps(heights: Array) -> tuple[Array, Array]:
    """Return the line along the tops of bars that are each one unit wide."""
    return np.arange(len(heights) + 1).repeat(2)[1:-1], heights.repeat(2)


def compare(sample: Sample) -> list[Comparison]:
    target, found = sample.target, []
    representation = target.representation
    if target.marginals:
        for wanted, drawn in zip(
            target.marginals, representation.marginals(sample.image), strict=True
        ):
            shares = 100 * wanted.shares, 100 * drawn.shares
            miniature = Miniature.of(*shares, wanted.picture)
            found.append(Comparison(wanted.name, *shares, miniature, wanted.edges))
    if not found or representation.subspace is not None:
        codes = target.code, representation.encode(sample.image)
        found.append(Comparison(COEFFICIENTS, *codes, Miniature.of(*codes)))
    return found


class Reader(QObject):
    changed = Signal()

    def __init__(self, state: State, board: Board) -> None:
        super().__init__(board)
        self._jobs, self._board = state.jobs, board
        self._read: list[Sample] = []
        self.comparisons: list[Comparison] = []
        self.reconstructions: list[Pixels | None] = []
        """Of every sample, in the paper's examples."""
        board.arranged.connect(self._forget)
        board.changed.connect(self._read_next)
        state.jobs.changed.connect(self._follow_job)

    def _forget(self) -> None:
        if not self._board.tracks:
            self._read, self.comparisons, self.reconstructions = [], [], []
            self._jobs.cancel(_KIND)
            self.changed.emit()

    def _follow_job(self, kind: str) -> None:
        if kind == _KIND:
            self._read_next()

    def _read_next(self) -> None:
        """One job at a time, or a quick run would cancel each before it ended."""
        board, sample = self._board, self._board.chosen
        if sample is None or _KIND in self._jobs.running:
            return
        examples = board.shown if board.lane.example else []
        if [id(one.image) for one in (sample, *examples)] == [id(one.image) for one in self._read]:
            return
        self._read, rest = [sample, *examples], _REST_SECONDS * board.running

        def work(_: Progress) -> Iterator[tuple[list[Comparison], list[Pixels | None]]]:
            with serial_blas():
                found = compare(sample), [one.target.reconstruct(one.image) for one in examples]
            yield found
            time.sleep(rest)  # the sampler needs the processor more

        self._jobs.start(_KIND, work, self._show)

    def _show(self, found: tuple[list[Comparison], list[Pixels | None]]) -> None:
        self.comparisons, self.reconstructions = found
        self.changed.emit()
