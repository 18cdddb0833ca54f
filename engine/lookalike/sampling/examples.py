"""Liu, Srivastava and Wang's Figs. 2 and 3: what a linear code does and does not say."""

from dataclasses import dataclass

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.images.colour import MID_GREY
from lookalike.images.pixels import Array, Pixels
from lookalike.items.item import Item
from lookalike.jobs import Progress
from lookalike.sampling.drawing import StartOptions, begin
from lookalike.sampling.rivals import measure
from lookalike.sampling.run import SamplingRun
from lookalike.sampling.target import Target, training_items
from lookalike.subspaces.subspace import Subspace

EXAMPLES = {"one code": "Many pictures, one code", "one picture": "One picture, many codes"}

_N_OTHERS = 3
_IMAGES = np.indices((256, 256)).reshape(2, -1).T


def example_runs(
    name: str, target: Target, collection: Collection, progress: Progress
) -> list[SamplingRun]:
    """Begin runs that each change one picture as little as possible, to give it another's code.

    No pixel is frozen: the others would have to make up the whole difference between the codes,
    and would swing between black and white to do so.

    Args:
        name: "one code" gives other images the target's code, as in Fig. 2(a). "one picture"
            gives the target's picture the codes of other images, as in Fig. 2(b).
        target: The image and its linear representation.
        collection: Where the other images come from.
        progress: Reports on the work, and can cancel it.
    """
    others = _others(target, collection, progress)
    if name == "one code":
        return [begin(target, "quick", StartOptions(other), 0) for other in others]
    own = StartOptions(target.original)
    return [begin(target.for_image(other), "quick", own, 0) for other in others]


def _others(target: Target, collection: Collection, progress: Progress) -> list[Pixels]:
    """Find the images of other labels that are nearest in code, since they need least change."""
    items = training_items(collection.listing, target.representation)
    distances = measure(
        collection, items, lambda p: np.array(target.distance(target.fit(p))), progress
    )
    nearest: dict[str | Item, Item] = {}
    for index in np.argsort(distances):
        if distances[index] > target.neighbour_distance / 2:
            nearest.setdefault(items[index].label or items[index], items[index])
    if not nearest:
        raise LookalikeError("This needs other images that differ from this one. Add some.")
    chosen = list(nearest.values())
    # The nearest label is likely the image's own.
    chosen = chosen[1 : _N_OTHERS + 1] if len(chosen) > _N_OTHERS else chosen
    return list(measure(collection, chosen, target.fit, progress))


@dataclass(frozen=True)
class Toy:
    """An image of two pixels with a code of one number, so that all images can be enumerated."""

    image: Array  # (2,)
    direction: Array
    code: float
    reconstruction: Array
    weights: Array
    """(256, 256): equation 4 for every image, by first pixel and second. The greatest is 1."""
    samples: Array  # (n_samples, 2)


def two_pixels(image: Array, degrees: float, temperature: float, n_samples: int, seed: int) -> Toy:
    """The subspace is a line through mid grey, at this angle to the first pixel's axis."""
    angle = np.radians(degrees)
    subspace = Subspace(np.full(2, float(MID_GREY)), np.array([[np.cos(angle), np.sin(angle)]]))
    code = float(subspace.project(image)[0])
    energies = (subspace.project(_IMAGES)[:, 0] - code) ** 2
    weights = np.exp((energies.min() - energies) / temperature)
    samples = np.random.default_rng(seed).choice(_IMAGES, n_samples, p=weights / weights.sum())
    reconstruction = subspace.reconstruct(image)
    return Toy(image, subspace.basis[0], code, reconstruction, weights.reshape(256, 256), samples)
