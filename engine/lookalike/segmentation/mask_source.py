"""What masks are made from: a set of strokes, or a saved segmenter."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.collection.stroke_sets import StrokeSet
from lookalike.segmentation.objects import ObjectOptions
from lookalike.segmentation.segmenter_files import (
    decode_segmenter,
    read_segmenter,
)
from lookalike.segmentation.training import painted_pixel_size, strokes_key

OBJECTS = "objects"
"""The key, among a set's options, of its `ObjectOptions`."""


@dataclass(frozen=True)
class MaskSource:
    """All that decides a collection's masks, and the objects that are counted in them."""

    strokes: StrokeSet
    """For a saved segmenter, a set with its classes and no paint."""
    version: str
    """It changes whenever the masks would."""
    pixel_size: float | None
    """That of the painted images, in metres."""
    objects: ObjectOptions
    saved: bytes = field(default=b"", repr=False)
    """A saved segmenter's file, or nothing for strokes."""

    @classmethod
    def of_strokes(cls, strokes: StrokeSet) -> "MaskSource":
        objects = ObjectOptions(**strokes.options.get(OBJECTS, {}))
        return cls(strokes, strokes_key(strokes), painted_pixel_size(strokes), objects)

    @classmethod
    def of_file(cls, path: str | os.PathLike[str]) -> "MaskSource":
        segmenter, classes = decode_segmenter(data := read_segmenter(path), os.fspath(path))
        strokes = StrokeSet(Path(path).name, classes, key="segmenter")
        version = hashlib.sha256(data).hexdigest()[:16]
        return cls(strokes, version, segmenter.pixel_size, segmenter.objects, data)
