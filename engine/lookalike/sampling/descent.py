"""The gradient sampler: Adam (Kingma and Ba, 2015) on the pixels, towards a network's code.

It finds one of the pictures that share the target's code, but does not draw from equation 4.
"""

import numpy as np

from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.networks.network import Gradient
from lookalike.sampling.chain import Chain, Start

_ADVANCES_IN_A_STEP = 3
_STRIDE, _HALVED_AFTER = 5, 100  # grey levels, and moves
_MOMENTUM, _MEMORY = 0.9, 0.99
# Below this, 1 less the cosine is rounding error, which Adam would blow up to whole strides.
_LEAST_LOSS = 1e-6


class Descent(Chain):
    n_steps = 100
    ends_on_match = True

    def __init__(self, gradient: Gradient, layer: int, code: Array, start: Start) -> None:
        self._gradient, self._code, self._layer = gradient, code, layer
        self._picture = start.pixels.astype(np.float32)
        self._free = start.free
        self._mean, self._square = np.zeros((2, *start.pixels.shape), np.float32)
        self._n_moves = self._n_advances = 0

    @property
    def image(self) -> Pixels:
        return to_bytes(self._picture)

    def advance(self, cooled: float) -> bool:
        # An early layer's moves are quicker, and it needs more of them.
        for _ in range(round(self._gradient.n_layers / self._layer)):
            self._move()
        self._n_advances += 1
        return self._n_advances % _ADVANCES_IN_A_STEP == 0

    def _move(self) -> None:
        # At the rounded picture, since that is the one that is saved and judged.
        loss, gradient = self._gradient.loss(np.rint(self._picture), self._layer, self._code)
        if loss < _LEAST_LOSS:
            return
        stride = _STRIDE / (1 + self._n_moves / _HALVED_AFTER)
        self._n_moves += 1
        self._mean += (1 - _MOMENTUM) * (gradient - self._mean)
        self._square += (1 - _MEMORY) * (np.square(gradient) - self._square)
        mean = self._mean / (1 - _MOMENTUM**self._n_moves)
        spread = np.sqrt(self._square / (1 - _MEMORY**self._n_moves))
        self._picture = np.clip(
            self._picture - stride * mean / (spread + 1e-12) * self._free, 0, 255
        )
