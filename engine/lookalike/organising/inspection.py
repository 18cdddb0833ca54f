"""Inspection: finding the parts of new pictures that are unlike anything in a collection's own."""

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from lookalike.collection.collection import Collection
from lookalike.collection.indexing.scan import Problem
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, area_factor, rescale, resize
from lookalike.images.planes import block_mean, blurred
from lookalike.io.encode import decode_thumbnail, encode_thumbnail
from lookalike.items.item import Item
from lookalike.items.sources import Source
from lookalike.jobs import Progress, run_tasks
from lookalike.notebook import Rows, Tabular
from lookalike.organising.anomaly_detection import (
    NEW_SPECIMEN,
    AnomalyDetector,
    picture_score,
    threshold_for,
)
from lookalike.organising.patch_features import PatchFeatures, patch_features
from lookalike.organising.suggestions import image_name, listed_images

FALSE_ALARMS = 0.05
_LEAST_GOOD, _MOST_GOOD = 3, 100
_MOST_PIXELS, _MOST_HEAT_SIDE = 518 * 518, 1024
_SHARPENING = 0.3  # of the heat; chosen on defects drawn into sound tiles, textures and objects
_OUTLINE = (255, 64, 32)


@dataclass(frozen=True, eq=False)
class Inspection:
    """How far one picture is from the good ones, and where."""

    image: Source
    score: float
    """Its worst patches' distance, in about standard deviations above a typical good one's."""
    threshold: float
    size: tuple[int, int]
    """The picture's full height and width, without any margin."""
    patch_scores: Array = field(repr=False)
    """(n_rows, n_columns), which span the picture, on the scale of `score`."""
    thumbnail: bytes = field(repr=False)

    @property
    def name(self) -> str:
        return image_name(self.image)

    @property
    def abnormal(self) -> bool:
        return self.score > self.threshold

    @property
    def heat(self) -> Array:
        """A map in the picture's size, up to 1,024 a side, from 0 to 1.

        A half is the threshold, and its peak stands for the picture's score.
        """
        factor = min(_MOST_HEAT_SIDE / max(self.size), 1)
        height, width = (max(round(factor * side), 1) for side in self.size)
        usual = float(np.median(self.patch_scores))
        excess = resize(self.patch_scores - usual, height, width, Image.Resampling.BICUBIC)
        # A patch is larger than a fine defect, which is what stands out in it.
        contrast = resize(_local_contrast(decode_thumbnail(self.thumbnail)), height, width)
        excess = excess.astype(float) * (1 - _SHARPENING * (1 - contrast))
        scores = self.score - (self.score - usual) * (1 - excess / max(excess.max(), 1e-9))
        return np.asarray(0.5 + np.arctan(scores - self.threshold) / np.pi)

    @property
    def boxes(self) -> list[tuple[int, int, int, int]]:
        """Each defect's (x, y, width, height) in pixels, the worst first; or none if it passes."""
        if not self.abnormal:
            return []
        scores, peak = self.patch_scores, float(self.patch_scores.max())
        level = min(self.threshold, peak)
        # A defect reaches out for as long as it stays halfway above the picture's usual patch.
        edge = min(level, max((peak + float(np.median(scores))) / 2, 0))
        regions = ndimage.label(scores >= edge, np.ones((3, 3)))[0]
        found = []
        for number, spans in enumerate(ndimage.find_objects(regions), 1):
            if (worst := scores[regions == number].max()) >= level:
                ends = np.array([(span.start, span.stop) for span in spans]).T
                (top, left), (bottom, right) = np.rint(ends * self.size / scores.shape).tolist()
                found.append((-worst, (int(left), int(top), int(right - left), int(bottom - top))))
        return [box for _, box in sorted(found)]

    def outlined(self) -> Pixels:
        """Return its thumbnail, with a frame round each defect."""
        image = Image.fromarray(with_channels(decode_thumbnail(self.thumbnail), 3))
        scale = image.width / self.size[1]
        for x, y, width, height in np.multiply(np.reshape(self.boxes, (-1, 4)), scale).tolist():
            corners = x, y, max(x + width - 1, x), max(y + height - 1, y)
            ImageDraw.Draw(image).rectangle(corners, outline=_OUTLINE, width=2)
        return np.asarray(image)


class Inspections(Tabular, list[Inspection]):
    def rows(self) -> Rows:
        yield "id", "score", "threshold", "abnormal", "boxes"
        yield from ((i.name, i.score, i.threshold, i.abnormal, i.boxes) for i in self)


class InspectionBatch(NamedTuple):
    """Some pictures' inspections, with what the window and the command tell beside them."""

    inspections: list[Inspection]
    problems: list[Problem]
    """The files in a folder that could not be read."""
    good_scores: Array
    """The good pictures' own scores, each against all the others."""
    threshold: float


def inspect(
    collection: Collection,
    images: Source | Sequence[Source],
    *,
    method: str = "best",
    false_alarms: float = FALSE_ALARMS,
    progress: Progress | None = None,
) -> Inspections:
    """Score images by their patches that are least like any in a collection of good ones.

    Args:
        collection: An indexed collection, all of whose pictures are good. Labels are not used.
        images: Items, paths, arrays or folders. A folder's file that cannot be read is left out,
            with a warning.
        method: "best", or a representation that has local features.
        false_alarms: The share of good pictures that may be called abnormal.
        progress: Reports on the work, and can cancel it.
    """
    asked = collection, images, method, false_alarms, progress or Progress()
    found = inspect_and_list_problems(*asked)
    for problem in found.problems:
        warnings.warn(f"Skipped {problem.path}: {problem.reason}.", stacklevel=2)
    return Inspections(found.inspections)


def inspect_and_list_problems(
    collection: Collection,
    images: Source | Sequence[Source],
    method: str,
    false_alarms: float,
    progress: Progress,
) -> InspectionBatch:
    """Inspect images as `inspect` does, and list the files that could not be read."""
    features, problems = checked_options(method, false_alarms), list[Problem]()
    wanted = list(listed_images(images, problems, progress))
    if collection.layout.n_tiles > 1 and not all(isinstance(one, Item) for one, _ in wanted):
        raise LookalikeError(
            "Inspection compares whole pictures, so open the folder without tiles."
        )
    reference = _reference(collection, features, progress)
    good_scores = reference.detector.good_scores
    threshold = threshold_for(good_scores, false_alarms)

    def one_image(entry: tuple[Source, bool]) -> Inspection | Problem:
        image, is_named = entry
        try:
            pixels, size = _read(collection, image)
        except ImageError as error:
            if is_named:
                raise
            return Problem(str(image), error.reason)
        patch_scores = reference.patch_scores(pixels, image)
        score = picture_score(patch_scores)
        return Inspection(image, score, threshold, size, patch_scores, encode_thumbnail(pixels))

    inspections = []
    for done, found in enumerate(run_tasks(one_image, wanted, progress)):
        progress.report("Inspecting", done, len(wanted))
        if isinstance(found, Problem):
            problems.append(found)
        else:
            inspections.append(found)
    return InspectionBatch(inspections, problems, good_scores, threshold)


def checked_options(method: str, false_alarms: float) -> PatchFeatures:
    """Find a method's features, and refuse one that cannot run or a wrong rate."""
    if not 0 < false_alarms < 1:
        raise LookalikeError(f"The false alarms are a fraction, such as 0.05, not {false_alarms}.")
    return patch_features(method)


def worst_first(inspections: Iterable[Inspection]) -> list[Inspection]:
    return sorted(inspections, key=lambda one: -one.score)


def inspection_rows(inspections: Iterable[Inspection]) -> list[Sequence[object]]:
    """Make a table of inspections, with its header."""
    rows: list[Sequence[object]] = [("File", "Score", "Threshold", "Abnormal", "Boxes")]
    for one in inspections:
        boxes = "; ".join(" ".join(map(str, box)) for box in one.boxes)
        rows.append((one.name, one.score, one.threshold, "yes" if one.abnormal else "", boxes))
    return rows


def _read(collection: Collection, image: Source) -> tuple[Pixels, tuple[int, int]]:
    decoded = collection.decode(image, _MOST_PIXELS)
    pixels = rescale(decoded.pixels, area_factor(decoded.pixels.shape, _MOST_PIXELS))
    return pixels, (decoded.height, decoded.width)


def _local_contrast(pixels: Pixels) -> Array:
    """Say from 0 to 1 how far each pixel's luminance is from the median around it."""
    grey = np.asarray(with_channels(pixels, 1), np.float32)
    ground = resize(ndimage.median_filter(block_mean(grey, 3), 7), *grey.shape)
    gaps = np.abs(blurred(grey, 0.7) - ground)
    return np.asarray(gaps / (gaps + 2 * gaps.mean() + 1e-6))


class _Reference:
    """A detector that is fitted to some good items."""

    def __init__(
        self,
        collection: Collection,
        good: Sequence[Item],
        features: PatchFeatures,
        progress: Progress,
    ) -> None:
        self._features = features
        self._channels = 3 if any(item.picture.colour for item in good) else 1
        self._side = math.sqrt(np.median([i.picture.height * i.picture.width for i in good]))
        # Pictures of one specimen are left out together, or they would vouch for each other.
        specimens = np.unique([i.group or i.picture.key for i in good], return_inverse=True)[1]
        specimens = specimens if specimens.max() + 1 >= _LEAST_GOOD else np.arange(len(good))
        self._specimens = dict(zip((item.picture.key for item in good), specimens, strict=True))
        pictures: list[Sequence[Array]] = []
        for grids in run_tasks(lambda i: self._describe(_read(collection, i)[0]), good, progress):
            progress.report("Learning what is good", len(pictures), len(good))
            pictures.append(grids)
        self.detector = AnomalyDetector(
            pictures, specimens, progress, has_mixed_units=features.has_mixed_units
        )

    def _describe(self, pixels: Pixels) -> Sequence[Array]:
        return self._features.describe(with_channels(pixels, self._channels), self._side)

    def patch_scores(self, pixels: Pixels, image: Source) -> Array:
        """Score an image's patches. One of the good items is itself left out."""
        key = image.picture.key if isinstance(image, Item) else ""
        specimen = self._specimens.get(key, NEW_SPECIMEN)
        return self.detector.patch_scores(self._describe(pixels), specimen)


_REFERENCES: WeakKeyDictionary[Collection, tuple[object, _Reference]] = WeakKeyDictionary()


def _reference(collection: Collection, features: PatchFeatures, progress: Progress) -> _Reference:
    """Learn from a collection, or take what was last learned if its pictures are the same."""
    good = list({one.picture.key: one for one in collection.wait_for_items(progress)}.values())
    if len(good) < _LEAST_GOOD:
        raise LookalikeError(
            f"Inspection needs {_LEAST_GOOD} or more different good pictures, to learn how far "
            "they differ. Twenty or more are better."
        )
    good = [good[n] for n in np.linspace(0, len(good) - 1, min(len(good), _MOST_GOOD), dtype=int)]
    origin = features.key, [(item.picture.key, item.group) for item in good]
    last = _REFERENCES.get(collection)
    if last is None or last[0] != origin:
        last = _REFERENCES[collection] = origin, _Reference(collection, good, features, progress)
    return last[1]
