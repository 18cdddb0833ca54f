"""What is known of the set of strokes that is in use, and what has to be computed next."""

from enum import Enum, auto

from lookalike.collection import StrokeSet
from lookalike.segmentation import Choice, Learned, first_choice, strokes_key


class Phase(Enum):
    UNTAUGHT = auto()
    """Fewer than two classes have paint."""
    GUESSING = auto()
    """The options are a first guess, or were chosen for earlier strokes."""
    CHOSEN = auto()


class SegmentModel:
    def __init__(self) -> None:
        self.strokes = StrokeSet("Strokes", {1: "Class 1", 2: "Class 2"})
        self.learned: Learned | None = None
        self.version = ""
        """It changes whenever the masks would."""
        self._choice: Choice | None = None
        self._chosen_for = ""

    @property
    def phase(self) -> Phase:
        if len(self.strokes.counts) < 2:
            return Phase.UNTAUGHT
        return Phase.CHOSEN if self._chosen_for == self.version else Phase.GUESSING

    @property
    def choice(self) -> Choice:
        return self._choice or first_choice(self.strokes)

    @property
    def final_choice(self) -> Choice | None:
        return self._choice if self.phase is Phase.CHOSEN else None

    def take(self, strokes: StrokeSet) -> None:
        """Go on with these. The options last until better ones are chosen, if they still apply."""
        before, self.strokes, self.version = self.strokes, strokes, strokes_key(strokes)
        if (before.key, before.rule) != (strokes.key, strokes.rule) or self.phase is Phase.UNTAUGHT:
            self.forget()

    def choose(self, choice: Choice, version: str) -> None:
        self._choice, self._chosen_for = choice, version

    def forget(self) -> None:
        self._choice, self._chosen_for, self.learned = None, "", None
