"""How many components a subspace keeps: a number, or the paper's ratio of eigenvalues."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from lookalike.representations import DEFAULT_COMPONENTS, MAX_SUBSPACE_COMPONENTS
from lookalike_gui.widgets.layout import choice, column, labelled, number


class DimensionBox(QWidget):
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
