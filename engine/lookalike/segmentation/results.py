"""What segmenting found, image by image and pooled."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.indexing.scan import Problem
from lookalike.errors import LookalikeError, look_up, require_count
from lookalike.images.pixels import Array
from lookalike.io.label_images import decode_mask
from lookalike.items.fields import Field, fields_of
from lookalike.items.item import Item, natural_key
from lookalike.jobs import Progress
from lookalike.notebook import Rows, Tabular
from lookalike.segmentation import exports
from lookalike.segmentation.mask_source import MaskSource
from lookalike.segmentation.mask_store import MaskStore
from lookalike.segmentation.novelty_detection import UNFAMILIAR_SHARE
from lookalike.segmentation.objects import Objects, pooled
from lookalike.segmentation.point_count import (
    ANSWERS,
    LEAST_POINTS,
    N_POINTS,
    Estimate,
    RandomPoint,
    corrected_shares,
    draw_points,
)
from lookalike.segmentation.scoring import ClassScore, score_masks
from lookalike.segmentation.segmenter import Segmenter
from lookalike.segmentation.segmenter_files import (
    decode_segmenter,
)
from lookalike.wording import counted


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
    unfamiliar: bool
    """Whether most of it is unlike the painted images, so that its numbers may be far off."""
    thickness: Mapping[str, tuple[float, float]]
    """The mean and the standard deviation, for each class that forms a layer."""
    class_areas: Mapping[str, float] = field(repr=False)

    @property
    def id(self) -> str:
        return self.source.id

    @property
    def item(self) -> Item:
        return self.source.item

    @classmethod
    def of(
        cls, own: Field, scores: Array, totals: Array, classes: Mapping[int, str]
    ) -> "Segmented":
        (doubt, novelty), size = scores[0].tolist(), own.item.pixel_size or 1
        stored, whole = {row[0]: row[1:] for row in totals.tolist()}, float(totals[:, 1].sum())
        rows = {name: stored[number] for number, name in classes.items()}
        return cls(
            own,
            {name: row[0] / whole for name, row in rows.items()},
            {name: int(row[1]) for name, row in rows.items()},
            doubt,
            novelty > UNFAMILIAR_SHARE,
            {name: (r[2] * size, r[3] * size) for name, r in rows.items() if not math.isnan(r[2])},
            {name: row[0] * size**2 for name, row in rows.items()},
        )


@dataclass(frozen=True)
class Segmentation(Tabular):
    """What `segment` found. Its masks can be read while the collection is open."""

    classes: Mapping[int, str]
    """The name of each number in the masks."""
    images: list[Segmented] = field(repr=False)
    problems: list[Problem]
    store: MaskStore = field(repr=False)
    segmenter: Segmenter = field(repr=False)
    source: MaskSource = field(repr=False)
    fields: Sequence[Field] = field(repr=False)
    """All that were to be segmented."""
    excluded: Sequence[Field] = field(repr=False)
    """The collection's excluded ones, which a file's name may also mean."""

    @classmethod
    def of(
        cls, store: MaskStore, source: MaskSource, fields: Sequence[Field], collection: Collection
    ) -> "Segmentation":
        """Gather what is stored so far."""
        if (data := store.segmenter()) is None:
            raise LookalikeError("The index was rebuilt meanwhile. Segment the images again.")
        segmenter, _ = decode_segmenter(data, "The segmenter", to_run=False)
        names, failures = source.strokes.classes, store.failures()
        classes = {number: names[number] for number in segmenter.numbers if number in names}
        scores, totals = (store.many(part, fields) for part in ("scores", "totals"))
        done = [one for one in fields if one in scores and one in totals]
        images = [Segmented.of(one, scores[one], totals[one], classes) for one in done]
        failed = (one for one in fields if one not in totals and one.key in failures)
        problems = [Problem(one.id, failures[one.key]) for one in failed]
        problems += [Problem(one.id, one.reason) for one in source.strokes.unused]
        excluded = fields_of(collection.excluded)
        return cls(classes, images, problems, store, segmenter, source, fields, excluded)

    @property
    def summary(self) -> str:
        """Which options it used."""
        return self.segmenter.options.summary

    @property
    def options(self) -> dict[str, Any]:
        """The same, as `segment` takes them."""
        return self.segmenter.options.locks

    @property
    def is_stale(self) -> bool:
        """Whether the strokes have changed since."""
        return self.store.version != self.source.version

    @property
    def shares(self) -> dict[str, float]:
        """Each class's mean share, with every image counting alike."""
        names = self.classes.values() if self.images else ()
        return {name: float(np.mean([one.shares[name] for one in self.images])) for name in names}

    def mask(self, image: Segmented) -> Array:
        """Return each pixel's class number, at the image's own size.

        It is 0 in a cropped margin, and where a pixel is NaN, no-data or transparent.

        Args:
            image: One of `images`.
        """
        return decode_mask(self.store.get("mask", image.source).tobytes())

    def areas(self, image: Segmented) -> dict[str, Array]:
        """Return the area of every object by class: in square metres, or else in pixels.

        Args:
            image: One of `images`. Its item's `pixel_size` says which unit applies.
        """
        return {name: found.area for name, found in self.objects(image).items()}

    def objects(self, image: Segmented) -> dict[str, Objects]:
        """Return the sizes and places of an image's objects, by class.

        Args:
            image: One of `images`. Lengths are in metres if it has a pixel size.
        """
        found = Objects(*self.store.get("objects", image.source)).scaled(image.item.pixel_size or 1)
        found = found._replace(is_cut=found.is_cut > 0)
        return {name: found.of_class(number) for number, name in self.classes.items()}

    def sizes(self, name: str) -> tuple[dict[str | None, Objects], bool]:
        """Pool a class's objects by label, and say whether they are in metres or in pixels.

        Args:
            name: The class's. Its lengths are in metres only if every image has a pixel size.
        """
        number = look_up({own: number for number, own in self.classes.items()}, name, "class")
        is_physical = all(one.item.pixel_size for one in self.images)

        def own(image: Segmented) -> Objects:
            found = Objects(*self.store.get("objects", image.source)).of_class(number)
            return found.scaled((is_physical and image.item.pixel_size) or 1)

        return {
            label: pooled(map(own, some)) for label, some in self.by_label().items()
        }, is_physical

    def objects_between(self, name: str, least: float, most: float) -> dict[str, Objects]:
        """Return, by image, a class's whole objects whose diameters in `sizes` lie in a range."""
        is_physical, found = all(one.item.pixel_size for one in self.images), {}
        for image in self.images:
            own = self.objects(image)[name]
            sizes = own.diameter / (1 if is_physical else image.item.pixel_size or 1)
            if (chosen := ~own.is_cut & (sizes >= least) & (sizes < most)).any():
                found[image.id] = Objects(*(one[chosen] for one in own))
        return found

    def points(self, count: int = N_POINTS, *, seed: int = 0) -> list[RandomPoint]:
        """Draw random pixels for a point count, with every image counting alike.

        Args:
            count: How many. A longer list begins with a shorter one.
            seed: Another one gives other points.
        """
        require_count("number of points", count, 1, 100_000)
        return draw_points(self, count, seed)

    def corrected(
        self, answers: Mapping[RandomPoint, str] | Sequence[tuple[RandomPoint, str]]
    ) -> dict[str, Estimate]:
        """Correct `shares` by a point count, and give each a 95% interval.

        Args:
            answers: The true class's name at each of `points`, with none passed over.
        """
        pairs = list(answers.items() if isinstance(answers, Mapping) else answers)
        require_count("number of answers", len(pairs), LEAST_POINTS)
        for _, name in pairs:
            look_up(self.shares, name, "class")
        return corrected_shares(self.shares, [(point.found, name) for point, name in pairs])

    def answered(self, points: Sequence[RandomPoint]) -> list[tuple[RandomPoint, str]]:
        """Return the first of these points, as far as the set holds an answer for each."""
        stored, pairs = self.source.strokes.options.get(ANSWERS, {}), []
        for point in points:
            if (name := self.classes.get(stored.get(point.key))) is None:
                break
            pairs.append((point, name))
        return pairs

    @cached_property
    def estimates(self) -> dict[str | None, dict[str, Estimate]]:
        """The shares as the set's own point count corrects them: of all (None), and by label."""
        if not (n_answers := len(self.source.strokes.options.get(ANSWERS, {}))) or self.is_stale:
            return {}
        pairs, found = self.answered(self.points(2 * n_answers)), {}
        for label, images in {**self.by_label(), None: self.images}.items():
            ids = {one.id for one in images}
            if len(own := [pair for pair in pairs if pair[0].id in ids]) >= LEAST_POINTS:
                found[label] = replace(self, images=images).corrected(own)
        return found

    def score(
        self, truth: str | os.PathLike[str], *, progress: Progress | None = None
    ) -> dict[str, ClassScore]:
        """Compare the masks with true ones, over the images that have those.

        Args:
            truth: A folder of masks, named and numbered as stroke files are. A pixel of 0 is not
                scored, unless a class is named "0".
            progress: Reports on the work, and can cancel it.
        """
        return score_masks(self, Path(truth).expanduser(), progress or Progress())

    def save_segmenter(self, path: str | os.PathLike[str]) -> None:
        """Write the trained segmenter, which `segment` can apply to any collection.

        Args:
            path: Where to write it. It replaces no file but an earlier segmenter.
        """
        exports.save_segmenter(self, Path(path).expanduser())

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
        exports.save_masks(self, folder, format, as_stored, progress or Progress())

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
        """Group the images by their labels, in order, with the unlabelled ones last."""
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

    def rows(self) -> Rows:
        yield "id", "label", "class", "share", "count", "doubt", "unfamiliar"
        for one in self.images:
            for name, share in one.shares.items():
                own = name, share, one.counts[name]
                yield one.id, one.item.label, *own, one.doubt, one.unfamiliar


def stored_segmentation(collection: Collection, source: MaskSource) -> Segmentation | None:
    """Return what a set, or a saved segmenter, gave when it was last applied, if anything."""
    index, latest = collection.feature_store.index, [source.version, source.pixel_size]
    store = MaskStore(index, source.version, source.pixel_size, source.objects)
    if not (source.saved or store.segmenter()):
        version, pixel_size = index.fact(f"masks of/{source.strokes.key}", latest)
        store = replace(store, version=version, pixel_size=pixel_size)
    if not store.segmenter():
        return None
    return Segmentation.of(store, source, fields_of(collection.items), collection)
