"""Controls that choose a search method."""

from PySide6.QtWidgets import QComboBox, QWidget

from lookalike.search import search_methods
from lookalike.settings import MAX_BINS, MIN_BINS
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import choice, frame, labelled, number


def method_choice(current: str) -> QComboBox:
    box = choice((name, entry.title, entry.summary) for name, entry in search_methods().items())
    box.setCurrentIndex(box.findData(current))
    return box


def bins_control(state: State) -> QWidget:
    """Make a control of the histogram's bins. All such controls share one number."""
    box = number(state.settings.now.histogram_bins, MIN_BINS, MAX_BINS, 64)
    box.valueChanged.connect(state.settings.set_histogram_bins)
    state.settings_changed.connect(lambda: box.setValue(state.settings.now.histogram_bins))
    tip = "Shared out over red, green and blue; grey images use up to 256"
    return frame(labelled("Histogram bins", box, tip))
