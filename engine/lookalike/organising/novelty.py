"""Whether a picture is unlike every labelled one, judged by how near those are to each other."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lookalike.images.pixels import Array
from lookalike.jobs import Progress, run_tasks
from lookalike.neighbours.gallery import Gallery
from lookalike.neighbours.graph import Graph
from lookalike.organising.structure import log_distances

MOST_NEAREST = 3
_N_SHORTLISTED, _BATCH = 16, 128
_KNOWN_SHARE = 0.965  # of the labelled pictures would pass as known, if each were left out
_KNOWN_SHARE_APART = 0.85  # the same, for judging a picture in whose kind nothing is labelled
_LOCAL = 0.6  # how far a loose label is allowed to reach further than a tight one
_SOFTNESS = 0.1  # of the way from a typical labelled picture to the limit


class Nearest(NamedTuple):
    """Some pictures' nearest labelled rows, nearest first."""

    rows: Array
    distances: Array


def nearest_labelled(
    gallery: Gallery, graph: Graph, is_labelled: Array, count: int, progress: Progress
) -> Nearest:
    """Find them for every row, other than itself. Most are in its list of neighbours."""
    listed = is_labelled[graph.neighbours]
    places = np.argsort(~listed, axis=1, kind="stable")[:, :count]
    found = Nearest(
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


class Novelty:
    """The log distance to the nearest labelled pictures, less a share of those pictures' own."""

    def __init__(self, nearest: Nearest, is_labelled: Array) -> None:
        self._radii = log_distances(nearest.distances.mean(axis=1))
        usual = self._scores(nearest)[is_labelled]
        shares = [0.5, _KNOWN_SHARE_APART, _KNOWN_SHARE]
        middle, self._strict_limit, self._limit = np.quantile(usual, shares, method="weibull")
        if len(usual) * (1 - _KNOWN_SHARE) < 1:  # so few cannot show how far the tail goes
            self._limit = max(self._limit, middle + 2.5 * usual.std()) + 1 / len(usual)
        self._width = _SOFTNESS * max(float(self._limit - middle), 1e-3)

    def _scores(self, nearest: Nearest) -> Array:
        own = log_distances(nearest.distances.mean(axis=1))
        return np.asarray(own - _LOCAL * self._radii[nearest.rows].mean(axis=1))

    def chances_known(self, nearest: Nearest, is_apart: Array) -> Array:
        """Give each picture a number from 0 to 1. Below a half, it is unknown."""
        limits = np.where(is_apart, self._strict_limit, self._limit)
        return np.asarray(expit((limits - self._scores(nearest)) / self._width))
