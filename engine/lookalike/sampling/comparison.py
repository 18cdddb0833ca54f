"""Comparing representations by their samples, on the two axes of Liu et al.'s discussion.

One axis is how well the images with a code resemble the original, as other representations judge.
The other is how large their class is, as the distance between two of them shows.
"""

import os
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, combinations

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError, require_count
from lookalike.items.item import Item
from lookalike.items.sources import Source
from lookalike.jobs import Progress, final, serial_blas
from lookalike.notebook import Rows, Tabular
from lookalike.sampling.drawing import StartOptions, begin, opened
from lookalike.sampling.history import Sample
from lookalike.sampling.run import MAX_STEPS, advancing
from lookalike.sampling.target import Target, TargetOptions, filter_switches, like, prepare
from lookalike.wording import counted

USUAL_REPRESENTATIONS = ("pca", "histogram", "mpe", "framed", "spectral")
_TRAIL_COMPONENTS = (5, 15)


@dataclass(frozen=True)
class JudgedSamples:
    """One image's samples under one code, with the rank that each judge gives the original."""

    name: str
    samples: Sequence[Sample]
    ranks: Mapping[str, Sequence[int]]
    """By judge, in step with the samples."""
    resemblance: float
    diversity: float
    trail_step: int | None = None
    """Its place on its representation's trail of smaller codes. None for the usual code."""


@dataclass(frozen=True)
class TrailPoint:
    """A code's place on the two axes, as means over the images."""

    size: str
    """Such as "15 components" or "21 filters"; empty if the code has no such measure."""
    resemblance: float
    """The other representations' mean of 1 - log(rank) / log(n_images). 1 is always first."""
    diversity: float
    """The root mean square difference between two samples of one code, in grey levels."""


@dataclass(frozen=True)
class CrossJudgement(Tabular):
    """What `cross_judge` returns. Printed, it is the table of median ranks."""

    representations: Sequence[str]
    drawn: Sequence[JudgedSamples] = field(default=(), repr=False)

    def _usual(self, name: str) -> list[JudgedSamples]:
        return [one for one in self.drawn if one.name == name and one.trail_step is None]

    @property
    def samples(self) -> dict[str, list[Sample]]:
        """By representation: each image's samples in turn."""
        return {
            name: [sample for one in self._usual(name) for sample in one.samples]
            for name in self.representations
        }

    @property
    def ranks(self) -> dict[str, dict[str, list[int]]]:
        """By the representation drawn under, and then by judge: in step with `samples`."""
        return {
            name: {
                judge: [rank for one in self._usual(name) for rank in one.ranks[judge]]
                for judge in self.representations
            }
            for name in self.representations
        }

    @property
    def table(self) -> dict[str, dict[str, float]]:
        """The medians of `ranks`."""
        return {
            name: {judge: statistics.median(some) for judge, some in row.items() if some}
            for name, row in self.ranks.items()
        }

    @property
    def points(self) -> dict[str, list[TrailPoint]]:
        """By representation: its trail from the smallest code, which ends at the usual one."""
        found: dict[str, list[TrailPoint]] = {name: [] for name in self.representations}
        for name, trail in found.items():
            own = [one for one in self.drawn if one.name == name]
            steps = sorted({one.trail_step for one in own if one.trail_step is not None})
            for step in [*steps, None] if own else []:
                some = [one for one in own if one.trail_step == step]
                resemblance = statistics.fmean(one.resemblance for one in some)
                diversity = statistics.fmean(one.diversity for one in some)
                trail.append(TrailPoint(_size(some[0].samples[0].target), resemblance, diversity))
        return found

    def __str__(self) -> str:
        lines = [["Drawn under", *self.representations, "matched"]]
        for (name, row), samples in zip(self.table.items(), self.samples.values(), strict=True):
            matched = f"{sum(one.matched for one in samples)} of {len(samples)}"
            lines.append([name, *(f"{rank:g}" for rank in row.values()), matched])
        return "\n".join("".join(cell.ljust(13) for cell in line).rstrip() for line in lines)

    def rows(self) -> Rows:
        yield "drawn_under", *self.representations, "matched"
        for (name, row), samples in zip(self.table.items(), self.samples.values(), strict=True):
            yield name, *map(row.get, self.representations), sum(one.matched for one in samples)


def _size(target: Target) -> str:
    if target.representation.subspace is not None:
        return counted(len(target.code), "component")
    n_filters = int(target.representation.kept_filters.sum())
    return counted(n_filters, "filter") if n_filters else ""


def cross_judge(
    collection: Collection | str | os.PathLike[str],
    images: Source | Sequence[Source],
    representations: Sequence[str] = USUAL_REPRESENTATIONS,
    *,
    samples: int = 2,
    trails: bool = False,
    size: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> CrossJudgement:
    """Draw samples under each representation, and let every other rank their originals.

    Args:
        collection: A collection or its folder, in which the originals are ranked.
        images: The originals: items, paths or arrays.
        representations: The names of two or more that can be sampled.
        samples: How many to draw of each image under each. It takes two to differ.
        trails: Whether to draw under fewer components or fewer scales of filters as well.
        size: The pictures' longer side, at most. It makes every code a variant, and is quicker.
        steps: How many steps each sample cools over.
        seed: The same seed gives the same samples.
        progress: Reports on the work, and can cancel it.
    """
    progress = progress or Progress()
    originals: list[Source] = (
        [images] if isinstance(images, Item | str | os.PathLike | np.ndarray) else list(images)
    )
    if not originals or collection is None:
        raise LookalikeError("Give a collection, and at least one image to draw samples of.")
    require_count("number of samples", samples, 2, 100)
    require_count("seed", seed, 0)
    if steps is not None:
        require_count("number of steps", steps, 2, MAX_STEPS)
    codes = comparable_options(representations, size)
    with opened(collection, progress) as indexed:
        assert indexed is not None
        seeds = range(seed, seed + samples)
        return final(cross_judging(indexed, originals, codes, seeds, progress, trails, steps))


def comparable_options(representations: Sequence[str], size: int | None) -> list[TargetOptions]:
    """Check that these can be compared. Each takes the size as far as it is able to."""
    names = [representations] if isinstance(representations, str) else representations
    if len(names := list(dict.fromkeys(names))) < 2:
        raise LookalikeError("Choose at least two representations, so that one can judge another.")
    codes = [TargetOptions(representation=name) for name in names]
    for options in codes:
        options.require_available()
    if size is None:
        return codes
    require_count("working size", size, 1)
    return [replace(one, size=min(size, one.code.largest_side)) for one in codes]


def cross_judging(
    collection: Collection,
    images: Sequence[Source],
    codes: Sequence[TargetOptions],
    seeds: Sequence[int],
    progress: Progress,
    trails: bool = False,
    n_steps: int | None = None,
) -> Iterator[CrossJudgement]:
    """A job that yields the result so far, whenever one code's samples of one image are drawn."""
    if len(collection.listing) < 2:
        raise LookalikeError("Ranking an original needs a collection with other images in it.")
    result = CrossJudgement([options.representation for options in codes])
    for image in images:
        judges = {one.representation: prepare(image, one, collection, progress) for one in codes}
        tasks: list[tuple[TargetOptions, int | None, Target]] = [
            (one, None, judges[one.representation]) for one in codes
        ]
        smaller = (
            (one, step, target)
            for one in (codes if trails else ())
            for step, target in enumerate(
                _smaller_codes(image, one, judges[one.representation], collection, progress)
            )
        )
        for options, step, target in chain(tasks, smaller):
            runs = [begin(target, str(options.sampler), StartOptions(), n, n_steps) for n in seeds]
            judged = _judged(final(advancing(runs, progress)), judges, step)
            yield (result := replace(result, drawn=(*result.drawn, judged)))


def _smaller_codes(
    image: Source, options: TargetOptions, usual: Target, collection: Collection, progress: Progress
) -> Iterator[Target]:
    """Yield a subspace with fewer components, or a bank with only its finer scales."""
    if usual.representation.subspace is not None:
        for count in _TRAIL_COMPONENTS:
            if count < len(usual.code):
                yield prepare(image, replace(options, components=count), collection, progress)
    _, scales = filter_switches(usual.representation)
    for count in range(1, len(scales)):
        yield usual.without(scales[count:])


def _judged(
    samples: Sequence[Sample], judges: Mapping[str, Target], step: int | None
) -> JudgedSamples:
    """Let each judge search with the samples, stretched to the form that it gives the original."""
    name, ranks, scores = samples[0].target.name, {}, []
    with serial_blas():
        for judge, target in judges.items():
            assert target.rivals is not None
            ranks[judge] = [
                target.original_rank(like(target.original, one.image)) or 1 for one in samples
            ]
            if judge != name:
                scores += list(1 - np.log(ranks[judge]) / np.log(max(len(target.rivals) + 1, 2)))
    pairs = combinations([one.image.astype(np.float32) for one in samples], 2)
    diversity = np.sqrt(np.mean([np.mean(np.square(a - b)) for a, b in pairs]))
    ends = [replace(one, snapshots=(one.snapshots[0], one.snapshots[-1])) for one in samples]
    return JudgedSamples(name, ends, ranks, float(np.mean(scores)), float(diversity), step)
