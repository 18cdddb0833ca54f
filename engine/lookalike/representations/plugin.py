"""A user's function as a representation."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array, Pixels
from lookalike.representations.representation import Representation

MAX_LENGTH = 100_000


@dataclass(frozen=True, eq=False)
class PluginFeatures(Representation):
    """One row of float32. Whatever goes wrong in the function becomes a message that names it."""

    function: Callable[[Array], ArrayLike] = field(repr=False)
    version: str

    @property
    def key(self) -> str:
        return f"plugin/{self.name!a}/{self.version!a}"

    def encode(self, pixels: Pixels) -> Array:
        try:
            found = self.function(np.array(pixels, np.float32, order="C"))  # its own, to change
            with np.errstate(over="ignore"):
                vector = np.array(found, np.float32).ravel()
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise LookalikeError(f"The plug-in {self.name} failed ({cause}).") from error
        if not (0 < len(vector) <= MAX_LENGTH and np.isfinite(vector).all()):
            raise LookalikeError(
                f"The plug-in {self.name} must return from 1 to {MAX_LENGTH:,} finite numbers."
            )
        return vector[None]
