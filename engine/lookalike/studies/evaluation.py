"""Leave-one-out retrieval quality of whole search methods."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.searching import Searcher
from lookalike.errors import LookalikeError, look_up
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, final, run_tasks
from lookalike.methods import METHODS
from lookalike.studies.metrics import average_precision, precision_at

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
    methods: Sequence[str] = ("best",),
    progress: Progress | None = None,
) -> dict[str, Evaluation]:
    """Let each labelled item query all the others; those with its label are relevant.

    Past 2,000 such items, a fixed sample of 2,000 are the queries.
    """
    return final(evaluating(collection, methods, progress or Progress()))


def evaluating(
    collection: Collection, methods: Sequence[str], progress: Progress
) -> Iterator[dict[str, Evaluation]]:
    """`evaluate` as a job, which yields after each method."""
    titles = {name: look_up(METHODS, name, "search method").title for name in methods}
    results: dict[str, Evaluation] = {}
    yield results
    for name, title in titles.items():
        searcher = collection.searcher(name, progress)
        labels = np.array([item.label or "" for item in searcher.items])
        queries = _queries(labels)
        ranks = []
        for found in run_tasks(partial(_ranks, searcher, labels), queries, progress):
            ranks.append(found)
            progress.report(f"Evaluating: {title}", len(ranks), len(queries))
        results = {**results, name: summarise(ranks)}
        yield results


def summarise(ranks: Sequence[Array]) -> Evaluation:
    return Evaluation(
        map=float(np.mean([average_precision(r) for r in ranks])),
        top1=float(np.mean([r[0] == 1 for r in ranks])),
        recall=RECALL_LEVELS.tolist(),
        precision=np.mean([precision_at(r, RECALL_LEVELS) for r in ranks], axis=0).tolist(),
        n_queries=len(ranks),
    )


def _queries(labels: Array) -> list[int]:
    counts = Counter(labels.tolist())
    usable = [index for index, label in enumerate(labels.tolist()) if label and counts[label] > 1]
    if not usable:
        raise LookalikeError(
            "Evaluating needs labels that several images share: put the images in sub-folders."
        )
    return sorted(np.random.default_rng(0).permutation(usable)[:MAX_QUERIES].tolist())


def _ranks(searcher: Searcher, labels: Array, query: int) -> Array:
    order = searcher.rank(searcher.items[query]).order
    return np.flatnonzero(labels[order] == labels[query]) + 1
