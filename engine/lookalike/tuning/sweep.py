"""Curves of the mixtures, which are fitted once and scored in every dimension of each basis."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.patches import PATCH_SIZE
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box
from lookalike.jobs import Progress, run_tasks
from lookalike.mixtures.embedded import EmbeddedMixtures
from lookalike.representations.mixtures import Mixtures, stack_mixtures
from lookalike.representations.representation import FunctionRepresentation, shared_channels
from lookalike.settings import MAX_DIMENSION
from lookalike.transforms import DCT, REFERENCE, TRANSFORMS
from lookalike.transforms.basis import Basis
from lookalike.tuning.options import TuneOptions
from lookalike.validation.labelled import LabelledSet
from lookalike.validation.metrics import Ranks
from lookalike.validation.splits import RetrievalFold, RetrievalSplit

SWEEP_PATCHES = 128
_QUERIES_PER_ROUND = 4
_TRAINING_IMAGES, _TRAINING_PATCHES = 200, 12_000
# Components in one task: some tens of milliseconds for a few queries, so cancelling is prompt.
_COMPONENTS_PER_TASK = 256


def image_codes(
    collection: Collection,
    encoders: Mapping[str, Callable[[Pixels, Box | None], Array]],
    images: LabelledSet,
    places: Array,
    stage: str,
    progress: Progress,
) -> list[list[Array]]:
    """Apply each encoder to some images' pixels and boxes, decoding each file once.

    Whole images' codes that are stored under an encoder's key are used instead.
    """
    representations = {
        (key, box): FunctionRepresentation(
            key if box is None else f"{key}/{box}", partial(_in_box, one, box)
        )
        for key, one in encoders.items()
        for box in set(map(images.box, places))
    }
    wanted = [
        (representations[k, images.box(n)], images.items[n]) for k in encoders for n in places
    ]
    found = collection.feature_store.get_each(wanted, progress, stage)
    return [found[start : start + len(places)] for start in range(0, len(found), len(places))]


def _in_box(
    encode: Callable[[Pixels, Box | None], Array], box: Box | None, pixels: Pixels
) -> Array:
    return encode(pixels, box)


def basis_learner(
    collection: Collection, fold: RetrievalFold, options: TuneOptions, progress: Progress
) -> Callable[[str], Basis]:
    """Learn each basis as it is first needed, so that the DCT's curve does not wait for ICA."""

    @cache
    def patches() -> list[Array]:
        """Read (n_patches, 64) for each of Y, B and R. Grey images give only to Y."""
        some = np.random.default_rng(options.seed).permutation(fold.retrieval)[:_TRAINING_IMAGES]
        read = {
            "patches": partial(options.recipe.query_patches, count=_TRAINING_PATCHES // len(some))
        }
        [found] = image_codes(collection, read, fold.images, some, "Reading images", progress)
        none = np.empty((0, PATCH_SIZE), np.float32)
        return [np.concatenate([none, *(p[c] for p in found if c < len(p))]) for c in range(3)]

    @cache
    def basis_of(name: str) -> Basis:
        if name == REFERENCE and options.ordering == "frequency":
            return DCT
        training, transform = patches(), TRANSFORMS[name]
        progress.report(f"Learning the {transform.title} basis")
        return transform.learn(
            training,
            order=options.ordering,
            wavelet=options.wavelet,
            seed=options.seed,
            progress=progress,
        )

    return basis_of


class MappedMixtures:
    """Stored mixtures, fitted in the `reference` basis and mapped to `basis` (Theorem 6)."""

    def __init__(self, codes: Sequence[Array], reference: Basis, basis: Basis) -> None:
        self._codes, self._reference, self._basis = codes, reference, basis
        self._has_colour = any(f.shape[1] > 1 + 2 * PATCH_SIZE for f in codes)
        self._mapped: dict[int, list[EmbeddedMixtures]] = {}

    def _chunks(self, channels: int, progress: Progress) -> list[EmbeddedMixtures]:
        if channels not in self._mapped:
            matrix = self._basis.matrix_from(self._reference, channels, MAX_DIMENSION)
            step = _COMPONENTS_PER_TASK // len(self._codes[0])

            def embed(start: int) -> EmbeddedMixtures:
                mixtures = stack_mixtures(self._codes[start : start + step], channels)
                return EmbeddedMixtures.from_diagonal(mixtures, matrix)

            starts = range(0, len(self._codes), step)
            self._mapped[channels] = list(run_tasks(embed, starts, progress))
        return self._mapped[channels]

    def scores(self, queries: Sequence[Array], progress: Progress) -> Iterator[Array]:
        """Yield (n_dimensions, n_mixtures) for each query's (n_channels, n_patches, 64)."""
        tasks = []
        for patches in queries:
            channels = shared_channels(len(patches) == 3, self._has_colour)
            samples = self._basis.coordinates(patches[:channels], MAX_DIMENSION)
            tasks += [(chunk, samples) for chunk in self._chunks(channels, progress)]
        parts = []
        for part in run_tasks(lambda task: task[0].mean_log_likelihoods(task[1]), tasks, progress):
            parts.append(part)
            if sum(map(len, parts)) == len(self._codes):
                yield np.concatenate(parts).T
                parts = []


def sweep_mixtures(
    collection: Collection,
    split: RetrievalSplit,
    mixtures: Mixtures,
    names: Sequence[str],
    basis_of: Callable[[str], Basis],
    progress: Progress,
) -> Iterator[dict[str, Ranks]]:
    """Score a few more queries under each transform, and yield whenever all have the same ones."""
    pool = np.unique(np.concatenate([fold.retrieval for fold in split.folds]))
    searches = [(fold, query) for fold in split.folds for query in fold.queries]
    asked = np.concatenate([fold.queries for fold in split.folds])
    fit = {mixtures.key: mixtures.encode}
    read = {"patches": partial(mixtures.recipe.query_patches, count=SWEEP_PATCHES)}
    [codes] = image_codes(collection, fit, split.images, pool, "Fitting models", progress)
    mapped = cache(lambda name: MappedMixtures(codes, mixtures.basis, basis_of(name)))
    found: dict[str, list[Array]] = {name: [] for name in names}
    patches: list[Array] = []
    for start in range(0, len(searches), _QUERIES_PER_ROUND):
        if start == len(patches):  # the first round's alone, and then all the rest
            some = asked[start:] if start else asked[:_QUERIES_PER_ROUND]
            [more] = image_codes(collection, read, split.images, some, "Reading images", progress)
            patches += more
        this_round = patches[start : start + _QUERIES_PER_ROUND]
        for name in names:
            for scores in mapped(name).scores(this_round, progress):
                fold, query = searches[len(found[name])]
                found[name].append(fold.ranks(query, scores[:, pool.searchsorted(fold.retrieval)]))
                progress.report("Tuning", sum(map(len, found.values())), len(asked) * len(names))
            if not start or name == names[-1]:  # at first, no curve waits for ICA's basis
                yield {one: Ranks.stack(each) for one, each in found.items() if each}
