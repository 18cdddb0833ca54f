"""Whether two thumbnails show one picture, edited, or two different pictures."""

from itertools import product

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, resize

_SIDE, _BLOCKS = 48, 4
_LEAST_CORRELATION = 0.8
_FLAT = 0.25  # grey levels of detail, below which a block says nothing


def _detail(grey: Array) -> Array:
    """(n_blocks, n_pixels): the fine detail, which pictures of one kind do not share."""
    detail = grey - scipy.ndimage.gaussian_filter(grey, 1.5)
    side = _SIDE // _BLOCKS
    return detail.reshape(_BLOCKS, side, _BLOCKS, side).swapaxes(1, 2).reshape(_BLOCKS**2, -1)


def look_the_same(first: Pixels, second: Pixels) -> bool:
    """Say whether most of their detail lines up, as it is or after a quarter turn or a mirroring.

    Changes of size, tone and compression pass, and so does painting over less than half.
    """
    one, other = (
        resize(with_channels(pixels, 1).astype(np.float32), _SIDE, _SIDE)
        for pixels in (first, second)
    )
    ours = _detail(one)
    for turns, side in product(range(4), (other, other.T)):
        theirs = _detail(np.rot90(side, turns))
        spreads = np.sqrt(np.square([ours, theirs]).mean(axis=2))
        if not (telling := spreads.max(axis=0) > _FLAT).any():
            return bool(np.abs(one - other).mean() < 2)
        correlations = (ours * theirs).mean(axis=1) / (spreads.prod(axis=0) + 1e-9)
        if np.median(correlations[telling]) > _LEAST_CORRELATION:
            return True
    return False
