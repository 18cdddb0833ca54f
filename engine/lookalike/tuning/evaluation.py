"""Leave-one-out retrieval quality of whole search methods."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LabelsNeededError
from lookalike.images.pixels import Array, Pixels
from lookalike.items.item import Item
from lookalike.jobs import Progress, final, run_tasks
from lookalike.notebook import Rows, Tabular
from lookalike.representations.projection import Projected, Projection
from lookalike.search.methods import DEFAULT_METHOD, available_methods, blended_vector, find_method
from lookalike.search.query import Query
from lookalike.settings import SearchSettings
from lookalike.tuning.vectors import StudyVectors
from lookalike.validation.labelled import LabelledSet
from lookalike.validation.metrics import Ranks
from lookalike.validation.splits import RetrievalFold, Split, split_by_patterns

RECALL_LEVELS = np.arange(1, 21) / 20
MAX_QUERIES = 2000

Key = TypeVar("Key")


@dataclass(frozen=True)
class Evaluation:
    """How well a method retrieved: means over the queries, as fractions."""

    map: float
    top1: float
    recall: list[float]
    precision: list[float]
    n_queries: int

    @classmethod
    def of(cls, ranks: Ranks) -> "Evaluation":
        return cls(
            map=float(ranks.average_precisions.mean()),
            top1=float((1 - ranks.values("error", 1)).mean()),
            recall=RECALL_LEVELS.tolist(),
            precision=[float(ranks.values("precision", level).mean()) for level in RECALL_LEVELS],
            n_queries=len(ranks.ranks),
        )


class Evaluations(Tabular, dict[str, Evaluation]):
    """By the method's name."""

    def rows(self) -> Rows:
        yield "method", "map", "top1", "n_queries"
        yield from ((name, one.map, one.top1, one.n_queries) for name, one in self.items())


class Contender(NamedTuple):
    """A search method under some settings. None stands for the collection's own."""

    method: str
    title: str
    settings: SearchSettings | None
    rerank: bool | None = None


def evaluate(
    collection: Collection,
    *,
    methods: Sequence[str] | None = None,
    split: Split | None = None,
    settings: SearchSettings | None = None,
    rerank: bool | None = None,
    progress: Progress | None = None,
) -> Evaluations:
    """Let each labelled item query all the others; those with its label are relevant.

    Its own copies and group are left out. Past 2,000 such items, a fixed sample of 2,000 are the
    queries. Given a `split`, its queries search its retrieval set instead.

    Args:
        collection: An indexed collection with two or more labels.
        methods: The names of the search methods. The default is all that are available.
        split: Which items query, and which are searched.
        settings: These stand in for the collection's own.
        rerank: Whether every method is re-ranked, or none. By default, all but the papers' are.
        progress: Reports on the work, and can cancel it.
    """
    names = [methods] if isinstance(methods, str) else methods or list(available_methods())
    contenders = {
        name: Contender(name, find_method(name).title, settings, rerank) for name in names
    }
    return Evaluations(final(evaluating(collection, contenders, split, progress or Progress())))


def evaluating(
    collection: Collection,
    contenders: Mapping[Key, Contender],
    split: Split | None,
    progress: Progress,
) -> Iterator[dict[Key, Evaluation]]:
    """Run `evaluate` as a job, which yields after each contender."""
    for contender in contenders.values():
        find_method(contender.method).require_available()
    items = collection.wait_for_items(progress)
    fold = split_by_patterns(items, split).test if split else leave_one_out(items)
    yield from comparing(collection, contenders, fold, progress)


def comparing(
    collection: Collection,
    contenders: Mapping[Key, Contender],
    fold: RetrievalFold,
    progress: Progress,
) -> Iterator[dict[Key, Evaluation]]:
    """Run a fold's searches with each contender, and yield after each."""
    results: dict[Key, Evaluation] = {}
    for key, contender in contenders.items():
        ranks = search_ranks(collection, contender, fold, progress)
        yield (results := results | {key: Evaluation.of(ranks)})


def leave_one_out(items: Sequence[Item], n_queries: int = MAX_QUERIES) -> RetrievalFold:
    """Let the labelled items, or a fixed sample of them, search all the others."""
    everything = np.arange(len(items))
    fold = RetrievalFold(LabelledSet(items), everything, everything)
    usable = fold.answerable(everything)
    if not len(usable) or not np.ptp(fold.images.classes):
        raise LabelsNeededError(
            "This needs labels: put the images in two or more sub-folders, with "
            "several different ones in each, or load a CSV. With groups, a label needs two."
        )
    return replace(fold, queries=np.sort(np.random.default_rng(0).permutation(usable)[:n_queries]))


def search_ranks(
    collection: Collection, contender: Contender, fold: RetrievalFold, progress: Progress
) -> Ranks:
    """Run a fold's queries as Search would, if its retrieval set were the whole collection.

    Axes that were learned from labels are learned again, without the labels that score them.
    """
    settings = contender.settings or collection.settings
    vector = blended_vector(settings) if contender.method == DEFAULT_METHOD else None
    if not (isinstance(vector, Projected) and vector.projection.is_supervised):
        is_whole = len(fold.retrieval) == len(fold.images.items)
        return Ranks.stack(run_searches(collection, contender, fold, progress, is_whole=is_whole))

    def search(projection: Projection, part: RetrievalFold) -> list[Array]:
        blind = contender._replace(settings=replace(settings, projection=projection))
        return run_searches(collection, blind, part, progress, is_whole=False)

    vectors = StudyVectors(collection, vector.inner, fold.images, progress)
    return vectors.cross_validated(vector.projection, fold, search)


def run_searches(
    collection: Collection,
    contender: Contender,
    fold: RetrievalFold,
    progress: Progress,
    *,
    is_whole: bool,
    change: Callable[[Pixels], Pixels] | None = None,
) -> list[Array]:
    """Return each query's ranks, after any `change`. The whole collection has a stored graph."""
    method, title, settings, rerank = contender
    queries = fold.images.at(fold.queries)
    among = None if is_whole else fold.images.at(fold.retrieval)
    first = Query(queries[0], method=method, rerank=rerank)
    ranker = collection.queries.ranker(first, progress, settings, among)
    as_ranked = RetrievalFold.of(final(ranker(first)).items, queries)

    def ranks_of(place: int) -> Array:
        item = as_ranked.images.items[place]
        query = Query(item if change is None else change(collection.read_query(item)))
        return as_ranked.ranks(place, final(ranker(query)).values[None])

    found = []
    for ranks in run_tasks(ranks_of, as_ranked.queries, progress):
        found.append(ranks)
        progress.report(f"{title}: query", len(found), len(queries))
    return found


def best_match_ranks(
    collection: Collection, settings: SearchSettings, fold: RetrievalFold, progress: Progress
) -> Ranks:
    """Run a fold's queries under the default method."""
    contender = Contender(DEFAULT_METHOD, "Trying Best match", settings)
    return search_ranks(collection, contender, fold, progress)
