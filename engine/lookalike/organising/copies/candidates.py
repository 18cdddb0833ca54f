"""Choosing the pairs of pictures that are worth aligning."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
from scipy.fft import dctn
from scipy.spatial import KDTree

from lookalike.images.pixels import Array
from lookalike.images.registration.icons import Icon

_N_NEIGHBOURS, _N_MUTUAL = 2, 3  # any of the nearest; those that count it among theirs too
_N_SAME_LAYOUT, _LAYOUT_DISTANCE = 2, 0.25


def likely_pairs(icons: Sequence[Sequence[Icon]], neighbours: Array) -> list[tuple[int, int]]:
    """Pair each picture with its nearest neighbours, and with those of its broad layout.

    `icons` has each picture's, and `neighbours` is (n_pictures, k). A layout is the sizes of the
    lowest cosines in an icon's middle, which mirroring leaves as they are, and a quarter turn
    transposes.
    """
    owners = np.arange(len(icons)).repeat([len(each) for each in icons])
    middles = np.array([icon.grey[4:-4, 4:-4] for icon in chain(*icons)])
    cells = middles.reshape(len(owners), 8, -1, 8, len(middles[0]) // 8).mean((2, 4), np.float32)
    cosines = np.abs(dctn(cells, axes=(1, 2), norm="ortho")[:, :5, :5])
    cosines *= np.hypot(*np.indices((5, 5))) ** 0.5
    cosines /= np.linalg.norm(cosines, axis=(1, 2), keepdims=True) + 1e-6
    points, turned = (each.reshape(len(owners), -1) for each in (cosines, cosines.swapaxes(1, 2)))
    # Among equal points the tree would compare all with all.
    tree = KDTree(points + np.random.default_rng(0).normal(0, 1e-4, points.shape))
    search = partial(tree.query, eps=2, distance_upper_bound=_LAYOUT_DISTANCE)
    near = np.hstack([search(points, _N_SAME_LAYOUT + 1)[1], search(turned, [1])[1]])
    rows, nearest = np.arange(len(icons)), neighbours[:, :_N_MUTUAL]
    is_mutual = (nearest[nearest] == rows[:, None, None]).any(axis=2)
    lists = (
        (rows, neighbours[:, :_N_NEIGHBOURS]),
        (rows, np.where(is_mutual, nearest, -1)),
        (owners, np.append(owners, -1)[near]),
    )
    pairs = np.vstack([np.column_stack([a.repeat(b.shape[1]), b.ravel()]) for a, b in lists])
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    return [(a, b) for a, b in pairs.tolist() if 0 <= a < b]
