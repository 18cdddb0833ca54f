"""How two aligned pictures differ in their frames: by a crop, a border, a turn or a tilt."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from lookalike.images.pixels import Array
from lookalike.images.registration.resampling import covered, determinant, inverse
from lookalike.organising.copies.alterations import Alteration, Edits
from lookalike.organising.copies.masks import PLAIN, RIM, eroded, median, plain_ground, share

Sizes: TypeAlias = tuple[tuple[int, int], tuple[int, int]]
"""The full heights and widths of two pictures."""

_LEAST_TILT = math.radians(0.7)
_LEAST_CROP, _LEAST_SHIFT = 0.015, 0.008  # of the area
_MOST_STRETCH = 1.03  # of a crop, which is never squeezed


class _Pose(NamedTuple):
    """What a matrix does to the other picture's pixels, apart from shifting them."""

    tilt: float
    """In radians from the nearest quarter turn, as is `shear`."""
    shear: float
    zooms: tuple[float, float]
    is_turned: bool
    is_mirrored: bool

    @classmethod
    def of(cls, matrix: Array, sizes: Sizes) -> "_Pose":
        (a, b), (c, d) = (matrix[:2, :2] * np.divide.outer(sizes[0][::-1], sizes[1][::-1])).tolist()
        angles = math.atan2(c, a), math.atan2(d, b)
        first, second = ((one + math.pi / 4) % (math.pi / 2) - math.pi / 4 for one in angles)
        is_mirrored = determinant(matrix) < 0
        is_turned = abs(b) > abs(a) or (a < 0 and not is_mirrored)
        zooms = math.hypot(a, c), math.hypot(b, d)
        return cls((first + second) / 2, abs(first - second), zooms, is_turned, is_mirrored)

    @property
    def stretch(self) -> float:
        return max(self.zooms) / min(self.zooms)


def is_distorted(matrix: Array, sizes: Sizes) -> bool:
    """Say whether a rough matrix is too sheared or squeezed for a copy, as when a thing turns."""
    pose = _Pose.of(matrix, sizes)
    return pose.shear > 2 * _LEAST_TILT or (sizes[0] == sizes[1] and pose.stretch > _MOST_STRETCH)


def framing_edits(
    greys: tuple[Array, Array], sizes: Sizes, matrix: Array, inside: Array
) -> Edits | None:
    """Name the edits of geometry, or return None if the scene has moved in its frame.

    `inside` masks the other picture's pixels that fall in the first.
    """
    pose, is_exact = _Pose.of(matrix, sizes), bool((matrix == np.rint(matrix)).all())
    shared = Alteration.MIRRORED if pose.is_mirrored else Alteration.NONE
    if pose.is_turned:
        shared |= Alteration.TURNED
    if pose.shear > _LEAST_TILT or ((shared or not is_exact) and _is_sparse(greys[0])):
        return None  # a turned 6 is a 9, and a larger disc is no crop of a smaller one
    if max(abs(math.log(zoom)) for zoom in pose.zooms) > (0 if is_exact else 0.02):
        shared |= Alteration.RESIZED
    if is_exact:
        return shared, shared
    ours = covered(inverse(matrix), greys[1].shape, greys[0].shape)
    surplus = _surplus(greys[0], ours), _surplus(greys[1], inside)
    cut_off = [one for one in surplus if one.share and not one.is_border]
    is_ground, is_tilted = any(one.is_plain for one in cut_off), abs(pose.tilt) > _LEAST_TILT
    if pose.stretch > _MOST_STRETCH and any(one.share > 3 * _LEAST_CROP for one in cut_off):
        return None  # squeezed, as when a thing turns
    if len(cut_off) == 2 and not (is_tilted and is_ground):
        return None  # each shows what the other does not
    if sizes[0] == sizes[1] and is_ground and not is_tilted and plain_ground(greys[0]).any():
        return None  # a larger thing on the same ground
    edits = []
    for own, others in (surplus, surplus[::-1]):
        edit = Alteration.BORDERED if own.is_border else Alteration.NONE
        if others.share > _LEAST_CROP and not others.is_border:
            edit |= Alteration.CROPPED
        if is_tilted and edit:  # the empty corners, and those that were lost, go without saying
            edit = Alteration.TILTED if own.is_border else Alteration.TILTED | edit
        edits.append(edit | shared)
    return edits[0], edits[1]


class _Surplus(NamedTuple):
    """The part of a picture that lies outside the other."""

    share: float = 0
    is_plain: bool = True
    is_border: bool = False
    """Whether it is plain, and unlike the picture beside it."""


def _surplus(grey: Array, inside: Array) -> _Surplus:
    if (outside := 1 - share(inside)) < _LEAST_SHIFT:
        return _Surplus()
    is_wide = (clear := eroded(~inside, 1, edge=True)).any()
    values = grey[clear if is_wide else ~inside]
    gaps = np.abs(values - (colour := median(values)))
    if share(gaps < PLAIN) <= (0.95 if is_wide else 0.7):
        return _Surplus(outside, is_plain=False)
    beside = grey[eroded(inside, 1, edge=True) & ~eroded(inside, RIM, edge=True)]
    stands_out = share(np.abs(beside - colour) > PLAIN / 2) > 0.3
    return _Surplus(outside, is_border=stands_out and share(gaps < 2) > 0.5)


def _is_sparse(grey: Array) -> bool:
    """Say whether all that a picture shows fits in a box of under a quarter of its area."""
    if np.ptp(grey[[0, -1]]) > 2 * PLAIN:
        return False
    is_thing = np.abs(grey - grey[0, 0]) > max(np.ptp(grey) / 4, 0.5)
    spans = [np.flatnonzero(is_thing.any(axis=axis)) for axis in (0, 1)]
    return bool(not is_thing.any() or math.prod(map(np.ptp, spans)) < grey.size / 4)
