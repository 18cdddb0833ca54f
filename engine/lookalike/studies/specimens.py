"""Features, patches and rankings computed from a study's specimens."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.reading import map_items
from lookalike.images.patches import PATCH_SIZE
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box
from lookalike.jobs import Progress
from lookalike.methods.method import Method, shared_channels
from lookalike.methods.settings import Recipe
from lookalike.studies.metrics import relevant_ranks
from lookalike.studies.splits import Design, Specimen

Result = TypeVar("Result")

_TRAINING_IMAGES = 200
_TRAINING_PATCHES = 12_000


def map_specimens(
    function: Callable[[Pixels, Box | None], Result],
    specimens: Sequence[Specimen],
    stage: str,
    progress: Progress,
) -> list[Result]:
    """Apply a function to each specimen's image and box, reading each file once."""
    by_item, distinct = defaultdict(list), dict.fromkeys(specimens)
    for specimen in distinct:
        by_item[specimen.item].append(specimen)
    results: dict[Specimen, Result] = {}
    for found in map_items(
        lambda item, pixels: {s: function(pixels, s.box) for s in by_item[item]},
        sorted(by_item, key=lambda item: item.id),
        progress,
    ):
        results |= found
        progress.report(stage, len(results), len(distinct))
    return [results[specimen] for specimen in specimens]


def describe(
    collection: Collection, method: Method, specimens: Sequence[Specimen], progress: Progress
) -> list[Array]:
    """The specimens' features: the index's where it has them, and otherwise made for this use."""
    whole = [specimen for specimen in specimens if specimen.box is None]
    stored = collection.stored_features(method, [specimen.item for specimen in whole])
    known = {s: features for s, features in zip(whole, stored, strict=True) if features is not None}
    missing = [specimen for specimen in specimens if specimen not in known]
    made = map_specimens(method.describe, missing, "Fitting models", progress)
    known.update(zip(missing, made, strict=True))
    return [known[specimen] for specimen in specimens]


def training_patches(
    specimens: Sequence[Specimen], recipe: Recipe, seed: int, progress: Progress
) -> list[Array]:
    """(n_patches, 64) for each of Y, B and R. Grey images give only to Y."""
    order = np.random.default_rng(seed).permutation(len(specimens))
    chosen = [specimens[index] for index in order[:_TRAINING_IMAGES]]
    each = _TRAINING_PATCHES // len(chosen)
    patches = map_specimens(
        lambda pixels, box: recipe.query_patches(pixels, box, each), chosen, "Reading", progress
    )
    none = np.empty((0, PATCH_SIZE), np.float32)
    return [np.concatenate([none, *(p[c] for p in patches if c < len(p))]) for c in range(3)]


def held_out_ranks(
    collection: Collection, method: Method, design: Design, progress: Progress
) -> list[Array]:
    """Where each query's relevant specimens stand in the retrieval set, just as Search ranks."""
    retrieval = design.folds[0].retrieval
    features = describe(collection, method, retrieval, progress)
    has_colour = any(specimen.item.picture.colour for specimen in retrieval)
    table = cache(lambda channels: method.pack(features, channels))

    def score(pixels: Pixels, box: Box | None) -> Array:
        channels = shared_channels(pixels.ndim == 3, has_colour)
        return method.score(method.probe(pixels, channels, box), table(channels))

    scores = map_specimens(score, design.queries, "Testing on held-out images", progress)
    labels = np.array([specimen.label for specimen in retrieval])
    return [
        relevant_ranks(s, labels == q.label) for s, q in zip(scores, design.queries, strict=True)
    ]
