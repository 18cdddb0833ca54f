"""Naming pictures by their labelled neighbours, and saying which to ask about next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Pixels
from lookalike.items.item import Item
from lookalike.jobs import Progress, serial_blas
from lookalike.neighbours.diffusion import seeds_among
from lookalike.organising.novelty import MOST_NEAREST, Nearest, Novelty, nearest_labelled
from lookalike.organising.overview import Overview
from lookalike.organising.votes import spread_labels

_KINDS_TO_ASK_IN, _MOST_ASKED = 2, 24


class Opinion(NamedTuple):
    label: str
    share: float
    """The label's share of the votes."""
    runner_up: str | None
    chance_known: float
    nearest: Item
    """The nearest labelled example."""


class Namer:
    """It needs two or more labels."""

    def __init__(self, overview: Overview, progress: Progress) -> None:
        self._overview, structure, given = overview, overview.structure, overview.indicators
        self._is_labelled = is_labelled = given.sum(axis=1) > 0
        self._votes = spread_labels(structure.weights, given, progress)
        self._votes.classes[is_labelled, 0] = given.argmax(axis=1).ravel()[is_labelled]
        self._votes.shares[is_labelled] = 1, 0
        # A labelled picture is the yardstick only if it has that many others of its own label.
        company = int(np.median(given.sum(axis=0))) - 1
        self._count = min(max((company + 1) // 2, 1), MOST_NEAREST, int(is_labelled.sum()) - 1)
        self._novelty: Novelty | None = None
        tree = structure.tree(progress)
        kinds = tree.cut(tree.natural_count)
        self._is_apart = ~np.isin(kinds, kinds[is_labelled])
        listing, searcher = overview.listing, overview.searcher
        channels = searcher.distance.channels(True, listing.rows.has_colour)
        [gallery] = searcher.galleries(listing, channels, progress)
        self._gallery = gallery
        if not self._count:  # every labelled file is the same picture
            rows = np.full((len(structure), 1), is_labelled.argmax())
            self._nearest, self._known = Nearest(rows, rows), is_labelled * 1.0
            return
        self._nearest = nearest_labelled(
            gallery, structure.graph, is_labelled, self._count, progress
        )
        if company > 0:
            self._novelty = Novelty(self._nearest, is_labelled)
            self._known = self._novelty.chances_known(self._nearest, self._is_apart)
        else:  # one example of each says nothing of how far a label reaches, but the kinds do
            self._known = 1.0 - self._is_apart

    def of_row(self, row: int) -> Opinion:
        classes, shares = (one[row].tolist() for one in self._votes)
        is_twin = self._is_labelled[row]
        nearest, known = (row, 1) if is_twin else (self._nearest.rows[row, 0], self._known[row])
        return self._worded(dict(zip(classes[::-1], shares[::-1], strict=True)), known, nearest)

    def of_outside(self, pixels: Pixels) -> Opinion:
        """Measure it just as the graph's own pictures were, whose distances are the yardstick."""
        searcher, gallery = self._overview.searcher, self._gallery
        lit = searcher.distance.lit(pixels)
        with serial_blas():
            described = {cue: cue.describe(lit, gallery.channels) for cue in searcher.distance.cues}
            distances, scored = gallery.nearest_view([described], None, searcher.neighbours)
        rows, seeds = seeds_among(scored, distances[scored])
        labelled = np.flatnonzero(self._is_labelled)
        weighted = self._votes.shares[rows] * seeds[:, None] / seeds.sum()
        shares = np.bincount(self._votes.classes[rows].ravel(), weighted.ravel())
        near = labelled[np.argsort(distances[labelled], kind="stable")[: max(self._count, 1)]]
        if self._novelty is not None:
            nearest = Nearest(near[None], distances[near][None])
            [known] = self._novelty.chances_known(nearest, self._is_apart[rows[:1]])
        else:
            limit = searcher.neighbourhood.usual_limit if searcher.neighbourhood else np.inf
            known = self._known[rows[0]] * (distances.min() <= limit)
        return self._worded(dict(enumerate(shares.tolist())), known, near[0])

    def _worded(self, shares: dict[int, float], known: float, nearest: int) -> Opinion:
        example = next(item for item in self._overview.by_row[nearest] if item.label)
        order = sorted((c for c in shares if shares[c] > 0), key=lambda c: -shares[c])
        votes = {self._overview.labels[c]: shares[c] for c in order[:2]}
        if known < 0.5 or not votes:  # what votes reach it have come a long way round
            votes = {str(example.label): 0.5} | votes
        label, runner_up, *_ = *votes, None
        return Opinion(str(label), votes[str(label)], runner_up, float(known), example)


def worth_asking(
    overview: Overview, confidences: Sequence[tuple[Item, float]], progress: Progress
) -> list[Item]:
    """Choose a typical, doubtful picture from each of the kinds that hold the most doubt."""
    structure, doubts = overview.structure, np.zeros(len(overview.structure))
    for item, confidence in confidences:
        doubts[overview.row_of(item)] = 1 - confidence + 1e-9
    tree = structure.tree(progress)
    kinds = tree.cut(min(_KINDS_TO_ASK_IN * tree.natural_count, len(structure)))
    order = np.lexsort((-doubts * (structure.typicality(kinds) + 1e-9), kinds))
    leaders, totals = (
        order[np.unique(kinds[order], return_index=True)[1]],
        np.bincount(kinds, doubts),
    )
    rows = leaders[np.argsort(-totals, kind="stable")[: min(np.count_nonzero(totals), _MOST_ASKED)]]
    return [next(item for item in overview.by_row[row] if not item.label) for row in rows]
