"""The runs that Sample shows, and the jobs that prepare, advance and change them."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QObject, Signal

from lookalike.jobs import Progress, serial_blas
from lookalike.sampling import Sample, SamplingRun, advancing
from lookalike_gui.sample.rows import NamedRun, RowFactory, SampleRequest, SampleRow
from lookalike_gui.state import State

# Frames are held to this pace: on a small image a run would be over before anyone saw it.
FRAME_SECONDS = 0.03
_SAMPLING, _CHANGING, _PREPARING = "sample", "sample's changes", "sample's rows"
_MOST_BRANCHES = 3  # in a row

Change = Callable[[SamplingRun], object]


class RunModel(QObject):
    """The runs on show. `runs`, `latest` and `shown` are in step, and go through the rows."""

    arranged = Signal()
    """There are other rows or runs."""
    changed = Signal()
    """The samples, the selected one, the moment shown, or whether they are running."""

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = state.jobs
        self._changes: deque[Callable[[], object]] = deque()
        self._changing = threading.Lock()  # a cancelled job may still be making a change
        self._n_branches = 0
        self._play_due = False
        self.rows: list[SampleRow] = []
        self.runs: list[NamedRun] = []
        self.latest: list[Sample] = []
        self.shown: list[Sample] = []
        self.selected = 0
        self.moment: int | None = None
        """The step that is shown; None follows the newest."""
        self._jobs.changed.connect(self._follow_job)

    @property
    def preparing(self) -> bool:
        """Whether some rows are still being made."""
        return _PREPARING in self._jobs.running

    @property
    def running(self) -> bool:
        return _SAMPLING in self._jobs.running

    @property
    def changing(self) -> bool:
        """Whether a change is still on its way to a run."""
        return bool(self._changes) or self._changing.locked()

    @property
    def problem(self) -> str:
        """Why some rows are empty."""
        return " ".join(dict.fromkeys(row.problem for row in self.rows if row.problem))

    @property
    def chosen(self) -> Sample | None:
        return self.shown[self.selected] if self.shown else None

    @property
    def entry(self) -> NamedRun:
        """The selected one."""
        return self.runs[self.selected]

    @property
    def row(self) -> SampleRow:
        """The row of the selected sample."""
        return next(row for row in self.rows if self.entry in row.runs)

    @property
    def rewound(self) -> bool:
        """Whether the selected sample is shown as it was, and not as it is."""
        return self.moment is not None and self.moment < self.latest[self.selected].n_steps

    def clear(self) -> None:
        self._changes = deque()
        self._jobs.cancel(_SAMPLING, _CHANGING, _PREPARING)
        self._arrange([])

    def draw(self, factory: RowFactory, request: SampleRequest, focus: int | None = None) -> None:
        """Begin the rows that differ from those on show, while the others go on.

        `focus` is the row to select, if the selection is not to stay.
        """
        old = [row for row in self.rows if row.request is not None and not row.example]
        rows = []
        for options in request.rows:
            same = next((row for row in old if row.request == request.for_row(options)), None)
            old = [row for row in old if row is not same]
            rows.append(same or SampleRow(options.code.title))
        awaited = [place for place, row in enumerate(rows) if row.request is None]
        if focus is None and self.runs and self.row not in rows:
            focus = self.rows.index(self.row)

        def work(progress: Progress) -> Iterator[tuple[int, SampleRow]]:
            for place in awaited:
                progress.report("Preparing")
                yield place, factory.make(request.rows[place], request, progress)

        def ready(made: tuple[int, SampleRow]) -> None:
            place, rows[place] = made
            self._arrange(
                rows, rows[place].runs[0] if place == focus and rows[place].runs else None
            )
            self.play()

        was_running = self.running
        if len(awaited) == len(rows):
            self._changes, self._n_branches = deque(), 0
        self._jobs.cancel(_SAMPLING, _CHANGING)  # they know only the old runs
        self._jobs.start(_PREPARING, work, ready, on_error=self._fail, every_result=True)
        self._arrange(rows)
        if was_running and self.runs:
            self.play()

    def _arrange(self, rows: list[SampleRow], selected: NamedRun | None = None) -> None:
        selected = selected or (self.entry if self.runs else None)
        self.rows, self.runs = list(rows), [entry for row in rows for entry in row.runs]
        self.selected = self.runs.index(selected) if selected in self.runs else 0
        self.latest = self.shown = [entry.run.sample for entry in self.runs]
        self.moment = None
        self.arranged.emit()
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self.clear()
        self._arrange([SampleRow("", problem=message)])

    def _show(self, samples: list[Sample]) -> None:
        self.latest = samples
        self.go_to(self.moment)

    def go_to(self, moment: int | None) -> None:
        self.moment = moment
        self.shown = [one if moment is None else one.at(moment) for one in self.latest]
        self.changed.emit()

    def select(self, index: int) -> None:
        self.selected = index % len(self.runs)
        self.changed.emit()

    def play(self, *, one_step: bool = False) -> None:
        """Go on drawing from the newest step."""
        active = [entry.run for entry in self.runs]

        def work(progress: Progress) -> Iterator[list[Sample]]:
            yield self._make_changes(active)
            due = 0.0
            for _ in advancing(active, progress, one_step=one_step):
                time.sleep(max(0, due - time.monotonic()))
                due = time.monotonic() + (0 if one_step else FRAME_SECONDS)
                yield self._make_changes(active)

        self._jobs.start(_SAMPLING, work, self._show, on_error=self._fail)
        self._jobs.cancel(_CHANGING)
        self.go_to(None)

    def pause(self) -> None:
        self._play_due = False
        self._jobs.cancel(_SAMPLING)

    def stop_preparing(self) -> None:
        self._jobs.cancel(_PREPARING)

    def branch(self, *, shake: bool = False) -> None:
        """Add a sample that goes on from the selected one as it is shown, and select it."""
        row, parent = self.row, self.entry
        self._n_branches += 1
        run = parent.run.branch(self.shown[self.selected], self._n_branches, shake=shake)
        branches = [entry for entry in row.runs if entry.is_branch]
        if len(branches) == _MOST_BRANCHES:
            row.runs.remove(next(entry for entry in branches if entry is not parent))
        row.runs.append(branch := NamedRun(run, f"Branch {self._n_branches}", parent.origin, True))
        self._arrange(self.rows, branch)
        # The jobs know only the old runs.
        self._jobs.cancel(_CHANGING)
        if self.running:
            self.play()

    def change(self, change: Change, *, play: bool) -> None:
        """Do something to the selected run, between two of its moves.

        The past is never rewritten: a change to an earlier moment is made to a branch.
        """
        if self.rewound:
            self.branch()
        self._changes.append(partial(change, self.entry.run))
        self._play_due = play
        self.go_to(None)
        self._catch_up()

    def _make_changes(self, active: list[SamplingRun]) -> list[Sample]:
        changes = self._changes
        with self._changing, serial_blas():
            for _ in range(len(changes)):
                changes.popleft()()
            return [run.sample for run in active]

    def _catch_up(self) -> None:
        """Make the changes that no job is there to make."""
        if not self._changes or self.running:
            return
        if self._play_due:
            self.play()
        elif _CHANGING not in self._jobs.running:
            active = [entry.run for entry in self.runs]
            self._jobs.start(_CHANGING, lambda _: [self._make_changes(active)], self._show)

    def _follow_job(self, kind: str) -> None:
        if kind in (_SAMPLING, _CHANGING, _PREPARING):
            self._catch_up()
            self.changed.emit()
