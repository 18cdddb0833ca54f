"""The pixels of items and of outside images."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from lookalike.collection.items import Item
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.decode import Decoded, decode
from lookalike.images.layout import working_copy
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


def read_working(source: Source, max_pixels: int) -> Decoded:
    """As it is modelled."""
    image = read_source(source, max_pixels)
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
