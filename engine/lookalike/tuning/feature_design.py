"""Minimum probability of error feature design (Vasconcelos, section IV)."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Any

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, final, serial_blas
from lookalike.representations.registry import find_representation
from lookalike.settings import SearchSettings
from lookalike.transforms import DCT, REFERENCE, TRANSFORMS
from lookalike.tuning.curves import Chart, Place
from lookalike.tuning.evaluation import best_match_ranks
from lookalike.tuning.model_selection import (
    Finalist,
    compare_finalists,
    likelihood_ranks,
    nominate,
    with_more_queries,
)
from lookalike.tuning.options import PRESETS, TuneOptions
from lookalike.tuning.runs import SplitSizes, TuningRun, keep_run
from lookalike.tuning.sweep import basis_learner, sweep_mixtures, sweep_vectors
from lookalike.validation.metrics import Ranks
from lookalike.validation.splits import RetrievalFold, split_at_random, split_by_patterns


@dataclass(frozen=True, kw_only=True)
class Tuning(SearchSettings):
    """The chosen settings, ready for `Collection.apply`, with the evidence for them."""

    precision: float
    """Their point on the curves. Those images had a say, so it may be a little flattering."""
    held_out_precision: float
    """On query images that took no part, with the refitted models that Search would use."""
    default_precision: float
    """The same for the default settings."""
    verdict: str
    """Whether that difference is more than chance, in a sentence."""
    curves: dict[str, list[float]] = field(repr=False)
    """Validation precision at dimensions 1 to 64, by transform."""
    winner: str
    """The curve with the highest point. If that is `learned`, it shows in `blend`."""
    summary: str = field(repr=False)
    """Which images were used, in a sentence or two."""
    held_out_map: float | None = None
    """Best match's mean average precision on the same query images. It takes labels."""
    default_map: float | None = None
    """The same for the default features."""


def tune(collection: Collection, *, progress: Progress | None = None, **options: Any) -> Tuning:
    """Find the transform and dimension that retrieve best. It changes no setting.

    The default's are returned unless others beat them by more than chance, with refitted models,
    and do not harm Best match. The result is always among the `transforms` asked for.

    Args:
        collection: An indexed collection. Without labels, each image's quarters are a class.
        progress: Reports on the work, and can cancel it.
        **options: Precision is measured at `recall`, for the `transforms` named (default: all that
            are available, `learned` and plug-ins among them).
            `preset` is "default" or "paper", and `patches`, `components`, `order` and `wavelet`
            override it. `split`, or else `folds` and `seed`, say which images choose and which
            test. At most `max_items` are used.
    """
    run = final(tuning(collection, TuneOptions(**options), progress or Progress()))
    recall, choice = run.options.recall, run.choice
    chart = Chart.of(run.ranks, "precision", recall)
    return Tuning(
        **vars(choice),
        precision=run.chosen.value,
        winner=chart.best.curve,
        held_out_precision=run.held_out_value("chosen", "precision", recall),
        default_precision=run.held_out_value("default", "precision", recall),
        verdict=run.verdict("precision", recall),
        curves={name: curve.mean.tolist() for name, curve in chart.curves.items()},
        summary=run.sizes.describe(),
        held_out_map=run.best_match_map("chosen"),
        default_map=run.best_match_map("default"),
    )


def tuning(collection: Collection, options: TuneOptions, progress: Progress) -> Iterator[TuningRun]:
    """Run `tune` as a job, which yields whenever a curve gains queries, and last the kept run."""
    transforms = [name for name in options.curves if name in TRANSFORMS]
    vectors = [find_representation(name) for name in options.curves if name not in TRANSFORMS]
    for source in vectors:
        source.require_available()
    progress.report("Choosing images")
    items, limit = collection.wait_for_items(progress), options.item_limit
    if options.split is not None:
        split = split_by_patterns(items, options.split, limit)
    else:
        split = split_at_random(items, n_folds=options.folds, max_items=limit, seed=options.seed)
    run = TuningRun(options, SplitSizes.of(split, len(items)), collection.settings)
    with serial_blas():
        basis_of = basis_learner(collection, split.folds[0], options, progress)
        sweeps: list[Iterator[tuple[str, Ranks]]] = [
            ((one.name, sweep_vectors(collection, split, one, progress)) for one in vectors)
        ]
        if transforms:
            preset = PRESETS[options.preset]
            reference = replace(
                run.reference,
                transform=preset.reference,
                dimension=preset.fitted_dimension,
                recipe=options.recipe,
                basis=DCT if preset.reference == REFERENCE else basis_of(preset.reference),
            )
            run, mixtures = replace(run, reference=reference), reference.mixtures
            sweeps.append(
                sweep_mixtures(collection, split, mixtures, transforms, basis_of, progress)
            )
        # Whole images' vectors are stored, so their curves come at once; quarters' take long.
        for name, ranks in chain(*(sweeps[::-1] if split.by_parts else sweeps)):
            found = run.ranks | {name: ranks}
            run = replace(
                run,
                bases={one: basis_of(one) for one in transforms if one in found},
                ranks={one: found[one] for one in options.curves if one in found},
            )
            yield run
        if transforms:
            run = replace(run, finalists=_finalists(collection, split.folds[0], run, progress))
        run = _tested(collection, split.test, run, progress)
    yield keep_run(collection, run)


def _finalists(
    collection: Collection, fold: RetrievalFold, run: TuningRun, progress: Progress
) -> list[Finalist]:
    """Refit the most promising points, and compare them."""
    fold, recall = with_more_queries(fold, run.options.seed), run.options.recall
    places = nominate({name: run.ranks[name] for name in run.bases}, recall)
    rivals = [run.settings_at(*place).mixtures for place in places]
    found = likelihood_ranks(collection, rivals, fold, "Trying the finalists", progress)
    precisions = {p: one.values("precision", recall) for p, one in zip(places, found, strict=True)}

    def best_match(place: Place) -> Array:
        settings = run.settings_at(*place)
        return best_match_ranks(collection, settings, fold, progress).average_precisions

    return compare_finalists(precisions, None if run.sizes.by_parts else best_match)


def _tested(
    collection: Collection, test: RetrievalFold, run: TuningRun, progress: Progress
) -> TuningRun:
    """Add how the choice and the default serve the held-out queries. The choice is made by now."""
    rivals = {"chosen": run.choice, "default": run.default}
    mixtures = [settings.mixtures for settings in rivals.values()]
    found = likelihood_ranks(collection, mixtures, test, "Testing on held-out images", progress)
    run = replace(run, held_out=dict(zip(rivals, found, strict=True)))
    if run.sizes.by_parts:
        return run
    best_match = cache(lambda settings: best_match_ranks(collection, settings, test, progress))
    return replace(run, best_match={which: best_match(one) for which, one in rivals.items()})
