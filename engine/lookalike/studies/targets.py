"""Make an image ready to be sampled: learn its representation, and find real images to judge by."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.items import Item
from lookalike.collection.query import Query
from lookalike.collection.reading import Source, map_pixels, read_alike, read_query
from lookalike.errors import LookalikeError, require_count
from lookalike.images.colour import n_channels, with_channels
from lookalike.images.layout import REDUCED_PIXELS, working_copy
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, rescale, resize, to_bytes
from lookalike.images.regions import QUARTERS, crop
from lookalike.jobs import Progress, run_tasks, serial_blas
from lookalike.methods.mpe import Mpe
from lookalike.methods.settings import SearchSettings
from lookalike.representations import REPRESENTATIONS
from lookalike.representations.linear import Lesson, check_size
from lookalike.representations.mixture import MixtureRepresentation
from lookalike.representations.pixels import PixelRepresentation, pixel_vector
from lookalike.representations.representation import Representation
from lookalike.representations.spectral import SpectralRepresentation, spectral_vector
from lookalike.sampling.samplers import choose_sampler
from lookalike.sampling.target import Target, neighbour_distance
from lookalike.spectral.banks import TEXTURE_BANK, for_channels, levels_bank

SMALL_SIDE = 128
MIN_SIDE, MAX_SIDE = 16, 512
_MAX_TRAINING_IMAGES = 400
_N_LOOK_ALIKES = 8
# Files larger than this are too slow to read by the hundred; their thumbnails stand in.
_MAX_TRAINING_PIXELS = 1_000_000


def largest_side(representation: str) -> int:
    """A basis of pixels holds the picture's size many times over."""
    return 256 if REPRESENTATIONS[representation].measures == "pixels" else MAX_SIDE


@dataclass(frozen=True, kw_only=True)
class TargetOptions:
    representation: str = "spectral"
    sampler: str | None = None
    components: int | None = None
    ratio: float | None = None
    size: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "sampler", choose_sampler(self.representation, self.sampler))
        check_size(self.components, self.ratio)
        if self.size is not None:
            most = largest_side(self.representation)
            require_count(f"working size for {self.representation}", self.size, MIN_SIDE, most)

    @property
    def side(self) -> int | None:
        """None is the size at which Search sees the image, so that a sample can be a query."""
        slow = self.sampler == "gibbs" or REPRESENTATIONS[self.representation].learn is not None
        return self.size or (SMALL_SIDE if slow else None)


def prepare(
    image: Source, options: TargetOptions, collection: Collection | None, progress: Progress
) -> Target:
    name, entry = options.representation, REPRESENTATIONS[options.representation]
    if entry.learn is not None and collection is None:
        raise LookalikeError(f"{name} is learned from a collection: give its folder.")
    items = collection.items if collection else []
    if collection is not None and entry.learn is not None and not items:
        raise LookalikeError(f"No images in {collection.folder} are indexed to learn from.")
    settings = collection.settings if collection else SearchSettings()
    if options.size is None and items:
        seen = read_query(image, items).pixels
    else:
        most = max(REDUCED_PIXELS, (options.size or 0) ** 2)
        seen = working_copy(read_alike(image, items, most), most).pixels
    recipe = settings.recipe if entry.measures == "patches" else SearchSettings().recipe
    side = options.side or MAX_SIDE

    def fitted(pixels: Pixels) -> Pixels:
        pixels = recipe.sized(pixels)
        small = rescale(pixels, side / max(pixels.shape[:2]), shortest=PATCH_SIDE)
        narrow = resize(small, min(small.shape[0], side), min(small.shape[1], side))
        return to_bytes(with_channels(narrow, n_channels(seen)))

    original = fitted(seen)
    with serial_blas():
        if collection is not None and entry.learn is not None:
            return _learned(original, fitted, options, collection, items, progress)
        representation = _fixed(entry.measures, n_channels(original), settings)
        yardstick, neighbours = 0.0, "its look-alikes"
        if collection is not None and len(items) > 1:
            ranking = collection.rank(Query(image, method="mpe"), progress)
            nearest = [items[index] for index in sorted(ranking.order[:_N_LOOK_ALIKES])]
            codes = measure(
                collection, nearest, lambda p: representation.encode(fitted(p)), progress
            )
            yardstick = _apart(representation, [representation.encode(original), *codes])
        if not yardstick and min(original.shape[:2]) >= 2 * PATCH_SIDE:
            neighbours, parts = "the image's own quarters", [crop(original, q) for q in QUARTERS]
            yardstick = _apart(representation, [representation.encode(part) for part in parts])
    return Target(name, representation, original, yardstick, neighbours)


def like(model: Pixels, pixels: Pixels) -> Pixels:
    """Stretched to another picture's shape and channels."""
    return with_channels(resize(pixels, model.shape[0], model.shape[1]), n_channels(model))


def _apart(representation: Representation, codes: Sequence[Array] | Array) -> float:
    stack = np.stack(list(codes))
    return neighbour_distance(representation.distances(stack, stack))


def _fixed(measures: str, channels: int, settings: SearchSettings) -> Representation:
    if measures == "patches":  # the picture has been stretched already, if the recipe says so
        plain = replace(settings, recipe=replace(settings.recipe, fixed_size=False))
        return MixtureRepresentation(Mpe(plain), channels)
    if measures == "levels":
        return SpectralRepresentation(levels_bank(channels))
    return SpectralRepresentation(for_channels(TEXTURE_BANK, channels))


def _learned(
    original: Pixels,
    fitted: Callable[[Pixels], Pixels],
    options: TargetOptions,
    collection: Collection,
    items: Sequence[Item],
    progress: Progress,
) -> Target:
    entry, chosen = REPRESENTATIONS[options.representation], training_items(items)
    filters = for_channels(TEXTURE_BANK, n_channels(original))
    on_pixels = entry.measures == "pixels"

    def vector(pixels: Pixels) -> Array:
        if on_pixels:
            return pixel_vector(like(original, pixels))
        return spectral_vector(fitted(pixels), filters)

    vectors = measure(collection, chosen, vector, progress)
    numbers = {label: n for n, label in enumerate(dict.fromkeys(item.label for item in chosen))}
    classes = np.array([numbers[item.label] if item.label else -1 for item in chosen])
    progress.report("Learning the basis")
    assert entry.learn is not None
    subspace = entry.learn(
        Lesson(vectors, classes, options.components, options.ratio, check=progress.check)
    )
    learned = (
        PixelRepresentation(subspace) if on_pixels else SpectralRepresentation(filters, subspace)
    )
    yardstick = _apart(learned, subspace.project(vectors))
    return Target(options.representation, learned, original, yardstick, "the collection's images")


def training_items(items: Sequence[Item]) -> list[Item]:
    """A fixed sample. It is taken in fours of one label, since FDA and neighbours need company."""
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
    """A function of each item's pixels, stacked."""

    def gather(vectors: Iterable[Array]) -> Array:
        rows = []
        for row in vectors:
            rows.append(row)
            progress.report("Reading the collection", len(rows), len(items))
        return np.stack(rows)

    largest = max(i.picture.height * i.picture.width * i.layout.n_tiles for i in items)
    if largest * len(items) <= _MAX_TRAINING_PIXELS * _MAX_TRAINING_IMAGES:
        with suppress(LookalikeError):  # with a file out of reach, thumbnails still serve
            return gather(map_pixels(vector, items, progress))
    thumbnails = (pixels for _, pixels in collection.thumbnails(items))
    return gather(run_tasks(vector, thumbnails, progress))
