"""The first of the four roles: what turns pixels into features."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.encode import encode_thumbnail
from lookalike.images.pixels import Array, Pixels


class Extractor(ABC):
    """Turns a picture into one array. It sees each picture alone, so a batch changes nothing."""

    key: str
    """The name that its arrays are stored under. It must change whenever they would."""
    is_slow = False
    """Whether indexing leaves it to a second stage, so that searching need not wait for it."""

    @property
    def unavailable(self) -> str | None:
        """Why it cannot run just now, with the remedy; or None if it can."""
        return None

    @abstractmethod
    def extract(self, pixels: Pixels) -> Array:
        """Describe a picture at its working size. An array that is stored has two dimensions."""

    def extract_masked(self, pixels: Pixels, mask: Array) -> Array:
        """Describe the part under a mask, or the whole picture if that is all that it can do."""
        return self.extract(pixels)


class Computed(Extractor):
    """A function as an extractor."""

    def __init__(self, key: str, function: Callable[[Pixels], Array]) -> None:
        self.key, self._function = key, function

    def extract(self, pixels: Pixels) -> Array:
        return self._function(pixels)


class Thumbnails(Extractor):
    """One row that holds the bytes of a small JPEG."""

    key = "thumbnail/1"

    def extract(self, pixels: Pixels) -> Array:
        return np.frombuffer(encode_thumbnail(pixels), np.uint8)[None]


def stack_alike(features: Sequence[Array], name: str) -> Array:
    """Stack pictures' features, which a plug-in may have given different lengths."""
    if len(lengths := sorted({one.size for one in features})) > 1:
        raise LookalikeError(
            f"The features {name} have {lengths[0]} values for one picture and {lengths[-1]} for "
            "another. They must have one length, for grey and for colour, at any size."
        )
    return np.stack(features)
