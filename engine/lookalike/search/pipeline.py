"""The one path that every query takes, whatever its method."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, product

import numpy as np

from lookalike.errors import ImageError, LookalikeError
from lookalike.images.pixels import Array
from lookalike.images.regions import Box
from lookalike.items.inventory import Rows
from lookalike.items.item import Item
from lookalike.items.listing import Listing
from lookalike.jobs import Progress, run_tasks, serial_blas
from lookalike.neighbours.distance import Descriptors
from lookalike.representations.augmentations import View
from lookalike.representations.evidence import parts_of
from lookalike.representations.representation import Representation
from lookalike.search.copies import copies_first
from lookalike.search.magnification import at_zoom, views_for_region, zoomed, zooms_for
from lookalike.search.methods import Capability, require_capability
from lookalike.search.query import Query
from lookalike.search.ranking import Ranking
from lookalike.search.regions import containment_scores
from lookalike.search.rerankers import Example, Neighbourhood, Scores, apply_feedback, diffuse
from lookalike.search.searcher import Searcher
from lookalike.search.words import with_words, word_scores

# Reduced pictures triple the models. In a larger collection the query is enlarged instead.
MOST_REDUCED = 30_000


def rankings(
    searcher: Searcher, listing: Listing, query: Query, progress: Progress
) -> Iterator[Ranking]:
    """Read, describe, shortlist, score, combine, re-rank and filter. The last ranking is the best.

    The query's own items are left out.
    """
    of_items = listing.rows.of_items
    places = map(listing.place, (query.image, *query.more, *query.less))
    left_out = [place for place in places if place is not None]
    wanted = _passing(listing, query)
    wanted[left_out] = False
    neighbourhood = searcher.neighbourhood  # one that arrives during the scoring comes too late
    compare = partial(_compare, searcher, listing, query.invariances.views, progress)
    with serial_blas():
        fit = word_scores(searcher, listing, query.words, progress) if query.words else None
        more, less = (
            [compare(Query(one, method=query.method, same_scale=query.same_scale)) for one in each]
            for each in (query.more, query.less)
        )
        shown = of_items[wanted]
        cues = searcher.distance.cues if query.image is not None or more or less else ()

        def ranked(values: Array, boxes: Mapping[int, Box] | None = None) -> Ranking:
            return Ranking(
                listing,
                values[of_items],
                left_out,
                wanted,
                provisional=neighbourhood is None,
                cues=cues,
                boxes=_by_place(boxes, of_items) if boxes else {},
            )

        examples: Iterable[Example]
        if query.region is not None and Capability.CONTAINMENT in searcher.method.capabilities:
            examples = _locate(searcher, listing, query, shown, progress)
        elif query.image is not None or more:
            examples = [more.pop(0) if query.image is None else compare(query)]
        else:
            assert fit is not None
            yield ranked(with_words(fit, None, [-one.distances for one in less]))
            return
        for found in examples:
            values = -found.distances.astype(np.float64)
            scores = Scores(values, found, more, less, shown, neighbourhood or Neighbourhood())
            scores = apply_feedback(scores)
            if searcher.reranks:
                scores = copies_first(diffuse(scores))
            if fit is None:
                yield _divided(ranked(scores.values, found.boxes), scores, listing.rows)
            else:
                yield ranked(with_words(fit, scores.values, []), found.boxes)


def _by_place(boxes: Mapping[int, Box], rows_of_items: Array) -> dict[int, Box]:
    places = np.flatnonzero(np.isin(rows_of_items, list(boxes)))
    return {place: boxes[int(rows_of_items[place])] for place in places.tolist()}


def _divided(ranking: Ranking, scores: Scores, rows: Rows) -> Ranking:
    """Note in a ranking where the likely copies end, and where the look-alikes do."""

    def n_items(some: Iterable[int]) -> int:
        distinct, own = list(set(some)), rows.of_items[list(set(ranking.left_out))]
        return int(rows.counts[distinct].sum() - np.isin(own, distinct).sum())

    close_rank = None
    if not scores.close:
        close_rank = 0
    elif scores.close_rows is not None:
        close_rank = n_items([*scores.near_copies, *scores.close_rows.tolist()])
    return replace(
        ranking,
        close=scores.close,
        close_rank=close_rank,
        near_copy_rank=n_items(scores.near_copies),
    )


def _passing(listing: Listing, query: Query) -> Array:
    """Mark the items that pass a query's filters, or raise an error if none does."""
    if not (passing := listing.within(query.label, query.folder)).any():
        example = listing[int(listing.labels.astype(bool).argmax())]
        raise LookalikeError(
            "No image has that label or lies in that sub-folder. For example, "
            f"{example.id} has the label {example.label}."
        )
    return passing


def _compare(
    searcher: Searcher, listing: Listing, views: list[View], progress: Progress, example: Query
) -> Example:
    """Measure from the nearest of an example's views to every row."""
    zooms = zooms_for(example, listing)
    tried: dict[tuple[float, float], list[View]] = defaultdict(list)  # by zoom and by reduction
    for zoom in zooms:
        for view in zoomed(views, zoom):
            factor = _reduction(view.scale) if len(listing.rows) <= MOST_REDUCED else 1
            tried[zoom, factor].append(
                replace(view, scale=round(view.scale / factor, 9), field=1 / max(zoom, 1))
            )
    unscaled = [view for view in views if view.scale == 1]
    needed = list(dict.fromkeys(chain(unscaled, *tried.values())))
    described, channels = _describe(searcher, listing, example, needed, progress)
    factors = sorted({1, *(factor for _, factor in tried)})
    galleries = dict(
        zip(factors, searcher.galleries(listing, channels, progress, factors), strict=True)
    )
    found = [
        at_zoom(galleries[factor], zoom).nearest_view(
            [described[view] for view in each], zooms[zoom], searcher.neighbours
        )
        for (zoom, factor), each in tried.items()
    ]
    distances = reduce(np.minimum, (distances for distances, _ in found))
    scored, place = reduce(np.union1d, (rows for _, rows in found)), listing.place(example.image)
    own = [] if place is None else [int(listing.rows.of_items[place])]
    others = scored[scored != own[0]] if own else scored
    return Example(distances, others, own, [described[view] for view in unscaled], galleries[1])


def _reduction(scale: float) -> float:
    """Say by how much to reduce the pictures, in half octaves, in place of enlarging a query.

    Enlarging cannot bring back its detail. What is left over is a slight reduction of the query.
    """
    return float(2 ** (math.ceil(2 * math.log2(scale) - 0.1) / 2)) if scale > 1 else 1


def _describe(
    searcher: Searcher, listing: Listing, example: Query, views: list[View], progress: Progress
) -> tuple[dict[View, Descriptors], int]:
    """Describe each view for every cue, and say how many channels are compared."""
    distance, item, cues = searcher.distance, example.image, searcher.cues

    def from_store() -> tuple[dict[View, Descriptors], int] | None:
        if not isinstance(item, Item) or example.region is not None or len(views) > 1:
            return None
        features = {cue: searcher.store.find(distance.stored(cue), item) for cue in cues}
        channels = distance.channels(item.picture.colour, listing.rows.has_colour)
        known = {c: c.descriptor(f, channels) for c, f in features.items() if f is not None}
        return ({View(): known}, channels) if len(known) == len(cues) else None

    if not any(cue.needs_pixels for cue in cues) and (stored := from_store()):
        return stored
    try:
        pixels, area = example.read(listing)
    except ImageError:
        if stored := from_store():
            return stored
        raise
    if area is not None and area.mask is not None:
        require_capability(example.method, Capability.CONTAINMENT, "A painted region works")
    channels = distance.channels(pixels.ndim == 3, listing.rows.has_colour)

    def as_seen_by(cue: Representation, view: View) -> View:
        """A cue that resizes every picture tells magnification only by how much is in view."""
        return replace(view, scale=1) if cue.ignores_size else replace(view, field=1)

    def describe(view: View) -> Descriptors:
        progress.check()
        lit, box = distance.lit(seen := view.of(pixels)), area.box if area else None
        return {
            c: c.describe(lit if distance.evens(c) else seen, channels, box) for c in work[view]
        }

    work: dict[View, set[Representation]] = defaultdict(set)
    for view, cue in product(views, cues):
        work[as_seen_by(cue, view)].add(cue)
    is_worth_spreading = len(work) > 1 and any(cue.is_slow for cue in cues)
    made = run_tasks(describe, work, progress) if is_worth_spreading else map(describe, work)
    found = dict(zip(work, made, strict=True))
    described: dict[View, Descriptors] = {
        view: {cue: found[as_seen_by(cue, view)][cue] for cue in cues} for view in views
    }
    return described, channels


def _locate(
    searcher: Searcher, listing: Listing, query: Query, shown: Array, progress: Progress
) -> Iterator[Example]:
    """Seek a query's region inside the pictures, and yield ever better distances."""
    pixels, area = query.read(listing)
    channels = searcher.distance.channels(pixels.ndim == 3, listing.rows.has_colour)
    views = parts_of(searcher.distance.lit(pixels), area, views_for_region(query, listing))
    [gallery] = searcher.galleries(listing, channels, progress)
    for scores, boxes in containment_scores(views, gallery, listing, shown, progress):
        yield Example(-scores, shown, [], [], gallery, boxes)
