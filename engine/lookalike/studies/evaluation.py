"""Leave-one-out retrieval quality of whole search methods."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.items import Item
from lookalike.collection.searching import Searcher
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, final, run_tasks
from lookalike.methods import METHODS, build_method
from lookalike.methods.settings import SearchSettings
from lookalike.studies.metrics import average_precision, precision_at
from lookalike.studies.specimens import held_out_ranks
from lookalike.studies.splits import Split, design_from_patterns

RECALL_LEVELS = np.arange(1, 21) / 20
MAX_QUERIES = 2000


@dataclass(frozen=True)
class Evaluation:
    """Means over the queries, as fractions."""

    map: float
    top1: float
    recall: list[float]
    precision: list[float]
    n_queries: int


def evaluate(
    collection: Collection,
    *,
    methods: Sequence[str] | None = None,
    split: Split | None = None,
    settings: SearchSettings | None = None,
    progress: Progress | None = None,
) -> dict[str, Evaluation]:
    """Let each labelled item query all the others; those with its label are relevant.

    Past 2,000 such items, a fixed sample of 2,000 are the queries. Given a `split`, its queries
    search its retrieval set instead.
    """
    return final(evaluating(collection, methods, split, settings, progress or Progress()))


def evaluating(
    collection: Collection,
    methods: Sequence[str] | None,
    split: Split | None,
    settings: SearchSettings | None,
    progress: Progress,
) -> Iterator[dict[str, Evaluation]]:
    """`evaluate` as a job, which yields after each method."""
    names = [methods] if isinstance(methods, str) else methods or list(METHODS)
    built = {name: build_method(name, settings or collection.settings) for name in names}
    items = collection.settled_items(progress)
    design = split and design_from_patterns(items, split, len(items))
    results: dict[str, Evaluation] = {}
    for name, method in built.items():
        if twin := next((other for other in results if built[other] == method), None):
            result = results[twin]
        elif design:
            result = summarise(held_out_ranks(collection, method, design, progress))
        else:
            queries = _queries(items)  # before any features are computed, as it may refuse
            searcher = collection.searcher(name, progress, settings)
            result = summarise(_leave_one_out(searcher, queries, METHODS[name].title, progress))
        results = results | {name: result}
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
    usable = [item for item in items if item.label and counts[item.label] > 1]
    if not usable or len(counts) < 2:
        raise LookalikeError(
            "Comparing methods needs labels: put the images in two or more sub-folders, with "
            "several in each."
        )
    chosen = np.random.default_rng(0).permutation(len(usable))[:MAX_QUERIES]
    return [usable[index] for index in sorted(chosen)]


def _leave_one_out(
    searcher: Searcher, queries: Sequence[Item], title: str, progress: Progress
) -> list[Array]:
    labels = np.array([item.label or "" for item in searcher.items])

    def ranks_of(query: Item) -> Array:
        return np.flatnonzero(labels[searcher.rank(query).order] == query.label) + 1

    ranks = []
    for found in run_tasks(ranks_of, queries, progress):
        ranks.append(found)
        progress.report(f"{title}: query", len(ranks), len(queries))
    return ranks
