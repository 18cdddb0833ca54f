"""Why the curve bends: Bayes error, actual error and Theorem 4's bound (Fig. 1)."""

from PySide6.QtGui import QShowEvent

from lookalike.exporting import (
    Call,
)
from lookalike.tuning import N_TRIALS, Tradeoff, tradeoff
from lookalike.wording import counted
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import Workspace, column, frame, heading, labelled, panel, slider
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import Text

SAMPLE_SIZES = (2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 1000, 2000, 5000)
_PROBLEM = (
    "A made-up problem whose truth is known: two Gaussian classes in 64 dimensions, each "
    "dimension telling them apart less than the one before. Their means are learned from samples."
)
_CURVES = (
    "Bayes error is the best that anyone could do. More features only ever lower it.\n\n"
    "Actual error is that of the learned classifier, averaged over "
    f"{N_TRIALS} training sets. Every feature adds a mean to get wrong, so in the end it rises.\n\n"
    "Theorem 4 bounds it by the Bayes error plus the estimation error. With few samples the "
    "bound is true but loose, and leaves the top of the plot."
)


class BiasVariancePage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.slider = slider("Samples", SAMPLE_SIZES.index(20), 0, len(SAMPLE_SIZES) - 1)
        self._size, self.best, self._errors = Text(role="strong"), Text(role="title"), Text()
        labels = ("Features kept (dimension)", "Probability of error (%)")
        self.plot = Plot(state, "Error against dimension", *labels, zoomable=True)
        self.plot.add_legend(3)
        self.plot.item.setYRange(0, 70, padding=0)
        size = labelled("Samples of each class", self.slider)
        self.arrange(
            panel(heading("The problem"), Text(_PROBLEM, "muted"), 4, size, self._size, None),
            frame(column(self.plot, margin=12), "canvas"),
            panel(heading("Best point"), self.best, self._errors, 6, Text(_CURVES, "muted"), None),
        )
        self.slider.valueChanged.connect(self._compute)

    def showEvent(self, event: QShowEvent) -> None:
        self._compute()

    def _compute(self) -> None:
        size = SAMPLE_SIZES[self.slider.value()]
        self._size.setText(counted(size, "sample"))
        self._state.jobs.start("tradeoff", lambda _: [tradeoff(size)], self._show)

    def _show(self, errors: Tradeoff) -> None:
        x, best = range(1, len(errors.bayes) + 1), errors.best_dimension
        self.plot.set_series(
            [
                Series("Theorem 4's bound", x, 100 * errors.bound, style=1),
                Series("Actual error", x, 100 * errors.actual, style=0, width=3),
                Series("Bayes error", x, 100 * errors.bayes, style=2),
                Series(
                    "Best", [best] * 2, [0, 100 * errors.actual[best - 1]], role="muted", width=1
                ),
            ]
        )
        self.best.setText(counted(best, "feature"))
        self._errors.setText(
            f"{errors.actual[best - 1]:.1%} error there, and {errors.actual[-1]:.1%} with all."
        )

    def as_python(self) -> object:
        return Call("lookalike.tuning.tradeoff", SAMPLE_SIZES[self.slider.value()])
