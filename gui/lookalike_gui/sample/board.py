"""The runs that Sample shows, and the jobs that prepare and advance them."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from lookalike.errors import LookalikeError
from lookalike.images.sources import Source
from lookalike.jobs import Progress
from lookalike.sampling.run import Run, Sample, advancing
from lookalike.sampling.target import Target
from lookalike.studies.generalization.examples import EXAMPLES, example_runs
from lookalike.studies.generalization.sample import StartOptions, begin
from lookalike.studies.generalization.targets import TargetOptions, prepare
from lookalike_gui.state import State

# Frames are held to this pace: on a small image a run would be over before anyone saw it.
FRAME_SECONDS = 0.03
_KIND = "sample"
_KEPT_TARGETS = 4


@dataclass(frozen=True)
class Request:
    lanes: Sequence[TargetOptions]
    start_options: StartOptions
    n_samples: int
    seed: int
    example: str | None = None


@dataclass(frozen=True)
class Lane:
    """One representation's samples, or why it has none."""

    title: str
    target: Target | None = None
    runs: Sequence[Run] = field(default_factory=tuple)
    problem: str = ""
    is_example: bool = False


class Board(QObject):
    arranged = Signal()
    """There are other lanes."""
    changed = Signal()
    """The samples, the selected one, the moment shown, or whether they are running."""

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._targets: dict[TargetOptions, Target] = {}
        self.lanes: list[Lane] = []
        self.runs: list[Run] = []
        self.latest: list[Sample] = []
        self.selected = 0
        self.moment: int | None = None
        """The step that is shown; None follows the newest."""
        self.problem = ""
        state.jobs.changed.connect(self._follow_job)

    @property
    def running(self) -> bool:
        return _KIND in self._state.jobs.running

    @property
    def finished(self) -> bool:
        return all(run.finished for run in self.runs)

    @property
    def shown(self) -> list[Sample]:
        return [s if self.moment is None else s.at(self.moment) for s in self.latest]

    @property
    def chosen(self) -> Sample | None:
        return self.shown[self.selected] if self.latest else None

    def _follow_job(self, kind: str) -> None:
        if kind == _KIND:
            self.changed.emit()

    def clear(self, *, forget: bool = False) -> None:
        """With `forget`, what was learned for this image is out of date too."""
        if forget:
            self._targets = {}
        self._state.jobs.cancel(_KIND)
        self._arrange([])

    def draw(self, source: Source, request: Request) -> None:
        collection, targets = self._state.collection, self._targets

        def lane(options: TargetOptions, progress: Progress) -> Lane:
            title = options.title
            try:
                target = targets.get(options) or prepare(source, options, collection, progress)
                targets[options] = target
                for old in list(targets)[:-_KEPT_TARGETS]:
                    targets.pop(old, None)
                if request.example and collection:
                    runs = example_runs(request.example, target, collection, progress)
                    return Lane(f"{EXAMPLES[request.example]} ({title})", target, runs, "", True)
                seeds = range(request.seed, request.seed + request.n_samples)
                sampler = str(options.sampler)
                return Lane(
                    title, target, [begin(target, sampler, request.start_options, s) for s in seeds]
                )
            except LookalikeError as error:
                return Lane(title, problem=str(error))

        def ready(lanes: list[Lane]) -> None:
            self._arrange(lanes)
            self.play()

        def work(progress: Progress) -> Iterator[list[Lane]]:
            progress.report("Preparing")
            yield [lane(options, progress) for options in request.lanes]

        self._state.jobs.start(_KIND, work, ready, on_error=self._fail)
        self._arrange([])

    def _arrange(self, lanes: list[Lane]) -> None:
        self.lanes, self.runs = lanes, [run for lane in lanes for run in lane.runs]
        self.latest, self.moment = [run.sample for run in self.runs], None
        self.problem = "" if self.runs else " ".join(dict.fromkeys(one.problem for one in lanes))
        if self.runs:
            self.selected = min(self.selected, len(self.runs) - 1)
        self.arranged.emit()
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self._arrange([Lane("", problem=message)])

    def play(self, *, one_step: bool = False, first: Callable[[Run], object] | None = None) -> None:
        runs, self.moment = self.runs, None

        def work(progress: Progress) -> Iterator[list[Sample]]:
            if first is not None:
                for run in runs:
                    first(run)
            due = 0.0
            for samples in advancing(runs, progress, one_step=one_step):
                time.sleep(max(0, due - time.monotonic()))
                due = time.monotonic() + FRAME_SECONDS * (not one_step)
                yield samples
            yield [run.sample for run in runs]

        self._state.jobs.start(_KIND, work, self._show, on_error=self._fail)

    def _show(self, samples: list[Sample]) -> None:
        self.latest = samples
        self.changed.emit()

    def pause(self) -> None:
        self._state.jobs.cancel(_KIND)

    def select(self, index: int) -> None:
        self.selected = index
        self.changed.emit()

    def go_to(self, step: int) -> None:
        self.moment = None if step >= max(s.n_steps for s in self.latest) else step
        self.changed.emit()

    def heat(self, cooled: float) -> None:
        for run in self.runs:
            run.heat(cooled)
        self.moment = None
        if not self.running:
            self.play()

    def hold(self, held: bool) -> None:
        for run in self.runs:
            run.held = held
        if held and self.runs and not self.running:
            self.play()
