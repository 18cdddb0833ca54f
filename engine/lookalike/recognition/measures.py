"""What recognisers are given of an image. Nothing here is learned, so trials can share it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookalike.features.extractor import Computed, Extractor
from lookalike.features.learned import Learned
from lookalike.images.colour import with_channels
from lookalike.images.moving import Move, moved, padding_for
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, rescale, resize, to_bytes
from lookalike.recognition.class_mixtures import patch_samples
from lookalike.recognition.rich import rich_vector
from lookalike.spectral.banks import CANDIDATES, default_bank, for_channels
from lookalike.spectral.filters import Filter
from lookalike.spectral.histograms import spectral_vector

MIN_SIDE, DEFAULT_SIDE, MAX_SIDE = 16, 256, 512
_MOST_VALUES = 64 * 64 * 3  # in a vector of pixels


@dataclass(frozen=True)
class Frame:
    """How images are brought to one form. It follows from the training images alone."""

    side: int
    channels: int
    shape: tuple[int, int] | None
    """The training images' full size, if they share one."""
    moves: tuple[Move, ...] = ()
    """What every picture is padded to leave room for."""

    @classmethod
    def of(
        cls, shapes: Sequence[tuple[int, int]], colour: bool, side: int, moves: Sequence[Move]
    ) -> "Frame":
        shape = shapes[0] if len(set(shapes)) == 1 else None
        return cls(side, 3 if colour else 1, shape, tuple(moves))

    def picture(self, pixels: Pixels, move: Move) -> Pixels:
        small = rescale(pixels, self.side / max(pixels.shape[:2]), shortest=PATCH_SIDE)
        small = to_bytes(with_channels(small[: 4 * self.side, : 4 * self.side], self.channels))
        return moved(small, move, padding_for(self.moves, *small.shape[:2]))

    @property
    def pixel_shape(self) -> tuple[int, int]:
        shape = self.shape or (self.side, self.side)
        height, width = (max(1, round(n * min(1, self.side / max(shape)))) for n in shape)
        padding = 2 * padding_for(self.moves, height, width)
        height, width = height + padding, width + padding
        factor = min(1, math.sqrt(_MOST_VALUES / (height * width * self.channels)))
        return max(1, int(height * factor)), max(1, int(width * factor))


@dataclass(frozen=True)
class Measure:
    """What some recognisers are given of an image."""

    name: str
    function: Callable[[Pixels, Frame], Array]
    needs_shape: bool = False
    candidates: "Measure | None" = None
    """The same for all the filters that there are to choose from."""
    stored: Extractor | None = None
    """What gives it for a picture as Search sees it, if that will do and is worth keeping."""

    @property
    def unavailable(self) -> str | None:
        """Why it cannot be measured just now, with the remedy; or None if it can."""
        return self.stored.unavailable if self.stored else None

    def extractor(self, frame: Frame, move: Move) -> Extractor:
        if self.stored and frame.side == DEFAULT_SIDE and set(frame.moves) <= {Move()}:
            return self.stored
        frame = frame if self.needs_shape else replace(frame, shape=None)
        key = f"recognition/{self.name}/{frame}/{move}"
        return Computed(key, lambda pixels: self.function(frame.picture(pixels, move), frame))


def _spectra(bank: Callable[[], tuple[Filter, ...]]) -> Callable[[Pixels, Frame], Array]:
    return lambda pixels, frame: spectral_vector(pixels, for_channels(bank(), frame.channels))


PIXELS = Measure("pixels", lambda p, frame: np.ravel(resize(p, *frame.pixel_shape)), True)
ALL_FILTERS = Measure("candidates", _spectra(lambda: CANDIDATES))
FILTERS = Measure("filters", _spectra(default_bank), candidates=ALL_FILTERS)
PATCHES = Measure("patches", lambda pixels, _: patch_samples(pixels))
RICH = Measure("rich", lambda pixels, _: rich_vector(pixels))
LEARNED = Measure("learned", lambda pixels, _: Learned().extract(pixels), stored=Learned())
