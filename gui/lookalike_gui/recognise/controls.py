"""What the next comparison trains on, and what it varies."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QCheckBox, QWidget

from lookalike.images import Move
from lookalike.recognition import MAX_TRIALS, Condition, RecogniseOptions, recognisers
from lookalike.representations import DEFAULT_SIDE, MAX_SIDE, MIN_SIDE
from lookalike.validation import MAX_TRAINING, SPACINGS
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import Collapsible, choice, column, heading, labelled, number, row
from lookalike_gui.widgets.methods import DimensionBox
from lookalike_gui.widgets.studies import Checklist
from lookalike_gui.widgets.text import Text

_TRAIN = 5
N_PAIRED = 8
"""The first recognisers are four subspaces of the pixels, and then the same of histograms."""


@dataclass(frozen=True)
class Variation:
    """What changes from column to column of the table, such as the size of a shift."""

    title: str
    axis: str
    heading: str
    """Of a column, given its value."""
    conditions: Callable[[int], dict[float, Condition]]
    """By their value on the axis, given the number of training images."""
    note: str = ""


VARIATIONS = {
    "size": Variation(
        "Training size",
        "Training images of each label",
        "{:g} each",
        lambda train: {(n := round(train ** (step / 3))): Condition(n) for step in range(4)},
    ),
    "shift": Variation(
        "Shift",
        "Test images shifted right and down (pixels)",
        "{:g} px",
        lambda train: {n: Condition(train, Move(n, n)) for n in (0, 2, 4, 8, 16)},
        "Pixels suffer on aligned images, such as faces. Textures have no alignment to lose.",
    ),
    "angle": Variation(
        "Angle",
        "Test images turned (degrees)",
        "{:g}°",
        lambda train: {n: Condition(train, Move(degrees=n)) for n in (0, 5, 10, 15, 20)},
    ),
}


class RecogniseControls(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.vary = choice((name, entry.title, entry.axis) for name, entry in VARIATIONS.items())
        self.train, self.trials = number(_TRAIN, 1, MAX_TRAINING // 2), number(5, 1, MAX_TRIALS)
        # Each subspace of the pixels stands beside its twin on spectral histograms.
        self.checklist = Checklist(state, recognisers, recognisers, N_PAIRED)
        self.spacing = choice((name, title, "") for name, title in SPACINGS.items())
        self.dimension, self.select = DimensionBox(), QCheckBox("Choose the filters")
        self.select.setToolTip("Choose the 21 filters inside each training set")
        self.side, self.seed = number(DEFAULT_SIDE, MIN_SIDE, MAX_SIDE, 32), number(0, 0, 10**6)
        self.more = Collapsible(
            "More settings",
            labelled(
                "Pick training images", self.spacing, "Even spacing suits views of a turntable"
            ),
            self.dimension,
            self.select,
            labelled("Working size", self.side, "Images are reduced to this longer side"),
            labelled("Seed", self.seed),
        )
        counts = row(
            labelled("Train on", self.train, "Images of each label; all the others are tested"),
            labelled("Trials", self.trials, "Each trial trains on other images"),
        )
        self._note = Text(role="muted")
        vary = column(labelled("Vary", self.vary), self._note, spacing=3)
        self.setLayout(column(vary, counts, 4, heading("Methods"), self.checklist, self.more))
        self.vary.currentIndexChanged.connect(self._explain)
        self._explain()
        state.contents_changed.connect(self._limit_training)
        self._limit_training()

    def _explain(self) -> None:
        self._note.setText(note := VARIATIONS[self.vary.currentData()].note)
        self._note.setVisible(bool(note))

    def _limit_training(self) -> None:
        """A small collection must have some images left to test."""
        sizes = Counter(filter(None, self._state.contents.items.labels.tolist()))
        if sizes and self._state.up_to_date:
            self.train.setMaximum(max(max(sizes.values()) - 1, 1))

    def options(self) -> RecogniseOptions:
        spacing, (components, ratio) = self.spacing.currentData(), self.dimension.value()
        is_plain = self.vary.currentData() == "size" and self.side.value() == DEFAULT_SIDE
        names = [n for n in self.checklist.ticked() if is_plain or recognisers()[n].sees_pixels]
        return RecogniseOptions(
            train=self.train.value(),
            trials=1 if spacing == "even" else self.trials.value(),
            methods=names,
            spacing=spacing,
            components=components,
            ratio=ratio,
            select_filters=self.select.isChecked(),
            size=self.side.value(),
            seed=self.seed.value(),
        )
