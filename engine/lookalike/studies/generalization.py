"""Intrinsic generalization: draw images that a representation cannot tell from a given one."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.reading import Source, map_pixels, read_working
from lookalike.errors import LookalikeError, look_up, require_count
from lookalike.images.colour import n_channels, with_channels
from lookalike.images.pixels import Array, Pixels, fit_within, resize, to_bytes
from lookalike.jobs import Progress, final, serial_blas
from lookalike.representations import REPRESENTATIONS
from lookalike.sampling.linear import LinearGibbs, cooling_schedule
from lookalike.sampling.verdict import MATCH_SHARE, neighbour_distance

WORKING_SIDE = 128
N_SWEEPS = 120
MAX_COMPONENTS = 200
_MAX_TRAINING_IMAGES = 400
# Files larger than this are too slow to read by the hundred; their thumbnails stand in.
_MAX_TRAINING_PIXELS = 1_000_000


@dataclass(frozen=True)
class Sample:
    """A chain after some sweeps. Distances are Euclidean, between codes of 8-bit pictures."""

    image: Pixels = field(repr=False)
    original: Pixels = field(repr=False)
    reconstruction: Pixels = field(repr=False)
    code: Array = field(repr=False)
    """The original's."""
    distances: tuple[float, ...] = field(repr=False)
    """Of the starting noise, and then after each sweep."""
    temperatures: tuple[float, ...] = field(repr=False)
    neighbour_distance: float
    """How far real images of the collection typically are from their nearest neighbour."""
    seconds: float

    @property
    def distance(self) -> float:
        return self.distances[-1]

    @property
    def start_distance(self) -> float:
        return self.distances[0]

    @property
    def matched(self) -> bool:
        return self.distance <= MATCH_SHARE * self.neighbour_distance

    @property
    def finished(self) -> bool:
        return len(self.temperatures) == N_SWEEPS


def sample(
    image: Source,
    *,
    representation: str = "pca",
    collection: Collection | str | os.PathLike[str] | None = None,
    components: int = 50,
    seed: int = 0,
    progress: Progress | None = None,
) -> Sample:
    """Draw an image with the same code as `image`, in a basis learned from `collection`."""
    progress = progress or Progress()
    look_up(REPRESENTATIONS, representation, "representation")
    if collection is None:
        raise LookalikeError(f"{representation} is learned from a collection: give its folder.")
    if isinstance(collection, Collection):
        return final(sampling(image, representation, collection, components, seed, progress))
    with Collection.open(collection) as opened:
        opened.update(progress=progress)
        return final(sampling(image, representation, opened, components, seed, progress))


def sampling(
    image: Source,
    representation: str,
    collection: Collection,
    components: int,
    seed: int,
    progress: Progress,
) -> Iterator[Sample]:
    """`sample` as a job, which yields the starting noise and then every sweep."""
    require_count("number of components", components, 1, MAX_COMPONENTS)
    require_count("seed", seed, 0)
    started = time.perf_counter()
    original = to_bytes(fit_within(read_working(image, 100_000).pixels, WORKING_SIDE))
    with serial_blas():
        training = _training_images(collection, original, progress)
        learned = REPRESENTATIONS[representation].learn(training, components)
        progress.check()
        code = learned.encode(original[None])[0]
        chain = LinearGibbs(learned, code, rng=np.random.default_rng(seed))
        state = Sample(
            image=chain.image,
            original=original,
            reconstruction=to_bytes(learned.reconstruct(code)),
            code=code,
            distances=(chain.distance,),
            temperatures=(),
            neighbour_distance=neighbour_distance(learned.encode(training)),
            seconds=time.perf_counter() - started,
        )
    del training
    yield state
    for done, temperature in enumerate(cooling_schedule(N_SWEEPS).tolist()):
        progress.report("Sampling", done, N_SWEEPS)
        chain.sweep(temperature)
        state = replace(
            state,
            image=chain.image,
            distances=(*state.distances, chain.distance),
            temperatures=(*state.temperatures, temperature),
            seconds=time.perf_counter() - started,
        )
        yield state


def _like(model: Pixels, pixels: Pixels) -> Pixels:
    return with_channels(resize(pixels, model.shape[0], model.shape[1]), n_channels(model))


def _training_images(collection: Collection, like: Pixels, progress: Progress) -> Array:
    """A fixed sample of the collection, stretched to the shape and channels of `like`."""
    items = collection.items
    if not items:
        raise LookalikeError(f"No images in {collection.folder} are indexed to learn from.")
    chosen = np.random.default_rng(0).permutation(len(items))[:_MAX_TRAINING_IMAGES]
    items = [items[index] for index in sorted(chosen)]
    images = np.empty((len(items), *like.shape), np.float32)
    largest = max(i.picture.height * i.picture.width * i.layout.n_tiles for i in items)
    if largest <= _MAX_TRAINING_PIXELS:
        with suppress(LookalikeError):  # with a file out of reach, thumbnails still serve
            for index, pixels in enumerate(map_pixels(partial(_like, like), items, progress)):
                images[index] = pixels
                progress.report("Learning the basis", index, len(items))
            return images
    count = 0
    for count, (_, pixels) in enumerate(collection.thumbnails(items), 1):
        images[count - 1] = _like(like, pixels)
        progress.report("Learning the basis", count, len(items))
    return images[:count]
