"""Runs the figures, one at a time, and remembers what came of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from lookalike.errors import LabelsNeededError
from lookalike.items import Item
from lookalike.jobs import Progress
from lookalike.papers import FigureInputs, FigureResult, PaperFigure
from lookalike_gui.contents import Subject
from lookalike_gui.state import State
from lookalike_gui.widgets.studies import STALE

_KIND = "figure"


@dataclass(eq=False)
class Attempt:
    """One run of a figure: what it was asked for, and how far it has come."""

    figure: PaperFigure
    subject: Subject | None
    in_full: bool
    result: FigureResult | None = None
    is_finished: bool = False
    problem: str = ""
    needs_labels: bool = False
    items: Sequence[Item] = ()
    items_changed: bool = False


class Attempts(QObject):
    changed = Signal()

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._latest: dict[str, Attempt] = {}
        self._newest: Attempt | None = None
        state.collection_changed.connect(self._forget)
        state.contents_changed.connect(self._follow_contents)
        state.subject_changed.connect(self.changed)
        state.jobs.changed.connect(self._follow_job)

    def of(self, figure: PaperFigure) -> Attempt | None:
        return self._latest.get(figure.key)

    def is_running(self, figure: PaperFigure) -> bool:
        newest = self._newest
        return newest is not None and newest.figure is figure and _KIND in self._state.jobs.running

    def why_stale(self, attempt: Attempt) -> str:
        """Say what has changed since an attempt began, if anything has."""
        if attempt.items_changed:
            return STALE
        subject = self._state.subject
        if attempt.figure.uses_image and subject and not subject.same_as(attempt.subject):
            return "This was made from another image than the current one."
        return ""

    def start(self, figure: PaperFigure, *, in_full: bool) -> None:
        """Run a figure, which stops any other. Without a collection, ask for one."""
        state = self._state
        collection, subject, listed = state.collection, state.subject, state.contents.items
        if collection is None:
            state.requests.choose_folder.emit()
            return
        attempt = Attempt(figure, subject, in_full)
        must_wait = figure.uses_collection or (figure.uses_image and not (subject or listed))

        def work(progress: Progress) -> Iterator[tuple[FigureInputs, FigureResult, bool]]:
            progress.report(f"Preparing {figure.number}")
            items = collection.wait_for_items(progress) if must_wait else listed
            inputs = FigureInputs(
                collection, items, progress, subject.source if subject else None, in_full
            )
            for result in figure.run(inputs):
                yield inputs, result, False
            yield inputs, result, True

        def show(found: tuple[FigureInputs, FigureResult, bool]) -> None:
            inputs, attempt.result, attempt.is_finished = found
            attempt.items = inputs.items
            if figure.uses_image:
                attempt.subject = subject or Subject.of(inputs.image)
            self.changed.emit()

        def fail(message: str) -> None:
            attempt.problem = message
            attempt.needs_labels = isinstance(job.exception, LabelsNeededError)

        self._latest[figure.key] = self._newest = attempt
        job = state.jobs.start(_KIND, work, show, on_error=fail)

    def stop(self) -> None:
        self._state.jobs.cancel(_KIND)

    def _follow_job(self, kind: str) -> None:
        if kind == _KIND:
            self.changed.emit()

    def _forget(self) -> None:
        self._latest, self._newest = {}, None
        self.changed.emit()

    def _follow_contents(self) -> None:
        """Mark the results that are out of date, and drop refusals, which may no longer hold."""
        self._latest = {key: one for key, one in self._latest.items() if not one.problem}
        for attempt in self._latest.values():
            if attempt.figure.uses_collection and attempt.result is not None:
                now, then = self._state.contents.items, attempt.items
                attempt.items_changed = then is not now and list(then) != list(now)
        self.changed.emit()
