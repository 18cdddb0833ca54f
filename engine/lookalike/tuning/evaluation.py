"""Leave-one-out retrieval quality of whole search methods."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LabelsNeededError
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.jobs import Progress, final, run_tasks
from lookalike.search.methods import available_methods, find_method
from lookalike.search.query import Query
from lookalike.search.searchers import Ranker
from lookalike.settings import SearchSettings
from lookalike.validation.metrics import average_precision, precision_at
from lookalike.validation.splits import Split, design_from_patterns

RECALL_LEVELS = np.arange(1, 21) / 20
MAX_QUERIES = 2000

Key = TypeVar("Key")


@dataclass(frozen=True)
class Evaluation:
    """Means over the queries, as fractions."""

    map: float
    top1: float
    recall: list[float]
    precision: list[float]
    n_queries: int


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
    items = collection.settled_items(progress)
    design = split and design_from_patterns(items, split, len(items))
    queries = [specimen.item for specimen in design.queries] if design else _queries(items)
    among = [specimen.item for specimen in design.folds[0].retrieval] if design else None
    yield from comparing(collection, contenders, queries, among, progress)


def comparing(
    collection: Collection,
    contenders: Mapping[Key, Contender],
    queries: Sequence[Item],
    among: Sequence[Item] | None,
    progress: Progress,
) -> Iterator[dict[Key, Evaluation]]:
    """Let the queries search `among` some items, or all, and yield after each contender."""
    results: dict[Key, Evaluation] = {}
    for name, (method, title, settings, rerank) in contenders.items():
        ranker = collection.ranker(
            Query(queries[0], method=method, rerank=rerank), progress, settings, among
        )
        results = results | {name: summarise(found_ranks(ranker, queries, title, progress))}
        yield results


def summarise(ranks: Sequence[Array]) -> Evaluation:
    return Evaluation(
        map=float(np.mean([average_precision(r) for r in ranks])),
        top1=float(np.mean([r[0] == 1 for r in ranks])),
        recall=RECALL_LEVELS.tolist(),
        precision=np.mean([precision_at(r, RECALL_LEVELS) for r in ranks], axis=0).tolist(),
        n_queries=len(ranks),
    )


def _queries(items: Sequence[Item]) -> list[Item]:
    counts = Counter(item.label for item in items)
    mates = Counter((item.label, item.group) for item in items)
    usable = [
        i
        for i in items
        if i.label and counts[i.label] > (mates[i.label, i.group] if i.group else 1)
    ]
    if not usable or len(counts) < 2:
        raise LabelsNeededError(
            "Comparing methods needs labels: put the images in two or more sub-folders, with "
            "several in each, or load a CSV. With groups, a label needs two."
        )
    chosen = np.random.default_rng(0).permutation(len(usable))[:MAX_QUERIES]
    return [usable[index] for index in sorted(chosen)]


def found_ranks(
    ranker: Ranker,
    queries: Sequence[Item],
    title: str,
    progress: Progress,
) -> list[Array]:
    """Find where the items with each query's label stand. Its own group is left out too."""
    items = final(ranker(Query(queries[0]))).items
    labels = np.array([item.label or "" for item in items])
    groups = np.array([item.group or "" for item in items])

    def ranks_of(query: Item) -> Array:
        order = final(ranker(Query(query))).order
        order = order[groups[order] != query.group] if query.group else order
        return np.flatnonzero(labels[order] == query.label) + 1

    ranks = []
    for found in run_tasks(ranks_of, queries, progress):
        ranks.append(found)
        progress.report(f"{title}: query", len(ranks), len(queries))
    return ranks
