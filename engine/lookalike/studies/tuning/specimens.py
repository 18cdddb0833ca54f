"""Features, patches and rankings computed from a study's specimens."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.features.extractor import Computed
from lookalike.features.mixtures import Mixtures, Recipe
from lookalike.images.patches import PATCH_SIZE
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box
from lookalike.jobs import Progress
from lookalike.ranking.cue import shared_channels
from lookalike.ranking.mixture_cues import Likelihood
from lookalike.studies.metrics import relevant_ranks
from lookalike.studies.splits import Design, Specimen

_TRAINING_IMAGES = 200
_TRAINING_PATCHES = 12_000


def specimen_features(
    collection: Collection,
    key: str,
    function: Callable[[Pixels, Box | None], Array],
    specimens: Sequence[Specimen],
    stage: str,
    progress: Progress,
) -> list[Array]:
    """Return a function of each specimen's picture and box. Stored features serve for `key`."""
    extractors = {
        box: Computed(key if box is None else f"{key}/{box}", partial(_in_box, function, box))
        for box in {specimen.box for specimen in specimens}
    }
    wanted = [(extractors[specimen.box], specimen.item) for specimen in specimens]
    return collection.features.get_each(wanted, progress, stage)


def _in_box(
    function: Callable[[Pixels, Box | None], Array], box: Box | None, pixels: Pixels
) -> Array:
    return function(pixels, box)


def fitted_mixtures(
    collection: Collection, mixtures: Mixtures, specimens: Sequence[Specimen], progress: Progress
) -> list[Array]:
    return specimen_features(
        collection, mixtures.key, mixtures.extract, specimens, "Fitting models", progress
    )


def query_patches(
    collection: Collection,
    recipe: Recipe,
    count: int,
    specimens: Sequence[Specimen],
    progress: Progress,
) -> list[Array]:
    """Return each specimen's (n_channels, count, 64) patches."""
    read = partial(recipe.query_patches, count=count)
    return specimen_features(collection, "patches", read, specimens, "Reading images", progress)


def training_patches(
    collection: Collection,
    specimens: Sequence[Specimen],
    recipe: Recipe,
    seed: int,
    progress: Progress,
) -> list[Array]:
    """Return (n_patches, 64) for each of Y, B and R. Grey images give only to Y."""
    order = np.random.default_rng(seed).permutation(len(specimens))
    chosen = [specimens[index] for index in order[:_TRAINING_IMAGES]]
    each = _TRAINING_PATCHES // len(chosen)
    patches = query_patches(collection, recipe, each, chosen, progress)
    none = np.empty((0, PATCH_SIZE), np.float32)
    return [np.concatenate([none, *(p[c] for p in patches if c < len(p))]) for c in range(3)]


def held_out_ranks(
    collection: Collection, mixtures: Mixtures, design: Design, progress: Progress
) -> list[Array]:
    """Find where each query's relevant specimens stand in the retrieval set, as Search ranks."""
    retrieval, cue = design.folds[0].retrieval, Likelihood(mixtures)
    features = fitted_mixtures(collection, mixtures, retrieval, progress)
    has_colour = any(specimen.item.picture.colour for specimen in retrieval)
    matrix = cache(lambda channels: cue.pack(features, channels))

    def score(pixels: Pixels, box: Box | None) -> Array:
        channels = shared_channels(pixels.ndim == 3, has_colour)
        return -cue.distances(cue.describe(pixels, channels, box), matrix(channels), None)

    stage = "Testing on held-out images"
    scores = specimen_features(collection, "scores", score, design.queries, stage, progress)
    labels = np.array([specimen.label for specimen in retrieval])
    return [
        relevant_ranks(s, labels == q.label) for s, q in zip(scores, design.queries, strict=True)
    ]
