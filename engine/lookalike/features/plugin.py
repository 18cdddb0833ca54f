"""A user's function as an extractor."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from lookalike.errors import LookalikeError
from lookalike.features.extractor import Extractor
from lookalike.images.pixels import Array, Pixels

MAX_LENGTH = 100_000


class PluginFeatures(Extractor):
    """One row of float32. Whatever goes wrong in the function becomes a message that names it."""

    def __init__(self, name: str, function: Callable[[Array], ArrayLike], version: str) -> None:
        self._name, self._function = name, function
        self.key = f"plugin/{name!a}/{version!a}"

    def extract(self, pixels: Pixels) -> Array:
        try:
            found = self._function(np.array(pixels, np.float32, order="C"))  # its own, to change
            with np.errstate(over="ignore"):
                vector = np.array(found, np.float32).ravel()
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise LookalikeError(f"The plug-in {self._name} failed ({cause}).") from error
        if not (0 < len(vector) <= MAX_LENGTH and np.isfinite(vector).all()):
            raise LookalikeError(
                f"The plug-in {self._name} must return from 1 to {MAX_LENGTH:,} finite numbers."
            )
        return vector[None]
