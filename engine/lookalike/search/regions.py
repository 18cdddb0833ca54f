"""Ranking pictures by whether they contain a region, wherever in them it lies."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from lookalike.errors import ImageError
from lookalike.images.patches import spread_patches
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box
from lookalike.items.listing import Listing
from lookalike.items.sources import read_item
from lookalike.jobs import Progress, run_tasks
from lookalike.mixtures import pairs
from lookalike.mixtures.mixture import mean_log_likelihoods
from lookalike.neighbours.distance import PRODUCT_FLOOR
from lookalike.neighbours.gallery import Gallery
from lookalike.paged import scan
from lookalike.representations.divergence import Divergence
from lookalike.representations.embedding import Embedding
from lookalike.representations.evidence import Subimage
from lookalike.representations.mixtures import QUERY_PATCHES
from lookalike.representations.representation import Representation

SHORTLIST = 3000
_N_LOOKED_AT, _N_EMBEDDED = 32, 8
_NETWORK_WEIGHT = 12.5
_LIKELIHOOD_WEIGHT, _EVIDENCE_WEIGHT = 0.1, 0.5
# A window of the region's size and a larger one, each with the weight of its sketch.
_WINDOWS = ((1, 2.0), (1.6, 3.0))


def containment_scores(
    views: Sequence[Subimage],
    gallery: Gallery,
    listing: Listing,
    shown: Array,
    progress: Progress,
) -> Iterator[tuple[Array, dict[int, Box]]]:
    """Score rows by their stored mixtures, and then again after a look inside the best files.

    With the (n_rows,) scores comes the box where it was found in each row that was looked into.
    The gallery's summed cues are a `Divergence` and `Sketches`, unless it has only one cue.
    """
    network, weight = gallery.distance.multiplied, _NETWORK_WEIGHT * gallery.distance.exponent
    if len(gallery.distance.cues) == 1:
        yield -_whole_distances(gallery.distance.cues[0], views, gallery, progress), {}
        return
    finder = _RegionFinder(views, gallery, listing)
    is_shown = np.isin(np.arange(len(gallery)), shown)
    yield (likelihoods := finder.likelihoods(is_shown, progress)), {}
    scores, wholes = likelihoods, np.ones(len(likelihoods))
    if network:
        wholes = _whole_distances(network, views, gallery, progress) + PRODUCT_FLOOR
        yield (scores := scores - weight * np.log(wholes)), {}
    with suppress(ImageError):  # with a file out of reach, the last ranking stands
        order = np.argsort(-scores, kind="stable")
        first = order[is_shown[order]][:_N_LOOKED_AT]
        closer = np.array(list(run_tasks(finder.look_inside, first.tolist(), progress)))
        closer += _LIKELIHOOD_WEIGHT * likelihoods[first]
        scores = _on_top(scores, first, closer - weight * np.log(wholes[first]))
        yield scores, finder.boxes
        if isinstance(network, Embedding) and len(first):
            measure = partial(finder.window_gap, network.halved())
            best = np.argsort(-scores[first], kind="stable")[:_N_EMBEDDED]
            gaps = np.array(list(run_tasks(measure, first[best].tolist(), progress)))
            nearer = np.minimum(gaps + PRODUCT_FLOOR, wholes[first[best]])
            yield _on_top(scores, first[best], closer[best] - weight * np.log(nearer)), finder.boxes


class _RegionFinder:
    """The ever dearer steps of finding one region. Each uses what the one before has found."""

    def __init__(self, views: Sequence[Subimage], gallery: Gallery, listing: Listing) -> None:
        cue, sketches = gallery.distance.summed
        assert isinstance(cue, Divergence)
        self._mixtures, self._sketches = cue, sketches
        self._views, self._gallery, self._listing = views, gallery, listing
        self._sought = [
            {c: c.descriptor(view.code(c), gallery.channels) for c in (cue, sketches)}
            for view in views
        ]
        self._best_views = np.zeros(len(gallery), int)  # which view suits each row
        self._windows: dict[int, Pixels] = {}
        self.boxes: dict[int, Box] = {}
        """Where the region is, in each row that has been looked into."""

    def likelihoods(self, is_shown: Array, progress: Progress) -> Array:
        """Score every row by how likely its stored mixture makes the region's patches."""
        cue, channels = self._mixtures, self._gallery.channels
        matrix = self._gallery.matrices[cue]
        scores, near = np.zeros(len(matrix)), np.arange(len(matrix))
        if len(matrix) > 2 * SHORTLIST:
            scores[:] = -np.inf
            for one in self._sought:
                progress.check()
                np.maximum(scores, -scan(partial(_loss, one[cue]), matrix), out=scores)
            near = np.argpartition(np.where(is_shown, -scores, np.inf), SHORTLIST)[:SHORTLIST]
        theirs, fits = pairs.unpack(matrix[near]).coefficients(), []
        for view, one in zip(self._views, self._sought, strict=True):
            # Minus the nats that a patch loses, against the region's own mixture.
            patches = spread_patches(view.pixels, QUERY_PATCHES, view.mask)
            samples = cue.coordinates(patches, channels)
            own = pairs.unpack(one[cue][None]).coefficients()
            fits.append(mean_log_likelihoods(samples, theirs) - mean_log_likelihoods(samples, own))
        self._best_views[near] = np.argmax(fits, axis=0)
        return _on_top(scores, near, np.max(fits, axis=0))

    def look_inside(self, row: int) -> float:
        """Read a row's picture, and score the window in it that is most like the region."""
        cue, sketches, gallery = self._mixtures, self._sketches, self._gallery
        sought = self._sought[self._best_views[row]]
        height, width = self._views[self._best_views[row]].pixels.shape[:2]
        pixels = gallery.distance.lit(read_item(self._listing.item_at(row)).pixels)
        evidence = cue.likelihood_ratios(pixels, sought[cue], gallery[row][cue], gallery.channels)
        score = 0.0
        for growth, sketch_weight in _WINDOWS:
            nats, window = evidence.best_window(growth * height, growth * width)
            local = sketches.describe(pixels[window], gallery.channels)[None]
            score -= sketch_weight * math.log1p(sketches.distances(sought[sketches], local)[0])
            if growth == 1:
                score += _EVIDENCE_WEIGHT * nats
                self.boxes[row] = _as_box(window, pixels.shape)
                self._windows[row] = pixels[window].copy()
        return score

    def window_gap(self, network: Embedding, row: int) -> float:
        """Measure, under a network, from the region to the window that was found in a row."""
        region = self._views[self._best_views[row]].code(network)[0]
        return float(network.distances(region, network.encode(self._windows[row]))[0])


def _as_box(window: tuple[slice, ...], shape: tuple[int, ...]) -> Box:
    (rows, columns), (height, width) = window, shape[:2]
    right, bottom = min(columns.stop / width, 1), min(rows.stop / height, 1)
    return columns.start / width, rows.start / height, right, bottom


def _loss(mixture: Array, others: Array) -> Array:
    return np.asarray(pairs.losses(mixture, others)[0])


def _whole_distances(
    network: Representation, views: Sequence[Subimage], gallery: Gallery, progress: Progress
) -> Array:
    """Measure from the region to whole pictures, which finds those whose subject it is."""
    features = run_tasks(lambda view: view.code(network), views, progress)
    sought = (network.descriptor(one, gallery.channels) for one in features)
    found = [network.scan(one, gallery.matrices[network]) for one in sought]
    return np.asarray(np.min(found, axis=0), np.float64)


def _on_top(rough: Array, rows: Array, better: Array) -> Array:
    """Give some rows better-founded scores, and move all the others below them."""
    if not len(rows):
        return rough
    rest = np.delete(rough, rows).max(initial=-np.inf)
    scores = rough - max(rest - better.min() + 1e-3, 0)
    scores[rows] = better
    return np.asarray(scores)
