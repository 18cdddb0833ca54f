"""Minimum probability of error feature design (Vasconcelos, section IV)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.loaded_vectors import LoadedVectors
from lookalike.errors import LabelsNeededError
from lookalike.jobs import Progress, final, serial_blas
from lookalike.notebook import Rows, Tabular, hull_html, paragraph_html
from lookalike.representations.projection import labels_digest
from lookalike.representations.registry import find_representation
from lookalike.representations.representation import Representation
from lookalike.settings import SearchSettings
from lookalike.transforms import DCT, REFERENCE, TRANSFORMS
from lookalike.tuning.curves import Chart, upper_hull
from lookalike.tuning.finals import with_finalists, with_held_out_results
from lookalike.tuning.options import PRESETS, WITH_LABELS, TuneOptions
from lookalike.tuning.run_storage import keep_run
from lookalike.tuning.runs import SplitSizes, TuningRun
from lookalike.tuning.sweep import basis_learner, sweep_mixtures
from lookalike.tuning.vectors import StudyVectors
from lookalike.tuning.verdicts import verdict
from lookalike.validation.labelled import LabelledSet
from lookalike.validation.metrics import Ranks
from lookalike.validation.splits import split_at_random, split_by_patterns


@dataclass(frozen=True, kw_only=True)
class Tuning(SearchSettings, Tabular):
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
    """Validation precision at dimensions 1 to 64, by the curve's name."""
    winner: str
    """The curve with the highest point."""
    representation: str
    """The name of the representation that won, which Best match and Organise will rely on."""
    summary: str = field(repr=False)
    """Which images were used, in a sentence or two."""
    held_out_map: float | None = None
    """Best match's mean average precision on the same query images. It takes labels."""
    default_map: float | None = None
    """The same for the default settings."""

    def rows(self) -> Rows:
        yield "curve", "dimension", "precision"
        for name, values in self.curves.items():
            yield from ((name, dimension, value) for dimension, value in enumerate(values, 1))

    def _figure(self) -> str:
        hull = upper_hull(np.array(list(self.curves.values())))
        words = f"Chosen: {self.title}. {self.verdict} {self.summary}"
        return hull_html(self.curves, hull) + paragraph_html(words)


def tune(collection: Collection, *, progress: Progress | None = None, **options: Any) -> Tuning:
    """Find the representation and dimension that retrieve best. It changes no setting.

    The default's are returned unless others beat them by more than chance, with refitted models,
    and do not harm Best match. A vector that wins is returned as the settings' `projection`.

    Args:
        collection: An indexed collection. Without labels, each image's quarters are a class.
        progress: Reports on the work, and can cancel it.
        **options: Precision is measured at `recall`, for the `transforms` named (default: every
            transform, and every representation with coordinates that is available).
            `preset` is "default" or "paper", and `patches`, `components`, `order` and `wavelet`
            override it. `split`, or else `folds` and `seed`, say which images choose and which
            test. At most `max_items` are used. `supervised` adds the discriminants of each
            vector, which are learned from the labels.
    """
    run = final(tuning(collection, TuneOptions(**options), progress or Progress()))
    recall, choice = run.options.recall, run.choice
    chart = Chart.of(run.ranks, "precision", recall)
    is_drawn = choice.transform in run.bases
    curve, dimension = (choice.transform, choice.dimension) if is_drawn else chart.best.place
    return Tuning(
        **vars(choice),
        precision=float(chart.curves[curve].mean[dimension - 1]),
        representation=run.representation,
        winner=chart.best.curve,
        held_out_precision=run.held_out_value("chosen", "precision", recall),
        default_precision=run.held_out_value("default", "precision", recall),
        verdict=verdict(run, "precision", recall),
        curves={name: curve.mean.tolist() for name, curve in chart.curves.items()},
        summary=run.sizes.describe(),
        held_out_map=run.best_match_map("chosen"),
        default_map=run.best_match_map("default"),
    )


def tuning(collection: Collection, options: TuneOptions, progress: Progress) -> Iterator[TuningRun]:
    """Run `tune` as a job, which yields whenever the curves gain queries, and last the kept run."""
    sources = [find_representation(name) for name in options.curves if name not in TRANSFORMS]
    for source in sources:
        source.require_available()
    progress.report("Choosing images")
    items, limit = collection.wait_for_items(progress), options.item_limit
    if options.split is not None:
        split = split_by_patterns(items, options.split, limit)
    else:
        split = split_at_random(items, n_folds=options.folds, max_items=limit, seed=options.seed)
    if options.supervised and split.by_parts:
        raise LabelsNeededError(
            "Learning from labels needs two or more, with several images each: put the images in "
            "sub-folders, or load a CSV."
        )
    loaded = [one.name for one in sources if isinstance(one, LoadedVectors)]
    if split.by_parts and 0 < len(loaded) < len(options.curves):  # quarters have no such vectors
        sources = [one for one in sources if one.name not in loaded]
    transforms = [name for name in options.curves if name in TRANSFORMS]
    whole, settings = LabelledSet(items), replace(collection.settings, projection=None)
    run = TuningRun(options, SplitSizes.of(split, len(items)), settings, images=whole.fingerprint)
    vectors = {one.name: StudyVectors(collection, one, split.images, progress) for one in sources}
    ranks: dict[str, Ranks] = {}

    def with_mixtures(run: TuningRun) -> Iterator[TuningRun]:
        preset = PRESETS[options.preset]
        basis_of = basis_learner(collection, split.folds[0], options, progress)
        reference = replace(
            settings,
            transform=preset.reference,
            dimension=preset.fitted_dimension,
            recipe=options.recipe,
            basis=DCT if preset.reference == REFERENCE else basis_of(preset.reference),
        )
        fitted = reference.mixtures
        for found in sweep_mixtures(collection, split, fitted, transforms, basis_of, progress):
            ranks.update(found)
            yield replace(run, reference=reference, bases={name: basis_of(name) for name in found})

    def with_vector(source: Representation, run: TuningRun) -> Iterator[TuningRun]:
        for supervised in (False, True) if options.supervised else (False,):
            curve = source.name + WITH_LABELS if supervised else source.name
            projection, ranks[curve] = vectors[source.name].sweep(split, supervised=supervised)
            if supervised:  # what is applied knows every label; whatever scores it learns again
                everything = StudyVectors(collection, source, whole, progress)
                projection = everything.fitted(projection, np.arange(len(items)))
                projection = replace(projection, labels=labels_digest(items))
            yield (run := replace(run, projections=run.projections | {curve: projection}))

    # A network's curve comes at once if its vectors are stored. Others wait for the mixtures'.
    networks = [] if split.by_parts else [one for one in sources if one.is_slow]
    early = [one for one in networks if collection.feature_store.has([one], items)]
    steps: list[Callable[[TuningRun], Iterator[TuningRun]]] = [
        *(partial(with_vector, one) for one in early),
        *([with_mixtures] if transforms else []),
        *(partial(with_vector, one) for one in sources if one not in early),
    ]
    with serial_blas():
        for step in steps:
            for grown in step(run):
                yield (run := replace(grown, ranks=_on_same_queries(ranks, options.curves)))
        run = with_finalists(collection, split.folds[0], run, vectors, progress)
        run = with_held_out_results(collection, split.test, run, vectors, progress)
    yield keep_run(collection, run)


def _on_same_queries(ranks: Mapping[str, Ranks], order: Sequence[str]) -> dict[str, Ranks]:
    """Cut the curves back to the queries that all of them have had, and put them in order."""
    count = min(len(one.ranks) for one in ranks.values())
    names = sorted(ranks, key=lambda name: order.index(name.removesuffix(WITH_LABELS)))
    return {name: Ranks(ranks[name].ranks[:count]) for name in names}
