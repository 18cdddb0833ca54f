"""The controls that show, set and lock a segmenter's options, and those of its objects."""

from functools import partial
from itertools import chain
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from lookalike.segmentation import LOCKS, ObjectOptions, ensembles
from lookalike_gui.segment.model import TrainingPhase
from lookalike_gui.segment.sets import StrokeSetEditor
from lookalike_gui.widgets.layout import Collapsible, button, choice, column, labelled, number
from lookalike_gui.widgets.text import menu_text

_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "scale": ("Working size", {n: f"{1 / n:.0%}" for n in (0.25, 0.5, 1, 2, 4, 8)}),
    "normalised": ("Exposures", {False: "As they are", True: "Evened out"}),
    "smoothing": ("Smoothing", {0: "None"} | {n: f"{n} pixels" for n in (4, 8, 16, 24)}),
}


class SegmenterOptions(QWidget):
    """An option that the user sets is locked. The others are chosen after each stroke."""

    def __init__(self, sets: StrokeSetEditor) -> None:
        super().__init__()
        self._sets, self._ticks = sets, column(spacing=2)
        self.experts: dict[str, QCheckBox] = {}
        self.boxes = {name: choice() for name in _CHOICES}
        self.lock = button("Lock them all", self._lock_or_unlock)
        controls = (labelled(_CHOICES[name][0], box) for name, box in self.boxes.items())
        self.fold = Collapsible("Options", self._ticks, *controls, self.lock)
        self.setLayout(column(self.fold))
        for name, box in self.boxes.items():
            box.currentIndexChanged.connect(partial(self._set, name, box))

    @property
    def _locks(self) -> dict[str, Any]:
        return dict(self._sets.now.options.get(LOCKS) or {})

    def refresh(self) -> None:
        model, locks = self._sets.model, self._locks
        self.setEnabled(is_trained := model.phase is not TrainingPhase.UNTRAINED)
        if not is_trained:
            return
        usable, used = list(chain(*ensembles(model.strokes.rule))), model.options.locks
        for name in (name for name in usable if name not in self.experts):
            self.experts[name] = tick = QCheckBox(menu_text(name[0].upper() + name[1:]))
            tick.clicked.connect(self._set_experts)
            self._ticks.addWidget(tick)
        ticked = set(locks.get("experts", ())).intersection(usable) or used["experts"]
        for name, tick in self.experts.items():
            tick.setVisible(name in usable)
            tick.setChecked(name in ticked)
        for name, box in self.boxes.items():
            words = {one: f"{one:g}" for one in (used[name], locks.get(name) or used[name])}
            words = _CHOICES[name][1] | {
                k: v for k, v in words.items() if k not in _CHOICES[name][1]
            }
            with QSignalBlocker(box):
                box.clear()
                box.addItem(
                    "Automatic" if name in locks else f"Automatic: {words[used[name]].lower()}"
                )
                for value, text in words.items():
                    box.addItem(text, value)
                box.setCurrentIndex(1 + list(words).index(locks[name]) if name in locks else 0)
        self.lock.setText("Unlock them all" if locks else "Lock them all")

    def _set(self, name: str, box: QComboBox, _: int) -> None:
        self._sets.change_options("the change of options", LOCKS, {name: box.currentData()})

    def _set_experts(self) -> None:
        names = [name for name, tick in self.experts.items() if tick.isChecked()]
        self._sets.change_options("the change of options", LOCKS, {"experts": names or None})

    def _lock_or_unlock(self) -> None:
        changes = dict.fromkeys(self._locks) or self._sets.model.options.locks
        self._sets.change_options("the change of options", LOCKS, changes)


class ObjectControls(QWidget):
    """What counts as an object."""

    changed = Signal(object)
    """The new `ObjectOptions`."""

    def __init__(self) -> None:
        super().__init__()
        self.split, self.fill = QCheckBox("Split those that touch"), QCheckBox("Fill their holes")
        self.least = number(0, 0, 1_000_000, 5)
        least = labelled("Least area, in pixels", self.least)
        self.fold = Collapsible("Objects", self.split, self.fill, least)
        self.setLayout(column(self.fold))
        for signal in (self.split.clicked, self.fill.clicked, self.least.valueChanged):
            signal.connect(self._tell)

    def show_options(self, options: ObjectOptions) -> None:
        self.split.setChecked(options.split)
        self.fill.setChecked(options.fill_holes)
        with QSignalBlocker(self.least):
            self.least.setValue(options.min_area)

    def _tell(self) -> None:
        ticked = self.split.isChecked(), self.fill.isChecked()
        self.changed.emit(ObjectOptions(*ticked, self.least.value()))
