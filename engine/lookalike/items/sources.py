"""The pixels of items and of outside images."""

import hashlib
import os
import statistics
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np

from lookalike.errors import ImageError, LookalikeError
from lookalike.images.pixels import Array
from lookalike.io.decode import DecodedImage, decode, reason_for
from lookalike.io.develop import from_array
from lookalike.io.reading import Reading
from lookalike.items.item import Item
from lookalike.items.layout import NO_MARGIN, Layout, working_copy

Source: TypeAlias = Item | str | os.PathLike[str] | Array
"""An image as callers give it: an item, a path, or an array on a 0..255 scale."""
CHANGING = "it changed while it was being read"


class SizedArray(np.ndarray):
    """The pixels of an outside image that a saved search has kept, with the width of one."""

    pixel_size: float | None = None


@contextmanager
def digested(path: Path) -> Iterator[tuple[BinaryIO, str]]:
    """Open a file, and give the digest of the very bytes that will be read from it."""
    try:
        with path.open("rb") as file:
            before = os.fstat(file.fileno())
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:32]
            file.seek(0)
            yield file, digest
            after = os.fstat(file.fileno())
    except OSError as error:
        raise ImageError(reason_for(error), str(path)) from error
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        raise ImageError(CHANGING, str(path))


@contextmanager
def opened_unchanged(item: Item) -> Iterator[BinaryIO]:
    """Open an item's file, and refuse if its path holds another picture by now."""
    with digested(item.path) as (file, digest):
        if digest != item.picture.digest:
            raise ImageError("it has changed since it was indexed", str(item.path))
        yield file


def read_item(item: Item) -> DecodedImage:
    """Read an item as it is modelled, unless its file has changed."""
    with opened_unchanged(item) as file:
        return item.layout.picture(item.layout.decode(file, item.page), item.picture.tile)


def read_source(source: Source, enough_pixels: int) -> DecodedImage:
    """Read an image upright, at full size unless a smaller one with `enough_pixels` is quicker."""
    if isinstance(source, Item):
        image = source.layout.decode(source.path, source.page, pixels_per_tile=enough_pixels)
        return source.layout.tile(image, source.picture.tile)
    if isinstance(source, np.ndarray):
        pixels = from_array(np.asarray(source))
        reading = Reading(pixel_size=source.pixel_size if isinstance(source, SizedArray) else None)
        return DecodedImage(pixels, pixels.shape[0], pixels.shape[1], reading=reading)
    if isinstance(source, str | os.PathLike):
        return decode(Path(source), enough_pixels=enough_pixels)
    raise LookalikeError(f"An image is an Item, a path or an array, not {type(source).__name__}.")


def read_alike(
    source: Source, items: Sequence[Item], enough_pixels: int, *, crop: bool = True
) -> DecodedImage:
    """Read an image under these items' settings. Only one of their size loses their margin."""
    if isinstance(source, Item) or not items:
        return read_source(source, enough_pixels)
    layout = items[0].layout
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    image = layout.whole(path, enough_pixels) if path else read_source(source, enough_pixels)
    (height, width), (rows, columns) = layout.inner_shape(image), layout.tiles
    shapes = ((item.picture.height, item.picture.width) for item in items)
    if any(layout.margin) and (height // rows, width // columns) not in shapes:
        layout = replace(layout, margin=NO_MARGIN)
        if path and image.reading.bulks:  # the margin had a say in its range
            image = layout.whole(path, enough_pixels)
    return layout.levelled(layout.cropped(image) if crop else image)


def read_query(query: Source, items: Sequence[Item], *, crop: bool = True) -> DecodedImage:
    """Read a query at the scale of the items that it will be compared with."""
    if isinstance(query, Item):
        return read_item(query)
    layout = items[0].layout if items else Layout()
    image = read_alike(query, items, layout.n_tiles * layout.max_pixels, crop=crop)
    # Tiles keep more of their detail than a whole image would, and so must the query.
    some = items[:: len(items) // 256 + 1]
    typical = (
        statistics.median(item.picture.height * item.picture.width for item in some) if some else 1
    )
    tiles_worth = min(max(image.height * image.width / typical, 1), layout.n_tiles)
    try:
        return working_copy(image, round(layout.max_pixels * tiles_worth))
    except ImageError as error:
        name = str(query) if isinstance(query, str | os.PathLike) else None
        raise ImageError(error.reason, name) from None
