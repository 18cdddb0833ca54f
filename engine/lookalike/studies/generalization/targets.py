"""Make an image ready to be sampled: learn its representation, and find real images to judge by."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError, OutOfDateError, require_count
from lookalike.features.extractor import Computed, Thumbnails
from lookalike.images.colour import n_channels, with_channels
from lookalike.images.encode import decode_thumbnail
from lookalike.images.items import Item
from lookalike.images.layout import REDUCED_PIXELS, working_copy
from lookalike.images.listing import NO_ITEMS
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, rescale, resize, to_bytes
from lookalike.images.regions import QUARTERS, crop
from lookalike.images.sources import Source, read_alike
from lookalike.jobs import Progress, run_tasks, serial_blas
from lookalike.networks.vision import N_LAYERS
from lookalike.ranking.settings import SearchSettings
from lookalike.representations import REPRESENTATIONS, Setting
from lookalike.representations.linear import TrainingVectors, check_size
from lookalike.representations.representation import Representation
from lookalike.sampling.samplers import choose_sampler
from lookalike.sampling.target import Target, neighbour_distance
from lookalike.studies.generalization.neighbours import look_alikes

SMALL_SIDE = 128
MIN_SIDE, MAX_SIDE = 16, 512
_MAX_TRAINING_IMAGES = 400
# Files larger than this are too slow to read by the hundred; their thumbnails stand in.
_MAX_TRAINING_PIXELS = 1_000_000


def largest_side(representation: str) -> int:
    """Return the limit on the working size. A basis of pixels holds the picture many times over."""
    entry = REPRESENTATIONS[representation]
    return entry.sides[1] if entry.sides else 256 if entry.is_linear else MAX_SIDE


@dataclass(frozen=True, kw_only=True)
class TargetOptions:
    representation: str = "spectral"
    sampler: str | None = None
    components: int | None = None
    ratio: float | None = None
    size: int | None = None
    layer: int = N_LAYERS

    def __post_init__(self) -> None:
        object.__setattr__(self, "sampler", choose_sampler(self.representation, self.sampler))
        check_size(self.components, self.ratio)
        require_count("layer", self.layer, 1, N_LAYERS)
        if self.size is not None:
            most = largest_side(self.representation)
            require_count(f"working size for {self.representation}", self.size, MIN_SIDE, most)

    @property
    def side(self) -> int | None:
        """None is the size at which Search sees the image, so that a sample can be a query."""
        entry = REPRESENTATIONS[self.representation]
        if entry.sides:
            return self.size or entry.sides[0]
        slow = self.sampler == "gibbs" or entry.learn is not None
        return self.size or (SMALL_SIDE if slow else None)

    @property
    def title(self) -> str:
        entry = REPRESENTATIONS[self.representation]
        return f"{entry.title}, layer {self.layer}" if entry.n_layers else entry.title

    def require_available(self) -> None:
        """Refuse a representation whose model is missing, and say what that would add."""
        if reason := REPRESENTATIONS[self.representation].unavailable:
            raise LookalikeError(reason)


def prepare(
    image: Source, options: TargetOptions, collection: Collection | None, progress: Progress
) -> Target:
    name, entry = options.representation, REPRESENTATIONS[options.representation]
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
    representation = entry.build(Setting(n_channels(seen), settings.mixtures, side, options.layer))

    def fitted(pixels: Pixels) -> Pixels:
        pixels = representation.sized(pixels)
        small = rescale(pixels, side / max(pixels.shape[:2]), shortest=PATCH_SIDE)
        narrow = resize(small, min(small.shape[0], side), min(small.shape[1], side))
        return to_bytes(with_channels(narrow, n_channels(seen)))

    original = fitted(seen)
    with serial_blas():
        if collection is not None and entry.learn is not None:
            shaped = partial(like, original) if entry.is_linear else fitted
            return _learned(original, shaped, representation, options, collection, progress)
        yardstick, neighbours = 0.0, "its look-alikes"
        if collection is not None and len(items) > 1:
            nearest = look_alikes(collection, image, entry.features, progress)
            codes = measure(
                collection, nearest, lambda p: representation.encode(fitted(p)), progress
            )
            yardstick = _apart(representation, [representation.encode(original), *codes])
        whole = seen if entry.sides else original  # parts that will be resized keep their detail
        if not yardstick and min(whole.shape[:2]) >= 2 * PATCH_SIDE:
            neighbours, parts = "the image's own quarters", [crop(whole, q) for q in QUARTERS]
            yardstick = _apart(representation, [representation.encode(part) for part in parts])
    return Target(name, representation, original, yardstick, neighbours)


def like(model: Pixels, pixels: Pixels) -> Pixels:
    """Stretch a picture to another picture's shape and channels."""
    return with_channels(resize(pixels, model.shape[0], model.shape[1]), n_channels(model))


def _apart(representation: Representation, codes: Sequence[Array] | Array) -> float:
    stack = np.stack(list(codes))
    return neighbour_distance(representation.distances(stack, stack))


def _learned(
    original: Pixels,
    shaped: Callable[[Pixels], Pixels],
    plain: Any,
    options: TargetOptions,
    collection: Collection,
    progress: Progress,
) -> Target:
    entry, chosen = REPRESENTATIONS[options.representation], training_items(collection.listing)
    vectors = measure(collection, chosen, lambda pixels: plain.vector(shaped(pixels)), progress)
    numbers = {label: n for n, label in enumerate(dict.fromkeys(item.label for item in chosen))}
    classes = np.array([numbers[item.label] if item.label else -1 for item in chosen])
    progress.report("Learning the basis")
    assert entry.learn is not None
    subspace = entry.learn(
        TrainingVectors(vectors, classes, options.components, options.ratio, check=progress.check)
    )
    learned = replace(plain, subspace=subspace)
    yardstick = _apart(learned, subspace.project(vectors))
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
            extractor = Computed("sampling", vector)
            return np.stack(collection.features.get(extractor, items, progress, "Reading images"))
    found = collection.features.get(Thumbnails(), items, progress)
    return np.stack(
        list(run_tasks(lambda t: vector(decode_thumbnail(t.tobytes())), found, progress))
    )
