"""A sample as it evolves: a run that can be stepped, left and continued."""

import threading
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from lookalike.images.pixels import Pixels
from lookalike.jobs import Progress, run_tasks
from lookalike.sampling.chain import Start
from lookalike.sampling.samplers import make_chain, samplers_for
from lookalike.sampling.target import Target

MAX_STEPS = 10_000
_HISTORY_BYTES = 32 * 2**20


@dataclass(frozen=True, eq=False)
class Sample:
    """A run after some steps. Distances are between the codes of 8-bit pictures."""

    image: Pixels = field(repr=False)
    target: Target = field(repr=False)
    sampler: str
    distances: tuple[float, ...] = field(repr=False)
    """Of the starting picture, and then after each step."""
    temperatures: tuple[float | None, ...] = field(repr=False)
    """In step with the distances. Only the Gibbs sampler has them."""
    frames: tuple[tuple[int, Pixels], ...] = field(repr=False)
    """Steps and their pictures. A long run keeps every second, fourth and so on."""
    seconds: float = 0
    finished: bool = False
    began_quick: bool = False

    @property
    def original(self) -> Pixels:
        return self.target.original

    @property
    def reconstruction(self) -> Pixels | None:
        return self.target.reconstruction

    @property
    def neighbour_distance(self) -> float:
        return self.target.neighbour_distance

    @property
    def distance(self) -> float:
        return self.distances[-1]

    @property
    def start_distance(self) -> float:
        return self.distances[0]

    @property
    def matched(self) -> bool:
        return self.distance <= self.target.tolerance

    @property
    def sampler_title(self) -> str:
        if self.sampler == "quick":
            return "the quick sampler"
        if self.sampler == "gradient":
            return "gradient descent"
        return "Gibbs, from a quick sample" if self.began_quick else "the Gibbs sampler"

    @property
    def caveat(self) -> str:
        """What a reader must be told of how it was made, if anything."""
        return "It is found by gradient, not drawn by Gibbs." if self.sampler == "gradient" else ""

    @property
    def n_steps(self) -> int:
        return len(self.distances) - 1

    @property
    def pictures(self) -> list[Pixels]:
        return [*(picture for _, picture in self.frames), self.image]

    def at(self, step: int) -> "Sample":
        """As it was at the last kept step that is no later than this one."""
        if step >= self.n_steps:
            return self
        frames = self.frames[: bisect_right(self.frames, step, key=lambda frame: frame[0])]
        end, image = frames[-1][0] + 1, frames[-1][1]
        temperatures = self.temperatures[:end]
        return replace(
            self,
            image=image,
            sampler="quick" if self.began_quick and temperatures[-1] is None else self.sampler,
            distances=self.distances[:end],
            temperatures=temperatures,
            frames=frames,
            finished=False,
        )


class Run:
    """Its pictures depend on its seed and its temperatures, and never on where it was paused."""

    def __init__(
        self,
        target: Target,
        sampler: str,
        start: Start,
        *,
        n_steps: int | None = None,
        warm: bool = False,
    ) -> None:
        """A `warm` run begins cool enough to keep the look of its starting picture."""
        self._start, self._chain = start, make_chain(target, sampler, start, from_noise=not warm)
        self._n_steps, self._stride = n_steps, 1
        self._lock = threading.Lock()  # a cancelled job may still be finishing a move
        self.cooled = self._chain.warm if warm else 0.0
        self.held = False
        """Whether a Gibbs chain stays at its temperature."""
        self._end = False
        image, began_quick = start.pixels, sampler == "quick"
        history = (target.distance(image),), (None,), ((0, image),)
        self.sample = Sample(image, target, sampler, *history, began_quick=began_quick)

    @property
    def temperature(self) -> float | None:
        return self._chain.temperature(self.cooled)

    @property
    def finished(self) -> bool:
        holding = self.held and self.temperature is not None
        return (self._end and not holding) or self.sample.n_steps >= MAX_STEPS

    @property
    def steps_left(self) -> int:
        return 0 if self.finished else round((1 - self.cooled) * self._length) + 1

    @property
    def _length(self) -> int:
        return max(1, (self._n_steps or self._chain.n_steps) - 1)

    @property
    def can_turn_to_gibbs(self) -> bool:
        return self.temperature is None and "gibbs" in samplers_for(self.sample.target.name)

    def heat(self, cooled: float) -> None:
        """Move a Gibbs chain to this point of its cooling, even if it had finished."""
        if self.temperature is not None:
            self.cooled, self._end = cooled, False

    def turn_to_gibbs(self) -> None:
        """Go on from the quick sampler's picture, drawing from equation 4."""
        with self._lock:
            if self.can_turn_to_gibbs:
                start = replace(self._start, pixels=self._chain.image)
                self._chain = make_chain(self.sample.target, "gibbs", start, from_noise=False)
                self.heat(self._chain.warm)
                self.sample = replace(self.sample, sampler="gibbs", finished=False)

    def advance(self) -> None:
        with self._lock:
            began, cooled = time.perf_counter(), self.cooled
            ended = self._chain.advance(cooled)
            sample = replace(self.sample, image=self._chain.image)
            if ended:
                sample = self._recorded(sample, cooled)
                if cooled == self.cooled and not (self.held and self.temperature is not None):
                    early = self._chain.ends_on_match and self._n_steps is None
                    self._end = cooled > 1 - 1e-9 or (early and sample.matched)
                    self.cooled = min(1, cooled + 1 / self._length)
            seconds = sample.seconds + time.perf_counter() - began
            self.sample = replace(sample, seconds=seconds, finished=ended and self.finished)

    def _recorded(self, sample: Sample, cooled: float) -> Sample:
        frames = (*sample.frames, (sample.n_steps + 1, sample.image))
        if len(frames) * sample.image.nbytes > _HISTORY_BYTES:
            self._stride *= 2
        return replace(
            sample,
            distances=(*sample.distances, sample.target.distance(sample.image)),
            temperatures=(*sample.temperatures, self._chain.temperature(cooled)),
            frames=tuple(frame for frame in frames if frame[0] % self._stride == 0),
        )


def advancing(
    runs: Sequence[Run], progress: Progress, *, one_step: bool = False
) -> Iterator[list[Sample]]:
    """A job that takes the runs to their ends together, and yields within their steps."""
    begun = [run.sample.n_steps for run in runs]
    while active := [
        run
        for run, first in zip(runs, begun, strict=True)
        if not run.finished and not (one_step and run.sample.n_steps > first)
    ]:
        done = sum(run.sample.n_steps for run in runs) - sum(begun)
        endless = one_step or any(run.held for run in active)
        progress.report("Sampling", done, 0 if endless else done + sum(r.steps_left for r in runs))
        list(run_tasks(Run.advance, active, progress))
        yield [run.sample for run in runs]
