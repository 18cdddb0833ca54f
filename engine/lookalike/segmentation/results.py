"""Stored masks, and what was measured in them."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.scan import Problem
from lookalike.collection.stroke_files import output_paths, write_file
from lookalike.collection.strokes import StrokeSet
from lookalike.errors import LookalikeError, look_up
from lookalike.images.pixels import Array
from lookalike.io.label_images import MASK_SUFFIXES, decode_mask, encode_mask
from lookalike.items.fields import Field, fields_of
from lookalike.items.item import Item, natural_key
from lookalike.jobs import Progress, run_tasks
from lookalike.segmentation import exports
from lookalike.segmentation.training import strokes_key
from lookalike.store.index import IndexStore

_PARTS = ("mask", "objects", "totals")
_DOUBT_STEPS = 10_000


@dataclass(frozen=True)
class Segmented:
    """One image's measurements. Each mapping is by the class's name."""

    source: Field = field(repr=False)
    shares: Mapping[str, float]
    """Of its area, without the margin."""
    counts: Mapping[str, int]
    """How many objects there are."""
    doubt: float
    """From 0, if every pixel's class is certain, to 1."""

    @property
    def id(self) -> str:
        return self.source.id

    @property
    def item(self) -> Item:
        return self.source.item


@dataclass(frozen=True)
class MaskStore:
    """The masks that one state of a set of strokes gave. They are kept among the features."""

    index: IndexStore
    set_key: str
    version: str

    def _kind(self, part: str) -> str:
        return f"segmented/{self.set_key}/{self.version}/{part}"

    def begin(self, summary: str) -> None:
        """Make room by dropping the set's earlier masks."""
        self.index.put_fact(f"segmented/{self.set_key}", [self.version, summary])
        self.index.drop_features(f"segmented/{self.set_key}/", map(self._kind, _PARTS))

    def finished(self) -> set[str]:
        return set.intersection(*(self.index.described(self._kind(part)) for part in _PARTS))

    def put(self, source: Field, data: bytes, objects: Array, doubt: float) -> None:
        numbers, places, counts = np.unique(objects[0], return_inverse=True, return_counts=True)
        rows = np.array([numbers, np.bincount(places, objects[1]), counts], np.int64).T
        totals = np.vstack([[0, round(doubt * _DOUBT_STEPS), 0], rows])  # class 0 holds the doubt
        arrays = np.frombuffer(data, np.uint8)[None], objects, totals
        names = ((self._kind(part), source.key) for part in _PARTS)
        self.index.put_features([], dict(zip(names, arrays, strict=True)))

    def get(self, part: str, source: Field) -> Array:
        if found := self.index.features(self._kind(part), [source.key]):
            return found[source.key]
        raise LookalikeError(f"The mask of {source.id} is out of date. Segment the images again.")

    def segmentation(
        self, strokes: StrokeSet, fields: Sequence[Field], problems: Sequence[Problem] = ()
    ) -> "Segmentation":
        found, images = self.index.features(self._kind("totals"), [f.key for f in fields]), []
        classes = {number: strokes.classes[number] for number in strokes.counts}
        for one in (one for one in fields if one.key in found):
            (_, doubt, _), *rows = found[one.key].tolist()
            areas, counts = ({row[0]: row[n] for row in rows} for n in (1, 2))
            shares = {name: areas.get(n, 0) / sum(areas.values()) for n, name in classes.items()}
            objects = {name: counts.get(number, 0) for number, name in classes.items()}
            images.append(Segmented(one, shares, objects, doubt / _DOUBT_STEPS))
        _, summary = self.index.fact(f"segmented/{self.set_key}", ["", ""])
        is_stale = self.version != strokes_key(strokes)
        return Segmentation(classes, images, list(problems), summary, self, fields, is_stale)


@dataclass(frozen=True)
class Segmentation:
    """What `segment` found. Its masks can be read while the collection is open."""

    classes: Mapping[int, str]
    """The name of each number in the masks."""
    images: list[Segmented] = field(repr=False)
    problems: list[Problem]
    summary: str
    """Which options were chosen, and how well they did."""
    masks: MaskStore = field(repr=False)
    fields: Sequence[Field] = field(repr=False)
    """All that were to be segmented."""
    is_stale: bool = False
    """Whether the strokes have changed since."""

    def mask(self, image: Segmented) -> Array:
        """Return each pixel's class number, at the image's own size. A cropped margin is 0.

        Args:
            image: One of `images`.
        """
        return decode_mask(self.masks.get("mask", image.source).tobytes())

    def areas(self, image: Segmented) -> dict[str, Array]:
        """Return the area of every object by class: in square metres, or else in pixels.

        Args:
            image: One of `images`. Its item's `pixel_size` says which unit applies.
        """
        numbers, areas, _ = self.masks.get("objects", image.source)
        unit = (image.item.pixel_size or 1.0) ** 2
        return {name: areas[numbers == number] * unit for number, name in self.classes.items()}

    def save_masks(
        self,
        folder: str | os.PathLike[str],
        *,
        format: str = "png",
        progress: Progress | None = None,
    ) -> None:
        """Write each image's mask, under the image's name.

        Args:
            folder: Any folder outside the collection. It is made if need be.
            format: "png" holds the numbers as grey levels; "indexed" and "tiff" add their colours.
            progress: Reports on the work, and can cancel it.
        """
        paths = output_paths(self.fields, folder, look_up(MASK_SUFFIXES, format, "format"))

        def save(image: Segmented) -> None:
            data = self.masks.get("mask", image.source).tobytes()
            if format != "png":
                data = encode_mask(decode_mask(data), format, image.item.pixel_size)
            write_file(paths[image.source], data)

        progress = progress or Progress()
        for done, _ in enumerate(run_tasks(save, self.images, progress), 1):
            progress.report("Writing masks", done, len(self.images))

    def by_label(self) -> dict[str | None, list[Segmented]]:
        groups = defaultdict(list)
        for image in self.images:
            groups[image.item.label].append(image)
        return {k: groups[k] for k in sorted(groups, key=lambda k: (not k, natural_key(k or "")))}

    def save_table(self, path: str | os.PathLike[str], *, objects: bool = False) -> None:
        """Write a CSV file with a row for each image and class.

        Args:
            path: Where to write it.
            objects: Whether to write a row for each object instead.
        """
        exports.save_table(self, Path(path), objects=objects)

    def save_overlays(
        self, folder: str | os.PathLike[str], *, progress: Progress | None = None
    ) -> None:
        """Write each image under its outlines, as a PNG file.

        Args:
            folder: Any folder outside the collection. It is made if need be.
            progress: Reports on the work, and can cancel it.
        """
        exports.save_overlays(self, folder, progress or Progress())

    def save_report(
        self, path: str | os.PathLike[str], *, progress: Progress | None = None
    ) -> None:
        """Write one HTML file, with the shares by label and each image under its outlines.

        Args:
            path: Where to write it. It must end in .html or .htm.
            progress: Reports on the work, and can cancel it.
        """
        exports.save_report(self, Path(path), progress or Progress())


def stored_segmentation(collection: Collection, strokes: StrokeSet) -> Segmentation | None:
    """Return what a set gave when it was last applied, if anything."""
    version, _ = collection.feature_store.index.fact(f"segmented/{strokes.key}", [None, ""])
    if version is None:
        return None
    masks = MaskStore(collection.feature_store.index, strokes.key, version)
    return masks.segmentation(strokes, fields_of(collection.items))
