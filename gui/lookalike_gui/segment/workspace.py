"""The Segment workspace: paint a few strokes, and measure that stuff in every image."""

from PySide6.QtWidgets import QTabWidget

from lookalike_gui.segment.count_page import CountPage
from lookalike_gui.segment.measure_page import MeasurePage
from lookalike_gui.segment.paint_page import PaintPage
from lookalike_gui.segment.sets import StrokeSetEditor
from lookalike_gui.state import State


class SegmentWorkspace(QTabWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.sets = StrokeSetEditor(state, self)
        self.painter, self.measurer = PaintPage(state, self.sets), MeasurePage(state, self.sets)
        self.addTab(self.painter, "Paint")
        self.addTab(self.measurer, "Measure")
        self.counter = CountPage(state, self.sets)
        self.addTab(self.counter, "Count points")
        self.setAccessibleName("Views of Segment")
        self.setUsesScrollButtons(False)
        self.painter.measuring_wanted.connect(self._measure)

    def _measure(self) -> None:
        self.setCurrentWidget(self.measurer)
        self.measurer.apply()
