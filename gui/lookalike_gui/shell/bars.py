"""The bars around the workspaces: the rail, the header and the status line."""

import math
from collections.abc import Callable, Mapping

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QButtonGroup, QFrame, QMenu, QProgressBar, QToolButton, QWidget

from lookalike.wording import counted
from lookalike_gui.jobs import Job
from lookalike_gui.state import State
from lookalike_gui.theme import with_icon
from lookalike_gui.widgets.layout import button, column, row
from lookalike_gui.widgets.text import Line, menu_text, plain_tip


class Rail(QFrame):
    """A button for each workspace."""

    def __init__(self, state: State, icons: Mapping[str, str]) -> None:
        super().__init__()
        self.setProperty("role", "rail")
        group = QButtonGroup(self)
        self.buttons = {name: QToolButton() for name in icons}
        width = max(map(self.fontMetrics().horizontalAdvance, icons)) + 12
        for name, tab in self.buttons.items():
            tab.setText(name)
            tab.setCheckable(True)
            tab.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            tab.setIconSize(QSize(24, 24))
            tab.setFixedSize(width, 54)
            tab.clicked.connect(lambda _=False, name=name: state.requests.show_workspace.emit(name))
            with_icon(tab, icons[name])
            group.addButton(tab)
        self.setLayout(column(*self.buttons.values(), None, margin=4, spacing=2))
        self.setFixedWidth(width + 9)


class Header(QFrame):
    """The collection's name and counts."""

    def __init__(self, state: State, recent: QMenu, show_settings: Callable[[], object]) -> None:
        super().__init__()
        self._state = state
        self.setProperty("role", "header")
        self.name = QToolButton()
        self.name.setProperty("role", "collection")
        self.name.setAccessibleName("Collection, and recent folders")
        self.name.setMenu(recent)
        self.name.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.name.setMaximumWidth(420)
        self.counts = Line(role="muted")
        self.open = button("Open folder…", state.requests.choose_folder.emit)
        self.labels = button("Load labels…", state.requests.choose_labels.emit, "quiet")
        self.settings = button("Collection settings…", show_settings, "quiet")
        layout = row(self.name, self.counts, None, self.labels, self.settings, self.open)
        layout.setContentsMargins(6, 7, 14, 7)
        self.setLayout(layout)
        state.contents_changed.connect(self._describe)
        self._describe()

    def _describe(self) -> None:
        collection, contents = self._state.collection, self._state.contents
        self.labels.setEnabled(bool(contents.items))
        self.settings.setEnabled(collection is not None)
        if collection is None:
            self.name.setText("No folder")
            self.counts.setText("")
            return
        self.name.setText(menu_text(collection.folder.name or str(collection.folder)))
        self.name.setToolTip(plain_tip(str(collection.folder)))
        labels = counted(len(contents.labels), "label") if contents.labels else "no labels"
        self.counts.setText(f"{counted(len(contents.items), 'image')}, {labels}")


def describe(job: Job) -> str:
    """Say what a job is doing, how far it has come, and how long it has left."""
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
    """What is running and for how long, and a way to stop it."""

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
        if self._offers_resume:  # as the button says, which may be a moment behind the jobs
            self._state.update()
        else:
            self.stop()

    def _refresh(self) -> None:
        state, job = self._state, self._job()
        paused = not state.up_to_date and "index" not in state.jobs.running
        self._offers_resume = paused and job is None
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
