"""What the controls ask for, and the runs that are begun for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lookalike.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.items import Source
from lookalike.jobs import Progress
from lookalike.sampling import (
    SamplingRun,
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
class SampleRequest:
    rows: Sequence[TargetOptions]
    start_options: StartOptions
    n_samples: int
    seed: int
    example: str | None = None

    def for_row(self, options: TargetOptions) -> "SampleRequest":
        return replace(self, rows=(options,))


@dataclass(frozen=True, eq=False)
class NamedRun:
    """A run, with what the window says of it."""

    run: SamplingRun
    name: str
    origin: str
    """What it started from, in words."""
    is_branch: bool = False


@dataclass(eq=False)
class SampleRow:
    """One representation's samples, or why it has none."""

    title: str
    target: Target | None = None
    runs: list[NamedRun] = field(default_factory=list)
    problem: str = ""
    request: SampleRequest | None = None
    """What it was made for, with its own options as the only row. None while it is awaited."""

    @property
    def example(self) -> str | None:
        return self.request.example if self.request else None


class RowFactory:
    """Begins the runs of one image. It remembers what it learned for the last few settings."""

    def __init__(self, source: Source, collection: Collection | None) -> None:
        self._source, self._collection = source, collection
        self._targets: dict[TargetOptions, Target] = {}

    def make(self, options: TargetOptions, request: SampleRequest, progress: Progress) -> SampleRow:
        try:
            target = self._target(options, progress)
            started = self._begin(target, str(options.sampler), request, progress)
        except LookalikeError as error:
            return SampleRow(options.code.title, problem=str(error))
        named = [NamedRun(run, f"Sample {n}", origin) for n, (run, origin) in enumerate(started, 1)]
        return SampleRow(target.title, target, named, request=request.for_row(options))

    def _target(self, options: TargetOptions, progress: Progress) -> Target:
        known = self._targets.get(options)
        target = known or prepare(self._source, options, self._collection, progress)
        _ = target.tolerance, target.reconstruction  # or the GUI thread would compute them
        self._targets[options] = target
        for old in list(self._targets)[:-_KEPT_TARGETS]:
            self._targets.pop(old, None)
        return target

    def _begin(
        self, target: Target, sampler: str, request: SampleRequest, progress: Progress
    ) -> list[tuple[SamplingRun, str]]:
        if request.example and self._collection:
            runs = example_runs(request.example, target, self._collection, progress)
            return [(run, _EXAMPLE_STARTS[request.example]) for run in runs]
        start = "noise" if request.start_options.start is None else "a picture"
        return [
            (begin(target, sampler, request.start_options, seed), f"from {start}, seed {seed}")
            for seed in range(request.seed, request.seed + request.n_samples)
        ]
