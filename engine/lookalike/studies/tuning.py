"""Minimum probability of error feature design (Vasconcelos, section IV)."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError, look_up, require_count
from lookalike.images.patches import spread_patches
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, serial_blas
from lookalike.methods.mpe import Mpe
from lookalike.methods.settings import Recipe, SearchSettings
from lookalike.studies.curves import Chart, Ranks
from lookalike.studies.metrics import relevant_ranks
from lookalike.studies.specimens import describe, map_specimens, training_patches
from lookalike.studies.splits import Design, random_design
from lookalike.studies.sweep import SWEEP_PATCHES, Sweeper
from lookalike.transforms import TRANSFORMS
from lookalike.transforms.basis import Basis

_QUERIES_PER_ROUND = 4


@dataclass(frozen=True, kw_only=True)
class TuneOptions:
    recall: float = 0.3
    transforms: tuple[str, ...] = tuple(TRANSFORMS)
    recipe: Recipe = field(default_factory=Recipe)
    max_items: int = 1200
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.recall <= 1:
            raise LookalikeError(f"Recall is a fraction above 0 and up to 1, not {self.recall}.")
        for name in self.transforms:
            look_up(TRANSFORMS, name, "transform")
        require_count("seed", self.seed, 0)


@dataclass(frozen=True)
class Run:
    """A sweep, as far as it has come."""

    options: TuneOptions
    by_parts: bool
    n_items: int
    n_retrieval: int
    n_validation: int
    bases: dict[str, Basis] = field(default_factory=dict)
    ranks: dict[str, Ranks] = field(default_factory=dict)

    def chart(self) -> Chart:
        return Chart.of(self.ranks, "precision", self.options.recall)


def tuning(collection: Collection, options: TuneOptions, progress: Progress) -> Iterator[Run]:
    """Sweep the validation images, yielding whenever a curve has gained queries."""
    design = random_design(
        collection.items, n_folds=1, max_items=options.max_items, seed=options.seed
    )
    with serial_blas():
        yield from _sweep(collection, design, options, progress)


def _sweep(
    collection: Collection, design: Design, options: TuneOptions, progress: Progress
) -> Iterator[Run]:
    (fold,) = design.folds
    reference = SearchSettings(recipe=options.recipe)
    features = describe(collection, Mpe(reference), fold.retrieval, "Fitting models", progress)
    queries = map_specimens(
        lambda pixels: spread_patches(pixels, SWEEP_PATCHES), fold.validation, "Reading", progress
    )
    patches = training_patches(fold.retrieval, options.seed, progress)
    bases = {name: TRANSFORMS[name].learn(patches) for name in options.transforms}
    sweepers = {name: Sweeper(features, reference.basis, basis) for name, basis in bases.items()}
    labels = np.array([specimen.label for specimen in fold.retrieval])
    found: dict[str, list[Array]] = {name: [] for name in bases}
    run = Run(options, design.by_parts, len(design.items), len(labels), len(queries), bases)
    for start in range(0, len(queries), _QUERIES_PER_ROUND):
        for name, sweeper in sweepers.items():
            for scores in sweeper.scores(queries[start : start + _QUERIES_PER_ROUND], progress):
                label = fold.validation[len(found[name])].label
                found[name].append(relevant_ranks(scores, labels == label))
            run = replace(run, ranks={**run.ranks, name: Ranks.stack(found[name])})
            progress.report("Tuning", sum(map(len, found.values())), len(queries) * len(found))
            yield run
