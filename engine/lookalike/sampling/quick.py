"""The quick sampler: moves of the whole picture, with momentum.

It lands among the pictures that share the target's code, but does not draw from equation 4.
"""

from collections.abc import Callable

import numpy as np

from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.sampling.chain import Chain, Start

_MOVES_IN_A_STEP = 3
_SETTLING_SHARE = 0.4


def to_planes(pixels: Pixels) -> Array:
    return np.array(np.atleast_3d(pixels).transpose(2, 0, 1), np.float32, order="C")


class Quick(Chain):
    """`pull` says how a (n_channels, height, width) picture should change."""

    n_steps = 50

    def __init__(self, pull: Callable[[Array], Array], start: Start) -> None:
        self._pull, self._start, self._n_moves = pull, start, 0
        self._planes = to_planes(start.pixels)
        self._velocity = np.zeros_like(self._planes)

    @property
    def image(self) -> Pixels:
        # A copy in the usual order, which the window's thread would otherwise have to make.
        return np.dstack(tuple(to_bytes(self._planes))).reshape(self._start.pixels.shape)

    def advance(self, cooled: float) -> bool:
        planes, settling = self._planes, (1.02 - cooled) / _SETTLING_SHARE
        if settling > 1:
            change = 0.9 * self._velocity + self._pull(planes)
        else:
            # Ever smaller moves, judged on the nearly rounded picture: rounding alone would spoil
            # the histograms of a smooth texture.
            rounded = 0.7 * np.rint(planes) + 0.3 * planes
            change = 0.8 * self._velocity + 2 * settling * self._pull(rounded)
        self._planes = np.clip(planes + change * ~self._start.frozen, 0, 255, dtype=np.float32)
        self._velocity = self._planes - planes
        self._n_moves += 1
        return self._n_moves % _MOVES_IN_A_STEP == 0
