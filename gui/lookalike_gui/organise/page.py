"""A page that keeps itself up to date with the collection, for as long as it can be seen."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from lookalike.collection import Collection
from lookalike.jobs import Progress
from lookalike.search import DEFAULT_METHOD
from lookalike_gui.jobs import Job
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import Workspace
from lookalike_gui.widgets.placeholder import Placeholder

_SAVING_MS = 20


class LivePage(Workspace):
    """A subclass says what to `compute`, and shows each result in `take`."""

    def __init__(self, state: State, kind: str, about: str) -> None:
        super().__init__()
        self.state, self._kind, self._about = state, kind, about
        self.method = DEFAULT_METHOD
        self._is_stale = True
        self._job: Job | None = None
        self._due = QTimer(self, singleShot=True)  # several signals make one job
        self._due.timeout.connect(self._start)
        for signal in (state.contents_changed, state.work_changed, state.settings_changed):
            signal.connect(self.outdate)
        state.collection_changed.connect(self._forget)
        state.jobs.changed.connect(self._follow_job)

    def hold(self, content: QWidget, *sides: QWidget) -> Placeholder:
        """Put the middle in a placeholder. The `sides` are hidden while that shows a message."""
        self.view = view = Placeholder(content)
        for side in sides:
            side.hide()
            view.currentChanged.connect(lambda index, side=side: side.setVisible(bool(index)))
        return view

    def compute(self, collection: Collection, method: str, progress: Progress) -> Iterable[Any]:
        """Yield the page's results. It runs off the window's thread, so it touches no widget."""
        raise NotImplementedError

    def take(self, result: Any) -> None:
        raise NotImplementedError

    def go_by(self, method: str) -> None:
        """Compute with another method from now on."""
        if method != self.method:
            self.method = method
            self.drop_job()

    def outdate(self) -> None:
        self._is_stale = True
        self._due.start(0)

    def drop_job(self) -> None:
        """Cancel the job and start again, since the user has just made its result out of date."""
        self._job = None
        self.state.jobs.cancel(self._kind)
        self.outdate()

    def showEvent(self, event: QShowEvent) -> None:
        self._due.start(0)

    def _forget(self) -> None:
        self.view.say("Getting ready", self._about)

    def _start(self) -> None:
        collection = self.state.collection
        if not self._is_stale or not self.isVisible():
            return
        if self.state.jobs.saving:  # a result from before the last save would show it undone
            self._due.start(_SAVING_MS)
            return
        self._is_stale = False
        if collection is None or not self.state.contents.items:
            step = ("Open a folder…", self.state.requests.choose_folder.emit)
            self.view.say("No images yet", self._about, step)
            return
        if not self.view.showing_content:
            self.view.say("Getting ready", self._about)
        work = partial(self.compute, collection, self.method)
        self._job = self.state.jobs.start(self._kind, work, self._show, on_error=lambda _: None)

    def _show(self, result: Any) -> None:
        self.view.show_content()
        self.take(result)

    def _follow_job(self, kind: str) -> None:
        if kind != self._kind or kind in self.state.jobs.running or (job := self._job) is None:
            return
        if job.error or job.progress.cancelled:
            title = "This cannot run yet" if job.error else "Stopped"
            self.view.say(title, job.error or "", ("Try again", self.outdate))
