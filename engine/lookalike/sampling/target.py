"""What samples are drawn for: an image's code, and the real images that judge a match."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError, OutOfDateError, require_count
from lookalike.images.colour import n_channels, with_channels
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, rescale, resize, to_bytes
from lookalike.images.regions import QUARTERS, crop
from lookalike.io.encode import decode_thumbnail
from lookalike.items.item import Item
from lookalike.items.layout import REDUCED_PIXELS, working_copy
from lookalike.items.listing import NO_ITEMS
from lookalike.items.sources import Source, read_alike
from lookalike.jobs import Progress, run_tasks, serial_blas
from lookalike.representations.registry import find_representation
from lookalike.representations.representation import Function, Representation
from lookalike.representations.sampleable import Marginal, Sampleable
from lookalike.representations.thumbnail import Thumbnails
from lookalike.sampling.chain import Chain, Start
from lookalike.sampling.samplers import choose_sampler, make_chain, sampleable
from lookalike.search.methods import PAPERS_METHOD
from lookalike.search.query import Query
from lookalike.settings import SearchSettings
from lookalike.subspaces.subspace import TrainingVectors, check_size

SMALL_SIDE = 128
MIN_SIDE, MAX_SIDE = 16, 512
_MAX_TRAINING_IMAGES = 400
# Files larger than this are too slow to read by the hundred; their thumbnails stand in.
_MAX_TRAINING_PIXELS = 1_000_000
_N_LOOK_ALIKES = 8
_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    """The name that the representation is registered under."""
    representation: Sampleable
    original: Pixels  # 8-bit, at the working size
    neighbour_distance: float
    """How far real images typically are from their nearest neighbour."""
    neighbours: str
    """Which images those are."""

    @cached_property
    def code(self) -> Array:
        return self.representation.encode(self.original)

    @cached_property
    def reconstruction(self) -> Pixels | None:
        return self.reconstruct(self.original)

    @cached_property
    def marginals(self) -> list[Marginal]:
        return self.representation.marginals(self.original)

    @property
    def tolerance(self) -> float:
        """The greatest distance at which a sample has matched."""
        return self.representation.match_share * self.neighbour_distance

    def reconstruct(self, pixels: Pixels) -> Pixels | None:
        found = self.representation.reconstruct(pixels)
        return None if found is None else to_bytes(found)

    def distance(self, pixels: Pixels) -> float:
        code = self.representation.encode(pixels)
        return float(self.representation.pairwise(code[None], self.code[None])[0, 0])

    def chain(self, sampler: str, start: Start) -> Chain:
        return make_chain(self.representation, self.original, self.code, sampler, start)

    def for_image(self, original: Pixels) -> "Target":
        return replace(self, original=original)


def neighbour_distance(distances: Array) -> float:
    """From all the distances among some images, the median one to the nearest different image."""
    apart = np.where(distances > 1e-5 * distances.max(), distances, np.inf).min(axis=1)
    return float(np.median(apart)) if np.isfinite(apart).all() else 0.0


@dataclass(frozen=True, kw_only=True)
class TargetOptions:
    representation: str = "spectral"
    sampler: str | None = None
    components: int | None = None
    ratio: float | None = None
    size: int | None = None
    layer: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "sampler", choose_sampler(self.representation, self.sampler))
        check_size(self.components, self.ratio)
        if self.layer is not None:
            require_count("layer", self.layer, 1, self.code.n_layers or None)
        if self.size is not None:
            most = self.code.largest_side
            require_count(f"working size for {self.representation}", self.size, MIN_SIDE, most)

    @property
    def code(self) -> Sampleable:
        return sampleable(self.representation)

    @property
    def side(self) -> int | None:
        """None is the size at which Search sees the image, so that a sample can be a query."""
        is_slow = self.sampler == "gibbs" or self.code.learn is not None
        return self.size or self.code.usual_side or (SMALL_SIDE if is_slow else None)

    @property
    def title(self) -> str:
        title, n_layers = self.code.title, self.code.n_layers
        return f"{title}, layer {self.layer or n_layers}" if n_layers else title

    def require_available(self) -> None:
        """Refuse a representation whose model is missing, and say what that would add."""
        find_representation(self.representation).require_available()


def prepare(
    image: Source, options: TargetOptions, collection: Collection | None, progress: Progress
) -> Target:
    name, entry = options.representation, find_representation(options.representation)
    options.require_available()
    if entry.learn is not None and collection is None:
        raise LookalikeError(f"{name} is learned from a collection: give its folder.")
    items = collection.listing if collection else NO_ITEMS
    if collection is not None and entry.learn is not None and not items:
        raise LookalikeError(f"No images in {collection.folder} are indexed to learn from.")
    settings = collection.settings if collection else SearchSettings()
    if options.size is None and collection and items:
        seen = collection.read_query(image)
    else:
        most = max(REDUCED_PIXELS, (options.size or 0) ** 2)
        seen = working_copy(read_alike(image, items, most), most).pixels
    side = options.side or MAX_SIDE
    code = entry.under(settings).sampleable
    assert code is not None
    representation = code.for_pictures(n_channels(seen), side, options.layer)

    def fitted(pixels: Pixels) -> Pixels:
        pixels = representation.sized(pixels)
        small = rescale(pixels, side / max(pixels.shape[:2]), shortest=PATCH_SIDE)
        narrow = resize(small, min(small.shape[0], side), min(small.shape[1], side))
        return to_bytes(with_channels(narrow, n_channels(seen)))

    original = fitted(seen)
    with serial_blas():
        if collection is not None and entry.learn is not None:
            shaped = partial(like, original) if code.is_linear else fitted
            return _learned(original, shaped, representation, options, collection, progress)
        yardstick, neighbours = 0.0, "its look-alikes"
        if collection is not None and len(items) > 1:
            nearest = look_alikes(collection, image, entry if code.n_layers else None, progress)
            codes = measure(
                collection, nearest, lambda p: representation.encode(fitted(p)), progress
            )
            yardstick = _apart(representation, [representation.encode(original), *codes])
        whole = (
            seen if code.usual_side else original
        )  # parts that will be resized keep their detail
        if not yardstick and min(whole.shape[:2]) >= 2 * PATCH_SIDE:
            neighbours, parts = "the image's own quarters", [crop(whole, q) for q in QUARTERS]
            yardstick = _apart(representation, [representation.encode(part) for part in parts])
    return Target(name, representation, original, yardstick, neighbours)


def like(model: Pixels, pixels: Pixels) -> Pixels:
    """Stretch a picture to another picture's shape and channels."""
    return with_channels(resize(pixels, model.shape[0], model.shape[1]), n_channels(model))


def _apart(representation: Sampleable, codes: Sequence[Array] | Array) -> float:
    stack = np.stack(list(codes))
    return neighbour_distance(representation.pairwise(stack, stack))


def _learned(
    original: Pixels,
    shaped: Callable[[Pixels], Pixels],
    plain: Sampleable,
    options: TargetOptions,
    collection: Collection,
    progress: Progress,
) -> Target:
    chosen = training_items(collection.listing)
    vectors = measure(
        collection, chosen, lambda pixels: plain.measurements(shaped(pixels)), progress
    )
    numbers = {label: n for n, label in enumerate(dict.fromkeys(item.label for item in chosen))}
    classes = np.array([numbers[item.label] if item.label else -1 for item in chosen])
    progress.report("Learning the basis")
    learned = plain.fit(
        TrainingVectors(vectors, classes, options.components, options.ratio, check=progress.check)
    )
    assert learned.subspace is not None
    yardstick = _apart(learned, learned.subspace.project(vectors))
    return Target(options.representation, learned, original, yardstick, "the collection's images")


def training_items(items: Sequence[Item]) -> list[Item]:
    """Take a fixed sample, in fours of one label, since FDA and neighbours need company."""
    by_label = sorted(range(len(items)), key=lambda index: items[index].label or "")
    fours = [by_label[start : start + 4] for start in range(0, len(items), 4)]
    order = np.random.default_rng(0).permutation(len(fours))[: _MAX_TRAINING_IMAGES // 4]
    return [items[index] for index in sorted(i for four in order for i in fours[four])]


def measure(
    collection: Collection,
    items: Sequence[Item],
    vector: Callable[[Pixels], Array],
    progress: Progress,
) -> Array:
    """Stack a function of each item's pixels, or of its thumbnail if the files are out of reach."""
    largest = max(i.picture.height * i.picture.width * i.layout.n_tiles for i in items)
    if largest * len(items) <= _MAX_TRAINING_PIXELS * _MAX_TRAINING_IMAGES:
        with suppress(OutOfDateError):
            representation = Function("sampling", vector)
            return np.stack(
                collection.feature_store.get(representation, items, progress, "Reading images")
            )
    found = collection.feature_store.get(Thumbnails(), items, progress)
    return np.stack(
        list(run_tasks(lambda t: vector(decode_thumbnail(t.tobytes())), found, progress))
    )


def look_alikes(
    collection: Collection, image: Source, features: Representation | None, progress: Progress
) -> list[Item]:
    """The nearest by these features if all items have them stored, or else by the MPE search."""
    own = collection.find(image) if isinstance(image, Item) else None
    if features is not None and collection.feature_store.has([features], collection.listing):
        contents = {item.picture.key: item for item in collection.listing}
        others = [item for key, item in contents.items() if not own or key != own.picture.key]
        if others:
            return _nearest(collection, image, others, features, progress)
    ranking = collection.rank(Query(image, method=PAPERS_METHOD), progress)
    return [ranking.items[index] for index in sorted(ranking.best(_N_LOOK_ALIKES).places)]


def _nearest(
    collection: Collection,
    image: Source,
    items: list[Item],
    features: Representation,
    progress: Progress,
) -> list[Item]:
    wanted, distances = features.encode(collection.read_query(image)).astype(np.float32), []
    for start in range(0, len(items), _AT_ONCE):
        progress.check()
        rows = np.vstack(
            collection.feature_store.get(features, items[start : start + _AT_ONCE], progress)
        )
        distances.append(np.square(rows - wanted).sum(axis=1))
    order = np.argsort(np.concatenate(distances), kind="stable")
    return [items[index] for index in sorted(order[:_N_LOOK_ALIKES])]
