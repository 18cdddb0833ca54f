"""Cooling the Gibbs sampler for spectral histograms, from a coarse picture to a fine one.

One pixel at a time cannot move a shape. So while it is hot, the sampler draws a reduced picture
against the target reduced alike, where a pixel is a shape, and it gains detail as it cools.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from lookalike.images.pixels import Pixels, resize
from lookalike.representations.spectral import FilterHistograms
from lookalike.sampling.chain import Gibbs, Start
from lookalike.sampling.spectral import SpectralGibbs


class Stage(NamedTuple):
    above: float
    """The temperature at which it gives way to the next."""
    reduction: int
    reach: float
    """The radius of its largest filter. A coarser stage has seen to what larger ones would."""
    sweeps: float
    """The most that a step takes."""
    settled: float
    """The mean energy, over the temperature, at which a step ends early."""
    burns_in: bool = True
    """Whether it matches whole histograms, since a subspace of them gives noise no slope."""


_STAGES = (
    Stage(15, 16, 4, 60, 0.1),
    Stage(6, 8, 4, 40, 0.2),
    Stage(2.3, 4, 4, 40, 0.5),
    Stage(0.9, 2, 6, 16, 1.2),
    Stage(0.6, 1, 4, 2, 2),
    Stage(0.3, 1, math.inf, 2, 2.5),
    Stage(0, 1, math.inf, 1.75, 3, burns_in=False),
)
_LEAST_SIDE = 8
_VISITS_IN_A_FRAME = 2048
_LAST_STRETCH = 4  # within this factor of the coldest, steps ask for no lower energy
_WRAPPED = 2  # pixels that enlarging needs from the opposite side


class CoarseToFine(Gibbs):
    """A step ends when the picture has settled at its temperature, or has had its sweeps."""

    n_steps, warm = 40, 0.7
    hottest, coldest = 40, 0.02

    def __init__(self, representation: FilterHistograms, target: Pixels, start: Start) -> None:
        self._representation, self._target, self._start = representation, target, start
        if representation.subspace is not None:
            self.n_steps, self.coldest = 56, 0.001
        self._stage: Stage | None = None
        self._sampler: SpectralGibbs | None = None
        self._n_visits = 0

    @property
    def image(self) -> Pixels:
        pixels, frozen = self._start.pixels, self._start.frozen
        if self._sampler is None:
            return pixels.copy()
        drawn = _enlarged(self._sampler.image, *frozen.shape)
        return np.where(frozen if pixels.ndim == 2 else frozen[..., None], pixels, drawn)

    def draw(self, temperature: float) -> bool:
        stage = next(one for one in _STAGES if temperature > one.above)
        if self._sampler is None or stage != self._stage:
            self._sampler, self._stage = self._sampler_for(stage), stage
        sampler = self._sampler
        most = math.ceil(stage.sweeps * sampler.n_free)
        count = min(max(most - self._n_visits, 0), _VISITS_IN_A_FRAME)
        sampler.draw(temperature, count)
        self._n_visits += count
        enough = stage.settled * max(temperature, _LAST_STRETCH * self.coldest)
        if ended := self._n_visits >= most or sampler.mean_energy < enough:
            self._n_visits = 0
        return ended

    def _sampler_for(self, stage: Stage) -> SpectralGibbs:
        frozen, representation = self._start.frozen, self._representation
        reduction = max(min(stage.reduction, min(frozen.shape) // _LEAST_SIDE), 1)
        height, width = (round(side / reduction) for side in frozen.shape)
        pixels, target, held = (
            resize(picture, height, width, Image.Resampling.BOX)
            for picture in (self.image, self._target, frozen.astype(np.float32))
        )
        if stage.burns_in:
            near = (
                one for one in representation.filters if max(one.taps.shape) // 2 <= stage.reach
            )
            representation = FilterHistograms(tuple(near))
        start = replace(self._start, pixels=pixels, frozen=held > 0.5)
        return SpectralGibbs(representation, target, start)


def _enlarged(pixels: Pixels, height: int, width: int) -> Pixels:
    """Enlarge a picture that wraps round, so that it gets no seam at its edges."""
    if pixels.shape[:2] == (height, width):
        return pixels
    margins = [(_WRAPPED, _WRAPPED)] * 2 + [(0, 0)] * (pixels.ndim - 2)
    box = (_WRAPPED, _WRAPPED, _WRAPPED + pixels.shape[1], _WRAPPED + pixels.shape[0])
    padded = Image.fromarray(np.pad(pixels, margins, "wrap"))
    return np.asarray(padded.resize((width, height), Image.Resampling.BICUBIC, box))
