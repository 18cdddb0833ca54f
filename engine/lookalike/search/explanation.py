"""Why a hit matches a query: two heat maps, and what each cue gave."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.items.listing import Listing
from lookalike.items.sources import Source, read_query
from lookalike.jobs import Progress, serial_blas
from lookalike.neighbours.distance import Distance
from lookalike.representations.evidence import Subimage, parts_of
from lookalike.representations.representation import Representation
from lookalike.search.magnification import views_for_hit
from lookalike.search.query import Query
from lookalike.search.searcher import Searcher

_N_TYPICAL = 200


@dataclass(frozen=True)
class Explanation:
    """Heat maps from 0 to 1, to be stretched over their pictures."""

    on_hit: Array
    """Where in the hit the query, or its region, is found."""
    on_query: Array
    """What of the query the hit explains."""
    shares: dict[str, float]
    """How much of the hit's lead over a typical picture each cue gave, by title. They add to 1."""


@serial_blas()
def explain(
    searcher: Searcher, listing: Listing, query: Query, hit: Source, progress: Progress
) -> Explanation:
    """Explain a hit under the view of the query that is nearest to it."""
    distance, views = searcher.distance, views_for_hit(query, listing, hit)
    pixels, area = query.read(listing)
    channels = distance.channels(pixels.ndim == 3, listing.rows.has_colour)
    ours, theirs = distance.lit(pixels), Subimage(distance.lit(read_query(hit, listing).pixels))
    parts, first = parts_of(ours, area, views), distance.cues[0]
    whole_query = None if area or views[0].scale != 1 else query.image
    for source, part in ((hit, theirs), (whole_query, parts[0])):
        if isinstance(source, Item):
            part.known.update(_stored_codes(searcher, source))

    def measure(cue: Representation, part: Subimage, matrix: Array) -> Array:
        progress.check()
        return cue.distances(cue.descriptor(part.code(cue), channels), matrix)

    packed = {cue: cue.pack([theirs.code(cue)], channels) for cue in distance.cues}
    best = int(np.argmin([measure(first, part, packed[first]) for part in parts]))
    sought = parts[best]
    whole = Subimage(views[best].of(ours)) if area else sought
    window = min(*sought.pixels.shape[:2], max(theirs.pixels.shape[:2]) / (4 if area else 8))
    weights = {first: 1.0}
    if distance.summed and distance.multiplied:
        weights = {first: 1 - distance.exponent, distance.multiplied: distance.exponent}

    def heat(sought: Subimage, picture: Subimage, window: float) -> Array:
        progress.check()
        maps = (
            w * cue.evidence(sought, picture, channels).heat(window) for cue, w in weights.items()
        )
        return np.asarray(sum(maps), np.float32).clip(0, 1)

    shares = {first.cue_title: 1.0}
    if len(distance.cues) > 1:
        [gallery] = searcher.galleries(listing, channels, progress)
        rows = np.arange(0, len(gallery), len(gallery) // _N_TYPICAL + 1)
        found = {cue: measure(cue, sought, packed[cue]) for cue in distance.cues}
        typical = {
            c: np.median(measure(c, sought, gallery.matrices[c][rows]), keepdims=True)
            for c in found
        }
        shares = _shares(distance, found, typical)
    on_query = heat(theirs, whole, max(whole.pixels.shape[:2]) / 8)
    return Explanation(heat(sought, theirs, window), views[best].turned_back(on_query), shares)


def _stored_codes(searcher: Searcher, item: Item) -> dict[str, Array]:
    """Look up what the store has of an item's codes, by their cues' keys."""
    distance = searcher.distance
    found = {cue.key: searcher.store.find(distance.stored(cue), item) for cue in distance.cues}
    return {key: code for key, code in found.items() if code is not None}


def _shares(
    distance: Distance,
    found: Mapping[Representation, Array],
    typical: Mapping[Representation, Array],
) -> dict[str, float]:
    """Share out the fall in log distance, as Shapley's value does: over every order of the cues."""
    gains = dict.fromkeys(found, 0.0)
    for order in permutations(found):
        now = dict(typical)
        for cue in order:
            before, now[cue] = distance.combine(now), found[cue]
            gains[cue] += math.log((before.item() + 1e-6) / (distance.combine(now).item() + 1e-6))
    leads = np.clip(list(gains.values()), 1e-12, None)
    return {
        cue.cue_title: float(lead / leads.sum()) for cue, lead in zip(gains, leads, strict=True)
    }
