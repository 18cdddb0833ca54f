"""What a way to rank must provide."""

from collections.abc import Sequence
from typing import Protocol

from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box


class Describer(Protocol):
    @property
    def key(self) -> str:
        """Names what `describe` returns: features are stored under it."""

    def describe(self, pixels: Pixels, box: Box | None = None) -> Array:
        """The features of a picture or of a box on it, in two dimensions of float32 or int8."""


class Method(Describer, Protocol):
    """`channels` is 3 if both the query and the collection have colour, and otherwise 1."""

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        """A table with one entry for each picture, holding only what `score` needs."""

    def probe(self, pixels: Pixels, channels: int, box: Box | None = None) -> Array:
        """What `score` needs of a query, or of a box on it."""

    def probe_features(self, features: Array, channels: int) -> Array:
        """The same from stored features, for a query whose file is out of reach."""

    def score(self, probe: Array, table: Array) -> Array:
        """One score for each entry; higher is better."""


def shared_channels(query_has_colour: bool, collection_has_colour: bool) -> int:
    """Colour is compared only where both sides have it, so grey finds its colour twin."""
    return 3 if query_has_colour and collection_has_colour else 1
