"""Why a hit matches a query, as two heat maps."""

from dataclasses import dataclass

import numpy as np

from lookalike.images.items import Listing
from lookalike.images.pixels import Array
from lookalike.images.sources import Source, read_query
from lookalike.jobs import serial_blas
from lookalike.ranking.distance import Distance
from lookalike.ranking.regions import region_views
from lookalike.search.query import Query


@dataclass(frozen=True)
class Explanation:
    """Heat maps from 0 to 1, to be stretched over their pictures."""

    on_hit: Array
    """Where in the hit the query, or its region, is found."""
    on_query: Array
    """What of the query the hit explains."""


@serial_blas()
def explain(distance: Distance, listing: Listing, query: Query, hit: Source) -> Explanation:
    """Map the first cue's evidence, under the view of the query that is nearest to the hit."""
    (pixels, area), views = query.read(listing.items), query.switches.views
    channels = distance.channels(pixels.ndim == 3, listing.rows.has_colour)
    ours, theirs = distance.lit(pixels), distance.lit(read_query(hit, listing.items).pixels)
    cue, parts = next(iter(distance.weights)), region_views(ours, area, views)
    sought, found = [part.features(cue) for part in parts], cue.extractor.extract(theirs)
    matrix = cue.pack([found], channels)
    best = int(
        np.argmin([cue.distances(cue.descriptor(f, channels), matrix, None) for f in sought])
    )
    whole = views[best].of(ours)
    own = cue.extractor.extract(whole) if area else sought[best]
    window = min(*parts[best].pixels.shape[:2], max(theirs.shape[:2]) / (4 if area else 8))
    on_query = cue.evidence(found, whole, own, channels).heat(max(whole.shape[:2]) / 8)
    on_hit = cue.evidence(sought[best], theirs, found, channels).heat(window)
    return Explanation(on_hit, views[best].turned_back(on_query))
