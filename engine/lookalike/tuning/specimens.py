"""Features, patches and rankings computed from a study's specimens."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.patches import PATCH_SIZE
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box
from lookalike.jobs import Progress
from lookalike.representations.likelihood import Likelihood
from lookalike.representations.mixtures import Mixtures, Recipe
from lookalike.representations.representation import Function, shared_channels
from lookalike.search.query import Query
from lookalike.settings import SearchSettings
from lookalike.tuning.curves import Ranks
from lookalike.tuning.evaluation import found_ranks
from lookalike.validation.metrics import relevant_ranks
from lookalike.validation.splits import Specimen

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
    return _each_ones_features(collection, {key: function}, specimens, stage, progress)[0]


def _each_ones_features(
    collection: Collection,
    functions: Mapping[str, Callable[[Pixels, Box | None], Array]],
    specimens: Sequence[Specimen],
    stage: str,
    progress: Progress,
) -> list[list[Array]]:
    """Return `specimen_features` for several keys, decoding each file once."""
    representations = {
        (key, box): Function(key if box is None else f"{key}/{box}", partial(_in_box, one, box))
        for key, one in functions.items()
        for box in {specimen.box for specimen in specimens}
    }
    wanted = [(representations[key, s.box], s.item) for key in functions for s in specimens]
    found, step = collection.feature_store.get_each(wanted, progress, stage), len(specimens)
    return [found[start : start + step] for start in range(0, len(found), step)]


def _in_box(
    function: Callable[[Pixels, Box | None], Array], box: Box | None, pixels: Pixels
) -> Array:
    return function(pixels, box)


def fitted_mixtures(
    collection: Collection, mixtures: Mixtures, specimens: Sequence[Specimen], progress: Progress
) -> list[Array]:
    return specimen_features(
        collection, mixtures.key, mixtures.encode, specimens, "Fitting models", progress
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


def likelihood_ranks(
    collection: Collection,
    rivals: Sequence[Mixtures],
    retrieval: Sequence[Specimen],
    queries: Sequence[Specimen],
    stage: str,
    progress: Progress,
) -> list[Ranks]:
    """Refit each rival's models, and rank by the paper's rule as Search does.

    A query that is in the retrieval set finds neither itself nor its group.
    """
    cues = {mixtures.key: Likelihood(mixtures) for mixtures in rivals}
    fits = {mixtures.key: mixtures.encode for mixtures in rivals}
    fitted = _each_ones_features(collection, fits, retrieval, f"{stage}: fitting", progress)
    features = dict(zip(fits, fitted, strict=True))
    has_colour = any(specimen.item.picture.colour for specimen in retrieval)
    matrix = cache(lambda key, channels: cues[key].pack(features[key], channels))

    def score(pixels: Pixels, box: Box | None) -> Array:
        channels = shared_channels(pixels.ndim == 3, has_colour)
        distances = [
            cue.distances(cue.describe(pixels, channels, box), matrix(key, channels))
            for key, cue in cues.items()
        ]
        return -np.array(distances)

    scores = specimen_features(collection, "scores", score, queries, stage, progress)
    labels, families = np.array([s.label for s in retrieval]), defaultdict(list)
    for place, specimen in enumerate(retrieval):
        families[specimen.family].append(place)
    found = []
    for query, each in zip(queries, scores, strict=True):
        others = np.delete(np.arange(len(retrieval)), families[query.family])
        found.append(relevant_ranks(each[:, others], labels[others] == query.label))
    ranks, keys = Ranks.stack(found).ranks, list(cues)
    return [Ranks(ranks[:, [keys.index(mixtures.key)]]) for mixtures in rivals]


def best_match_ranks(
    collection: Collection,
    settings: SearchSettings,
    retrieval: Sequence[Specimen],
    queries: Sequence[Specimen],
    progress: Progress,
) -> Ranks:
    """Rank whole images by the default method, as if the retrieval set were the collection."""
    among, asked = ([specimen.item for specimen in each] for each in (retrieval, queries))
    ranker = collection.ranker(Query(among[0]), progress, settings, among)
    return Ranks.at_one_point(found_ranks(ranker, asked, "Trying Best match", progress))
