"""Stored masks, and what was measured in them."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.scan import Problem
from lookalike.collection.stroke_files import ExportFolder
from lookalike.collection.strokes import StrokeSet
from lookalike.errors import LookalikeError, look_up
from lookalike.images.pixels import Array
from lookalike.io.label_images import MASK_SUFFIXES, decode_mask
from lookalike.items.fields import Field, fields_of
from lookalike.items.item import Item, natural_key
from lookalike.jobs import Progress, run_tasks
from lookalike.segmentation import exports
from lookalike.segmentation.training import strokes_key
from lookalike.store.index import IndexStore
from lookalike.wording import counted

_PARTS = ("mask", "objects", "totals")
_DOUBT_STEPS = 10_000
_KEPT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Segmented:
    """One image's measurements. Each mapping is by the class's name."""

    source: Field = field(repr=False)
    shares: Mapping[str, float]
    """Of its real pixels, without the margin."""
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
    """The masks that one state of some strokes gave. They are kept among the features."""

    index: IndexStore
    version: str

    def _kind(self, part: str) -> str:
        return f"masks/{self.version}/{part}"

    def claim(self, set_key: str) -> None:
        """Make these a set's latest masks, and drop others that no run can still be using."""
        self.index.put_fact(f"masks of/{set_key}", self.version)
        claims = self.index.fact("masks claimed", {}) | {self.version: [time.time(), set_key]}
        for version, (when, key) in list(claims.items()):
            is_latest = self.index.fact(f"masks of/{key}", "") == version
            if not is_latest and time.time() - when > _KEPT_SECONDS:
                self.index.drop_features(f"masks/{version}/", [])
                del claims[version]
        self.index.put_fact("masks claimed", claims)

    def put_summary(self, summary: str) -> None:
        self.index.put_fact(self._kind("summary"), summary)

    def put_failures(self, reasons: Mapping[str, str]) -> None:
        """Note why some fields, given by their keys, have no mask."""
        self.index.put_fact(self._kind("failures"), reasons)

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

    def segmentation(self, strokes: StrokeSet, fields: Sequence[Field]) -> "Segmentation":
        found, images = self.index.features(self._kind("totals"), [f.key for f in fields]), []
        classes = {number: strokes.classes[number] for number in strokes.counts}
        for one in (one for one in fields if one.key in found):
            (_, doubt, _), *rows = found[one.key].tolist()
            areas, counts = ({row[0]: row[n] for row in rows} for n in (1, 2))
            shares = {name: areas.get(n, 0) / sum(areas.values()) for n, name in classes.items()}
            objects = {name: counts.get(number, 0) for number, name in classes.items()}
            images.append(Segmented(one, shares, objects, doubt / _DOUBT_STEPS))
        summary, failures = (
            self.index.fact(self._kind(part), "") for part in ("summary", "failures")
        )
        failed = (one for one in fields if one.key not in found and one.key in (failures or ()))
        problems = [Problem(one.id, failures[one.key]) for one in failed]
        problems += [Problem(one.id, one.reason) for one in strokes.unused]
        is_stale = self.version != strokes_key(strokes)
        return Segmentation(classes, images, problems, summary, self, fields, is_stale)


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
        """Return each pixel's class number, at the image's own size.

        It is 0 in a cropped margin, and where a pixel is NaN, no-data or transparent.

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
        unit = math.prod(image.source.pixel_sides(image.source.shape))
        return {name: areas[numbers == number] * unit for number, name in self.classes.items()}

    def save_masks(
        self,
        folder: str | os.PathLike[str],
        *,
        format: str = "png",
        as_stored: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Write each image's mask, under the image's name.

        Args:
            folder: Any folder outside the collection. It is made if need be.
            format: "png" holds the numbers as grey levels; "indexed" and "tiff" add their colours.
            as_stored: Whether they lie as their files store them, with any Orientation tag
                ignored, as in ImageJ. Otherwise they are upright.
            progress: Reports on the work, and can cancel it.
        """
        look_up(MASK_SUFFIXES, format, "format")
        target = ExportFolder(folder, self.fields, format, progress := progress or Progress())

        def save(image: Segmented) -> None:
            target.write(image.source, self.mask(image), turned=as_stored)

        for done, _ in enumerate(run_tasks(save, self.images, progress), 1):
            progress.report("Writing masks", done, len(self.images))
        target.remove_outdated([image.source for image in self.images])

    def orientation_note(self, as_stored: bool) -> str:
        """Say which way the masks lie, if any image has an Orientation tag."""
        if not (count := sum(one.item.picture.reading.orientation != 1 for one in self.images)):
            return ""
        how = (
            "as their files store them, as ImageJ shows them"
            if as_stored
            else "upright, but ImageJ ignores the tag"
        )
        return f"The masks of {counted(count, 'image')} with an Orientation tag lie {how}."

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
    version = collection.feature_store.index.fact(f"masks of/{strokes.key}", None)
    if version is None:
        return None
    masks = MaskStore(collection.feature_store.index, version)
    return masks.segmentation(strokes, fields_of(collection.items))
