"""What is known of the set of strokes that is in use, and what has to be computed next."""

from enum import Enum, auto

from lookalike.collection import StrokeSet
from lookalike.segmentation import (
    Segmenter,
    SegmentOptions,
    initial_options,
    rule_problem,
    strokes_key,
)


class TrainingPhase(Enum):
    UNTRAINED = auto()
    """Fewer than two classes have paint, or the set's rule cannot be used."""
    GUESSING = auto()
    """The options are a first guess, or were chosen for earlier strokes."""
    CHOSEN = auto()


class SegmentModel:
    def __init__(self) -> None:
        self.strokes = StrokeSet("Strokes", {1: "Class 1", 2: "Class 2"})
        self.segmenter: Segmenter | None = None
        self.version = ""
        """It changes whenever the masks would."""
        self.chosen: SegmentOptions | None = None
        """The options that were last chosen, perhaps for earlier strokes."""
        self._chosen_for = ""

    @property
    def phase(self) -> TrainingPhase:
        if len(self.strokes.counts) < 2 or rule_problem(self.strokes.rule):
            return TrainingPhase.UNTRAINED
        return TrainingPhase.CHOSEN if self._chosen_for == self.version else TrainingPhase.GUESSING

    @property
    def options(self) -> SegmentOptions:
        return self.chosen or initial_options(self.strokes)

    @property
    def final_options(self) -> SegmentOptions | None:
        return self.chosen if self.phase is TrainingPhase.CHOSEN else None

    def take(self, strokes: StrokeSet) -> None:
        """Go on with these. The options last until better ones are chosen, if they still apply."""
        before, self.strokes, self.version = self.strokes, strokes, strokes_key(strokes)
        is_another = (before.key, before.rule) != (strokes.key, strokes.rule)
        if is_another or self.phase is TrainingPhase.UNTRAINED:
            self.forget()

    def choose(self, options: SegmentOptions, version: str) -> None:
        self.chosen, self._chosen_for = options, version

    def forget(self) -> None:
        self.chosen, self._chosen_for, self.segmenter = None, "", None
