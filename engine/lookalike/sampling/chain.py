"""The Markov chain that every sampler provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from lookalike.images.pixels import Array, Pixels


@dataclass(frozen=True)
class Start:
    """Where a chain begins."""

    pixels: Pixels  # 8-bit
    frozen: Array
    """(height, width): the pixels that never change."""
    rng: np.random.Generator
    n_levels: int = 256

    @property
    def free(self) -> Array:
        """A mask of the values that may change, in the shape of `pixels`."""
        return blend(
            self.frozen, np.zeros(self.pixels.shape, bool), np.ones(self.pixels.shape, bool)
        )


def blend(mask: Array, inside: Pixels, outside: Pixels) -> Pixels:
    """Take one picture where a (height, width) mask is true, and another elsewhere."""
    return np.where(mask if outside.ndim == 2 else mask[..., None], inside, outside)


class Chain(ABC):
    """A picture that moves towards a code. It can be stepped, left, and continued."""

    n_steps: int
    """How many steps take it from noise to a sample."""
    warm: float = 0
    """How far cooled it begins, if it is to keep the look of its starting picture."""

    @property
    @abstractmethod
    def image(self) -> Pixels:
        """A copy of the present picture, in 8 bits."""

    def temperature(self, cooled: float) -> float | None:
        """Equation 4's T, if that is what it draws from."""
        return None

    @abstractmethod
    def advance(self, cooled: float) -> bool:
        """Do some hundredths of a second of work, and say whether that ended a step.

        `cooled` runs from 0 at the beginning of a run to 1 at its end.
        """


class Gibbs(Chain):
    """A chain that redraws one pixel at a time, while T falls geometrically."""

    hottest: float
    coldest: float

    def temperature(self, cooled: float) -> float:
        return float(self.hottest * (self.coldest / self.hottest) ** cooled)

    def advance(self, cooled: float) -> bool:
        return self.draw(self.temperature(cooled))

    @abstractmethod
    def draw(self, temperature: float) -> bool:
        """Redraw some pixels, and say whether that ended a step."""
