"""Labelling pictures by their labelled neighbours, and noticing those of no known label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lookalike.images.pixels import Array, Pixels
from lookalike.items.item import Item
from lookalike.jobs import Progress, run_tasks, serial_blas
from lookalike.neighbours.diffusion import seeds_among
from lookalike.neighbours.gallery import Gallery
from lookalike.neighbours.graph import Graph
from lookalike.organising.grouping import dendrogram, typicality
from lookalike.organising.item_graph import ItemGraph, log_distances
from lookalike.organising.propagation import spread_labels

_KINDS_TO_ASK_IN, _MOST_ASKED = 2, 24
_MOST_NEAREST, _N_SHORTLISTED, _BATCH = 3, 16, 128
# These four were chosen on Corel-1k and Brodatz.
_KNOWN_SHARE = 0.965  # of the labelled pictures would pass as known, if each were left out
_KNOWN_SHARE_APART = 0.85  # the same, for judging a picture in whose kind nothing is labelled
_LOCAL = 0.6  # how far a loose label is allowed to reach further than a tight one
_SOFTNESS = 0.1  # of the way from a typical labelled picture to the limit


class NeighbourPrediction(NamedTuple):
    label: str
    share: float
    """The label's share of the votes."""
    runner_up: str | None
    chance_known: float
    """Below a half, the picture is unlike every labelled one."""
    nearest: Item
    """The nearest labelled example."""


class NeighbourClassifier:
    """Label propagation on a graph with two or more labels, and a detector of novelty."""

    def __init__(self, linked: ItemGraph, progress: Progress) -> None:
        self._linked, graph, given = linked, linked.graph, linked.indicators
        self._is_labelled = is_labelled = given.sum(axis=1) > 0
        self._votes = spread_labels(graph.weights, given, progress)
        self._votes.classes[is_labelled, 0] = given.argmax(axis=1).ravel()[is_labelled]
        self._votes.shares[is_labelled] = 1, 0
        # A labelled picture is the yardstick only if it has that many others of its own label.
        n_others = int(np.median(given.sum(axis=0))) - 1
        self._count = min(max((n_others + 1) // 2, 1), _MOST_NEAREST, int(is_labelled.sum()) - 1)
        self._novelty: _NoveltyDetector | None = None
        tree = dendrogram(graph, progress)
        kinds = tree.cut(tree.natural_count)
        self._is_apart = ~np.isin(kinds, kinds[is_labelled])
        listing, searcher = linked.listing, linked.searcher
        channels = searcher.distance.channels(True, listing.rows.has_colour)
        [gallery] = searcher.galleries(listing, channels, progress)
        self._gallery = gallery
        if not self._count:  # every labelled file is the same picture
            rows = np.full((len(graph), 1), is_labelled.argmax())
            self._nearest, self._known = _Nearest(rows, rows), is_labelled * 1.0
            return
        self._nearest = _nearest_labelled(
            gallery, graph.nearest, is_labelled, self._count, progress
        )
        if n_others > 0:
            self._novelty = _NoveltyDetector(self._nearest, is_labelled)
            self._known = self._novelty.chances_known(self._nearest, self._is_apart)
        else:  # one example of each says nothing of how far a label reaches, but the kinds do
            self._known = 1.0 - self._is_apart

    def predict_row(self, row: int) -> NeighbourPrediction:
        """Label one of the graph's own pictures."""
        classes, shares = (one[row].tolist() for one in self._votes)
        is_labelled = self._is_labelled[row]
        nearest, known = (row, 1) if is_labelled else (self._nearest.rows[row, 0], self._known[row])
        return self._prediction(dict(zip(classes[::-1], shares[::-1], strict=True)), known, nearest)

    def predict_outside(self, pixels: Pixels) -> NeighbourPrediction:
        """Label an outside picture, which is measured just as the graph's own pictures were."""
        searcher, gallery = self._linked.searcher, self._gallery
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
            nearest = _Nearest(near[None], distances[near][None])
            [known] = self._novelty.chances_known(nearest, self._is_apart[rows[:1]])
        else:
            limit = searcher.neighbourhood.usual_limit if searcher.neighbourhood else np.inf
            known = self._known[rows[0]] * (distances.min() <= limit)
        return self._prediction(dict(enumerate(shares.tolist())), known, near[0])

    def _prediction(
        self, shares: dict[int, float], known: float, nearest: int
    ) -> NeighbourPrediction:
        example = next(item for item in self._linked.by_row[nearest] if item.label)
        order = sorted((c for c in shares if shares[c] > 0), key=lambda c: -shares[c])
        votes = {self._linked.labels[c]: shares[c] for c in order[:2]}
        if known < 0.5 or not votes:  # what votes reach it have come a long way round
            votes = {str(example.label): 0.5} | votes
        label, runner_up, *_ = *votes, None
        return NeighbourPrediction(str(label), votes[str(label)], runner_up, float(known), example)


class _Nearest(NamedTuple):
    """(n_pictures, count): some pictures' nearest labelled rows, nearest first."""

    rows: Array
    distances: Array


def _nearest_labelled(
    gallery: Gallery, graph: Graph, is_labelled: Array, count: int, progress: Progress
) -> _Nearest:
    """Find each row's `count` nearest labelled rows but itself. Most are among its neighbours."""
    listed = is_labelled[graph.neighbours]
    places = np.argsort(~listed, axis=1, kind="stable")[:, :count]
    found = _Nearest(
        *(np.take_along_axis(a, places, 1) for a in (graph.neighbours, graph.distances))
    )
    gallery = gallery.held()
    labelled, cue = np.flatnonzero(is_labelled), gallery.distance.shortlister

    def search(rows: Array) -> None:
        for row in rows.tolist():
            own, near = gallery[row], labelled[labelled != row]
            if cue is not None and len(near) > _N_SHORTLISTED:
                rough = cue.distances(own[cue], gallery.matrices[cue][near])
                near = np.sort(near[np.argpartition(rough, _N_SHORTLISTED)[:_N_SHORTLISTED]])
            distances = gallery.take(near).distances(own)
            order = np.argsort(distances, kind="stable")[:count]
            found.rows[row], found.distances[row] = near[order], distances[order]

    lacking = np.flatnonzero(listed.sum(axis=1) < count)
    batches = (lacking[start : start + _BATCH] for start in range(0, len(lacking), _BATCH))
    for done, _ in enumerate(run_tasks(search, batches, progress)):
        progress.report("Finding labelled examples", done * _BATCH, len(lacking))
    return found


class _NoveltyDetector:
    """Scores the log distance to the nearest labelled pictures, less a share of their own."""

    def __init__(self, nearest: _Nearest, is_labelled: Array) -> None:
        self._radii = log_distances(nearest.distances.mean(axis=1))
        usual = self._scores(nearest)[is_labelled]
        shares = [0.5, _KNOWN_SHARE_APART, _KNOWN_SHARE]
        middle, self._strict_limit, self._limit = np.quantile(usual, shares, method="weibull")
        if len(usual) * (1 - _KNOWN_SHARE) < 1:  # so few cannot show how far the tail goes
            self._limit = max(self._limit, middle + 2.5 * usual.std()) + 1 / len(usual)
        self._width = _SOFTNESS * max(float(self._limit - middle), 1e-3)

    def _scores(self, nearest: _Nearest) -> Array:
        own = log_distances(nearest.distances.mean(axis=1))
        return np.asarray(own - _LOCAL * self._radii[nearest.rows].mean(axis=1))

    def chances_known(self, nearest: _Nearest, is_apart: Array) -> Array:
        """Give each picture a number from 0 to 1. Below a half, it is unknown."""
        limits = np.where(is_apart, self._strict_limit, self._limit)
        return np.asarray(expit((limits - self._scores(nearest)) / self._width))


def most_uncertain(
    linked: ItemGraph, confidences: Sequence[tuple[Item, float]], progress: Progress
) -> list[Item]:
    """Choose a typical, doubtful picture from each of the kinds that hold the most doubt."""
    graph, doubts = linked.graph, np.zeros(len(linked.graph))
    for item, confidence in confidences:
        doubts[linked.row_of(item)] = 1 - confidence + 1e-9
    tree = dendrogram(graph, progress)
    kinds = tree.cut(min(_KINDS_TO_ASK_IN * tree.natural_count, len(graph)))
    order = np.lexsort((-doubts * (typicality(graph, kinds) + 1e-9), kinds))
    leaders = order[np.unique(kinds[order], return_index=True)[1]]
    totals = np.bincount(kinds, doubts)
    rows = leaders[np.argsort(-totals, kind="stable")[: min(np.count_nonzero(totals), _MOST_ASKED)]]
    return [next(item for item in linked.by_row[row] if not item.label) for row in rows]
