"""What an empty view says, and the button that runs the job that fills it."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QStackedWidget, QWidget

from lookalike.errors import LabelsNeededError
from lookalike.jobs import Progress
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, column, frame, row
from lookalike_gui.widgets.text import Text

NextStep = tuple[str, Callable[[], object]]
"""A button's text, and what it does."""
Result = TypeVar("Result")


class Placeholder(QStackedWidget):
    """Shows its content, or else says what the view is for and offers the next step."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "canvas")
        self.title, self.detail = Text(role="title"), Text(role="muted")
        self._action: Callable[[], object] | None = None
        self.button = button("", self._act, "primary")
        for label in (self.title, self.detail):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        parts = (None, self.title, self.detail, 8, row(None, self.button, None), None)
        self.addWidget(frame(column(*parts, margin=64)))
        self.addWidget(content)

    def _act(self) -> None:
        if self._action is not None:
            self._action()

    def say(self, title: str, detail: str = "", step: NextStep | None = None) -> None:
        self.title.setText(title)
        self.detail.setText(detail)
        text, self._action = step or ("", None)
        self.button.setText(text)
        self.button.setVisible(step is not None)
        self.setCurrentIndex(0)

    def show_content(self) -> None:
        self.setCurrentIndex(1)

    @property
    def showing_content(self) -> bool:
        return self.currentIndex() == 1


class RunButton(QPushButton):
    """Starts and stops a view's job, and has its `Placeholder` say how things stand."""

    started = Signal()
    """By the user."""

    def __init__(
        self, state: State, kind: str, text: str, start: Callable[[], object], view: Placeholder
    ) -> None:
        super().__init__(text)
        self._state, self._view = state, view
        self._kind, self._text, self._start = kind, text, start
        self._invitation, self._problem, self._empty = ("", ""), "", True
        self._remedy: NextStep | None = None
        self.setProperty("role", "primary")
        self.clicked.connect(self._press)
        state.jobs.changed.connect(self._follow_job)
        state.contents_changed.connect(self._forget_problem)

    @property
    def running(self) -> bool:
        return self._kind in self._state.jobs.running

    def invite(self, title: str, detail: str) -> None:
        self._invitation = (title, detail)
        self._show_status()

    def set_empty(self, empty: bool) -> None:
        self._empty, self._problem = empty, ""
        self._show_status()

    def run(
        self, work: Callable[[Progress], Iterable[Result]], show: Callable[[Result], object]
    ) -> None:
        """Start the job. `show` is given its results, and a failure is told in the empty view."""

        def fail(message: str) -> None:
            load_labels = ("Load labels…", self._state.requests.choose_labels.emit)
            self._problem = message
            self._remedy = load_labels if isinstance(job.exception, LabelsNeededError) else None
            if not self._empty:
                self._state.jobs.failed.emit(message)

        self._problem = ""
        job = self._state.jobs.start(self._kind, work, show, on_error=fail)

    def _press(self) -> None:
        if self.running:
            self._state.jobs.cancel(self._kind)
        elif self._state.collection is None:
            self._state.requests.choose_folder.emit()
        else:
            self._start()
            self.started.emit()

    def _forget_problem(self) -> None:
        self._problem = ""
        self._show_status()

    def _follow_job(self, kind: str) -> None:
        if kind == self._kind:
            self._show_status()

    def _show_status(self) -> None:
        self.setText("Stop" if self.running else self._text)
        # While the empty view offers a step, that is the one primary button.
        self.setProperty("role", "" if self._empty and not self.running else "primary")
        self.style().polish(self)
        if not self._empty:
            self._view.show_content()
        elif self.running:
            self._view.say("Getting ready", "The first results appear in a moment.")
        elif self._problem:
            self._view.say("This cannot run yet", self._problem, self._remedy)
        else:
            self._view.say(*self._invitation, (self._text, self._press))
