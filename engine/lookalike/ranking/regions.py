"""Ranking pictures by whether they contain a region, wherever in them it lies."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from lookalike.errors import ImageError
from lookalike.features.mixtures import QUERY_PATCHES
from lookalike.features.views import View
from lookalike.images.items import Listing
from lookalike.images.patches import spread_patches
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Area
from lookalike.images.sources import read_item
from lookalike.jobs import Progress, run_tasks
from lookalike.mixtures import pairs
from lookalike.mixtures.mixture import mean_log_likelihoods
from lookalike.ranking.cue import Cue
from lookalike.ranking.distance import SHORTLIST, Gallery
from lookalike.ranking.mixture_cues import Divergence

_N_LOOKED_AT = 32
_LIKELIHOOD_WEIGHT, _EVIDENCE_WEIGHT = 0.1, 0.5
# A window of the region's size and a larger one, each with the weight of its sketch.
_WINDOWS = ((1, 2.0), (1.6, 3.0))


class RegionView(NamedTuple):
    """A region, turned and scaled in one way."""

    pixels: Pixels
    mask: Array | None

    def features(self, cue: Cue) -> Array:
        if self.mask is None:
            return cue.extractor.extract(self.pixels)
        return cue.extractor.extract_masked(self.pixels, self.mask)


def region_views(pixels: Pixels, area: Area | None, views: Sequence[View]) -> list[RegionView]:
    part, mask = area.cut(pixels) if area else (pixels, None)
    return [RegionView(v.of(part), None if mask is None else v.turned(mask)) for v in views]


def containment_scores(
    views: Sequence[RegionView],
    gallery: Gallery,
    listing: Listing,
    shown: Array,
    progress: Progress,
) -> Iterator[Array]:
    """Score rows by their stored mixtures, and then again after a look inside the best files.

    The gallery's first two cues are a `Divergence` and a `SketchDistance`.
    """
    cue, sketches, *_ = gallery.distance.weights
    assert isinstance(cue, Divergence)
    matrix, channels = gallery.matrices[cue], gallery.channels
    sought = [{c: c.descriptor(v.features(c), channels) for c in (cue, sketches)} for v in views]
    scores, best_views = np.zeros(len(matrix)), np.zeros(len(matrix), int)
    near = np.arange(len(matrix))
    is_shown = np.isin(near, shown)
    if len(matrix) > 2 * SHORTLIST:
        scores[:] = -np.inf
        for one in sought:
            progress.check()
            np.maximum(scores, -pairs.losses(one[cue], matrix, near)[0], out=scores)
        near = np.argpartition(np.where(is_shown, -scores, np.inf), SHORTLIST)[:SHORTLIST]
    theirs, fits = pairs.unpack(matrix[near]).coefficients(), []
    for view, one in zip(views, sought, strict=True):
        # Minus the nats that a patch loses, against the region's own mixture.
        samples = cue.coordinates(spread_patches(view.pixels, QUERY_PATCHES, view.mask), channels)
        own = pairs.unpack(one[cue][None]).coefficients()
        fits.append(mean_log_likelihoods(samples, theirs) - mean_log_likelihoods(samples, own))
    best_views[near] = np.argmax(fits, axis=0)
    yield (scores := _on_top(scores, near, np.max(fits, axis=0)))

    def look_inside(row: int) -> float:
        one, (height, width, *_) = sought[best_views[row]], views[best_views[row]].pixels.shape
        pixels = gallery.distance.lit(read_item(listing.item_at(row)).pixels)
        evidence, score = cue.likelihood_ratios(pixels, one[cue], matrix[row], channels), 0.0
        for growth, weight in _WINDOWS:
            nats, window = evidence.best_window(growth * height, growth * width)
            local = sketches.describe(pixels[window], channels)[None]
            score -= weight * math.log1p(sketches.distances(one[sketches], local, None)[0])
            score += _EVIDENCE_WEIGHT * nats * (growth == 1)
        return score

    order = np.argsort(-scores, kind="stable")
    first = order[is_shown[order]][:_N_LOOKED_AT]
    with suppress(ImageError):  # with a file out of reach, the first ranking stands
        closer = np.array(list(run_tasks(look_inside, first.tolist(), progress)))
        yield _on_top(scores, first, closer + _LIKELIHOOD_WEIGHT * scores[first])


def _on_top(rough: Array, rows: Array, better: Array) -> Array:
    """Give some rows better-founded scores, and move all the others below them."""
    if not len(rows):
        return rough
    rest = np.delete(rough, rows).max(initial=-np.inf)
    scores = rough - max(rest - better.min() + 1e-3, 0)
    scores[rows] = better
    return np.asarray(scores)
