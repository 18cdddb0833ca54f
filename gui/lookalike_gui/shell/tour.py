"""A short tour, in a strip above the workspaces, so that everything stays usable during it."""

from typing import NamedTuple

from PySide6.QtWidgets import QFrame

from lookalike.collection import demo_folder
from lookalike_gui.contents import Subject
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, icon_button, row
from lookalike_gui.widgets.text import Line, Text


class TourStop(NamedTuple):
    view: str
    text: str
    image: str = ""
    """The one of the demo's that shows it best."""


STOPS = (
    TourStop("Search", "Click any image to find its look-alikes. You can also drop or paste one."),
    TourStop(
        "Search", "Drag a box on the query to find that part. Heat maps show why a result matches."
    ),
    TourStop(
        "Organise/Map",
        "Organise maps a whole folder, so that pictures that look alike lie together.",
    ),
    TourStop(
        "Organise/Label", "It suggests labels for new pictures, and Check finds copies and strays."
    ),
    TourStop(
        "Segment/Paint",
        "Segment learns from a few strokes. Paint one more, and the outlines follow.",
        "slide.png",
    ),
    TourStop(
        "Tune/Curves",
        "Tune measures which features suit a collection. Press its button, and watch.",
    ),
    TourStop(
        "Sample/Samples",
        "Sample turns noise into pictures that a representation cannot tell from yours.",
        "gravel/gravel-06.png",
    ),
    TourStop(
        "Recognise/Rates", "Recognise finds which representation names your labelled images best."
    ),
    TourStop("Papers", "Papers remakes each figure and table of the two papers from your images."),
    TourStop(
        "Search", "Now open a folder of your own. Lookalike only reads it, and works offline."
    ),
)


class Tour(QFrame):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._step = state, 0
        self.setProperty("role", "tour")
        self.place, self.text = Line(role="strong"), Text()
        self.next = button("", lambda: self._go_to(self._step + 1), "quiet")
        self.dismiss = icon_button("close", "End the tour", lambda: self._go_to(len(STOPS)))
        layout = row(self.place, self.text, self.next, self.dismiss, spacing=12)
        layout.setContentsMargins(14, 3, 8, 3)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()

    def begin(self) -> None:
        self._go_to(0)

    def _go_to(self, step: int) -> None:
        self._step = step
        self.setVisible(step < len(STOPS))
        self._state.preferences.put(toured=True)
        if step < len(STOPS):
            self.place.setText(f"Tour, {step + 1} of {len(STOPS)}")
            self.text.setText(STOPS[step].text)
            self.next.setText("Next" if step + 1 < len(STOPS) else "Done")
            state = self._state
            is_demo = state.collection is not None and state.collection.folder == demo_folder()
            if is_demo and (item := state.contents.items.with_id(STOPS[step].image)):
                state.show(Subject.of(item))
            state.requests.show_workspace.emit(STOPS[step].view)
            if step:
                self.next.setFocus()
