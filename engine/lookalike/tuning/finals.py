"""The end of a run: its finalists compete, and the choice is tested on held-out queries."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.jobs import Progress
from lookalike.representations.projection import Projection
from lookalike.representations.registry import LEARNED
from lookalike.settings import SearchSettings
from lookalike.tuning.curves import Chart, Place
from lookalike.tuning.evaluation import best_match_ranks
from lookalike.tuning.model_selection import (
    compare_finalists,
    likelihood_ranks,
    nominate,
    with_more_queries,
)
from lookalike.tuning.runs import TuningRun
from lookalike.tuning.vectors import StudyVectors
from lookalike.validation.metrics import Gain, Ranks
from lookalike.validation.splits import RetrievalFold


def with_finalists(
    collection: Collection,
    fold: RetrievalFold,
    run: TuningRun,
    vectors: Mapping[str, StudyVectors],
    progress: Progress,
) -> TuningRun:
    """Try the most promising points as Search would run them: the mixtures', then the vectors'.

    A vector joins the mixtures that won, and has to improve Best match beyond what they do.
    """
    fold, recall = with_more_queries(fold, run.options.seed), run.options.recall
    places = [(run.reference.transform, run.reference.dimension)]
    if run.bases:
        places = nominate({name: run.ranks[name] for name in run.bases}, recall)
    rivals = [run.settings_at(*place).mixtures for place in places]
    refitted = likelihood_ranks(collection, rivals, fold, "Trying the finalists", progress)
    precisions = {p: r.values("precision", recall) for p, r in zip(places, refitted, strict=True)}
    if run.sizes.by_parts:  # quarters of images cannot try Best match
        return replace(run, finalists=compare_finalists(precisions, None))

    @cache
    def best_match(place: Place) -> Array:
        settings = run.settings_at(*place)
        settings = settings.with_network if run.network_leads else settings  # as the choice will
        return best_match_ranks(collection, settings, fold, progress).average_precisions

    # Under a network that leads, better mixtures count only if Best match shows it.
    must_help = places if run.network_leads else []
    run = replace(run, finalists=compare_finalists(precisions, best_match, must_help))
    peaks = _vector_finalists(run, vectors, fold)
    finalists = compare_finalists(precisions | peaks, best_match, peaks, run.finalists)
    return replace(run, finalists=finalists)


def _vector_finalists(
    run: TuningRun, vectors: Mapping[str, StudyVectors], fold: RetrievalFold
) -> dict[Place, Array]:
    """Return each query's precision at the vectors' peaks, but for those that are out already.

    Those are discriminants that gain nothing by the labels, and what is worse than the network
    that it would displace.
    """
    recall, found = run.options.recall, dict[Place, Array]()
    without_labels: dict[str, Ranks] = {}
    for curve, projection in run.projections.items():
        place = Chart.of({curve: run.ranks[curve]}, "precision", recall).best.place
        ranks = _at_last_point(vectors[projection.name], projection.first(place[1]), fold)
        plain = without_labels.setdefault(projection.name, ranks)
        if (
            not projection.is_supervised
            or Gain.of(ranks.r_precisions - plain.r_precisions).sign > 0
        ):
            found[place] = ranks.values("precision", recall)
    if LEARNED.name not in without_labels:
        return found
    network = without_labels[LEARNED.name].values("precision", recall)
    return {place: one for place, one in found.items() if Gain.of(one - network).sign >= 0}


def _at_last_point(vectors: StudyVectors, projection: Projection, fold: RetrievalFold) -> Ranks:
    return Ranks(vectors.ranks(projection, fold).ranks[:, -1:])


def with_held_out_results(
    collection: Collection,
    test: RetrievalFold,
    run: TuningRun,
    vectors: Mapping[str, StudyVectors],
    progress: Progress,
) -> TuningRun:
    """Add how the choice and the default serve the held-out queries. The choice is made by now."""
    rivals = {"chosen": run.choice, "default": run.default}
    mixtures = [settings.mixtures for settings in rivals.values()]
    found = likelihood_ranks(collection, mixtures, test, "Testing on held-out images", progress)
    held_out = dict(zip(rivals, found, strict=True))
    if projection := run.choice.projection:
        held_out["vector"] = _at_last_point(vectors[projection.name], projection, test)
    run = replace(run, held_out=held_out)
    if run.sizes.by_parts:
        return run

    @cache
    def best_match(settings: SearchSettings) -> Ranks:
        return best_match_ranks(collection, settings, test, progress)

    return replace(run, best_match={side: best_match(one) for side, one in rivals.items()})
