"""Maps from an image to a vector. To add one, write its file and a line in `REPRESENTATIONS`."""

from collections.abc import Callable
from dataclasses import dataclass

from lookalike.images.pixels import Array
from lookalike.representations.linear import LinearRepresentation, learn_pca


@dataclass(frozen=True)
class RepresentationEntry:
    title: str
    summary: str
    learn: Callable[[Array, int], LinearRepresentation]
    """From a stack of training images and the number of components."""


REPRESENTATIONS = {
    "pca": RepresentationEntry("PCA", "Principal components of the collection's pixels", learn_pca),
}
