"""The runs that Sample shows, and the jobs that prepare, advance and change them."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QObject, Signal

from lookalike.jobs import Progress, serial_blas
from lookalike.sampling import Run, Sample, advancing
from lookalike_gui.sample.lanes import Lane, LaneMaker, Request, Track
from lookalike_gui.state import State

# Frames are held to this pace: on a small image a run would be over before anyone saw it.
FRAME_SECONDS = 0.03
_SAMPLING, _CHANGING = "sample", "sample's changes"
_MOST_BRANCHES = 3  # in a lane

Change = Callable[[Run], object]


class Board(QObject):
    """`tracks`, `latest` and `shown` are in step, and run through the lanes in order."""

    arranged = Signal()
    """There are other lanes or tracks."""
    changed = Signal()
    """The samples, the selected one, the moment shown, or whether they are running."""

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = state.jobs
        self._changes: deque[Callable[[], object]] = deque()
        self._changing = threading.Lock()  # a cancelled job may still be making a change
        self._n_branches = 0
        self._play_due = False
        self.lanes: list[Lane] = []
        self.tracks: list[Track] = []
        self.latest: list[Sample] = []
        self.shown: list[Sample] = []
        self.selected = 0
        self.moment: int | None = None
        """The step that is shown; None follows the newest."""
        self._jobs.changed.connect(self._follow_job)

    @property
    def running(self) -> bool:
        return _SAMPLING in self._jobs.running

    @property
    def changing(self) -> bool:
        """Whether a change is still on its way to a run."""
        return bool(self._changes) or self._changing.locked()

    @property
    def problem(self) -> str:
        """Why some lanes are empty."""
        return " ".join(dict.fromkeys(lane.problem for lane in self.lanes if lane.problem))

    @property
    def chosen(self) -> Sample | None:
        return self.shown[self.selected] if self.shown else None

    @property
    def track(self) -> Track:
        """The selected one."""
        return self.tracks[self.selected]

    @property
    def lane(self) -> Lane:
        """The lane of the selected sample."""
        return next(lane for lane in self.lanes if self.track in lane.tracks)

    @property
    def rewound(self) -> bool:
        """Whether the selected sample is shown as it was, and not as it is."""
        return self.moment is not None and self.moment < self.latest[self.selected].n_steps

    def clear(self) -> None:
        self._changes = deque()
        self._jobs.cancel(_SAMPLING, _CHANGING)
        self._arrange([])

    def draw(self, maker: LaneMaker, request: Request, focus: int | None = None) -> None:
        """Begin new runs. `focus` is the lane to select, if the selection is not to stay."""

        def work(progress: Progress) -> Iterator[list[Lane]]:
            progress.report("Preparing")
            yield [maker.make(options, request, progress) for options in request.lanes]

        def ready(lanes: list[Lane]) -> None:
            if focus is not None:
                self.selected = sum(len(lane.tracks) for lane in lanes[:focus])
            self._arrange(lanes)
            self.play()

        self._changes = deque()
        self._n_branches = 0
        self._jobs.cancel(_CHANGING)
        self._jobs.start(_SAMPLING, work, ready, on_error=self._fail)
        self._arrange([])

    def _arrange(self, lanes: list[Lane]) -> None:
        self.lanes, self.tracks = lanes, [track for lane in lanes for track in lane.tracks]
        self.latest = self.shown = [track.run.sample for track in self.tracks]
        self.moment = None
        if self.selected >= len(self.tracks) > 0:
            self.selected = 0
        self.arranged.emit()
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self.clear()
        self._arrange([Lane("", problem=message)])

    def _show(self, samples: list[Sample]) -> None:
        self.latest = samples
        self.go_to(self.moment)

    def go_to(self, moment: int | None) -> None:
        self.moment = moment
        self.shown = [one if moment is None else one.at(moment) for one in self.latest]
        self.changed.emit()

    def select(self, index: int) -> None:
        self.selected = index % len(self.tracks)
        self.changed.emit()

    def play(self, *, one_step: bool = False) -> None:
        """Go on drawing from the newest step."""
        runs = [track.run for track in self.tracks]

        def work(progress: Progress) -> Iterator[list[Sample]]:
            yield self._make_changes(runs)
            due = 0.0
            for _ in advancing(runs, progress, one_step=one_step):
                time.sleep(max(0, due - time.monotonic()))
                due = time.monotonic() + FRAME_SECONDS * (not one_step)
                yield self._make_changes(runs)

        self._jobs.start(_SAMPLING, work, self._show, on_error=self._fail)
        self._jobs.cancel(_CHANGING)
        self.go_to(None)

    def pause(self) -> None:
        self._play_due = False
        self._jobs.cancel(_SAMPLING)

    def branch(self, *, shake: bool = False) -> None:
        """Add a sample that goes on from the selected one as it is shown, and select it."""
        lane, parent = self.lane, self.track
        self._n_branches += 1
        run = parent.run.branch(self.shown[self.selected], self._n_branches, shake=shake)
        branches = [track for track in lane.tracks if track.is_branch]
        if len(branches) == _MOST_BRANCHES:
            lane.tracks.remove(next(track for track in branches if track is not parent))
        lane.tracks.append(branch := Track(run, f"Branch {self._n_branches}", parent.origin, True))
        self.selected = [track for one in self.lanes for track in one.tracks].index(branch)
        self._arrange(self.lanes)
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
        self._changes.append(partial(change, self.track.run))
        self._play_due = play
        self.go_to(None)
        self._catch_up()

    def _make_changes(self, runs: list[Run]) -> list[Sample]:
        changes = self._changes
        with self._changing, serial_blas():
            for _ in range(len(changes)):
                changes.popleft()()
            return [run.sample for run in runs]

    def _catch_up(self) -> None:
        """Make the changes that no job is there to make."""
        if not self._changes or self.running:
            return
        if self._play_due:
            self.play()
        elif _CHANGING not in self._jobs.running:
            runs = [track.run for track in self.tracks]
            self._jobs.start(_CHANGING, lambda _: [self._make_changes(runs)], self._show)

    def _follow_job(self, kind: str) -> None:
        if kind in (_SAMPLING, _CHANGING):
            self._catch_up()
            self.changed.emit()
