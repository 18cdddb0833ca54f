"""The one task that reads a file and runs representations on it. Any executor can run it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lookalike.errors import ImageError
from lookalike.images.pixels import Array, Pixels
from lookalike.io.bars import find_bars
from lookalike.io.decode import DecodedImage, reason_for
from lookalike.items.item import PictureRecord
from lookalike.items.layout import MAX_TILES, Layout
from lookalike.items.sources import digested
from lookalike.jobs import serial_blas
from lookalike.representations.representation import Representation


class FeatureRequest(NamedTuple):
    """What is wanted of the pictures that one file is known to hold."""

    path: Path
    layout: Layout
    representations: Mapping[PictureRecord, Sequence[Representation]]


class IndexRequest(NamedTuple):
    """A file whose pictures are all to be found and described."""

    path: Path
    layout: Layout
    representations: Sequence[Representation]


@dataclass
class Extraction:
    """What came of a request. The digest is of the bytes that were read, whatever was expected."""

    path: Path
    digest: str = ""
    pictures: list[PictureRecord] = field(default_factory=list)
    """Those that indexing found."""
    features: dict[tuple[str, str], Array] = field(default_factory=dict)
    """By the representation's key and the picture's."""
    problem: str | None = None

    def describe(self, key: str, pixels: Pixels, representations: Sequence[Representation]) -> None:
        self.features |= {(one.key, key): one.encode(pixels) for one in representations}


@serial_blas()
def extract_file(request: FeatureRequest | IndexRequest) -> Extraction:
    """Run one request. A file that cannot be used gives a result with a `problem`."""
    try:
        with digested(request.path) as (file, digest):
            result = Extraction(request.path, digest)
            if isinstance(request, IndexRequest):
                _index(request, file, result)
            else:
                _describe(request, file, result)
    except (ImageError, MemoryError) as error:
        return Extraction(request.path, problem=reason_for(error))
    return result


def _describe(request: FeatureRequest, file: BinaryIO, result: Extraction) -> None:
    """Add to `result` the features that are wanted of known pictures."""
    layout, pages = request.layout, defaultdict(list)
    for picture in request.representations:
        # An update may have changed the collection's range since the picture was listed.
        choices = layout.choices(picture.reading, picture.frames, colour=picture.colour)
        if picture.digest == result.digest and picture.choices in (None, choices):
            pages[picture.tile // layout.n_tiles].append(picture)
    for page, pictures in pages.items():
        file.seek(0)
        image = layout.decode(file, page)
        for picture in pictures:
            pixels = layout.picture(image, picture.tile).pixels
            result.describe(picture.key, pixels, request.representations[picture])


def _pages(layout: Layout, file: BinaryIO) -> Iterator[DecodedImage]:
    yield (first := layout.decode(file))
    if (n_pages := layout.n_pages(first.frames)) * layout.n_tiles > MAX_TILES:
        raise ImageError(f"its {n_pages:,} pages would make more than {MAX_TILES:,} items")
    for page in range(1, n_pages):
        file.seek(0)
        yield layout.decode(file, page)


def _index(request: IndexRequest, file: BinaryIO, result: Extraction) -> None:
    """Add to `result` all of a file's pictures, with their features."""
    layout, digest = request.layout, result.digest
    for page, image in enumerate(_pages(layout, file)):
        is_cropped = any(layout.margin_of(image.reading))
        bars = (0, 0) if is_cropped else find_bars(image)
        for index in range(page * layout.n_tiles, (page + 1) * layout.n_tiles):
            tile = layout.picture(image, index)
            facts = tile.height, tile.width, tile.frames, tile.pixels.ndim == 3
            choices = layout.choices(tile.reading, tile.frames, colour=facts[3])
            key = f"{digest}/{layout.key}/{index}"
            if choices:  # whatever is kept under a key, here or in a matrix, is of one reading
                key += f"/{hashlib.sha256(choices.encode()).hexdigest()[:12]}"
            result.describe(key, tile.pixels, request.representations)
            result.pictures.append(
                PictureRecord(key, digest, layout.key, index, *facts, choices, tile.reading, bars)
            )
