"""What may be wrong with a collection: copies, suspect labels, and pictures that do not belong."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.items.item import Item, natural_key
from lookalike.jobs import Progress
from lookalike.neighbours.graph import Graph
from lookalike.notebook import Rows, Tabular
from lookalike.organising.copies.alterations import described
from lookalike.organising.copies.sets import CopiesAndShots, CopySet, find_copies
from lookalike.organising.item_graph import ItemGraph, WeightedGraph, log_distances
from lookalike.organising.propagation import leave_one_out_votes
from lookalike.search.methods import DEFAULT_METHOD

_N_SHOWN = 6
_LEAST_MARGIN = 0.2  # of the votes, by which another label must beat a picture's own
_RARE, _LEEWAY = 5, 1.1  # pictures of a label; the factor on the widest gap among another's
_OUTLYING, _SURELY_OUTLYING = 1.3, 5  # outlier scores; chosen on Corel-1k and Brodatz
_MOST_OUTLIERS = 0.02  # of the collection, unless they are surely outlying
_SMALLEST_KIND = 1 / 40  # of a small collection: a group of fewer pictures may be strays
_FOUND: WeakKeyDictionary[WeightedGraph, CopiesAndShots] = WeakKeyDictionary()


@dataclass(frozen=True)
class Copies:
    """A picture, and others that are each a copy of it."""

    items: list[Item]
    """The one to keep comes first: whole, unmarked, in colour, and the finest."""
    differences: list[str]
    """How each differs from the first, such as "cropped, mirrored"."""
    reason = "copies"

    @property
    def labels_differ(self) -> bool:
        return len({item.label for item in self.items if item.label}) > 1

    @property
    def groups_differ(self) -> bool:
        return len({item.group for item in self.items if item.group}) > 1


@dataclass(frozen=True)
class SimilarShots:
    """Different pictures with one layout, such as the frames of a burst or forms of one kind."""

    items: list[Item]
    reason = "similar"


@dataclass(frozen=True)
class SuspectLabel:
    item: Item
    suggested: str
    share: float
    """The suggested label's share of its neighbours' votes."""
    neighbours: list[Item]

    @property
    def items(self) -> list[Item]:
        return [self.item]

    @property
    def reason(self) -> str:
        return f"label {self.item.label}"


@dataclass(frozen=True)
class Outlier:
    item: Item
    score: float
    """How far it is from the rest, in robust standard deviations above the median."""
    neighbours: list[Item]
    reason = "outlier"

    @property
    def items(self) -> list[Item]:
        return [self.item]


Finding: TypeAlias = Copies | SuspectLabel | Outlier | SimilarShots
SomeFinding = TypeVar("SomeFinding", bound=Finding)


@dataclass(frozen=True)
class Check(Tabular):
    """In each list, the worst comes first."""

    duplicates: list[Copies]
    suspect_labels: list[SuspectLabel]
    outliers: list[Outlier]
    similar: list[SimilarShots]

    @property
    def findings(self) -> list[Finding]:
        return [*self.duplicates, *self.suspect_labels, *self.outliers, *self.similar]

    def rows(self) -> Rows:
        yield "finding", "type", "id", "label", "suggested", "score"
        for number, one in enumerate(self.findings):
            kind = "suspect label" if isinstance(one, SuspectLabel) else one.reason
            details = getattr(one, "suggested", None), getattr(one, "score", None)
            yield from ((number, kind, item.id, item.label, *details) for item in one.items)


def check(
    collection: Collection, *, method: str = DEFAULT_METHOD, progress: Progress | None = None
) -> Check:
    """List copies, suspect labels, outliers and similar shots, unless they were dismissed.

    Args:
        collection: An indexed collection, with or without labels.
        method: The search method whose likeness counts.
        progress: Reports on the work, and can cancel it.
    """
    linked = ItemGraph.of(collection, progress := progress or Progress(), method)
    copies, similar = _copies_and_similar(collection, linked, progress)

    def kept(findings: Iterable[SomeFinding]) -> list[SomeFinding]:
        return [one for one in findings if not collection.labels.is_dismissed(one)]

    return Check(kept(copies), kept(_suspects(linked)), kept(_outliers(linked)), kept(similar))


def _copies_and_similar(
    collection: Collection, linked: ItemGraph, progress: Progress
) -> tuple[list[Copies], list[SimilarShots]]:
    # Of identical files, the original usually has the shortest name.
    by_row = [sorted(items, key=lambda item: len(item.path.name)) for items in linked.by_row]
    firsts = [items[0] for items in by_row]
    if (found := _FOUND.get(linked.graph)) is None:
        found = find_copies(collection, firsts, linked.graph.nearest.neighbours, progress)
        if found.is_complete:
            _FOUND[linked.graph] = found
    sets, shots, _ = found
    placed = {row for one in sets for row in (one.best, *one.others)}
    identical = [row for row, items in enumerate(by_row) if len(items) > 1 and row not in placed]
    copies = []
    for best, others in (*sets, *(CopySet(row, {}) for row in identical)):
        words = {best: "identical"} | {row: described(edits) for row, edits in others.items()}
        differences = [text for row, text in words.items() for _ in by_row[row]]
        copies.append(Copies([i for row in words for i in by_row[row]], ["", *differences[1:]]))
    copies.sort(
        key=lambda one: (
            not one.labels_differ,
            not one.groups_differ,
            -len(one.items),
            one.items[0].id,
        )
    )
    similar = [
        sorted((firsts[row] for row in rows), key=lambda i: natural_key(i.id)) for rows in shots
    ]
    return copies, [SimilarShots(one) for one in sorted(similar, key=lambda s: (-len(s), s[0].id))]


def _neighbours(linked: ItemGraph, row: int) -> list[Item]:
    return linked.items_of(linked.graph.nearest.neighbours[row, :_N_SHOWN])[:_N_SHOWN]


def _suspects(linked: ItemGraph) -> Iterator[SuspectLabel]:
    if len(linked.labels) < 2:
        return
    votes = leave_one_out_votes(linked.graph.weights, linked.indicators)
    places = np.flatnonzero(linked.classes >= 0)
    rows = linked.listing.rows.of_items[places]
    shares = votes.max(axis=1).toarray().ravel()[rows]
    margins = shares - votes[rows, linked.classes[places]]
    sizes = np.bincount(linked.indicators.indices, minlength=len(linked.labels))
    for n in np.argsort(-margins, kind="stable")[: (margins > _LEAST_MARGIN).sum()]:
        row, size = int(rows[n]), sizes[linked.classes[places[n]]]
        suggested = int(votes[[row]].argmax())
        # Beside a common label, a rare one loses the vote whether it is right or not.
        is_rare = size <= min(max(sizes[suggested] / 2, 2), _RARE)
        if not is_rare or (size > 1 and _lies_among(linked, row, suggested)):
            item, label = linked.listing[places[n]], linked.labels[suggested]
            yield SuspectLabel(item, label, float(shares[n]), _neighbours(linked, row))


def _lies_among(linked: ItemGraph, row: int, label: int) -> bool:
    """Say whether a row is as near to a label's pictures as those near it are to each other."""
    graph, has_label = linked.graph.nearest, linked.indicators[:, [label]].toarray()[:, 0] > 0
    has_label[row] = False
    rows = np.append(row, graph.neighbours[row][has_label[graph.neighbours[row]]])
    gaps = np.where(has_label[graph.neighbours[rows]], graph.distances[rows], np.inf).min(axis=1)
    return bool(gaps[0] <= _LEEWAY * gaps[1:].max(initial=0, where=np.isfinite(gaps[1:])))


def outlier_scores(graph: Graph) -> Array:
    """Score how far each row is from the rest, in robust standard deviations above the median.

    It goes by the far half of the list of neighbours, so strays cannot vouch for each other.
    """
    count = min(graph.distances.shape[1], max(2, round(len(graph.keys) * _SMALLEST_KIND)))
    if count < 2:
        return np.zeros(len(graph.keys))
    far = log_distances(graph.distances[:, count // 2 - 1 : count]).mean(axis=1)
    above = far - np.median(far)
    return np.asarray(above / max(1.4826 * float(np.median(np.abs(above))), 0.01))


def _outliers(linked: ItemGraph) -> Iterator[Outlier]:
    scores = outlier_scores(linked.graph.nearest)
    allowance = max(int(_MOST_OUTLIERS * len(scores)), 1)
    count = max(min((scores > _OUTLYING).sum(), allowance), (scores > _SURELY_OUTLYING).sum())
    for row in np.argsort(-scores, kind="stable")[:count].tolist():
        for item in linked.by_row[row]:
            yield Outlier(item, float(scores[row]), _neighbours(linked, row))
