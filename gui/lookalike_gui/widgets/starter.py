"""The one button of a study: it starts and stops the job, and speaks for the empty view."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from PySide6.QtWidgets import QPushButton

from lookalike.errors import LabelsNeededError
from lookalike.jobs import Progress
from lookalike_gui.state import State
from lookalike_gui.widgets.placeholder import Placeholder, Step

Result = TypeVar("Result")


class Starter(QPushButton):
    def __init__(
        self, state: State, kind: str, text: str, start: Callable[[], object], view: Placeholder
    ) -> None:
        super().__init__(text)
        self._state, self._kind, self._text, self._start, self._view = (
            state,
            kind,
            text,
            start,
            view,
        )
        self._invitation, self._problem, self._empty = ("", ""), "", True
        self._remedy: Step | None = None
        self.setProperty("role", "primary")
        self.clicked.connect(self._press)
        state.jobs.changed.connect(self._follow_job)
        state.contents_changed.connect(self._forget_problem)

    @property
    def running(self) -> bool:
        return self._kind in self._state.jobs.running

    def invite(self, title: str, detail: str) -> None:
        self._invitation = (title, detail)
        self._speak()

    def set_empty(self, empty: bool) -> None:
        self._empty, self._problem = empty, ""
        self._speak()

    def run(
        self, work: Callable[[Progress], Iterable[Result]], show: Callable[[Result], object]
    ) -> None:
        def fail(message: str) -> None:
            load_labels = ("Load labels…", self._state.labels_wanted.emit)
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
            self._state.folder_wanted.emit()
        else:
            self._start()

    def _forget_problem(self) -> None:
        self._problem = ""
        self._speak()

    def _follow_job(self, kind: str) -> None:
        if kind == self._kind:
            self._speak()

    def _speak(self) -> None:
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
