"""Scoring a segmentation against true masks."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lookalike.collection.stroke_files import read_folder
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.io.label_images import Strokes
from lookalike.items.fields import Field
from lookalike.jobs import Progress
from lookalike.segmentation.objects import Objects, measure_mask, pooled

if TYPE_CHECKING:
    from lookalike.segmentation.results import Segmentation


class ClassScore(NamedTuple):
    """One class, pooled over the images that have true masks. Each pair is (found, true)."""

    iou: float
    share: tuple[float, float]
    n_objects: tuple[int, int]
    median_diameter: tuple[float | None, float | None]
    """Of whole objects, in metres if all the images have a pixel size, and otherwise in pixels."""


def _mask_pairs(
    found: "Segmentation", folder: Path, progress: Progress
) -> Iterator[tuple[Field, Array, Array]]:
    """Yield a field with its found and its true mask. Both are 0 wherever either has no class."""
    images = {one.source: one for one in found.images}
    zero = next((number for number, name in found.classes.items() if name == "0"), 0)
    for one in read_folder(folder, [*found.fields, *found.excluded], progress):
        one.require_size()
        if one.field not in images:
            continue
        ours = found.mask(images[one.field])
        packed = Strokes.of(np.where(one.numbers, one.numbers, zero))
        if unknown := packed.counts.keys() - found.classes.keys():
            raise LookalikeError(f"{one.name} holds {min(unknown)}, which is no class's number.")
        true = packed.dense((len(ours), ours.shape[1]))
        yield one.field, ours * (true > 0), true * (ours > 0)


def _median_diameter(objects: Objects) -> float | None:
    return next(iter(objects.diameter_percentiles([50])), None)


def score_masks(found: "Segmentation", folder: Path, progress: Progress) -> dict[str, ClassScore]:
    """Score each class, pooled over the images that have a true mask in a folder."""
    numbers, areas = list(found.classes), np.zeros((len(found.classes), 3))
    measured: list[tuple[float | None, list[Objects]]] = []
    for field, ours, true in _mask_pairs(found, folder, progress):
        for row, number in zip(areas, numbers, strict=True):
            regions = ours == number, true == number
            row += [np.count_nonzero(one) for one in (regions[0] & regions[1], *regions)]
        both = (measure_mask(one, field, numbers, found.store.options)[0] for one in (ours, true))
        measured.append((field.item.pixel_size, [Objects(*rows) for rows in both]))
    if not (total := float(areas[:, 1].sum())):
        raise LookalikeError(f"{folder} holds no class for any pixel that was segmented.")
    is_physical = all(size for size, _ in measured)
    scaled = [[one.scaled((is_physical and size) or 1) for one in pair] for size, pair in measured]
    all_ours, all_true = map(pooled, zip(*scaled, strict=True))

    def score(number: int, shared: float, our_area: float, true_area: float) -> ClassScore:
        pair, union = (
            [all_ours.of_class(number), all_true.of_class(number)],
            our_area + true_area - shared,
        )
        return ClassScore(
            shared / union if union else 1.0,
            (our_area / total, true_area / total),
            (len(pair[0].area), len(pair[1].area)),
            (_median_diameter(pair[0]), _median_diameter(pair[1])),
        )

    return {
        found.classes[n]: score(n, *row) for n, row in zip(numbers, areas.tolist(), strict=True)
    }
