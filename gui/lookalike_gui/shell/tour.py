"""A short tour, in a strip above the workspaces, so that everything stays usable during it."""

from PySide6.QtWidgets import QFrame

from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, icon_button, row
from lookalike_gui.widgets.text import Line, Text

STEPS = (
    ("Search", "Click any image to find its look-alikes. You can also drop or paste one."),
    (
        "Search",
        "Drag a box on the query to find that part. The heat maps show why a result matches.",
    ),
    ("Organise", "Organise maps a whole folder, names it kind by kind, and finds what is wrong."),
    ("Segment", "Segment learns from a few strokes. Paint one more, and the outlines follow."),
    ("Tune", "Tune measures which features suit a collection, and lets Search use them."),
    ("Sample", "Sample turns noise into pictures that a representation cannot tell from yours."),
    ("Recognise", "Recognise finds which representation names your labelled images best."),
    ("Papers", "Papers remakes each figure and table of the two papers from your images."),
    ("Search", "Now open a folder of your own. Lookalike only reads it, and works offline."),
)


class Tour(QFrame):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._step = state, 0
        self.setProperty("role", "tour")
        self.place, self.text = Line(role="strong"), Text()
        self.next = button("", lambda: self._go_to(self._step + 1), "quiet")
        self.dismiss = icon_button("close", "End the tour", lambda: self._go_to(len(STEPS)))
        layout = row(self.place, self.text, self.next, self.dismiss, spacing=12)
        layout.setContentsMargins(14, 3, 8, 3)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()

    def begin(self) -> None:
        self._go_to(0)

    def _go_to(self, step: int) -> None:
        self._step = step
        self.setVisible(step < len(STEPS))
        self._state.preferences.put(toured=True)
        if step < len(STEPS):
            self.place.setText(f"Tour, {step + 1} of {len(STEPS)}")
            self.text.setText(STEPS[step][1])
            self.next.setText("Next" if step + 1 < len(STEPS) else "Done")
            self._state.workspace_wanted.emit(STEPS[step][0])
            if step:
                self.next.setFocus()
