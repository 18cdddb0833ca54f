"""Liu, Srivastava and Wang's Fig. 2: what a linear code does and does not say of a picture."""

from collections.abc import Sequence

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.images.items import Item
from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.jobs import Progress, final
from lookalike.sampling.run import Run, advancing
from lookalike.sampling.target import Target
from lookalike.studies.generalization.sample import StartOptions, begin
from lookalike.studies.generalization.targets import like, measure, training_items

EXAMPLES = {"one code": "Many pictures, one code", "one picture": "One picture, many codes"}

_N_OTHERS, _N_CANDIDATES = 3, 60
_RADII = (0.42, 0.37, 0.32, 0.26, 0.18)


def middle(shape: Sequence[int], radius: float) -> Array:
    """A mask of an ellipse, whose radius is a share of each side."""
    rows, columns = ((np.arange(side) + 0.5) / side - 0.5 for side in shape[:2])
    return np.asarray(np.hypot(rows[:, None], columns) < radius)


def example_runs(
    name: str, target: Target, collection: Collection, progress: Progress
) -> list[Run]:
    """Each run keeps the middle of one picture, and changes its rim to get another's code."""
    runs = []
    for other in _others(target, collection, progress):
        if name == "one code":
            runs.append(_with_widest_middle(target, other, progress))
        else:
            runs.append(_with_widest_middle(target.for_image(other), target.original, progress))
    return runs


def _others(target: Target, collection: Collection, progress: Progress) -> list[Pixels]:
    """Images of different labels, near enough in code that a rim can make up the difference."""
    items = training_items(collection.items)
    items = items[:: -(-len(items) // _N_CANDIDATES)]
    images = measure(collection, items, lambda p: to_bytes(like(target.original, p)), progress)
    distances = np.array([target.distance(image) for image in images])
    groups: dict[str | Item, Pixels] = {}
    for index in np.argsort(distances):
        if distances[index] > target.neighbour_distance / 2:
            groups.setdefault(items[index].label or items[index], images[index])
    if not groups:
        raise LookalikeError("This needs other images that differ from this one. Add some.")
    chosen = list(groups.values())
    # The nearest label is likely the image's own.
    return chosen[1 : _N_OTHERS + 1] if len(chosen) > _N_OTHERS else chosen


def _with_widest_middle(target: Target, start: Pixels, progress: Progress) -> Run:
    for radius in _RADII:
        start_options = StartOptions(start, middle(start.shape, radius))
        [trial] = final(advancing([begin(target, "quick", start_options, 0, 20)], progress))
        if trial.matched:
            return begin(target, "quick", start_options, 0)
    return begin(target, "quick", StartOptions(start), 0)
