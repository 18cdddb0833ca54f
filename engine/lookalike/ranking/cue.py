"""The third of the four roles: what measures the distance between pictures' features."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial

import numpy as np

from lookalike.features.extractor import Extractor
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box, crop
from lookalike.paged import Matrix, scan
from lookalike.ranking.evidence import Evidence, Part

_WINDOWS_ACROSS = 4


class Cue(ABC):
    """One way to compare pictures by an extractor's features.

    `channels` is 3 if both the query and the collection have colour, and otherwise 1.
    """

    extractor: Extractor
    key: str
    """With the extractor's key, it names what `pack` and `distances` return."""
    title = "Features"
    """What it goes by, in a user's words."""
    ignores_size = False
    """Whether it resizes every picture, so that other scales would tell it nothing."""
    needs_pixels = False
    """Whether an item's stored features are only a stand-in for its file, when it is the query."""
    is_short = False
    """Whether a large collection's matrix can stay in memory as it is, and needs no codes."""
    shortlist = 600
    """How many rows must be scored in full, if this cue picks them."""

    @abstractmethod
    def pack(self, features: Sequence[Array], channels: int) -> Array:
        """Make a matrix with a row for each picture, holding only what `distances` needs."""

    @abstractmethod
    def distances(self, descriptor: Array, matrix: Array) -> Array:
        """Measure from a query to each row of a matrix. Lower is nearer."""

    def scan(self, descriptor: Array, matrix: Matrix) -> Array:
        """Do the same with a matrix that may be on disk."""
        return scan(partial(self.distances, descriptor), matrix)

    def descriptor(self, features: Array, channels: int) -> Array:
        """Make what `distances` needs of a query, from its features."""
        return np.asarray(self.pack([features], channels)[0])

    def describe(self, pixels: Pixels, channels: int, box: Box | None = None) -> Array:
        """Make the same from a query's pixels, or from a box on them."""
        return self.descriptor(self.extractor.extract(crop(pixels, box)), channels)

    def evidence(self, sought: Part, picture: Part, channels: int) -> Evidence:
        """Find where in a picture something is.

        By default, each of a few dozen windows is a query, and the map runs from worst to best.
        """
        pixels, features = picture.pixels, sought.features(self.extractor)
        height, width = pixels.shape[:2]
        side = min(max(max(height, width) // _WINDOWS_ACROSS, 2 * PATCH_SIDE), height, width)
        stride, matrix = max(side // 2, max(height, width) // 32), self.pack([features], channels)
        windows = [
            [pixels[y : y + side, x : x + side] for x in range(0, width - side + 1, stride)]
            for y in range(0, height - side + 1, stride)
        ]
        gaps = np.array(
            [[self.distances(self.describe(w, channels), matrix)[0] for w in r] for r in windows]
        )
        nats = -12 * (gaps - gaps.min()) / (np.ptp(gaps) or 1)
        return Evidence(nats, stride, (height, width), side)


def shared_channels(query_has_colour: bool, collection_has_colour: bool) -> int:
    """Compare colour only where both sides have it, so that a grey picture finds its twin."""
    return 3 if query_has_colour and collection_has_colour else 1
