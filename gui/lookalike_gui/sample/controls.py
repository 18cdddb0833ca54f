"""Sample's settings."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QWidget

from lookalike.representations import representations_for
from lookalike.sampling import (
    EXAMPLES,
    MAX_SIDE,
    MIN_SIDE,
    SAMPLERS,
    StartOptions,
    TargetOptions,
    sampleable,
    samplers_for,
)
from lookalike_gui.sample.captions import capitalised
from lookalike_gui.sample.rows import SampleRequest
from lookalike_gui.sample.start_box import StartBox
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import (
    Collapsible,
    button,
    choice,
    column,
    frame,
    labelled,
    number,
    refill,
)
from lookalike_gui.widgets.methods import DimensionBox
from lookalike_gui.widgets.text import Text

_EXAMPLE_TIPS = {
    "one code": "Other images are changed as little as possible to have this one's code (Fig. 2a)",
    "one picture": "This image is changed as little as possible to have others' codes (Fig. 2b)",
}


class RepresentationBox(QWidget):
    changed = Signal()

    def __init__(self, title: str, current: str, *, optional: bool = False) -> None:
        super().__init__()
        codes = {name: sampleable(name) for name in representations_for("sample")}
        entries = [(name, code.title, code.summary) for name, code in codes.items()]
        self.representation, self.sampler = (
            choice([("", "Nothing", ""), *entries] if optional else entries),
            choice(),
        )
        self.representation.setMaxVisibleItems(len(entries) + 1)
        self.representation.setCurrentIndex(self.representation.findData(current))
        self.sampler.setAccessibleName(f"{title}: sampler")
        self.layer = number(0, 0, 1)
        self.layer.setSpecialValueText("As in Search")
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
            for index, key in enumerate(samplers_for(sampleable(name)) if name else ()):
                title, tip, has_temperature = SAMPLERS[key]
                tip += "" if has_temperature else ". It does not draw from equation 4"
                self.sampler.addItem(f"{capitalised(title)} sampler", key)
                self.sampler.setItemData(index, tip, Qt.ItemDataRole.ToolTipRole)
        self.sampler.setVisible(bool(name))
        if n_layers := sampleable(name).n_layers if name else 0:
            with QSignalBlocker(self.layer):
                self.layer.setMaximum(n_layers)
                self.layer.setValue(0)
        self._layer_row.setVisible(bool(n_layers))
        self.changed.emit()

    def follow_models(self) -> None:
        """List them again, without a signal. If the chosen one has gone, the first stands in."""
        box, codes = self.representation, map(sampleable, names := representations_for("sample"))
        entries = [(name, c.title, c.summary) for name, c in zip(names, codes, strict=True)]
        with QSignalBlocker(self):
            refill(box, entries if box.itemData(0) else [("", "Nothing", ""), *entries])


class SampleControls(QWidget):
    """It shows only the settings that the pictures follow."""

    changed = Signal(object)
    """With the place of the row that was changed, or None if the change is to all."""
    example_changed = Signal()

    def __init__(self, state: State) -> None:
        super().__init__()
        examples = [(name, title, _EXAMPLE_TIPS[name]) for name, title in EXAMPLES.items()]
        self.example = choice([("", "Its samples", ""), *examples])
        self.first = RepresentationBox("Representation", "spectral")
        self.second = RepresentationBox("Compare with", "pca", optional=True)
        self.subspace = choice(
            (name, entry.title, entry.summary)
            for name, entry in representations_for("sample").items()
            if sampleable(name).is_linear
        )
        self.button = button("Draw again", self._draw_again, "primary")
        self.start_box, self.dimension = StartBox(state), DimensionBox()
        self.side = number(0, 0, MAX_SIDE, 32)
        self.side.setSpecialValueText("As in Search")
        self.count, self.seed = number(3, 1, 4), number(0, 0, 10**6)
        self.start_fold = Collapsible("Start and freeze", self.start_box)
        self._about_example = Text(role="muted")
        self._for_examples = frame(
            column(self._about_example, labelled("Representation", self.subspace))
        )
        seed = labelled("Seed", self.seed, "The same seed, the same samples")
        numbers = frame(column(labelled("Samples of each", self.count), seed))
        self._for_samples = (self.first, self.second, self.start_fold, numbers)
        side = labelled(
            "Working size",
            self.side,
            "The longer side, at most. Any other size than Search's makes a variant of the code",
        )
        self.more_fold = Collapsible("More settings", self.dimension, side, numbers)
        boxes = (self._for_examples, self.first, self.second)
        folds = (self.start_fold, self.more_fold)
        self.setLayout(column(labelled("Show", self.example), *boxes, self.button, *folds))
        for place, box in enumerate((self.first, self.second)):
            box.changed.connect(partial(self._change, place))
        for part in (self.start_box, self.dimension):
            part.changed.connect(self._change)
        spins = (spin.valueChanged for spin in (self.side, self.count, self.seed))
        for signal in (*spins, self.subspace.currentIndexChanged):
            signal.connect(lambda _: self._change())
        self.example.currentIndexChanged.connect(self._change_example)
        self._show_what_applies()

    def _draw_again(self) -> None:
        if self.example.currentData():
            self._change()
        else:
            self.seed.setValue((self.seed.value() + self.count.value()) % self.seed.maximum())

    def _change_example(self) -> None:
        self._change(0)
        self.example_changed.emit()

    def _change(self, row: int | None = None) -> None:
        self._show_what_applies()
        self.changed.emit(row)

    def _show_what_applies(self) -> None:
        request = self.request()
        for widget in self._for_samples:
            widget.setVisible(not request.example)
        self._for_examples.setVisible(bool(request.example))
        self._about_example.setText(f"{_EXAMPLE_TIPS.get(request.example or '')}.")
        learns = any(row.code.learn for row in request.rows)
        self.dimension.setVisible(learns)
        start = request.start_options
        in_use = start.start is not None or start.frozen is not None
        self.start_fold.toggle.setText("Start and freeze: on" if in_use else "Start and freeze")

    def _options(self, name: str, sampler: str | None, layer: int | None) -> TargetOptions:
        side = self.side.value() and min(
            max(self.side.value(), MIN_SIDE), sampleable(name).largest_side
        )
        components, ratio = self.dimension.value() if sampleable(name).learn else (None, None)
        return TargetOptions(
            representation=name,
            sampler=sampler,
            components=components,
            ratio=ratio,
            size=side or None,
            layer=layer or None if sampleable(name).n_layers else None,
        )

    def request(self) -> SampleRequest:
        if example := self.example.currentData():
            row = self._options(self.subspace.currentData(), "quick", None)
            return SampleRequest([row], StartOptions(), 0, 0, example)
        rows = [
            self._options(name, box.sampler.currentData(), box.layer.value())
            for box in (self.first, self.second)
            if (name := box.representation.currentData())
        ]
        return SampleRequest(rows, self.start_box.value(), self.count.value(), self.seed.value())

    def follow_models(self) -> None:
        boxes = self.first, self.second
        before = [box.representation.currentData() for box in boxes]
        for box in boxes:
            box.follow_models()
        if before != [box.representation.currentData() for box in boxes]:
            self._change()
