"""Intrinsic generalization: draw images that a representation cannot tell from a given one."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError, require_count
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.images.regions import mask_levels
from lookalike.io.decode import read_mask
from lookalike.items.sources import Source, read_source
from lookalike.jobs import Progress, final, serial_blas
from lookalike.sampling.chain import Start, blend
from lookalike.sampling.history import Sample
from lookalike.sampling.run import MAX_STEPS, SamplingRun, advancing
from lookalike.sampling.target import Target, TargetOptions, like, prepare


@dataclass(frozen=True, eq=False)
class StartOptions:
    """What a run starts from: noise or a picture, and a region that is never changed."""

    start: Source | None = None
    frozen: Source | None = None
    """Stretched over the picture. Its true or bright pixels are frozen."""
    frozen_from: Source | None = None
    """What they hold. The default is `start`, or else the original."""


def sample(
    image: Source,
    *,
    representation: str = "spectral",
    collection: Collection | str | os.PathLike[str] | None = None,
    components: int | None = None,
    ratio: float | None = None,
    sampler: str | None = None,
    size: int | None = None,
    layer: int | None = None,
    without: Sequence[str] = (),
    start: Source | None = None,
    frozen: Source | None = None,
    frozen_from: Source | None = None,
    steps: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Sample:
    """Draw an image that a representation cannot tell from a given one.

    Args:
        image: An item, a path or an array.
        representation: The name of the code to match, such as "spectral", "pca" or "learned".
        collection: A collection or its folder, to learn a subspace from and to judge by.
        components: The dimension of a learned subspace. With "framed", it asks for a PCA.
        ratio: Instead, keep the eigenvalues of at least this share of the largest.
        sampler: "gibbs" or "quick"; or for networks and "framed", "langevin" or "gradient". The
            first draws from equation 4, and is the default. "mpe" has only "quick". If the
            default Gibbs run does not match, Gibbs tries again from a quick sample.
        size: The picture's longer side, at most, in place of Search's and Recognise's size.
        layer: A network's layer, counted from 1, whose code stands in for the one that Search uses.
        without: The families and scales of filters to switch off, such as "gabor" or "coarse".
        start: An image to start from, in place of noise.
        frozen: A mask of the pixels that never change.
        frozen_from: The image that those pixels hold.
        steps: How many steps it cools over.
        seed: The same seed gives the same sample.
        progress: Reports on the work, and can cancel it.
    """
    progress, began = progress or Progress(), time.perf_counter()
    options = TargetOptions(
        representation=representation,
        sampler=sampler,
        components=components,
        ratio=ratio,
        size=size,
        layer=layer,
        without=without,
    )
    options.require_available()
    require_count("seed", seed, 0)
    if steps is not None:
        require_count("number of steps", steps, 2, MAX_STEPS)
    with opened(collection, progress) as indexed:
        target = prepare(image, options, indexed, progress)
    start_options = StartOptions(start, frozen, frozen_from)
    [drawn] = final(
        advancing([begin(target, str(options.sampler), start_options, seed, steps)], progress)
    )
    if sampler is None and steps is None and drawn.may_be_stuck:
        run = begin(target, "quick", start_options, seed)
        final(advancing([run], progress))
        run.turn_to_gibbs()
        [again] = final(advancing([run], progress))
        drawn = again if again.matched else drawn
    return replace(drawn, seconds=time.perf_counter() - began)


@contextmanager
def opened(
    collection: Collection | str | os.PathLike[str] | None, progress: Progress
) -> Iterator[Collection | None]:
    """Open and index a folder for as long as it is needed, or pass on a collection as it is."""
    if collection is None or isinstance(collection, Collection):
        yield collection
    else:
        with Collection.open(collection) as own:
            own.update(progress=progress)
            yield own


def begin(
    target: Target, sampler: str, start_options: StartOptions, seed: int, n_steps: int | None = None
) -> SamplingRun:
    """Make a run from noise, or from the start and the frozen pixels that the user has chosen."""
    original, rng = target.original, np.random.default_rng(seed)
    if start_options.start is None:
        pixels, held = rng.integers(0, 256, original.shape, np.uint8), original
    else:
        pixels = held = _read_like(original, start_options.start)
    if start_options.frozen_from is not None:
        held = _read_like(original, start_options.frozen_from)
    frozen = _read_mask(original, start_options.frozen)
    pixels = blend(frozen, held, pixels)
    start, warm = Start(pixels, frozen, rng), start_options.start is not None
    with serial_blas():
        return SamplingRun(target, sampler, start, n_steps=n_steps, warm=warm)


def _read_like(original: Pixels, source: Source) -> Pixels:
    return like(original, read_source(source, original.size).pixels)


def _read_mask(original: Pixels, source: Source | None) -> Array:
    if source is None:
        return np.zeros(original.shape[:2], bool)
    if isinstance(source, str | os.PathLike):
        source = read_mask(Path(source))
    elif not isinstance(source, np.ndarray) or source.ndim not in (2, 3) or not source.size:
        source = read_source(source, original.size).pixels  # an item, or else a clear error
    grey = mask_levels(source)
    # Against its own brightest, so that masks of 0 and 1 serve too.
    frozen: Array = resize(grey, *original.shape[:2]) > grey.max() * 0.51
    if frozen.all():
        raise LookalikeError("Every pixel is frozen, so nothing can be sampled. Free some.")
    return frozen
