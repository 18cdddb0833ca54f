"""Features, patches and bases computed from a study's specimens."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.reading import map_items
from lookalike.images.patches import PATCH_SIZE, spread_patches
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import crop
from lookalike.jobs import Progress
from lookalike.methods.method import Method
from lookalike.studies.splits import Specimen

Result = TypeVar("Result")

_TRAINING_IMAGES = 200
_TRAINING_PATCHES = 12_000


def map_specimens(
    function: Callable[[Pixels], Result],
    specimens: Sequence[Specimen],
    stage: str,
    progress: Progress,
) -> list[Result]:
    """Apply a function to each specimen's pixels, reading each file once."""
    by_item = defaultdict(list)
    for specimen in dict.fromkeys(specimens):
        by_item[specimen.item].append(specimen)
    results: dict[Specimen, Result] = {}
    for found in map_items(
        lambda item, pixels: {s: function(crop(pixels, s.box)) for s in by_item[item]},
        sorted(by_item, key=lambda item: item.id),
        progress,
    ):
        results |= found
        progress.report(stage, len(results), len(specimens))
    return [results[specimen] for specimen in specimens]


def describe(
    collection: Collection,
    method: Method,
    specimens: Sequence[Specimen],
    stage: str,
    progress: Progress,
) -> list[Array]:
    """The specimens' features: the index's where it has them, and otherwise made for this use."""
    whole = [specimen for specimen in specimens if specimen.box is None]
    stored = collection.stored_features(method, [specimen.item for specimen in whole])
    known = {s: features for s, features in zip(whole, stored, strict=True) if features is not None}
    missing = [specimen for specimen in specimens if specimen not in known]
    known.update(
        zip(missing, map_specimens(method.describe, missing, stage, progress), strict=True)
    )
    return [known[specimen] for specimen in specimens]


def training_patches(specimens: Sequence[Specimen], seed: int, progress: Progress) -> list[Array]:
    """(n_patches, 64) for each of Y, B and R. Grey images give only to Y."""
    order = np.random.default_rng(seed).permutation(len(specimens))
    chosen = [specimens[index] for index in order[:_TRAINING_IMAGES]]
    each = _TRAINING_PATCHES // len(chosen)
    patches = map_specimens(lambda p: spread_patches(p, each), chosen, "Reading patches", progress)
    none = np.empty((0, PATCH_SIZE), np.float32)
    return [np.concatenate([none, *(p[c] for p in patches if c < len(p))]) for c in range(3)]
