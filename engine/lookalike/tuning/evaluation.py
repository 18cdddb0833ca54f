"""Leave-one-out retrieval quality of whole search methods."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LabelsNeededError
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.jobs import Progress, final, run_tasks
from lookalike.search.methods import DEFAULT_METHOD, available_methods, find_method
from lookalike.search.query import Query
from lookalike.settings import SearchSettings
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
) -> dict[str, Evaluation]:
    """Let each labelled item query all the others; those with its label are relevant.

    Past 2,000 such items, a fixed sample of 2,000 are the queries. Given a `split`, its queries
    search its retrieval set instead.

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
    return final(evaluating(collection, contenders, split, progress or Progress()))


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
    fold = split_by_patterns(items, split).test if split else _leave_one_out(items)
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


def _leave_one_out(items: Sequence[Item]) -> RetrievalFold:
    everything = np.arange(len(items))
    fold = RetrievalFold(LabelledSet(items), everything, everything)
    usable = fold.answerable(everything)
    if not len(usable) or not np.ptp(fold.images.classes):
        raise LabelsNeededError(
            "Comparing methods needs labels: put the images in two or more sub-folders, with "
            "several different ones in each, or load a CSV. With groups, a label needs two."
        )
    return replace(
        fold, queries=np.sort(np.random.default_rng(0).permutation(usable)[:MAX_QUERIES])
    )


def search_ranks(
    collection: Collection, contender: Contender, fold: RetrievalFold, progress: Progress
) -> Ranks:
    """Run a fold's queries as Search would, if its retrieval set were the whole collection."""
    method, title, settings, rerank = contender
    queries = fold.images.at(fold.queries)
    # Only a search of the whole collection has its graph of neighbours ready.
    among = fold.images.at(fold.retrieval) if len(fold.retrieval) < len(fold.images.items) else None
    first = Query(queries[0], method=method, rerank=rerank)
    ranker = collection.ranker(first, progress, settings, among)
    as_ranked = RetrievalFold.of(final(ranker(first)).items, queries)

    def ranks_of(place: int) -> Array:
        return as_ranked.ranks(
            place, final(ranker(Query(as_ranked.images.items[place]))).values[None]
        )

    found = []
    for ranks in run_tasks(ranks_of, as_ranked.queries, progress):
        found.append(ranks)
        progress.report(f"{title}: query", len(found), len(queries))
    return Ranks.stack(found)


def best_match_ranks(
    collection: Collection, settings: SearchSettings, fold: RetrievalFold, progress: Progress
) -> Ranks:
    """Run a fold's queries under the default method."""
    contender = Contender(DEFAULT_METHOD, "Trying Best match", settings)
    return search_ranks(collection, contender, fold, progress)
