"""Controls that choose a method, and the settings of its representation."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QWidget

from lookalike.errors import LookalikeError
from lookalike.networks import MissingModelError, Model
from lookalike.representations import DEFAULT_COMPONENTS, MAX_SUBSPACE_COMPONENTS
from lookalike.search import search_methods
from lookalike.settings import MAX_BINS, MIN_BINS
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import choice, column, frame, labelled, number, refill


class MethodChoice(QComboBox):
    """Lists the search methods afresh as it opens, since a plug-in may register at any time."""

    def __init__(self, current: str) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.choose(current)

    def choose(self, name: str) -> None:
        self.refresh()
        self.setCurrentIndex(self.findData(name))

    def showPopup(self) -> None:
        self.refresh()
        super().showPopup()

    def refresh(self) -> None:
        """Follow the registry. If the chosen method has gone, the first takes its place."""
        refill(self, ((name, one.title, one.summary) for name, one in search_methods().items()))


def missing_model() -> Model | None:
    """Return a model that some search method lacks, if there is one."""
    for method in search_methods().values():
        try:
            method.require_available()
        except MissingModelError as error:
            return error.model
        except LookalikeError:
            continue  # choosing that method says what else is wrong
    return None


def bins_control(state: State) -> QWidget:
    """Make a control of the histogram's bins. All such controls share one number."""
    box = number(state.settings.now.histogram_bins, MIN_BINS, MAX_BINS, 64)
    box.valueChanged.connect(state.settings.set_histogram_bins)
    state.settings_changed.connect(lambda: box.setValue(state.settings.now.histogram_bins))
    tip = "Shared out over red, green and blue; grey images use up to 256"
    return frame(labelled("Histogram bins", box, tip))


class DimensionBox(QWidget):
    """How many components a subspace keeps: a number, or the paper's ratio of eigenvalues."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        tip = "Keep the components whose eigenvalue is at least this share of the largest"
        self.rule = choice([("count", "This many", ""), ("ratio", "By eigenvalue ratio", tip)])
        self.count = number(DEFAULT_COMPONENTS, 1, MAX_SUBSPACE_COMPONENTS, 5)
        self.count.setAccessibleName("Number of components")
        self.ratio = QDoubleSpinBox(decimals=4, minimum=0.0001, maximum=1, singleStep=0.005)
        self.ratio.setValue(0.01)
        self.ratio.setKeyboardTracking(False)
        self.ratio.setAccessibleName("Eigenvalue ratio")
        self.ratio.hide()
        rule = labelled("Numbers kept", self.rule, "K, the dimension of a subspace")
        self.setLayout(column(rule, self.count, self.ratio, spacing=4))
        self.rule.currentIndexChanged.connect(self._switch)
        self.count.valueChanged.connect(self.changed)
        self.ratio.valueChanged.connect(self.changed)

    def _switch(self, by_ratio: int) -> None:
        self.count.setVisible(not by_ratio)
        self.ratio.setVisible(bool(by_ratio))
        self.changed.emit()

    def value(self) -> tuple[int | None, float | None]:
        """The number and the ratio, of which one is None."""
        return (
            (None, self.ratio.value()) if self.rule.currentIndex() else (self.count.value(), None)
        )
