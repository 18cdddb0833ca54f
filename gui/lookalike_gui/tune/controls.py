"""What the chart shows, and how the next run is made."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox

from lookalike.representations import MAX_COMPONENTS, MAX_PATCHES, MIN_PATCHES
from lookalike.transforms import COMMON_FAMILIES, ORDERS
from lookalike.tuning import PRESETS, TuneOptions, curve_sources
from lookalike.validation import MAX_FOLDS, Criterion
from lookalike_gui.state import State
from lookalike_gui.tune.placed_curves import AXES
from lookalike_gui.widgets.layout import (
    Collapsible,
    choice,
    column,
    frame,
    labelled,
    number,
    slider,
)
from lookalike_gui.widgets.studies import Checklist
from lookalike_gui.widgets.text import Text

_MEASURES = [
    ("precision", "Precision", "The share of results that are right, at the recall below"),
    ("error", "Probability of error", "How often the first result is wrong"),
]


class TuneControls(QObject):
    view_changed = Signal()

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self.criterion_box = choice(_MEASURES)
        self.criterion_box.setAccessibleName("Measure")
        tip = "Recall: how many of a query's look-alikes must be found"
        self.recall_slider = slider("Recall", round(100 * TuneOptions.recall), 1, 100, tip=tip)
        self._recall_label = Text(role="muted")
        self.curves = Checklist(state, curve_sources, lambda: TuneOptions().curves)
        recall = column(self._recall_label, self.recall_slider, spacing=2)
        self.axis = choice((name, f"Against {one.title}", one.label) for name, one in AXES.items())
        self.axis.setAccessibleName("Horizontal axis")
        self.view = frame(column(self.criterion_box, self.axis, recall, self.curves.missing))
        self.supervised = QCheckBox("Learn from my labels")
        self.supervised.setToolTip(
            "Add each vector's discriminants: the axes that set your labels apart"
        )

        self.preset = choice((name, p.title, p.summary) for name, p in PRESETS.items())
        self.patches = number(0, MIN_PATCHES - 1, MAX_PATCHES, 100)
        self.components = number(1, 1, MAX_COMPONENTS)
        self.order = choice((name, title, "") for name, title in ORDERS.items())
        self.wavelet = choice((name, name, "") for name in COMMON_FAMILIES)
        self.folds, self.seed = number(0, 0, MAX_FOLDS), number(0, 0, 10**6)
        self.folds.setSpecialValueText("As many as needed")
        self.settings = Collapsible(
            "Settings for the next run",
            Text("Curves", "muted"),
            self.curves,
            labelled("Recipe", self.preset),
            labelled("Patches per image", self.patches, "Try 64 to see estimation error"),
            labelled("Gaussians per image", self.components, "The mixture's components"),
            labelled("Order features by", self.order),
            labelled("Wavelet family", self.wavelet),
            labelled("Folds", self.folds, "More validation sets narrow the bands"),
            labelled("Seed", self.seed, "Chooses the validation and the held-out images"),
        )
        self.preset.currentIndexChanged.connect(self._follow_preset)
        self.criterion_box.currentIndexChanged.connect(self._follow_view)
        self.axis.currentIndexChanged.connect(self._follow_view)
        self.recall_slider.valueChanged.connect(self._follow_view)
        self.reset()
        self._follow_view()

    @property
    def criterion(self) -> Criterion:
        return "error" if self.criterion_box.currentData() == "error" else "precision"

    @property
    def recall(self) -> float:
        return self.recall_slider.value() / 100

    def options(self) -> TuneOptions:
        patches = self.patches.value()
        return TuneOptions(
            recall=self.recall,
            transforms=self.curves.ticked(),
            preset=self.preset.currentData(),
            patches=patches if patches >= MIN_PATCHES else None,
            components=self.components.value(),
            order=self.order.currentData(),
            wavelet=self.wavelet.currentData(),
            folds=self.folds.value() or None,
            seed=self.seed.value(),
            supervised=self.supervised.isChecked(),
        )

    def reset(self) -> None:
        """Restore the defaults, so that one collection's settings do not carry into the next."""
        self.supervised.setChecked(False)
        self.curves.reset()
        self.preset.setCurrentIndex(0)
        self.wavelet.setCurrentText(TuneOptions.wavelet)
        for count in (self.folds, self.seed):
            count.setValue(0)
        self._follow_preset()

    def _follow_preset(self) -> None:
        preset = PRESETS[self.preset.currentData()]
        # The value below the least stands for "every second one", which only the paper's has.
        takes_all = preset.recipe.patches is None
        self.patches.setMinimum(MIN_PATCHES - takes_all)
        self.patches.setSpecialValueText("Every second one" if takes_all else "")
        self.patches.setValue(preset.recipe.patches or 0)
        self.components.setValue(preset.recipe.components)
        self.order.setCurrentIndex(self.order.findData(preset.order))

    def _follow_view(self) -> None:
        self._recall_label.setText(f"At {self.recall:.0%} recall")
        for widget in (self._recall_label, self.recall_slider):
            widget.setEnabled(self.criterion == "precision")
        self.view_changed.emit()
