"""The one path that every query takes, whatever its method."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from lookalike.errors import ImageError, LookalikeError
from lookalike.features.views import View
from lookalike.images.items import Item, Listing, within
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, serial_blas
from lookalike.ranking.distance import Descriptors
from lookalike.ranking.methods import Option, require_option
from lookalike.ranking.regions import containment_scores, region_views
from lookalike.ranking.rerankers import Example, Neighbourhood, Scores
from lookalike.search.query import Query
from lookalike.search.ranking import Ranking
from lookalike.search.searcher import Searcher

# Reduced pictures triple the models. In a larger collection the query is enlarged instead.
MOST_REDUCED = 30_000


def rankings(
    searcher: Searcher, listing: Listing, query: Query, progress: Progress
) -> Iterator[Ranking]:
    """Read, describe, shortlist, score, combine, re-rank and filter. The last ranking is the best.

    The query's own items are left out.
    """
    items, of_items = listing.items, listing.rows.of_items
    places = map(listing.place, (query.image, *query.more, *query.less))
    left_out, wanted = [place for place in places if place is not None], _passing(items, query)
    wanted[left_out] = False
    neighbourhood = searcher.neighbourhood  # one that arrives during the scoring comes too late
    compare = partial(_compare, searcher, listing, query.switches.views, progress)
    with serial_blas():
        more, less = ([compare(Query(one)) for one in each] for each in (query.more, query.less))
        if query.region is not None and Option.CONTAINMENT in searcher.method.options:
            comparisons = _locate(searcher, listing, query, of_items[wanted], progress)
        else:
            comparisons = iter([compare(query)])
        for found in comparisons:
            values, shown = -found.distances.astype(np.float64), of_items[wanted]
            scores = Scores(values, found, more, less, shown, neighbourhood or Neighbourhood())
            for reranker in searcher.method.rerankers:
                scores = reranker.rerank(scores)
            ranking = Ranking.of(items, scores.values[of_items], left_out).only(wanted)
            yield replace(ranking, close=scores.close, provisional=neighbourhood is None)


def _passing(items: Sequence[Item], query: Query) -> Array:
    if query.label is None and not query.folder:
        return np.ones(len(items), bool)
    if not any(passing := within(items, query.label, query.folder)):
        example = next((item for item in items if item.label), items[0])
        raise LookalikeError(
            "No image has that label or lies in that sub-folder. For example, "
            f"{example.id} has the label {example.label}."
        )
    return np.array(passing)


def _compare(
    searcher: Searcher, listing: Listing, views: list[View], progress: Progress, example: Query
) -> Example:
    """Measure from the nearest of an example's views to every row."""
    # Enlarging the query cannot bring back its detail, so the pictures are reduced instead.
    tried: dict[float, list[View]] = defaultdict(list)
    for view in views:
        factor = view.scale if view.scale > 1 and len(listing.rows) <= MOST_REDUCED else 1
        tried[factor].append(replace(view, scale=view.scale / factor))
    described, channels = _describe(searcher, listing, example, tried[1], progress)
    galleries = searcher.galleries(listing, channels, progress, list(tried))
    found = [
        gallery.nearest_view([described[view] for view in each])
        for gallery, each in zip(galleries, tried.values(), strict=True)
    ]
    distances = reduce(np.minimum, (distances for distances, _ in found))
    scored, place = reduce(np.union1d, (rows for _, rows in found)), listing.place(example.image)
    own = [] if place is None else [int(listing.rows.of_items[place])]
    unscaled = [described[view] for view in views if view.scale == 1]
    return Example(distances, scored[~np.isin(scored, own)], own, unscaled, galleries[0])


def _describe(
    searcher: Searcher, listing: Listing, example: Query, views: list[View], progress: Progress
) -> tuple[dict[View, Descriptors], int]:
    """Describe each view for every cue, and say how many channels are compared."""
    distance, item = searcher.distance, example.image
    stored: tuple[dict[View, Descriptors], int] | None = None
    if isinstance(item, Item) and example.region is None and len(views) == 1:
        features = {c: searcher.store.find(distance.extractor(c), item) for c in searcher.cues}
        channels = distance.channels(item.picture.colour, listing.rows.has_colour)
        known = {c: c.descriptor(f, channels) for c, f in features.items() if f is not None}
        stored = ({View(): known}, channels) if len(known) == len(features) else None
    if stored and not any(cue.needs_pixels for cue in searcher.cues):
        return stored
    try:
        pixels, area = example.read(listing.items)
    except ImageError:
        if stored is None:
            raise
        return stored
    if area is not None and area.mask is not None:
        require_option(example.method, Option.CONTAINMENT, "A painted region works")
    channels = distance.channels(pixels.ndim == 3, listing.rows.has_colour)
    described: dict[View, Descriptors] = {}
    for view in views:
        progress.check()
        lit, box = distance.lit(seen := view.of(pixels)), area.box if area else None
        described[view] = {
            cue: cue.describe(lit if distance.evens(cue) else seen, channels, box)
            for cue in searcher.cues
        }
    return described, channels


def _locate(
    searcher: Searcher, listing: Listing, query: Query, shown: Array, progress: Progress
) -> Iterator[Example]:
    pixels, area = query.read(listing.items)
    channels = searcher.distance.channels(pixels.ndim == 3, listing.rows.has_colour)
    views = region_views(searcher.distance.lit(pixels), area, query.switches.views)
    [gallery] = searcher.galleries(listing, channels, progress)
    for scores in containment_scores(views, gallery, listing, shown, progress):
        yield Example(-scores, shown, [], [], gallery)
