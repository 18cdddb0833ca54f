"""What the controls ask for, and the runs that are begun for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lookalike.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.items import Source
from lookalike.jobs import Progress
from lookalike.sampling import (
    Run,
    StartOptions,
    Target,
    TargetOptions,
    begin,
    example_runs,
    prepare,
)

_KEPT_TARGETS = 4
_EXAMPLE_STARTS = {"one code": "from another image", "one picture": "from the original"}


@dataclass(frozen=True)
class Request:
    lanes: Sequence[TargetOptions]
    start_options: StartOptions
    n_samples: int
    seed: int
    example: str | None = None


@dataclass(frozen=True, eq=False)
class Track:
    """A run, with what the window says of it."""

    run: Run
    name: str
    origin: str
    """What it started from, in words."""
    is_branch: bool = False


@dataclass(eq=False)
class Lane:
    """One representation's samples, or why it has none."""

    title: str
    target: Target | None = None
    tracks: list[Track] = field(default_factory=list)
    problem: str = ""
    example: str | None = None


class LaneMaker:
    """Begins the runs of one image. It remembers what it learned for the last few settings."""

    def __init__(self, source: Source, collection: Collection | None) -> None:
        self._source, self._collection = source, collection
        self._targets: dict[TargetOptions, Target] = {}

    def make(self, options: TargetOptions, request: Request, progress: Progress) -> Lane:
        try:
            target = self._target(options, progress)
            started = self._begin(target, str(options.sampler), request, progress)
        except LookalikeError as error:
            return Lane(options.title, problem=str(error))
        tracks = [Track(run, f"Sample {n}", origin) for n, (run, origin) in enumerate(started, 1)]
        return Lane(options.title, target, tracks, example=request.example)

    def _target(self, options: TargetOptions, progress: Progress) -> Target:
        known = self._targets.get(options)
        target = known or prepare(self._source, options, self._collection, progress)
        self._targets[options] = target
        for old in list(self._targets)[:-_KEPT_TARGETS]:
            self._targets.pop(old, None)
        return target

    def _begin(
        self, target: Target, sampler: str, request: Request, progress: Progress
    ) -> list[tuple[Run, str]]:
        if request.example and self._collection:
            runs = example_runs(request.example, target, self._collection, progress)
            return [(run, _EXAMPLE_STARTS[request.example]) for run in runs]
        start = "noise" if request.start_options.start is None else "a picture"
        return [
            (begin(target, sampler, request.start_options, seed), f"from {start}, seed {seed}")
            for seed in range(request.seed, request.seed + request.n_samples)
        ]
