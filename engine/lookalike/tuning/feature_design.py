"""Minimum probability of error feature design (Vasconcelos, section IV)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, final, serial_blas
from lookalike.settings import SearchSettings
from lookalike.transforms import DCT, REFERENCE, TRANSFORMS
from lookalike.transforms.basis import Basis
from lookalike.tuning.curves import Chart, Place, Ranks
from lookalike.tuning.finals import Finalist, final_queries, judge, nominate
from lookalike.tuning.options import PRESETS, TuneOptions
from lookalike.tuning.runs import Census, Run, keep
from lookalike.tuning.specimens import (
    best_match_ranks,
    fitted_mixtures,
    likelihood_ranks,
    query_patches,
    training_patches,
)
from lookalike.tuning.sweep import SWEEP_PATCHES, Sweeper
from lookalike.tuning.vectors import vector_of, vector_ranks
from lookalike.validation.metrics import relevant_ranks
from lookalike.validation.splits import Design, design_from_patterns, random_design

_QUERIES_PER_ROUND = 4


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
        winner=chart.best.transform,
        held_out_precision=run.held_out_value("chosen", "precision", recall)[0],
        default_precision=run.held_out_value("default", "precision", recall)[0],
        verdict=run.verdict("precision", recall),
        curves={name: curve.mean.tolist() for name, curve in chart.curves.items()},
        summary=run.census.describe(),
        held_out_map=run.best_match_map("chosen"),
        default_map=run.best_match_map("default"),
    )


def tuning(collection: Collection, options: TuneOptions, progress: Progress) -> Iterator[Run]:
    """`tune` as a job: it yields whenever a curve gains queries, and last the kept run."""
    vectors = [name for name in options.curves if name not in TRANSFORMS]
    for name in vectors:
        vector_of(name).require_available()
    progress.report("Choosing images")
    items, limit = collection.settled_items(progress), options.item_limit
    if options.split is not None:
        design = design_from_patterns(items, options.split, limit)
    else:
        design = random_design(items, n_folds=options.folds, max_items=limit, seed=options.seed)
    first = design.folds[0]
    census = Census(
        by_parts=design.by_parts,
        has_colour=any(specimen.item.picture.colour for specimen in first.retrieval),
        n_available=len(items),
        n_images=len(design.items),
        n_retrieval=len(first.retrieval),
        n_validation=sum(len(fold.validation) for fold in design.folds),
        n_queries=len(design.queries),
    )
    with serial_blas():
        basis_of, preset = _learner(collection, design, options, progress), PRESETS[options.preset]
        reference = SearchSettings(
            transform=preset.reference,
            dimension=preset.fitted_dimension,
            recipe=options.recipe,
            histogram_bins=collection.settings.histogram_bins,
            blend=collection.settings.blend,
            basis=DCT if preset.reference == REFERENCE else basis_of(preset.reference),
        )
        has_transforms = len(vectors) < len(options.curves)
        run = Run(options, census, reference if has_transforms else collection.settings)
        mapped = _sweep(collection, design, run, basis_of, progress) if has_transforms else ()
        plain = ((name, vector_ranks(collection, name, design, progress)) for name in vectors)
        # Whole images' vectors are stored, so their curves come at once; quarters' take long.
        for name, ranks in chain(mapped, plain) if design.by_parts else chain(plain, mapped):
            found_ranks = run.ranks | {name: ranks}
            run = replace(
                run,
                bases=run.bases | ({name: basis_of(name)} if name in TRANSFORMS else {}),
                ranks={one: found_ranks[one] for one in options.curves if one in found_ranks},
            )
            yield run
        if has_transforms:
            run = replace(run, finalists=_final(collection, design, run, progress))
        run = _tested(collection, design, run, progress)
    yield keep(collection, run)


def _final(collection: Collection, design: Design, run: Run, progress: Progress) -> list[Finalist]:
    fold, recall = design.folds[0], run.options.recall
    places = nominate({n: ranks for n, ranks in run.ranks.items() if n in run.bases}, recall)
    searches = fold.retrieval, final_queries(fold, run.options.seed)
    rivals = [run.settings_at(*place).mixtures for place in places]
    found = likelihood_ranks(collection, rivals, *searches, "Trying the finalists", progress)
    precisions = [ranks.values("precision", recall) for ranks in found]

    def best_match(place: Place) -> Array:
        settings = run.settings_at(*place)
        return best_match_ranks(collection, settings, *searches, progress).average_precisions

    return judge(
        dict(zip(places, precisions, strict=True)), None if design.by_parts else best_match
    )


def _tested(collection: Collection, design: Design, run: Run, progress: Progress) -> Run:
    """Add how the choice and the default serve the held-out queries. The choice is made by now."""
    rivals = {"chosen": run.choice, "default": run.default}
    searches, stage = (design.folds[0].retrieval, design.queries), "Testing on held-out images"
    mixtures = [settings.mixtures for settings in rivals.values()]
    found = likelihood_ranks(collection, mixtures, *searches, stage, progress)
    run = replace(run, held_out=dict(zip(rivals, found, strict=True)))
    if design.by_parts:
        return run
    best_match = cache(lambda one: best_match_ranks(collection, one, *searches, progress))
    return replace(run, best_match={which: best_match(one) for which, one in rivals.items()})


def _learner(
    collection: Collection, design: Design, options: TuneOptions, progress: Progress
) -> Callable[[str], Basis]:
    """Learn each basis as it is first needed, so the DCT's curve does not wait for ICA."""

    @cache
    def patches() -> list[Array]:
        return training_patches(
            collection, design.folds[0].retrieval, options.recipe, options.seed, progress
        )

    @cache
    def basis_of(name: str) -> Basis:
        if name == REFERENCE and options.ordering == "frequency":
            return DCT
        training, transform = patches(), TRANSFORMS[name]
        progress.report(f"Learning the {transform.title} basis")
        return transform.learn(
            training,
            order=options.ordering,
            wavelet=options.wavelet,
            seed=options.seed,
            progress=progress,
        )

    return basis_of


def _sweep(
    collection: Collection,
    design: Design,
    run: Run,
    basis_of: Callable[[str], Basis],
    progress: Progress,
) -> Iterator[tuple[str, Ranks]]:
    """Score a few more queries under each transform in turn, so the curves sharpen together."""
    names = [name for name in run.options.curves if name in TRANSFORMS]
    pool = list(dict.fromkeys(specimen for fold in design.folds for specimen in fold.retrieval))
    features = fitted_mixtures(collection, run.reference.mixtures, pool, progress)
    labels, places = np.array([s.label for s in pool]), {s: at for at, s in enumerate(pool)}
    validation = [specimen for fold in design.folds for specimen in fold.validation]
    searched: list[Array] = []  # for each query, where its fold's retrieval set is in the pool
    for fold in design.folds:
        searched += [np.array([places[s] for s in fold.retrieval])] * len(fold.validation)
    queries = query_patches(collection, run.reference.recipe, SWEEP_PATCHES, validation, progress)
    sweeper_of = cache(lambda name: Sweeper(features, run.reference.basis, basis_of(name)))
    found: dict[str, list[Array]] = {name: [] for name in names}
    for start in range(0, len(queries), _QUERIES_PER_ROUND):
        for name in names:
            batch = queries[start : start + _QUERIES_PER_ROUND]
            for index, scores in enumerate(sweeper_of(name).scores(batch, progress), start):
                relevant = labels[searched[index]] == validation[index].label
                found[name].append(relevant_ranks(scores[:, searched[index]], relevant))
                progress.report("Tuning", sum(map(len, found.values())), len(queries) * len(names))
            yield name, Ranks.stack(found[name])
