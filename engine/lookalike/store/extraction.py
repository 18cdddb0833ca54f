"""The one task that reads a file and runs extractors on it. Any executor can run it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lookalike.errors import ImageError
from lookalike.features.extractor import Extractor
from lookalike.images.decode import reason_for
from lookalike.images.items import PictureRecord
from lookalike.images.layout import Layout
from lookalike.images.pixels import Array
from lookalike.images.sources import digested
from lookalike.jobs import serial_blas


class Request(NamedTuple):
    """What is wanted of one file."""

    path: Path
    layout: Layout
    extractors: Mapping[int, Sequence[Extractor]]
    """By tile."""


@dataclass
class Extracted:
    """What came of a request. Keys go by the bytes that were decoded, whatever was expected."""

    path: Path
    digest: str = ""
    pictures: list[PictureRecord] = field(default_factory=list)
    features: dict[tuple[str, str], Array] = field(default_factory=dict)
    """By the extractor's key and the picture's."""
    problem: str | None = None


@serial_blas()
def extract_file(request: Request) -> Extracted:
    path, layout, extractors = request
    try:
        with digested(path) as (file, digest):
            image = layout.decode(file)
        result = Extracted(path, digest)
        for index, wanted in extractors.items():
            tile, key = layout.picture(image, index), f"{digest}/{layout.key}/{index}"
            shape = (tile.height, tile.width, tile.frames, tile.pixels.ndim == 3)
            result.pictures.append(PictureRecord(key, digest, layout.key, index, *shape))
            result.features |= {(one.key, key): one.extract(tile.pixels) for one in wanted}
    except (ImageError, MemoryError) as error:
        return Extracted(path, problem=reason_for(error))
    return result
