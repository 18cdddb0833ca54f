"""A sample as it evolves: a run that can be stepped, painted on, and branched."""

import copy
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.jobs import Progress, run_tasks
from lookalike.sampling.chain import Chain, Start, blend
from lookalike.sampling.history import Action, Event, Sample, Snapshot
from lookalike.sampling.samplers import make_chain
from lookalike.sampling.target import Target

MAX_STEPS = 10_000
_HISTORY_BYTES = 32 * 2**20
_SHAKE = 32  # grey levels
_HEALING_RIM = 3  # pixels


class SamplingRun:
    """A chain with its history, which can be stepped, painted on, reheated and branched.

    Its pictures depend on its seed and on what is done to it, and never on where it paused.
    Painting counts as one step, however many strokes are made between two of the sampler's.
    """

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
        self._start, self._n_steps, self._stride = start, n_steps, 1
        self._chains = {sampler: make_chain(target.representation, target.code, sampler, start)}
        self._lock = threading.Lock()  # a cancelled job may still be finishing a move
        self.cooled = self._chains[sampler].warm if warm else 0.0
        self.held = False
        """Whether the chain stays at its temperature."""
        self._end = self._just_painted = self._shake_due = False
        self._outdated = False
        """Whether the chain holds another picture than the sample, and must be made anew."""
        self._healing: Array | None = None
        """While a matched picture heals, the only part of it that moves."""
        image, first = (
            start.pixels,
            Snapshot(0, start.pixels, start.frozen, sampler, target, self.cooled),
        )
        history = (target.distance(image),), (None,), (first,)
        self.sample = Sample(image, target, sampler, *history, began_from_noise=not warm)

    @property
    def _chain(self) -> Chain:
        return self._chains[self.sample.sampler]

    @property
    def temperature(self) -> float | None:
        """The temperature of the next step, if the sampler has one."""
        return self._chain.temperature(self.cooled)

    def temperature_of(self, moment: Sample) -> float | None:
        """Return the temperature that its sampler had at one of its moments."""
        snapshot = moment.snapshots[-1]
        return self._chains[snapshot.sampler].temperature(snapshot.cooled)

    @property
    def _holding(self) -> bool:
        return self.held and self.temperature is not None

    @property
    def finished(self) -> bool:
        return (self._end and not self._holding) or self.sample.n_steps >= MAX_STEPS

    @property
    def steps_left(self) -> int:
        return 0 if self.finished else round((1 - self.cooled) * self._length) + 1

    @property
    def last_step(self) -> int:
        """The step at which it will end, if it is left alone."""
        return self.sample.n_steps + self.steps_left

    @property
    def _length(self) -> int:
        return max(1, (self._n_steps or self._chain.n_steps) - 1)

    def advance(self) -> None:
        """Do some hundredths of a second of work."""
        with self._lock:
            began = time.perf_counter()
            if self._outdated:
                self._renew_chain()
            ended = self._chain.advance(self.cooled)
            sample = replace(self.sample, image=self._chain.image)
            if ended:
                sample, self._just_painted = self._recorded(sample, sample.frozen), False
                if not self._holding:
                    self._cool(sample.is_near)
            finished = ended and self.finished
            rank = sample.target.original_rank(sample.image) if finished else None
            seconds = sample.seconds + time.perf_counter() - began
            self.sample = replace(sample, seconds=seconds, finished=finished, original_rank=rank)

    def _cool(self, is_near: bool) -> None:
        self._end = self.cooled > 1 - 1e-9
        self.cooled = min(1, self.cooled + 1 / self._length)
        if self._end and self._healing is not None:
            self._free_all()
            if not is_near:
                self._heal()

    def _free_all(self) -> None:
        self._outdated |= self._healing is not None
        self._healing = None

    def _renew_chain(self) -> None:
        sample, pixels = self.sample, self.sample.image
        still = sample.frozen if self._healing is None else sample.frozen | ~self._healing
        if self._shake_due:
            noise = self._start.rng.normal(0, _SHAKE, pixels.shape)
            pixels = blend(still, pixels, to_bytes(pixels + noise))
        start = replace(self._start, pixels=pixels, frozen=still)
        chain = make_chain(sample.target.representation, sample.target.code, sample.sampler, start)
        self._chains = {**self._chains, sample.sampler: chain}  # branches share the old table
        self._outdated = self._shake_due = False

    def _recorded(self, sample: Sample, frozen: Array, *, replacing: bool = False) -> Sample:
        """Add the sample's picture to its history, as a new step or in place of the last."""
        step = sample.n_steps + (not replacing)
        if len(sample.snapshots) * sample.image.nbytes > _HISTORY_BYTES:
            self._stride *= 2
        snapshot = Snapshot(
            step, sample.image, frozen, sample.sampler, sample.target, self.cooled, self._healing
        )
        kept = (one for one in sample.snapshots if one.step < step and one.step % self._stride == 0)
        return replace(
            sample,
            distances=(*sample.distances[:step], sample.target.distance(sample.image)),
            temperatures=(*sample.temperatures[:step], self.temperature),
            snapshots=(*kept, snapshot),
        )

    def _note(self, action: Action) -> None:
        event = Event(self.sample.n_steps - self._just_painted, action)
        if event not in self.sample.events:
            self.sample = replace(self.sample, events=(*self.sample.events, event))

    def _reopen(self, cooled: float) -> None:
        self.cooled, self._end = cooled, False
        self.sample = replace(self.sample, finished=self.finished, original_rank=None)

    def heat(self, cooled: float) -> None:
        """Move the chain to this point of its cooling, even if it had finished."""
        with self._lock:
            if self.temperature is not None:
                self._note("heated")
                self._free_all()
                self._reopen(cooled)

    def hold(self, held: bool) -> None:
        """Keep the chain drawing at its temperature, or let it cool again."""
        with self._lock:
            if held != self.held and self.temperature is not None:
                self.held = held
                self._note("heated")
                self._free_all()
                self._reopen(self.cooled)

    def turn_to_gibbs(self) -> None:
        """Go on from the quick sampler's picture, drawing from equation 4."""
        with self._lock:
            if self.sample.can_turn_to_gibbs:
                sample = self.sample
                start = replace(self._start, pixels=sample.image, frozen=sample.frozen)
                chain = make_chain(sample.target.representation, sample.target.code, "gibbs", start)
                self._chains = {**self._chains, "gibbs": chain}
                self.sample, self._healing = replace(sample, sampler="gibbs"), None
                self._outdated = self._shake_due = self._just_painted = False
                self._note("turned to Gibbs")
                self._reopen(chain.warm)

    def switch_filters(self, without: Iterable[str]) -> None:
        """Switch off some families and scales of filters, and all others on.

        It cools again from its hottest, since a cold picture would keep what its code has lost.
        """
        with self._lock:
            sample = replace(self.sample, target=self.sample.target.without(without))
            self._free_all()
            self.sample, self._shake_due = sample, self.temperature is None
            self._reopen(self.cooled if self._holding else 0)
            self._paint(sample.image, sample.frozen)
            self._note("switched filters")

    def freeze(self, part: Array) -> None:
        """Keep a part, given as a (height, width) mask, as it is now."""
        with self._lock:
            self._paint(self.sample.image, self.sample.frozen | part)

    def thaw(self, part: Array) -> None:
        """Let a part change again."""
        with self._lock:
            if (self.sample.frozen & part).any():
                self._free_all()
                self._paint(self.sample.image, self.sample.frozen & ~part)
                self._heal()

    def scramble(self, part: Array) -> None:
        """Turn a part to noise, except where it is frozen.

        In a picture that had matched, only that part moves until it has healed. Otherwise the rest
        would turn smoother to make up for the noise, and leave a scar.
        """
        with self._lock:
            if self._healing is not None or (self.sample.is_near and not self._holding):
                healing = scipy.ndimage.binary_dilation(part, iterations=_HEALING_RIM)
                self._healing = healing if self._healing is None else self._healing | healing
            image, frozen = self.sample.image, self.sample.frozen
            noise = self._start.rng.integers(0, self._start.n_levels, image.shape, np.uint8)
            self._paint(blend(part & ~frozen, noise, image), frozen, "scrambled")

    def paste(self, part: Array) -> None:
        """Freeze a part at the original's pixels, so that the rest has to grow around it."""
        with self._lock:
            self._free_all()
            image = blend(part, self.sample.original, self.sample.image)
            self._paint(image, self.sample.frozen | part, "pasted")

    def _paint(self, image: Pixels, frozen: Array, damage: Action | None = None) -> None:
        if damage:
            self._heal()
        painted = replace(self.sample, image=image)
        self.sample = self._recorded(painted, frozen, replacing=self._just_painted)
        self._outdated = self._just_painted = True
        if damage:
            self._note(damage)

    def _heal(self) -> None:
        self._reopen(self.cooled if self._holding else min(self.cooled, self._chain.warm))

    def branch(self, moment: Sample, seed: int, *, shake: bool = False) -> "SamplingRun":
        """Make another run with the same past, up to one of this run's samples. This is quick.

        Args:
            moment: The run's sample as it is or was, or what its `at` returns.
            seed: For the branch's random numbers.
            shake: Whether a sampler that draws no random numbers gets some noise to go on from,
                without which it would end much as it did before.
        """
        other, snapshot = copy.copy(self), moment.snapshots[-1]
        other._start = replace(self._start, rng=np.random.default_rng([seed, moment.n_steps, 1]))
        other._lock, other.sample, other._healing = threading.Lock(), moment, snapshot.healing
        other.held, other._just_painted, other._outdated = False, False, True
        other._shake_due = shake and other.temperature is None
        other._note("branched")
        # The end of a run is too cold for anything to move.
        is_end = moment.finished or snapshot.sampler != moment.sampler
        if is_end:
            other._free_all()
        other._reopen(other._chain.warm if is_end else snapshot.cooled)
        return other


def advancing(
    runs: Sequence[SamplingRun], progress: Progress, *, one_step: bool = False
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
        total = 0 if endless else done + sum(r.steps_left for r in runs)
        progress.report("Sampling", done, total, is_even=False)
        list(run_tasks(SamplingRun.advance, active, progress))
        yield [run.sample for run in runs]
