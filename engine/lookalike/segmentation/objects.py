"""The objects in a mask, their sizes, and the thickness of a class that forms a layer."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

import numpy as np
import scipy  # its submodules load on first use

from lookalike.errors import require_count
from lookalike.images.pixels import Array
from lookalike.items.fields import Field

_IMPORTING = threading.Lock()  # scikit-image's circular imports fail in two threads at once
_ROWS = 256  # at a time, since counting makes a 64-bit copy
_N_DIRECTIONS = 36
_NECK, _SPANNED, _SOLID = 0.9, 0.9, 0.7


@dataclass(frozen=True)
class ObjectOptions:
    """What counts as an object. They change neither the masks nor the shares."""

    split: bool = False
    """Whether objects that touch are parted at their necks."""
    fill_holes: bool = False
    min_area: int = 0
    """In pixels."""

    def __post_init__(self) -> None:
        require_count("least area of an object", self.min_area, 0)


class Objects(NamedTuple):
    """(n_objects,) arrays. Lengths are in metres, or else in pixels; x and y are in pixels."""

    class_number: Array
    area: Array
    is_cut: Array
    """Whether it meets the edge of the image, or of a part without data."""
    weight: Array
    """The inverse of the chance that an object of its size is whole (Miles and Lantuéjoul).

    It is 0 for one that is cut.
    """
    x: Array
    y: Array
    max_feret: Array
    min_feret: Array

    @property
    def diameter(self) -> Array:
        """That of a circle with its area."""
        return np.asarray(2 * np.sqrt(self.area / np.pi))

    @property
    def aspect_ratio(self) -> Array:
        return np.asarray(self.max_feret / self.min_feret)

    def of_class(self, number: int) -> "Objects":
        return Objects(*(one[self.class_number == number] for one in self))

    def scaled(self, length: float) -> "Objects":
        """Multiply its lengths, and its areas twice."""
        feret = {name: getattr(self, name) * length for name in ("max_feret", "min_feret")}
        return self._replace(area=self.area * length**2, **feret)

    def diameter_percentiles(self, percents: Sequence[float] = (10, 50, 90)) -> list[float]:
        """Return those of the whole objects by number, each with its weight; or none."""
        if not self.weight.any():
            return []
        found = np.percentile(self.diameter, percents, weights=self.weight, method="inverted_cdf")
        return list(map(float, found))


def pooled(each: Iterable[Objects]) -> Objects:
    return Objects(*map(np.concatenate, zip(*each, strict=True)))


def label_objects(region: Array, options: ObjectOptions, aspect: float = 1) -> Array:
    """Number a region's objects from 1, with gaps. Pixels that touch at a corner are joined."""
    if options.fill_holes:
        region = scipy.ndimage.binary_fill_holes(region)
    labels: Array = scipy.ndimage.label(region, np.ones((3, 3)))[0]
    if options.split and not region.all():
        with _IMPORTING:
            morphology, segmentation = map(
                import_module, ("skimage.morphology", "skimage.segmentation")
            )
        depth = np.asarray(scipy.ndimage.distance_transform_edt(region, (aspect, 1)), np.float32)
        # Two peaks are one object, unless the neck between them is clearly the narrower.
        peaks = (
            morphology.local_maxima(morphology.reconstruction(_NECK * depth - 0.4, depth)) & region
        )
        markers = scipy.ndimage.label(peaks, np.ones((3, 3)))[0]
        parted = segmentation.watershed(-depth, markers, connectivity=2, mask=region)
        labels = np.where(parted, parted + labels.max(), labels)
    if options.min_area:
        labels *= (np.bincount(labels.ravel()) >= options.min_area)[labels]
    return labels


def _feret_widths(owners: Array, y: Array, x: Array, sides: tuple[float, float]) -> Iterator[Array]:
    """Yield each object's width along some directions, from its border pixels in owners' order."""
    starts = np.flatnonzero(np.diff(owners, prepend=0))
    for angle in np.linspace(0, np.pi, _N_DIRECTIONS, endpoint=False):
        down, across = np.sin(angle) * sides[0], np.cos(angle) * sides[1]
        along = y * down + x * across
        spans = np.maximum.reduceat(along, starts) - np.minimum.reduceat(along, starts)
        yield spans + max(abs(down), abs(across))


def _measure(labels: Array, number: int, rim: Array, sides: tuple[float, float]) -> Objects:
    (height, width), count = labels.shape, int(labels.max()) + 1
    sums, borders = np.zeros((3, count)), []
    for top in range(0, height, _ROWS):
        y, x = np.nonzero(band := labels[top : top + _ROWS])
        sums += [np.bincount(band[y, x], weights, count) for weights in (None, y + top, x)]
        steps = np.diff(band, axis=1, prepend=0, append=0) != 0  # a run's ends include its hull
        y, x = np.nonzero((steps[:, 1:] | steps[:, :-1]) & (band > 0))
        borders.append([band[y, x], y + top, x])
    owners, y, x = (ends := np.hstack(borders))[:, np.argsort(ends[0], kind="stable")]
    present, widths = np.unique(owners), np.array(list(_feret_widths(owners, y, x, sides)))
    edges = [labels[[0, -1]].ravel(), labels[:, [0, -1]].ravel(), labels.ravel()[rim]]
    is_cut, (area, rows, columns) = np.isin(present, np.concatenate(edges)), sums[:, present]
    across, down = widths[0] / sides[1], widths[_N_DIRECTIONS // 2] / sides[0]
    chance = (height - down - 1).clip(1) * (width - across - 1).clip(1) / labels.size
    where = columns / area, rows / area
    sizes = area * sides[0] * sides[1], is_cut, ~is_cut / chance
    return Objects(np.full(len(area), number), *sizes, *where, widths.max(0), widths.min(0))


def find_objects(
    mask: Array, numbers: Iterable[int], options: ObjectOptions, sides: tuple[float, float] = (1, 1)
) -> Objects:
    """Measure the objects of each class, given a pixel's height and width. 0 is no class."""
    rim = np.empty(0, int)
    if not mask.all():
        rim = np.flatnonzero(scipy.ndimage.maximum_filter(mask == 0, 3) & (mask > 0))
    found = [Objects(*np.empty((len(Objects._fields), 0)))]
    for number in numbers:
        labels = label_objects(mask == number, options, sides[0] / sides[1])
        if (labels := labels * (mask > 0) if rim.size else labels).any():
            found.append(_measure(labels, number, rim, sides))
        del labels  # or a large image's would be held twice
    return pooled(found)


def layer_thickness(region: Array, sides: tuple[float, float]) -> tuple[float, float] | None:
    """Return the mean and the standard deviation of a layer's thickness, square to its slope.

    A layer runs from one side of the image to the other, and has something else above and below.
    """
    for lying, (step, pitch) in ((region, sides), (region.T, sides[::-1])):
        counts = np.count_nonzero(lying, axis=0)
        if np.count_nonzero(counts) < max(_SPANNED * len(counts), 2):
            continue
        first, last = lying.argmax(axis=0), len(lying) - 1 - lying[::-1].argmax(axis=0)
        is_solid = counts > _SOLID * (last - first + 1)
        if np.mean(is_solid & (first > 0) & (last < len(lying) - 1)) > 0.5:
            solid = np.flatnonzero(is_solid)
            slope = np.polyfit(solid * pitch, (first + last)[solid] * step / 2, 1)[0]
            thickness = counts * step / np.hypot(1, slope)
            return float(thickness.mean()), float(thickness.std())
    return None


def measure_mask(
    mask: Array, field: Field, numbers: Sequence[int], options: ObjectOptions
) -> tuple[Array, Array]:
    """Return `MeasuredMask`'s `objects` and `totals`, for a mask with its field's margin."""
    down, across = field.reduction(mask.shape)
    top, right, bottom, left = (round(side / down) for side in field.item.margin)
    inner, sides = (
        mask[top : len(mask) - bottom, left : mask.shape[1] - right],
        (down * field.aspect, across),
    )
    found, totals = find_objects(inner, numbers, options, sides), []
    for number in numbers:
        area = np.count_nonzero(region := inner == number) * sides[0] * sides[1]
        layer = layer_thickness(region, sides) or (np.nan, np.nan)
        totals.append([number, area, np.count_nonzero(found.class_number == number), *layer])
    found = found._replace(x=(found.x + left) * across, y=(found.y + top) * down)
    return np.array(found, float), np.array(totals, float)
