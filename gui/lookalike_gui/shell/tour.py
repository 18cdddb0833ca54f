"""A short tour, in a strip above the workspaces, so that everything stays usable during it."""

from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtGui import QUndoStack
from PySide6.QtWidgets import QFrame

from lookalike.collection import demo_sample
from lookalike_gui.contents import Subject
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, icon_button, row
from lookalike_gui.widgets.text import Line, Text


class Task(Enum):
    """What a stop asks the user to do."""

    CHOOSE_IMAGE = auto()
    EDIT = auto()
    """Anything that can be undone: a region, a label or a stroke."""
    RUN = auto()
    OPEN_FOLDER = auto()


class TourStop(NamedTuple):
    view: str
    text: str
    task: Task | None = None
    image: str = ""
    """The one of the demo's that shows it best."""


STOPS = (
    TourStop(
        "Search",
        "Click any image to find its look-alikes. You can also drop or paste one.",
        Task.CHOOSE_IMAGE,
    ),
    TourStop(
        "Search", "Drag a box on the query to find that part. Boxes show where it is.", Task.EDIT
    ),
    TourStop(
        "Organise/Map",
        "Organise maps a whole folder, with look-alikes together. Click a picture.",
        Task.CHOOSE_IMAGE,
    ),
    TourStop(
        "Organise/Label",
        "Its Label tab suggests labels, and Check finds copies. Accept a label.",
        Task.EDIT,
    ),
    TourStop(
        "Segment/Paint",
        "Segment learns from a few strokes. Paint one more, and the outlines follow.",
        Task.EDIT,
        "slide.png",
    ),
    TourStop(
        "Tune/Curves",
        "Tune finds the features that give the minimum probability of error. Click a curve, and "
        "then one of its results.",
        Task.CHOOSE_IMAGE,
    ),
    TourStop(
        "Sample/Samples",
        "Sample draws what a representation cannot tell from your picture: its intrinsic "
        "generalization. Choose Framed histograms, and the face comes back.",
        image=demo_sample(),
    ),
    TourStop(
        "Recognise/Rates",
        "Recognise finds which representation names your images best. Press its button.",
        Task.RUN,
    ),
    TourStop("Papers", "Papers remakes each figure and table of the two papers from your images."),
    TourStop(
        "Search",
        "Now open a folder of your own. Lookalike only reads it, and works offline.",
        Task.OPEN_FOLDER,
    ),
)
_MOST_SKIPPED = 1  # so that a glance at a later workspace does not end the tour early


class Tour(QFrame):
    """It advances when the user does a stop's task, or goes on to a later stop's view.

    Only its button changes the view, so that nobody is taken away from what they have just begun.
    """

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._place, self._view = state, len(STOPS), ""
        self._is_leading = False  # whether it is the tour that is changing the view
        self._stack: QUndoStack | None = None
        self.setProperty("role", "tour")
        self.place, self.text = Line(role="strong"), Text()
        self.text.setFixedHeight(2 * self.fontMetrics().height() + 2)  # so that nothing moves
        self.next = button("", self._press, "quiet")
        self.dismiss = icon_button("close", "End the tour", lambda: self._go_to(len(STOPS)))
        layout = row(self.place, self.text, self.next, self.dismiss, spacing=12)
        layout.setContentsMargins(14, 1, 8, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()
        state.subject_changed.connect(self._follow_subject)
        state.undo.indexChanged.connect(self._follow_undo)
        state.collection_changed.connect(self._follow_collection)

    def begin(self) -> None:
        self._state.preferences.put(toured=True)
        self._go_to(0)
        self._show_stop()

    def note(self, task: Task) -> None:
        """Advance if this is what the present stop asks for."""
        if self._place < len(STOPS) and not self._is_leading:
            stop = STOPS[self._place]
            if task is stop.task and (stop.view == self._view or task is Task.OPEN_FOLDER):
                self._go_to(self._place + 1)

    def follow_view(self, view: str) -> None:
        """Take note of the view that is showing, as "Search" or "Tune/Curves"."""
        self._view = view
        ahead = [stop.view for stop in STOPS[self._place : self._place + _MOST_SKIPPED + 2]]
        if not self._is_leading and view in ahead:
            self._go_to(self._place + ahead.index(view))
        else:
            self._go_to(self._place)

    def _follow_subject(self) -> None:
        if self._state.subject and not self._state.subject_is_offered:
            self.note(Task.CHOOSE_IMAGE)

    def _follow_undo(self, n_steps: int) -> None:
        stack, last = self._state.undo.activeStack(), self._stack
        self._stack = stack  # a change of workspace brings another, with steps of its own
        if n_steps and stack is last:
            self.note(Task.EDIT)

    def _follow_collection(self) -> None:
        if not self._state.is_demo:
            self.note(Task.OPEN_FOLDER)

    def _press(self) -> None:
        if STOPS[self._place].view == self._view:
            self._go_to(self._place + 1)
        if self._place < len(STOPS):
            self._show_stop()
            self.next.setFocus()

    def _go_to(self, place: int) -> None:
        self._place = place
        self.setVisible(place < len(STOPS))
        if place < len(STOPS):
            self.place.setText(f"Tour, {place + 1} of {len(STOPS)}")
            self.text.setText(STOPS[place].text)
            onward = "Next" if place + 1 < len(STOPS) else "Done"
            self.next.setText(onward if STOPS[place].view == self._view else "Show me")

    def _show_stop(self) -> None:
        state, stop = self._state, STOPS[self._place]
        self._is_leading = True
        if state.is_demo and (item := state.contents.items.with_id(stop.image)):
            state.show(Subject.of(item))
        state.requests.show_workspace.emit(stop.view)
        self._is_leading = False
