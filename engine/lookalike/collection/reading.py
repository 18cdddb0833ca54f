"""The pixels of items and of outside images."""

import os
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from lookalike.collection.items import Item
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.decode import Decoded, decode
from lookalike.images.layout import Layout, working_copy
from lookalike.images.pixels import Array, Pixels, from_array
from lookalike.jobs import Progress, run_tasks

Result = TypeVar("Result")
Source: TypeAlias = Item | str | os.PathLike[str] | Array
"""An image as callers give it: an item, a path, or an array on a 0..255 scale."""


def read_source(source: Source, enough_pixels: int) -> Decoded:
    """Upright, and at full size unless a smaller one with `enough_pixels` is quicker."""
    if isinstance(source, Item):
        image = source.layout.decode(source.path, pixels_per_tile=enough_pixels)
        return source.layout.tile(image, source.picture.tile)
    if isinstance(source, np.ndarray):
        pixels = from_array(source)
        return Decoded(pixels, pixels.shape[0], pixels.shape[1])
    if isinstance(source, str | os.PathLike):
        return decode(Path(source), enough_pixels=enough_pixels)
    raise LookalikeError(f"An image is an Item, a path or an array, not {type(source).__name__}.")


def read_alike(
    source: Source, items: Sequence[Item], enough_pixels: int, *, crop: bool = True
) -> Decoded:
    """Under these items' settings. Only an image of the size of their files has their margin."""
    if isinstance(source, Item) or not items:
        return read_source(source, enough_pixels)
    layout = items[0].layout
    if isinstance(source, str | os.PathLike):
        image = layout.whole(Path(source), enough_pixels)
    else:
        image = read_source(source, enough_pixels)
    (height, width), (rows, columns) = layout.inner_shape(image), layout.tiles
    shapes = ((item.picture.height, item.picture.width) for item in items)
    if crop and any(layout.margin) and (height // rows, width // columns) in shapes:
        image = layout.cropped(image)
    return layout.levelled(image)


def read_query(query: Source, items: Sequence[Item], *, crop: bool = True) -> Decoded:
    """The query, at the scale of the items that it will be compared with."""
    layout = items[0].layout if items else Layout()
    if isinstance(query, Item) or not items:
        return read_working(query, layout.max_pixels)
    image = read_alike(query, items, layout.n_tiles * layout.max_pixels, crop=crop)
    # Tiles keep more of their detail than a whole image would, and so must the query.
    some = items[:: len(items) // 256 + 1]
    typical = statistics.median(item.picture.height * item.picture.width for item in some)
    tiles_worth = min(max(image.height * image.width / typical, 1), layout.n_tiles)
    return _working(query, image, round(layout.max_pixels * tiles_worth))


def read_working(source: Source, max_pixels: int) -> Decoded:
    """As it is modelled."""
    return _working(source, read_source(source, max_pixels), max_pixels)


def _working(source: Source, image: Decoded, max_pixels: int) -> Decoded:
    try:
        return working_copy(image, max_pixels)
    except ImageError as error:
        name = str(source) if isinstance(source, str | os.PathLike) else None
        raise ImageError(error.reason, name) from None


def map_items(
    function: Callable[[Item, Pixels], Result], items: Iterable[Item], progress: Progress
) -> Iterator[Result]:
    """Apply a function to each item and its working pixels, on the pool. Tiles share a read."""

    def task(tiles: list[Item]) -> list[Result]:
        layout = tiles[0].layout
        image = layout.decode(tiles[0].path)
        return [function(t, layout.picture(image, t.picture.tile).pixels) for t in tiles]

    files = (list(tiles) for _, tiles in groupby(items, lambda item: item.path))
    try:
        for results in run_tasks(task, files, progress):
            yield from results
    except ImageError as error:
        remedy = "It was indexed earlier: connect its drive, or look for changes in the folder."
        raise LookalikeError(f"{error} {remedy}") from error


def map_pixels(
    function: Callable[[Pixels], Result], items: Iterable[Item], progress: Progress
) -> Iterator[Result]:
    return map_items(lambda _, pixels: function(pixels), items, progress)
