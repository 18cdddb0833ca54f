"""Search by a part of an image, and the reasons for any hit."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lookalike.collection.items import Item
from lookalike.collection.query import Query
from lookalike.collection.reading import read_working
from lookalike.collection.tables import Rows
from lookalike.errors import ImageError
from lookalike.images.patches import spread_patches
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Area
from lookalike.jobs import Progress, run_tasks
from lookalike.methods.best import SHORTLIST, Best, Gallery, Portrait
from lookalike.methods.locating import Evidence, containment
from lookalike.methods.mpe import QUERY_PATCHES
from lookalike.methods.switches import View
from lookalike.mixtures import pairs
from lookalike.mixtures.mixture import mean_log_likelihoods

_N_LOOKED_AT = 32
_LIKELIHOOD_WEIGHT = 0.1


class Look(NamedTuple):
    """What is sought, in one view."""

    view: View
    shape: tuple[int, ...]
    portrait: Portrait
    samples: Array


@dataclass(frozen=True)
class Explanation:
    """Heat maps from 0 to 1, to be stretched over their pictures."""

    on_hit: Array
    """Where in the hit the query, or its region, is found."""
    on_query: Array
    """What of the query the hit explains."""


@dataclass(frozen=True)
class Sought:
    best: Best
    lit: Pixels
    area: Area | None
    channels: int
    views: list[View]

    @classmethod
    def of(cls, query: Query, best: Best, items: Sequence[Item], has_colour: bool) -> "Sought":
        pixels, area = query.read(items)
        channels = best.channels(pixels.ndim == 3, has_colour)
        return cls(best, best.lit(pixels), area, channels, query.switches.views)

    @cached_property
    def looks(self) -> list[Look]:
        part, mask = self.area.cut(self.lit) if self.area else (self.lit, None)
        looks = []
        for view in self.views:
            pixels, painted = view.of(part), None if mask is None else view.turned(mask)
            patches = spread_patches(pixels, QUERY_PATCHES, painted)
            portrait = self.best.portray(pixels, self.channels, painted)
            samples = self.best.coordinates(patches, self.channels)
            looks.append(Look(view, pixels.shape[:2], portrait, samples))
        return looks

    def fits(self, mixtures: Array) -> Array:
        """(n_views, n_mixtures): minus the nats that a patch loses, against its own mixture."""
        coefficients, fits = pairs.unpack(mixtures).coefficients(), []
        for look in self.looks:
            own = pairs.unpack(look.portrait.mixture[None]).coefficients()
            under = [mean_log_likelihoods(look.samples, each) for each in (coefficients, own)]
            fits.append(under[0] - under[1])
        return np.array(fits)

    def explain(self, hit: Pixels) -> Explanation:
        """Given a hit's working pixels, under the view that suits it best."""
        best, channels, lit = self.best, self.channels, self.best.lit(hit)
        theirs = best.portray(lit, channels).mixture
        look = self.looks[int(self.fits(theirs[None]).argmax())]
        whole = look.view.of(self.lit)
        ours = (best.portray(whole, channels) if self.area else look.portrait).mixture
        found = Evidence.of(best, lit, channels, theirs, look.portrait.mixture)
        explained = Evidence.of(best, whole, channels, ours, theirs)
        window = min(*look.shape, max(lit.shape[:2]) / (4 if self.area else 8))
        on_query = explained.heat(max(whole.shape[:2]) / 8)
        return Explanation(found.heat(window), look.view.turned_back(on_query))


def region_scores(
    sought: Sought, gallery: Gallery, rows: Rows, wanted: Array, progress: Progress
) -> Iterator[Array]:
    """First by the stored mixtures alone, and then with a look inside the best hits' files."""
    scores, views = np.zeros(len(gallery)), np.zeros(len(gallery), int)
    shown, near = np.zeros(len(gallery), bool), np.arange(len(gallery))
    shown[rows.of_items[wanted]] = True
    if len(gallery) > 2 * SHORTLIST:
        scores[:] = -np.inf
        for look in sought.looks:
            progress.check()
            loss = pairs.losses(look.portrait.mixture, gallery.mixtures, near)[0]
            np.maximum(scores, -loss, out=scores)
        near = np.argpartition(np.where(shown, -scores, np.inf), SHORTLIST)[:SHORTLIST]
    fits = sought.fits(gallery.mixtures[near])
    views[near] = fits.argmax(axis=0)
    yield (scores := _on_top(scores, near, fits.max(axis=0)))

    def look_inside(row: int) -> float:
        item, look = rows.item(row), sought.looks[views[row]]
        lit = sought.best.lit(read_working(item, item.layout.max_pixels).pixels)
        own = gallery.mixtures[row]
        return containment(sought.best, look.portrait, look.shape, lit, own, sought.channels)

    order = np.argsort(-scores, kind="stable")
    first = order[shown[order]][:_N_LOOKED_AT]
    with suppress(ImageError):  # with a file out of reach, the first ranking stands
        closer = np.array(list(run_tasks(look_inside, first.tolist(), progress)))
        yield _on_top(scores, first, closer + _LIKELIHOOD_WEIGHT * scores[first])


def _on_top(rough: Array, rows: Array, better: Array) -> Array:
    """These rows get better-founded scores, and all the others are moved below them."""
    if not len(rows):
        return rough
    rest = np.delete(rough, rows).max(initial=-np.inf)
    scores = rough - max(rest - better.min() + 1e-3, 0)
    scores[rows] = better
    return np.asarray(scores)
