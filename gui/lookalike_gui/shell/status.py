"""The bottom line: what is running and for how long, and a way to stop it."""

import math

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from lookalike_gui.jobs import Job
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, row
from lookalike_gui.widgets.text import Line


def describe(job: Job) -> str:
    if (report := job.report) is None:
        return ""
    if not report.total:
        return f"{report.stage}: {report.done:,}" if report.done else f"{report.stage}…"
    text = f"{report.stage} {report.done:,} of {report.total:,}"
    if (seconds := job.seconds_left()) is None:
        return text
    left = f"{math.ceil(seconds)} s" if seconds < 100 else f"{round(seconds / 60)} min"
    return f"{text}, {left} left"


class StatusLine(QFrame):
    def __init__(self, state: State, at_the_end: QWidget) -> None:
        super().__init__()
        self._state = state
        self.setProperty("role", "status")
        self.text = Line(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.bar.setFixedSize(140, 6)
        self.button = button("", self._press, "quiet")
        layout = row(self.bar, self.text, self.button, None, at_the_end, spacing=10)
        layout.setContentsMargins(14, 0, 8, 0)
        self.setLayout(layout)
        self.setFixedHeight(self.fontMetrics().height() + 18)
        # Polled, so that however often a job reports, the window does the same work.
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._refresh)
        state.jobs.changed.connect(self._wake)
        self._refresh()

    def _job(self) -> Job | None:
        """The newest job that reports its progress."""
        return next(
            (job for job in reversed(self._state.jobs.running.values()) if job.report), None
        )

    def _wake(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def stop(self) -> None:
        if job := self._job():
            self._state.jobs.cancel(job.kind)
        self._refresh()

    def _press(self) -> None:
        # Go by what the button said, which may be a moment behind the jobs.
        if self.button.text() == "Resume":
            self._state.update()
        else:
            self.stop()

    def _refresh(self) -> None:
        state, job = self._state, self._job()
        paused = not state.up_to_date and "index" not in state.jobs.running
        self.bar.setVisible(job is not None)
        self.button.setVisible(job is not None or paused)
        if job is not None and (report := job.report) is not None:
            self.text.setText(describe(job))
            self.bar.setRange(0, report.total)
            self.bar.setValue(report.done)
            self.button.setText("Pause" if job.kind == "index" else "Stop")
        else:
            self.text.setText("Indexing is not finished" if paused else "Ready")
            self.button.setText("Resume" if paused else "")
        if not state.jobs.running:
            self._timer.stop()
