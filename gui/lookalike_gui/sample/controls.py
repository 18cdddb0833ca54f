"""Sample's settings."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QWidget

from lookalike.representations import REPRESENTATIONS
from lookalike.sampling.samplers import SAMPLERS, samplers_for
from lookalike.studies.generalization.examples import EXAMPLES
from lookalike.studies.generalization.targets import MAX_SIDE, MIN_SIDE, TargetOptions, largest_side
from lookalike_gui.sample.board import Request
from lookalike_gui.sample.start_box import StartBox
from lookalike_gui.state import State
from lookalike_gui.widgets.dimension import DimensionBox
from lookalike_gui.widgets.layout import Fold, button, choice, column, heading, labelled, number

_SAMPLER_TIPS = {
    "gibbs": "Redraws one pixel at a time from equation 4, as the paper does",
    "quick": "Moves the whole picture at once. It finds a match, but does not draw from equation 4",
}


class LaneBox(QWidget):
    changed = Signal()

    def __init__(self, title: str, current: str, *, optional: bool = False) -> None:
        super().__init__()
        entries = [(name, entry.title, entry.summary) for name, entry in REPRESENTATIONS.items()]
        self.representation, self.sampler = (
            choice([("", "Nothing", "")] * optional + entries),
            choice(),
        )
        self.representation.setMaxVisibleItems(len(entries) + 1)
        self.representation.setCurrentIndex(self.representation.findData(current))
        self.sampler.setAccessibleName(f"{title}: sampler")
        self.setLayout(column(labelled(title, self.representation), self.sampler, spacing=4))
        self._list_samplers()
        self.representation.currentIndexChanged.connect(self._list_samplers)
        self.sampler.currentIndexChanged.connect(self.changed)

    def _list_samplers(self) -> None:
        name = self.representation.currentData()
        with QSignalBlocker(self.sampler):
            self.sampler.clear()
            for index, sampler in enumerate(samplers_for(name) if name else ()):
                self.sampler.addItem(f"{SAMPLERS[sampler]} sampler", sampler)
                self.sampler.setItemData(index, _SAMPLER_TIPS[sampler], Qt.ItemDataRole.ToolTipRole)
        self.sampler.setVisible(bool(name))
        self.changed.emit()


class Controls(QWidget):
    changed = Signal()
    draw_wanted = Signal()
    example_wanted = Signal(str)

    def __init__(self, state: State) -> None:
        super().__init__()
        self.first = LaneBox("Representation", "pca")
        self.second = LaneBox("Beside", "spectral", optional=True)
        self.button = button("Draw again", self.draw_wanted.emit, "primary")
        self.start_box, self.dimension = StartBox(state), DimensionBox()
        self.side = number(0, 0, MAX_SIDE, 32)
        self.side.setSpecialValueText("Automatic")
        self.count, self.seed = number(3, 1, 4), number(0, 0, 10**6)
        self.examples = {
            name: button(title, partial(self.example_wanted.emit, name))
            for name, title in EXAMPLES.items()
        }
        self.start_fold = Fold("Start and freeze", self.start_box)
        self.more_fold = Fold(
            "More settings",
            self.dimension,
            labelled("Working size", self.side, "The longer side, at most, in pixels"),
            labelled("Samples of each", self.count),
            labelled("Seed", self.seed, "The same seed, the same samples"),
        )
        examples = column(heading("Examples"), *self.examples.values(), spacing=4)
        parts = (self.first, self.second, self.button, self.start_fold, self.more_fold, examples)
        self.setLayout(column(*parts))
        for box in (self.first, self.second, self.start_box, self.dimension):
            box.changed.connect(self.changed)
        for spin in (self.side, self.count, self.seed):
            spin.valueChanged.connect(self.changed)

    def next_seed(self) -> None:
        self.seed.setValue((self.seed.value() + self.count.value()) % self.seed.maximum())

    def _options(self, name: str, sampler: str | None) -> TargetOptions:
        side = self.side.value() and min(max(self.side.value(), MIN_SIDE), largest_side(name))
        components, ratio = self.dimension.value() if REPRESENTATIONS[name].learn else (None, None)
        return TargetOptions(
            representation=name,
            sampler=sampler,
            components=components,
            ratio=ratio,
            size=side or None,
        )

    def request(self, example: str | None) -> Request:
        chosen = [
            (box.representation.currentData(), box.sampler.currentData())
            for box in (self.first, self.second)
            if box.representation.currentData()
        ]
        if example:  # they are about linear codes
            linear = [pair for pair in chosen if REPRESENTATIONS[pair[0]].is_linear]
            chosen = linear[:1] or [("pca", "gibbs")]
        lanes = [self._options(*pair) for pair in chosen]
        return Request(
            lanes, self.start_box.value(), self.count.value(), self.seed.value(), example
        )
