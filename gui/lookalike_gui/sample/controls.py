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
from lookalike_gui.widgets.layout import (
    Fold,
    button,
    choice,
    column,
    frame,
    heading,
    labelled,
    number,
)

_SAMPLER_TIPS = {
    "gibbs": "Redraws one pixel at a time from equation 4, as the paper does",
    "quick": "Moves the whole picture at once. It finds a match, but does not draw from equation 4",
    "gradient": "Follows the network's gradient. The sample is found, not drawn by Gibbs",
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
        n_layers = max(entry.n_layers for entry in REPRESENTATIONS.values())
        self.layer = number(n_layers, 1, n_layers)
        tip = "Early layers keep colour and grain, and late ones the subject"
        self._layer_row = frame(labelled("Layer", self.layer, tip))
        self.layer.setAccessibleName(f"{title}: layer")
        parts = (labelled(title, self.representation), self.sampler, self._layer_row)
        self.setLayout(column(*parts, spacing=4))
        self._list_samplers()
        self.representation.currentIndexChanged.connect(self._list_samplers)
        self.sampler.currentIndexChanged.connect(self.changed)
        self.layer.valueChanged.connect(self.changed)

    def _list_samplers(self) -> None:
        name = self.representation.currentData()
        with QSignalBlocker(self.sampler):
            self.sampler.clear()
            for index, sampler in enumerate(samplers_for(name) if name else ()):
                self.sampler.addItem(f"{SAMPLERS[sampler]} sampler", sampler)
                self.sampler.setItemData(index, _SAMPLER_TIPS[sampler], Qt.ItemDataRole.ToolTipRole)
        self.sampler.setVisible(bool(name))
        self._layer_row.setVisible(bool(name and REPRESENTATIONS[name].n_layers))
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

    def _options(self, name: str, sampler: str | None, layer: int) -> TargetOptions:
        side = self.side.value() and min(max(self.side.value(), MIN_SIDE), largest_side(name))
        components, ratio = self.dimension.value() if REPRESENTATIONS[name].learn else (None, None)
        return TargetOptions(
            representation=name,
            sampler=sampler,
            components=components,
            ratio=ratio,
            size=side or None,
            layer=layer,
        )

    def request(self, example: str | None) -> Request:
        chosen = [
            (box.representation.currentData(), box.sampler.currentData(), box.layer.value())
            for box in (self.first, self.second)
            if box.representation.currentData()
        ]
        if example:  # they are about linear codes
            linear = [lane for lane in chosen if REPRESENTATIONS[lane[0]].is_linear]
            chosen = linear[:1] or [("pca", "gibbs", self.first.layer.value())]
        lanes = [self._options(*lane) for lane in chosen]
        return Request(
            lanes, self.start_box.value(), self.count.value(), self.seed.value(), example
        )
