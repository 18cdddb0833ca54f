"""Comparing two aligned images by thumbnails and, if those could be copies, by their files."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.colour import drop_absent_colour
from lookalike.images.pixels import Pixels, area_factor, rescale
from lookalike.images.registration.alignment import Alignment
from lookalike.io.encode import decode_thumbnail, encode_thumbnail
from lookalike.items.item import Item
from lookalike.items.sources import Source
from lookalike.organising.copies.alterations import Alteration, combined, done_to
from lookalike.organising.copies.differences import Difference, Version, difference
from lookalike.organising.copies.framing import is_distorted
from lookalike.organising.copies.quantisation import (
    FINE_STEP,
    LOSSY_STEP,
    THUMBNAIL_STEP,
    past_step,
    stated_step,
)

_WORTH_COMPARING, _SIMILAR = 0.75, 0.95  # the agreement of two icons' detail
_MOST_PIXELS = 1_000_000  # at which the figures on a page can be told apart
NO_THUMBNAIL = np.zeros((8, 8), np.uint8)


class Comparison(NamedTuple):
    is_similar: bool
    as_copies: Difference | None = None
    """How the two differ, if they are copies."""
    steps: Sequence[float] = ()
    """The step of each one's compression, if they are."""


class Preview(NamedTuple):
    """What is known of an image without decoding an item's file."""

    thumbnail: Pixels
    size: tuple[int, int]
    step: float
    """The step of compression that its file states."""


def previews(collection: Collection, sources: Sequence[Source]) -> list[Preview]:
    """Look up items' previews, and make those of other images."""
    stored = dict(collection.thumbnails([one for one in sources if isinstance(one, Item)]))

    def preview(source: Source) -> Preview:
        if isinstance(source, Item):
            return Preview(
                stored.get(source, NO_THUMBNAIL), _size(source), stated_step(source.path)
            )
        decoded = collection.decode(source, _MOST_PIXELS)
        thumbnail = decode_thumbnail(encode_thumbnail(drop_absent_colour(decoded.pixels)))
        step = 0 if isinstance(source, np.ndarray) else stated_step(Path(source))
        return Preview(thumbnail, (decoded.height, decoded.width), step)

    return list(map(preview, sources))


def _size(item: Item) -> tuple[int, int]:
    return item.picture.height, item.picture.width


def compare(
    collection: Collection, one: Source, other: Item, aligned: Alignment | None
) -> Comparison:
    """Say whether two images are copies, or similar shots. A lost file raises `ImageError`."""
    if aligned is None or aligned.agreement < _WORTH_COMPARING:
        return Comparison(False)
    if isinstance(one, Item) and is_distorted(aligned.matrix, (_size(one), _size(other))):
        return Comparison(aligned.agreement > _SIMILAR)
    pair = previews(collection, (one, other))
    steps, reductions = [p.step for p in pair], [len(p.thumbnail) / p.size[0] for p in pair]
    is_final = min(reductions) > 0.55 and any(steps)  # small JPEGs hold little more than these
    least = FINE_STEP if is_final else LOSSY_STEP
    ours, theirs = (
        Version(p.thumbnail, p.size, math.hypot(max(p.step, least) * reduction, THUMBNAIL_STEP))
        for p, reduction in zip(pair, reductions, strict=True)
    )
    found = difference(ours, theirs, aligned.matrix)
    if found and not is_final:
        ours, steps[0] = _read(collection, one, steps[0])
        theirs, steps[1] = _read(collection, other, steps[1])
        found = difference(ours, theirs, found.matrix)
    if found is None:
        return Comparison(aligned.agreement > _SIMILAR)
    edits = found.edits
    if max(steps) > 1.2 * min(steps):
        edits = combined(edits, done_to(steps[1] > steps[0], Alteration.RECOMPRESSED))
    return Comparison(True, found._replace(edits=edits), steps)


def _read(collection: Collection, source: Source, step: float) -> tuple[Version, float]:
    """Read a file to compare, and give the coarsest `step` that its pixels have been through."""
    decoded = collection.decode(source, _MOST_PIXELS)
    if len(decoded.pixels) == decoded.height:
        step = max(step, past_step(decoded.pixels))
    pixels = drop_absent_colour(decoded.pixels)
    pixels = rescale(pixels, area_factor(pixels.shape, _MOST_PIXELS))
    allowed = max(step, FINE_STEP) * len(pixels) / decoded.height if step else 0
    return Version(pixels, (decoded.height, decoded.width), allowed), step
