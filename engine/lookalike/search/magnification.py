"""Comparing pictures at one physical scale, where the sizes of their pixels are known."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.items.listing import Listing
from lookalike.neighbours.gallery import Gallery
from lookalike.representations.augmentations import View
from lookalike.search.methods import Capability, find_method
from lookalike.search.query import Query

MOST_ZOOM = 4
"""Pictures that are further apart in magnification share no detail, and are taken this far."""
_STEPS_IN_AN_OCTAVE = 4
_MOST_TRIED = 5

Zooms = dict[float, Array | None]
"""What a query must be enlarged by, each with a mask of the rows that need it, or None for all."""


def _wanted(query: Query) -> bool:
    return query.same_scale and Capability.INVARIANCES in find_method(query.method).capabilities


def zooms_for(query: Query, listing: Listing) -> Zooms:
    """Group the rows by their magnification beside the query's. An unknown one counts as equal."""
    if not _wanted(query) or np.isnan(sizes := listing.working_pixel_sizes).all():
        return {1: None}
    if isinstance(item := query.image, Item) and not os.path.exists(item.path):
        return {1: None}  # its stored features still serve
    size = query.working_pixel_size(listing)
    ratios = np.nan_to_num((size or np.nan) / sizes, nan=1).clip(1 / MOST_ZOOM, MOST_ZOOM)
    steps = np.rint(np.log2(ratios) * _STEPS_IN_AN_OCTAVE)
    groups = {step: steps == step for step in np.unique(steps)}
    return {
        float(np.median(ratios[rows])) if step else 1: rows if len(groups) > 1 else None
        for step, rows in groups.items()
    }


def zoomed(views: Sequence[View], zoom: float) -> list[View]:
    return [replace(view, scale=view.scale * zoom) for view in views]


def at_zoom(gallery: Gallery, zoom: float) -> Gallery:
    """Give the network less say over a close-up, whose missing surroundings cannot be supplied."""
    if zoom >= 1 or not gallery.distance.summed:
        return gallery
    weight = gallery.distance.exponent * zoom**0.5
    return replace(gallery, distance=replace(gallery.distance, exponent=weight))


def views_for_region(query: Query, listing: Listing) -> list[View]:
    """Try a region at the commonest magnifications, since it is sought inside every picture."""
    counts = {z: 0 if rows is None else rows.sum() for z, rows in zooms_for(query, listing).items()}
    common = sorted(counts, key=lambda zoom: -counts[zoom])[:_MOST_TRIED]
    return [view for zoom in common for view in zoomed(query.invariances.views, zoom)]


def views_for_hit(query: Query, listing: Listing, hit: object) -> list[View]:
    """Return the views in which the query was compared with one of the items."""
    if (place := listing.place(hit)) is None:
        return query.invariances.views
    row, zooms = listing.rows.of_items[place], zooms_for(query, listing)
    return zoomed(
        query.invariances.views, next(z for z, rows in zooms.items() if rows is None or rows[row])
    )
