"""The quick sampler for a linear code: the least change of a picture that gives it the code.

It lands among the pictures that share the target's code, but does not draw from equation 4.
"""

import numpy as np

from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.sampling.chain import Chain, Start
from lookalike.subspaces.subspace import Subspace

_MOVES_IN_A_STEP = 3
_MOMENTUM = 0.8
_ARRIVAL = 0.6  # the share of the run over which the wanted code moves to the target's
_RIDGE = 1e-3  # keeps the moves finite along components that lie wholly in frozen pixels


class LeastChange(Chain):
    """Accelerated ascent on the dual of: minimise |J - start|, with f(J) given and J in 0..255.

    The picture is always the start plus a sum of basis images, clipped. Only their amounts are
    kept between moves. A picture that was itself moved and clipped would lose its highlights to
    every overshoot, and get them back dark.
    """

    n_steps = 50

    def __init__(self, subspace: Subspace, target: Pixels, start: Start) -> None:
        self._shape, self._start = start.pixels.shape, start.pixels.ravel().astype(np.float32)
        self._basis = subspace.orthonormal.basis.astype(np.float32)
        free = np.broadcast_to(~start.frozen[..., None], np.atleast_3d(target).shape)
        self._free = free.ravel()
        seen = self._basis[:, self._free]
        self._gain = np.linalg.inv(seen @ seen.T + _RIDGE * np.eye(len(seen), dtype=np.float32))
        self._wanted = self._basis @ (target.ravel() - self._start)
        self._amounts = self._velocity = np.zeros_like(self._wanted)

    def _picture(self, amounts: Array) -> Array:
        return np.asarray(np.clip(self._start + amounts @ self._basis * self._free, 0, 255))

    @property
    def image(self) -> Pixels:
        return to_bytes(self._picture(self._amounts)).reshape(self._shape)

    def advance(self, cooled: float) -> bool:
        # The code moves over gradually, or there would be nothing to watch after the first step.
        wanted = self._wanted * (1 - max(0, 1 - cooled / _ARRIVAL - 1 / self.n_steps) ** 2)
        for _ in range(_MOVES_IN_A_STEP):
            ahead = self._amounts + _MOMENTUM * self._velocity
            missing = wanted - self._basis @ (self._picture(ahead) - self._start)
            self._velocity = ahead + self._gain @ missing - self._amounts
            self._amounts = self._amounts + self._velocity
        return True
