"""Inspection: finding the parts of new pictures that are unlike anything in a collection's own.

A patch's distance to the nearest good patch stands for its unlikelihood under the good pictures.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage, special

from lookalike.collection.collection import Collection
from lookalike.collection.indexing.scan import Problem
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, area_factor, rescale, resize
from lookalike.io.encode import decode_thumbnail, encode_thumbnail
from lookalike.items.item import Item
from lookalike.items.sources import Source
from lookalike.jobs import Progress, run_tasks
from lookalike.notebook import Rows, Tabular
from lookalike.organising.suggestions import image_name, listed_images
from lookalike.representations.embedding import Embedding
from lookalike.representations.registry import LEARNED, find_representation
from lookalike.representations.representation import Representation

FALSE_ALARMS = 0.05
_WITHOUT_NETWORK = "edges", "texture"
_LEAST_GOOD, _MOST_GOOD, _MOST_PATCHES = 3, 100, 30_000
_MOST_PIXELS, _MOST_HEAT_SIDE = 518 * 518, 1024
_CELL, _LEAST_CELLS = 12, 8  # pixels that a filter bank is pooled over; cells along a side
_N_WORST = 3  # patches, whose mean is a picture's score
_LEAST_SPREAD = 0.05  # so that a feature that is nearly constant does not decide alone
_SHARPENING = 0.6  # of the heat; chosen on defects drawn into sound magnetic tiles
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
        """A map in the picture's size, up to 1,024 a side, from 0 to 1. A half is the threshold."""
        factor = min(_MOST_HEAT_SIDE / max(self.size), 1)
        height, width = (max(round(factor * side), 1) for side in self.size)
        scores = resize(self.patch_scores, height, width, Image.Resampling.BICUBIC)
        # A patch is larger than a fine defect, which is what stands out in it.
        grey = np.asarray(with_channels(decode_thumbnail(self.thumbnail), 1), np.float32)
        contrast = np.abs(ndimage.gaussian_filter(grey, 1) - ndimage.gaussian_filter(grey, 6))
        weights = resize(contrast / (contrast + 2 * contrast.mean() + 1e-6), height, width)
        level = self.threshold if scores.max() > self.threshold else np.median(scores)
        scores = scores - (scores - level).clip(0) * _SHARPENING * (1 - weights)
        return np.asarray(0.5 + np.arctan(scores.astype(float) - self.threshold) / np.pi)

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


class Inspected(NamedTuple):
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
) -> Inspected:
    """Inspect images as `inspect` does, and list the files that could not be read."""
    representations, problems = checked_options(method, false_alarms), list[Problem]()
    wanted = list(listed_images(images, problems, progress))
    if collection.layout.n_tiles > 1 and not all(isinstance(one, Item) for one, _ in wanted):
        raise LookalikeError(
            "Inspection compares whole pictures, so open the folder without tiles."
        )
    reference = _Reference.of(collection, representations, progress)
    threshold = threshold_for(reference.scores, false_alarms)

    def one_image(entry: tuple[Source, bool]) -> Inspection | Problem:
        image, is_named = entry
        try:
            pixels, size = _read(collection, image)
        except ImageError as error:
            if is_named:
                raise
            return Problem(str(image), error.reason)
        score, patch_scores = reference.measure(pixels, image)
        return Inspection(image, score, threshold, size, patch_scores, encode_thumbnail(pixels))

    inspections = []
    for done, found in enumerate(run_tasks(one_image, wanted, progress)):
        progress.report("Inspecting", done, len(wanted))
        if isinstance(found, Problem):
            problems.append(found)
        else:
            inspections.append(found)
    return Inspected(inspections, problems, reference.scores, threshold)


def checked_options(method: str, false_alarms: float) -> list[Representation]:
    """Find a method's representations, and refuse one that cannot run or a wrong rate."""
    if not 0 < false_alarms < 1:
        raise LookalikeError(f"The false alarms are a fraction, such as 0.05, not {false_alarms}.")
    if method == "best" and not LEARNED.problem:
        return [LEARNED]
    names = _WITHOUT_NETWORK if method == "best" else [method]
    found = [find_representation(name, "segment") for name in names]
    found[0].require_available()
    return found


def threshold_for(good_scores: Array, false_alarms: float) -> float:
    """Find the score that a new good picture passes with at most this chance.

    It is a conformal limit. Too few scores for that get a normal prediction limit, if higher.
    """
    n, ordered = len(good_scores), np.sort(good_scores)
    if (rank := math.ceil((n + 1) * (1 - false_alarms) - 1e-9)) <= n:
        return float(ordered[max(rank, 1) - 1])
    reach = special.stdtrit(n - 1, 1 - false_alarms) * math.sqrt(1 + 1 / n)
    return float(max(ordered[-1], ordered.mean() + reach * ordered.std(ddof=1)))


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


class _Patches(NamedTuple):
    """One way to describe a picture's patches."""

    describe: Callable[[Pixels], Array]
    """From a picture to (n_rows, n_columns, n_features)."""
    has_mixed_units: bool


def _patches_of(representation: Representation) -> list[_Patches]:
    """List a representation's kinds of patches. A network has its last tokens and its dense ones.

    On defects drawn into sound magnetic tiles, the two together did better than either.
    """
    if isinstance(representation, Embedding):
        network = representation.network
        return [_Patches(one, False) for one in (network.patch_tokens, network.dense_tokens) if one]
    planes = representation.local_features
    assert planes is not None

    def pooled(pixels: Pixels) -> Array:
        shape = [min(max(round(n / _CELL), _LEAST_CELLS), n) for n in pixels.shape[:2]]
        each = (np.asarray(plane, np.float32) for plane in planes(pixels))
        return np.dstack([resize(one, shape[0], shape[1], Image.Resampling.BOX) for one in each])

    return [_Patches(pooled, True)]


class _MemoryBank:
    """Good pictures' patches of one kind, with the specimen that each is from.

    Features of mixed units are compared at unit variance, and others at unit length.
    """

    def __init__(self, grids: Sequence[Array], specimens: Array, *, has_mixed_units: bool) -> None:
        every = np.concatenate([grid.reshape(-1, grid.shape[2]) for grid in grids])
        chosen = np.random.default_rng(0).permutation(len(every))[:_MOST_PATCHES]
        self._specimens = specimens.repeat([grid[..., 0].size for grid in grids])[chosen]
        self._centre = every.mean(axis=0) if has_mixed_units else None
        self._patches = self._normalised(every[chosen])

    def _normalised(self, patches: Array) -> Array:
        if self._centre is not None:
            return np.asarray(patches - self._centre, np.float32)
        lengths = np.linalg.norm(patches, axis=1, keepdims=True) + 1e-20
        return np.asarray(patches / lengths, np.float32)

    def distances(self, grid: Array, specimen: int) -> Array:
        """(n_rows, n_columns): from each patch to the nearest that is not of this specimen."""
        own, good = self._normalised(grid.reshape(-1, grid.shape[2])), self._patches
        if specimen >= 0:
            good = good[self._specimens != specimen]
        if self._centre is not None:  # without the specimen, which a new picture would lack too
            spreads = good.std(axis=0) + _LEAST_SPREAD
            own, good = own / spreads, good / spreads
        halves, parts = np.vecdot(good, good) / 2, np.array_split(own, len(own) // 256 + 1)
        least = np.concatenate([(halves - part @ good.T).min(axis=1) for part in parts])
        squares = (2 * least + np.vecdot(own, own)).clip(0)
        return np.asarray(np.sqrt(squares).reshape(grid.shape[:2]))


def _worst(distances: Array) -> float:
    return float(np.sort(distances, axis=None)[-_N_WORST:].mean())


class _Reference:
    """What the good pictures' patches are like, and how far those pictures are from each other."""

    @classmethod
    def of(
        cls, collection: Collection, representations: Sequence[Representation], progress: Progress
    ) -> "_Reference":
        """Learn from a collection, or take what was last learned if its pictures are the same."""
        good = list({one.picture.key: one for one in collection.wait_for_items(progress)}.values())
        if len(good) < _LEAST_GOOD:
            raise LookalikeError(
                f"Inspection needs {_LEAST_GOOD} or more different good pictures, to learn how far "
                "they differ. Twenty or more are better."
            )
        good = [
            good[n] for n in np.linspace(0, len(good) - 1, min(len(good), _MOST_GOOD), dtype=int)
        ]
        origin = [one.key for one in representations], [(i.picture.key, i.group) for i in good]
        last = _REFERENCES.get(collection)
        if last is None or last[0] != origin:
            last = _REFERENCES[collection] = (
                origin,
                cls(collection, good, representations, progress),
            )
        return last[1]

    def __init__(
        self,
        collection: Collection,
        good: Sequence[Item],
        representations: Sequence[Representation],
        progress: Progress,
    ) -> None:
        self._kinds = [kind for one in representations for kind in _patches_of(one)]
        self._channels = 3 if any(item.picture.colour for item in good) else 1
        # Pictures of one specimen are left out together, or they would vouch for each other.
        specimens = np.unique([i.group or i.picture.key for i in good], return_inverse=True)[1]
        specimens = specimens if specimens.max() + 1 >= _LEAST_GOOD else np.arange(len(good))
        self._specimens = dict(zip((item.picture.key for item in good), specimens, strict=True))

        def each(work: Callable[[int], list[Array]], stage: str) -> list[list[Array]]:
            results: list[list[Array]] = []
            for result in run_tasks(work, range(len(good)), progress):
                progress.report(stage, len(results), len(good))
                results.append(result)
            return results

        grids = each(
            lambda n: self._describe(_read(collection, good[n])[0]), "Learning what is good"
        )
        self._banks = [
            _MemoryBank(own, specimens, has_mixed_units=kind.has_mixed_units)
            for kind, own in zip(self._kinds, zip(*grids, strict=True), strict=True)
        ]
        maps = each(lambda n: self._distances(grids[n], specimens[n]), "Setting the threshold")
        worst = np.array([list(map(_worst, own)) for own in maps])
        self._middles, self._spreads = np.median(worst, axis=0), worst.std(axis=0) + 1e-3
        # The kinds' worst patches seldom coincide, so that their mean needs centring again.
        self._middles += self._spreads * np.median([_worst(self._fused(own)) for own in maps])
        self.scores = np.array([_worst(self._fused(own)) for own in maps])

    def _describe(self, pixels: Pixels) -> list[Array]:
        return [kind.describe(with_channels(pixels, self._channels)) for kind in self._kinds]

    def _distances(self, grids: Sequence[Array], specimen: int) -> list[Array]:
        return [
            bank.distances(grid, specimen) for bank, grid in zip(self._banks, grids, strict=True)
        ]

    def measure(self, pixels: Pixels, image: Source) -> tuple[float, Array]:
        """Return a picture's score and its patches'. One of the good ones is itself left out."""
        specimen = self._specimens.get(image.picture.key, -1) if isinstance(image, Item) else -1
        fused = self._fused(self._distances(self._describe(pixels), specimen))
        return _worst(fused), fused

    def _fused(self, distances: Sequence[Array]) -> Array:
        """Put each kind's distances on the scale of scores, and average them on the finest grid."""
        rows, columns = max((one.shape for one in distances), key=math.prod)
        scaled = (
            np.asarray((own - middle) / spread, np.float32)
            for own, middle, spread in zip(distances, self._middles, self._spreads, strict=True)
        )
        return np.asarray(
            np.mean([resize(one, rows, columns, Image.Resampling.BILINEAR) for one in scaled], 0)
        )


_REFERENCES: WeakKeyDictionary[Collection, tuple[object, _Reference]] = WeakKeyDictionary()
