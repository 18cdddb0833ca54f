"""What may be wrong with a collection: copies, suspect labels, and pictures that do not belong."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from lookalike.collection.collection import Collection
from lookalike.images.alignment import SIDE
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.jobs import Progress, run_tasks
from lookalike.neighbours.graph import Graph
from lookalike.organising.copies import Match, find_copies, shrunk
from lookalike.organising.item_graph import ItemGraph, WeightedGraph, log_distances
from lookalike.organising.propagation import leave_one_out_votes
from lookalike.search.methods import DEFAULT_METHOD

_N_SHOWN, _BATCH = 6, 128
_LEAST_MARGIN = 0.2  # of the votes, by which another label must beat a picture's own
_OUTLYING, _SURELY_OUTLYING = 1.3, 5  # outlier scores; chosen on Corel-1k and Brodatz
_MOST_OUTLIERS = 0.02  # of the collection, unless they are surely outlying
_SMALLEST_KIND = 1 / 40  # of a small collection: a group of fewer pictures may be strays
_MATCHES: WeakKeyDictionary[WeightedGraph, list[Match]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Copies:
    items: list[Item]
    """The one to keep comes first: uncropped, in colour, and the largest."""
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


Finding: TypeAlias = Copies | SuspectLabel | Outlier


@dataclass(frozen=True)
class Check:
    """In each list, the worst comes first."""

    duplicates: list[Copies]
    suspect_labels: list[SuspectLabel]
    outliers: list[Outlier]

    @property
    def findings(self) -> list[Finding]:
        return [*self.duplicates, *self.suspect_labels, *self.outliers]


def check(
    collection: Collection, *, method: str = DEFAULT_METHOD, progress: Progress | None = None
) -> Check:
    """List copies, suspect labels and outliers, but for those dismissed. It changes nothing.

    Args:
        collection: An indexed collection, with or without labels.
        method: The search method whose likeness counts.
        progress: Reports on the work, and can cancel it.
    """
    linked = ItemGraph.of(collection, progress := progress or Progress(), method)
    copies = _grouped(linked, _matches(collection, linked, progress))
    outliers = _outliers(linked)
    return Check(
        [one for one in copies if not collection.is_dismissed(one)],
        [one for one in _suspects(linked) if not collection.is_dismissed(one)],
        [one for one in outliers if not collection.is_dismissed(one)],
    )


def _matches(collection: Collection, linked: ItemGraph, progress: Progress) -> list[Match]:
    if (matches := _MATCHES.get(linked.graph)) is not None:
        return matches
    firsts = [items[0].picture for items in linked.by_row]

    def load(start: int) -> Array:
        keys = [picture.key for picture in firsts[start : start + _BATCH]]
        found = collection.feature_store.thumbnails(keys)
        return shrunk([found.get(key, np.zeros((SIDE, SIDE), np.uint8)) for key in keys])

    batches: list[Array] = []
    for batch in run_tasks(load, range(0, len(firsts), _BATCH), progress):
        progress.report("Reading thumbnails", len(batches) * _BATCH, len(firsts))
        batches.append(batch)
    shapes = np.array([picture.height / picture.width for picture in firsts])
    found = find_copies(np.concatenate(batches), shapes, linked.graph.nearest.neighbours, progress)
    # Tiles and pages of one file are not copies of each other, however alike.
    _MATCHES[linked.graph] = [m for m in found if firsts[m.whole].digest != firsts[m.part].digest]
    return _MATCHES[linked.graph]


def _grouped(linked: ItemGraph, matches: list[Match]) -> list[Copies]:
    shared = (row for row, items in enumerate(linked.by_row) if len(items) > 1)
    sets = DisjointSet([*shared, *(row for match in matches for row in match[:2])])
    links: dict[int, dict[int, Match]] = defaultdict(dict)
    for match in matches:
        sets.merge(match.whole, match.part)
        links[match.whole][match.part] = links[match.part][match.whole] = match
    crops = {match.part for match in matches if match.is_cropped}

    def worth(row: int) -> tuple[bool, bool, int, int]:
        picture, place = linked.by_row[row][0].picture, linked.listing.rows.first_items[row]
        return row in crops, not picture.colour, -picture.height * picture.width, place

    def differences(row: int, best: int) -> str:
        own, other = (linked.by_row[one][0].picture for one in (row, best))
        is_resized = row not in crops and (own.height, own.width) != (other.height, other.width)
        found = {
            "cropped": row in crops,
            "resized": is_resized,
            "mirrored": best in links[row] and links[row][best].is_mirrored,
            "grey": other.colour and not own.colour,
        }
        words = ", ".join(word for word, holds in found.items() if holds)
        return "identical" if row == best else words or "nearly identical"

    groups = []
    for subset in sets.subsets():
        rows = sorted(subset, key=worth)
        words = [differences(row, rows[0]) for row in rows for _ in linked.by_row[row]]
        # Of identical files, the original usually has the shortest name.
        items = [
            i for row in rows for i in sorted(linked.by_row[row], key=lambda i: len(i.path.name))
        ]
        groups.append(Copies(items, ["", *words[1:]]))
    return sorted(
        groups,
        key=lambda g: (not g.labels_differ, not g.groups_differ, -len(g.items), g.items[0].id),
    )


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
    for n in np.argsort(-margins, kind="stable")[: (margins > _LEAST_MARGIN).sum()]:
        suggested = linked.labels[int(votes[[rows[n]]].argmax())]
        item = linked.listing[places[n]]
        yield SuspectLabel(item, suggested, float(shares[n]), _neighbours(linked, rows[n]))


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
