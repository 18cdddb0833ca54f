"""What samples are drawn for: an image's code, and the real images that judge a match."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError, require_count
from lookalike.images.colour import n_channels, with_channels
from lookalike.images.moving import Move
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, rescale, resize, to_bytes
from lookalike.images.regions import QUARTERS, crop
from lookalike.items.item import Item
from lookalike.items.layout import REDUCED_PIXELS, working_copy
from lookalike.items.listing import NO_ITEMS
from lookalike.items.sources import Source, read_alike, read_query
from lookalike.jobs import Progress, serial_blas
from lookalike.representations.input_shape import DEFAULT_SIDE, InputShape
from lookalike.representations.registry import find_representation
from lookalike.representations.representation import Representation
from lookalike.representations.sampleable import Marginal, Sampleable
from lookalike.sampling.rivals import (
    MOST_RIVALS,
    CodedRivals,
    Rivals,
    SearchRivals,
    measure,
    most_to_read,
    rival_items,
)
from lookalike.sampling.samplers import choose_sampler, sampleable
from lookalike.settings import SearchSettings
from lookalike.subspaces.subspace import TrainingVectors, check_size
from lookalike.wording import counted, listed

MIN_SIDE, MAX_SIDE = 16, 512
_MOST_TRAINING_IMAGES = 400
_N_LOOK_ALIKES = 8


@dataclass(frozen=True, eq=False)
class Target:
    """An image's code under one representation, with all that is needed to judge a sample of it."""

    name: str
    """The name that the representation is registered under."""
    representation: Sampleable
    original: Pixels
    """In 8 bits, as the representation sees it. It is for showing: no sampler is given it."""
    neighbour_codes: Array | None = field(default=None, repr=False)
    """Of the real images whose distances from each other set the tolerance."""
    neighbours: str = "no other images"
    """Which images those are, in words."""
    rivals: Rivals | None = field(default=None, repr=False)
    changes: tuple[str, ...] = ()
    """How its size, layer or subspace differ from the code that goes by its name, in words."""
    fit: Callable[[Pixels], Pixels] = field(default=to_bytes, repr=False)
    """It brings any image to the form that `original` has."""

    @property
    def variant(self) -> str:
        """How its code differs from the one that Search and Recognise use, or else nothing."""
        off = sorted(self.representation.without)
        return ", ".join([*self.changes, *([f"without {listed(off)}"] if off else [])])

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.representation.title, self.variant]))

    @cached_property
    def code(self) -> Array:
        return self.representation.encode(self.original)

    @cached_property
    def reconstruction(self) -> Pixels | None:
        return self.reconstruct(self.original)

    @cached_property
    def marginals(self) -> list[Marginal]:
        return self.representation.marginals(self.original)

    @cached_property
    def neighbour_distance(self) -> float:
        """How far real images typically are from their nearest neighbour."""
        if self.neighbour_codes is None:
            return 0.0
        codes = self.representation.masked(self.neighbour_codes)
        return neighbour_distance(self.representation.pairwise(codes, codes))

    @property
    def tolerance(self) -> float:
        """The greatest distance at which a sample can have matched."""
        return self.representation.match_share * self.neighbour_distance

    def reconstruct(self, pixels: Pixels) -> Pixels | None:
        found = self.representation.reconstruct(pixels)
        return None if found is None else to_bytes(found)

    def distance(self, pixels: Pixels) -> float:
        code = self.representation.encode(pixels)
        return float(self.representation.pairwise(code[None], self.code[None])[0, 0])

    def original_rank(self, pixels: Pixels) -> int | None:
        """Search with a picture of the original's form, and return the original's rank from 1.

        Ties count against it, but images with the very same code are no rivals.
        """
        if self.rivals is None:
            return None
        distances = self.rivals.distances(pixels, self.representation, self.code)
        return 1 + int((distances[1:] <= distances[0]).sum())

    def for_image(self, pixels: Pixels) -> "Target":
        """Return the target of another image, under a subspace that is learned already."""
        assert self.representation.subspace is not None
        return replace(self, original=self.fit(pixels))

    def without(self, tags: Iterable[str]) -> "Target":
        """Return it with these families and scales of filters off, and all others on."""
        representation = replace(self.representation, without=frozenset(tags))
        _check_switches(self.name, representation)
        return replace(self, representation=representation)


def neighbour_distance(distances: Array) -> float:
    """From all the distances among some images, the median one to the nearest different image."""
    apart = np.where(distances > 1e-5 * distances.max(), distances, np.inf).min(axis=1)
    return float(np.median(apart)) if np.isfinite(apart).all() else 0.0


def filter_switches(representation: Sampleable) -> tuple[list[str], list[str]]:
    """List the families and the scales of filters that can be switched off."""
    is_learned = representation.learn is not None or representation.subspace is not None
    tags = [] if is_learned else representation.filter_tags
    families, scales = (dict.fromkeys(one[part] for one in tags if one[part]) for part in (0, 1))
    return list(families), list(scales)


def _check_switches(name: str, representation: Sampleable) -> None:
    families, scales = filter_switches(representation)
    if unknown := sorted(representation.without - {*families, *scales}):
        if not families:
            raise LookalikeError(f"{name} has no filters to switch off, as it is asked for here.")
        known = listed([*families, *scales])
        raise LookalikeError(f"{name} has no filters called {unknown[0]}. It has {known}.")
    if representation.without and not representation.kept_filters.any():
        raise LookalikeError("That switches off every filter. Leave some on.")


@dataclass(frozen=True, kw_only=True)
class TargetOptions:
    """The options of `sample` that choose the code and the sampler. They are checked at once."""

    representation: str = "spectral"
    sampler: str | None = None
    components: int | None = None
    ratio: float | None = None
    size: int | None = None
    layer: int | None = None
    without: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "sampler", choose_sampler(self.representation, self.sampler))
        off = (self.without,) if isinstance(self.without, str) else tuple(self.without or ())
        object.__setattr__(self, "without", off)
        check_size(self.components, self.ratio)
        if self.layer is not None:
            require_count("layer", self.layer, 1, self.code.n_layers or None)
        if self.size is not None:
            most = self.code.largest_side
            require_count(f"working size for {self.representation}", self.size, MIN_SIDE, most)
        if off and self.learns:
            raise LookalikeError("A subspace is learned from all of its filters: switch none off.")
        _check_switches(self.representation, replace(self.code, without=frozenset(off)))

    @property
    def code(self) -> Sampleable:
        return sampleable(self.representation)

    @property
    def learns(self) -> bool:
        """Whether a subspace has to be learned from a collection."""
        is_asked = self.components is not None or self.ratio is not None
        return self.code.learn is not None or (self.code.takes_components and is_asked)

    def require_available(self) -> None:
        """Refuse a representation whose model is missing, and say what that would add."""
        find_representation(self.representation).require_available()


def prepare(
    image: Source, options: TargetOptions, collection: Collection | None, progress: Progress
) -> Target:
    """Read an image as Search or Recognise would, learn any subspace, and code its rivals."""
    options.require_available()
    name, items = options.representation, collection.listing if collection else NO_ITEMS
    if options.learns and collection is None:
        raise LookalikeError(f"{name} is learned from a collection: give its folder.")
    if options.learns and collection is not None and not items:
        raise LookalikeError(f"No images in {collection.folder} are indexed to learn from.")
    entry = find_representation(name).under(collection.settings if collection else SearchSettings())
    seen = collection.read_query(image) if collection else read_query(image, items).pixels
    with serial_blas():
        if collection is not None and options.learns:
            return _in_subspace(image, seen, entry, options, collection, progress)
        target = _as_searched(image, seen, entry, options, items)
        if collection is not None and items:
            target = _with_rivals(target, image, seen, entry, collection, progress)
        if not target.neighbour_distance:
            target = _judged_by_quarters(target, seen, entry)
        return target.without(options.without)


def like(model: Pixels, pixels: Pixels) -> Pixels:
    """Stretch a picture to another picture's shape and channels, in 8 bits."""
    return to_bytes(with_channels(resize(pixels, *model.shape[:2]), n_channels(model)))


def _fit(representation: Sampleable, side: int | None, channels: int, pixels: Pixels) -> Pixels:
    pixels = representation.sized(with_channels(pixels, channels))
    if side is not None:
        small = rescale(pixels, side / max(pixels.shape[:2]), shortest=PATCH_SIDE)
        pixels = resize(small, min(small.shape[0], side), min(small.shape[1], side))
    return to_bytes(pixels)


def _as_searched(
    image: Source,
    seen: Pixels,
    entry: Representation,
    options: TargetOptions,
    items: Sequence[Item],
) -> Target:
    """Make a target with no rivals. It is a variant only if its options change the code."""
    plain, channels = entry.sampleable, n_channels(seen)
    assert plain is not None
    layer = options.layer if plain.n_layers else None
    changes = (f"layer {layer}",) if layer else ()

    def at(side: int | None, pixels: Pixels, *more: str) -> Target:
        representation = plain.for_pictures(channels, side, layer)
        fit = partial(_fit, representation, side, channels)
        return Target(
            options.representation, representation, fit(pixels), changes=(*changes, *more), fit=fit
        )

    usual = at(None, seen)
    height, width = usual.original.shape[:2]
    if (side := options.size or (MAX_SIDE if height * width > MAX_SIDE**2 else None)) is None:
        return usual
    if side > max(seen.shape[:2]):  # the file may have more detail than Search keeps
        most = max(REDUCED_PIXELS, side**2)
        seen = working_copy(read_alike(image, items, most), most).pixels
    resized = at(side, seen, f"at {side} pixels")
    return usual if resized.original.shape == usual.original.shape else resized


def _with_rivals(
    target: Target,
    image: Source,
    seen: Pixels,
    entry: Representation,
    collection: Collection,
    progress: Progress,
) -> Target:
    representation, listing = target.representation, collection.listing

    def encode(pixels: Pixels) -> Array:
        return representation.encode(target.fit(pixels))

    most = most_to_read(listing, representation) if target.changes else MOST_RIVALS
    items, n_left_out = rival_items(collection, image, entry, most, progress)
    if not items:
        return replace(target, rivals=CodedRivals(target.code[None][:0], 0))
    rivals: Rivals
    if target.changes:
        key = f"{representation.key}/{n_channels(seen)}" if representation.is_slow else None
        rivals = CodedRivals(measure(collection, items, encode, progress, key), n_left_out)
    else:
        codes = collection.feature_store.get(entry, items, progress, keep=True)
        has_colour = seen.ndim == 3 and listing.rows.has_colour
        rivals = SearchRivals.of(entry, entry.encode(seen), codes, has_colour, n_left_out)
    distances = rivals.distances(target.original, representation, target.code)[1:]
    places = np.argsort(distances, kind="stable")[:_N_LOOK_ALIKES]
    if isinstance(rivals, CodedRivals):
        nearest = rivals.codes[places]
    else:
        nearest = measure(collection, [items[place] for place in places], encode, progress)
    codes_near = np.concatenate([target.code[None], nearest])
    return replace(target, rivals=rivals, neighbour_codes=codes_near, neighbours="its look-alikes")


def _judged_by_quarters(target: Target, seen: Pixels, entry: Representation) -> Target:
    whole = seen if entry.ignores_size else target.original  # parts that are resized keep detail
    if min(whole.shape[:2]) < 2 * PATCH_SIDE:
        return target
    codes = np.stack([target.representation.encode(crop(whole, part)) for part in QUARTERS])
    return replace(target, neighbour_codes=codes, neighbours="the image's own quarters")


def _in_subspace(
    image: Source,
    seen: Pixels,
    entry: Representation,
    options: TargetOptions,
    collection: Collection,
    progress: Progress,
) -> Target:
    """Bring pictures to the form that Recognise gives them, and learn the subspace."""
    plain, most = entry.sampleable, most_to_read(collection.listing, entry)
    assert plain is not None
    training = training_items(collection.listing, entry)
    frame, usual = (
        InputShape.of(training, side) for side in (options.size or DEFAULT_SIDE, DEFAULT_SIDE)
    )
    plain = plain.for_pictures(frame.channels, options.size, None)

    def fit(pixels: Pixels, frame: InputShape = frame) -> Pixels:
        if entry.learn is None:
            return plain.sized(pixels)
        picture = frame.picture(pixels, Move())
        if plain.is_linear:
            return resize(picture, *frame.pixel_shape)
        # Filters of colour respond to a grey picture as they do to its three equal channels.
        return np.atleast_3d(picture)[..., 0] if pixels.ndim == 2 else picture

    is_resized = fit(seen).shape != fit(seen, usual).shape or (options.size and not entry.learn)
    form = f"{frame.side}/{frame.channels}/{frame.pixel_shape if plain.is_linear else ''}"

    def measured(items: Sequence[Item]) -> Array:
        key = None if options.size else f"{plain.key}/{form}"
        function = (
            (lambda p: fit(p).ravel())
            if plain.is_linear
            else (lambda p: plain.measurements(fit(p)))
        )
        return measure(collection, items, function, progress, key).astype(np.float32)

    items, n_left_out = rival_items(collection, image, entry, most, progress)
    places = {item: place for place, item in enumerate(dict.fromkeys([*training, *items]))}
    vectors = measured(list(places))
    numbers = {label: n for n, label in enumerate(dict.fromkeys(item.label for item in training))}
    classes = np.array([numbers[item.label] if item.label else -1 for item in training])
    progress.report("Learning the basis")
    size = options.components, options.ratio
    learned = plain.fit(
        TrainingVectors(vectors[: len(training)], classes, *size, check=progress.check)
    )
    codes = learned.project(vectors)
    changes = [] if entry.learn else [counted(codes.shape[1], "principal component")]
    return Target(
        options.representation,
        learned,
        fit(seen),
        codes[: len(training)],
        "the collection's images",
        CodedRivals(codes[[places[item] for item in items]], n_left_out),
        (*changes, *([f"at {options.size} pixels"] if is_resized else [])),
        fit,
    )


def training_items(items: Sequence[Item], representation: Representation) -> list[Item]:
    """Take a fixed sample, in fours of one label, since FDA and neighbours need company."""
    most = min(most_to_read(items, representation), _MOST_TRAINING_IMAGES)
    by_label = sorted(range(len(items)), key=lambda index: items[index].label or "")
    fours = [by_label[start : start + 4] for start in range(0, len(items), 4)]
    order = np.random.default_rng(0).permutation(len(fours))[: most // 4]
    return [items[index] for index in sorted(i for four in order for i in fours[four])]
