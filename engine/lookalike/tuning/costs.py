"""What each point of a run's curves costs for one image: in bytes, and in time."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array, Pixels
from lookalike.jobs import Progress, serial_blas
from lookalike.representations.registry import find_representation
from lookalike.settings import MAX_DIMENSION
from lookalike.tuning.options import WITH_LABELS
from lookalike.tuning.runs import TuningRun
from lookalike.validation.labelled import evenly

DIMENSIONS = np.arange(1, MAX_DIMENSION + 1)
_FLOAT_BYTES = 4
_N_TIMED = 5


def bytes_per_image(run: TuningRun) -> dict[str, Array]:
    """Return, for each curve, the size of what is compared at dimensions 1 to 64.

    Each Gaussian of a mixture has a weight, and a mean and a variance in each dimension.
    """
    mixture = run.reference.recipe.components * (1 + 2 * DIMENSIONS)
    return {n: _FLOAT_BYTES * (mixture if n in run.bases else DIMENSIONS) for n in run.ranks}


def milliseconds_per_image(
    collection: Collection, run: TuningRun, progress: Progress
) -> dict[str, Array]:
    """Time each curve's encoding on this machine, at dimensions 1 to 64, on a few decoded images.

    A vector is computed whole, however little is kept. EM's cost is linear in the dimension.
    """
    items = collection.listing
    pictures = [
        collection.read_query(items[place]) for place in evenly(_N_TIMED, len(items)).tolist()
    ]

    def timed(encode: Callable[[Pixels], object]) -> float:
        times = []
        for pixels in (pictures[0], *pictures):  # the first may load a network
            progress.report("Timing the curves")
            start = time.perf_counter()
            encode(pixels)
            times.append(time.perf_counter() - start)
        return max(1000 * float(np.median(times[1:])), 1e-3)

    @cache
    def of_mixtures() -> Array:
        ends = [
            timed(replace(run.reference, dimension=d).mixtures.encode) for d in (1, MAX_DIMENSION)
        ]
        return np.linspace(min(ends), max(ends), MAX_DIMENSION)

    @cache
    def of_vector(name: str) -> Array:
        (source := find_representation(name)).require_available()
        return np.full(MAX_DIMENSION, timed(source.encode))

    with serial_blas():
        return {
            name: of_mixtures() if name in run.bases else of_vector(name.removesuffix(WITH_LABELS))
            for name in run.ranks
        }
