"""Aligning two pictures by their icons, and measuring how well their detail then agrees."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, rescale
from lookalike.images.registration.coarse_search import match_crops, match_frames
from lookalike.images.registration.icons import SIDE, Icon, icons
from lookalike.images.registration.lucas_kanade import refined
from lookalike.images.registration.resampling import (
    covered,
    determinant,
    inverse,
    smoothed,
    warped,
    zoom,
)

_WORTH_REFINING, _SURELY_WHOLE = 0.66, 0.992  # correlations
_N_BLOCKS, _FLAT = 4, 0.3  # along a side; grey levels of detail, below which a block says nothing
_HALF = SIDE // 2
_HALVING = np.eye(_HALF, dtype=np.float32).repeat(2, axis=1) / 2
_BLOCK_OF_LINE = np.arange(_HALF - 2) * _N_BLOCKS // (_HALF - 2)
_BLOCKS = np.kron(*[np.eye(_N_BLOCKS, dtype=np.float32)[_BLOCK_OF_LINE]] * 2)
"""(n_pixels, n_blocks): which block each inner pixel of a halved icon is in."""


class Alignment(NamedTuple):
    matrix: Array
    agreement: float
    """The correlation of the two icons' fine detail, which pictures of one kind do not share."""


def register(one: Pixels, other: Pixels) -> Alignment | None:
    """Align two pictures of about a thumbnail's size as well as they go, or return None.

    Unlike `align`, it also finds crops that are small or turned. A copy's `agreement` is over 0.8,
    and that of two photographs of one kind seldom is.
    """
    tried = []
    for pair in product(icons(one), icons(other)):
        matches = (match_crops(*pair, n_turns, thorough=True) for n_turns in range(4))
        if (match := max(matches, key=lambda m: m.correlation)).correlation > _WORTH_REFINING:
            tried.append(_fitted(*pair, match.matrix, n_steps=12))
    if (best := max(tried, key=lambda found: found.agreement, default=None)) is None:
        return None
    ours, theirs = (np.asarray(with_channels(each, 1), np.float32) for each in (one, other))
    scale = zoom(best.matrix, ours.shape, theirs.shape)
    ours, theirs = rescale(ours, 1 / scale), rescale(theirs, scale)
    return best._replace(matrix=refined(smoothed(ours), smoothed(theirs), best.matrix))


def align(one: Sequence[Icon], other: Sequence[Icon]) -> Alignment | None:
    """Align two pictures' `icons` over position, scale, quarter turns, mirroring and a slight tilt.

    It returns None if their broad layouts differ however they are laid.
    """
    matches = [(match_frames(*pair), pair) for pair in product(one, other)]
    match, pair = max(matches, key=lambda found: found[0].correlation)
    if match.correlation < _SURELY_WHOLE:
        turns = {0, match.n_turns} if match.correlation > _WORTH_REFINING else {0}
        pairs = [(one[0], other[0])]
        if len(one) != len(other):  # only one has a border
            pairs.append((one[-1], other[-1]))
        matches += [(match_crops(*p, n, thorough=False), p) for p, n in product(pairs, turns)]
        match, pair = max(matches, key=lambda found: found[0].correlation)
    return _fitted(*pair, match.matrix, n_steps=6) if match.correlation > _WORTH_REFINING else None


def _fitted(one: Icon, other: Icon, matrix: Array, n_steps: int) -> Alignment:
    """Refine a matrix between two icons, and make it one between their pictures."""
    ours, theirs = smoothed(one.grey), smoothed(other.grey)
    matrix = refined(ours, theirs, matrix, stride=2, n_steps=n_steps)
    if abs(determinant(matrix)) < 1:
        agreement = _detail_agreement(ours, theirs, matrix)
    else:
        agreement = _detail_agreement(theirs, ours, inverse(matrix))
    return Alignment(one.box @ matrix @ inverse(other.box), agreement)


def _detail_agreement(whole: Array, part: Array, matrix: Array) -> float:
    """Correlate two aligned icons' Laplacians: over all, or in the median block if that is more."""
    shape = _HALF, _HALF
    both = np.array([warped(whole[None], matrix, shape)[0], _HALVING @ part @ _HALVING.T])
    if not (inside := covered(matrix, whole.shape, shape)).all():
        both[:, ~inside] = np.nan
    around = both[:, :-2, 1:-1] + both[:, 2:, 1:-1] + both[:, 1:-1, :-2] + both[:, 1:-1, 2:]
    laplacians = (both[:, 1:-1, 1:-1] - around / 4).reshape(2, -1)
    laplacians[np.isnan(laplacians)] = 0
    sums = (laplacians[[0, 0, 1]] * laplacians[[1, 0, 1]]) @ _BLOCKS
    has_detail = np.maximum(sums[1], sums[2]) > (_FLAT * _HALF / _N_BLOCKS) ** 2
    blocks = sorted((sums[0] / np.sqrt(sums[1] * sums[2] + 1e-9))[has_detail].tolist())
    products, ours, theirs = sums.sum(axis=1).tolist()
    overall = products / (ours * theirs + 1e-9) ** 0.5
    return float(max(overall, blocks[(len(blocks) - 1) // 2] if blocks else 0))
